// Turns a text field into a code editor: colours, line numbers, indentation, and marks on lines.
"use strict";

const INDENT = "    ";
/** A longer text is shown without colours, which would slow down typing. */
const MAX_COLOURED = 200_000;

const quoted = (quote) => String.raw`${quote}(?:\\.|[^\\${quote}\n])*${quote}?`;
const enclosed = (start, end) => String.raw`${start}[^]*?(?:${end}|$)`;
const C_COMMENTS = [String.raw`//[^\n]*`, enclosed(String.raw`/\*`, String.raw`\*/`)];
const STRINGS = [quoted('"'), quoted("'")];
const [LONG_STRING, BACKTICKS] = [enclosed('"""', '"""'), enclosed("`", "`")];
/** The comments and the strings of each family of languages. */
const FAMILIES = {
  C: [C_COMMENTS, STRINGS],
  Java: [C_COMMENTS, [LONG_STRING, ...STRINGS]],
  Kotlin: [C_COMMENTS, [LONG_STRING, ...STRINGS]],
  CSharp: [C_COMMENTS, [LONG_STRING, ...STRINGS]],
  JavaScript: [C_COMMENTS, [BACKTICKS, ...STRINGS]],
  Go: [C_COMMENTS, [BACKTICKS, ...STRINGS]],
  Rust: [C_COMMENTS, [quoted('"'), String.raw`'(?:\\[^'\n]+|[^'\\\n])'`]],
  Python: [[String.raw`#[^\n]*`], [LONG_STRING, enclosed("'''", "'''"), ...STRINGS]],
  Pascal: [[C_COMMENTS[0], enclosed(String.raw`\{`, String.raw`\}`), enclosed(String.raw`\(\*`, String.raw`\*\)`)], [String.raw`'[^'\n]*'?`]],
  Generic: [[...C_COMMENTS, String.raw`#[^\n]*`], STRINGS],
};

class Editor {
  #lines = [];
  #marks = new Map();
  #tabLeaves = false;

  constructor(field) {
    this.field = field;
    this.frame = field.parentElement;
    [this.code, this.gutter] = ["code", "gutter"].map((className) => {
      const layer = Object.assign(document.createElement("div"), { className, ariaHidden: "true" });
      field.before(layer);
      return layer;
    });
    this.frame.classList.add("coloured");
    field.addEventListener("input", () => this.setMarks([]));
    field.addEventListener("scroll", () => this.#follow());
    field.addEventListener("keydown", (event) => this.#onKey(event));
  }

  setLanguage({ family, keywords, types }) {
    const [comments, strings] = FAMILIES[family];
    const directive = family === "C" ? String.raw`#[ \t]*(?:include[^\n]*|[a-z]+)` : "(?!)";
    const tokens = [comments.join("|"), strings.join("|"), directive, String.raw`\d[\w.]*(?:'\d{3})*`, String.raw`[\p{L}_$][\p{L}\p{N}_$]*`];
    this.pattern = new RegExp(tokens.map((token) => `(${token})`).join("|"), "gu");
    this.family = family;
    // The elements are those of the report's listings, which the style sheet colours.
    this.words = new Map([...keywords.split(" ").map((word) => [word, "b"]), ...types.split(" ").map((word) => [word, "u"])]);
    this.draw();
  }

  /** Each mark is a line's number and a message. They go at the next edit, which may move the lines. */
  setMarks(marks) {
    this.#marks = new Map(marks);
    this.draw();
  }

  /** As if it had been typed, so that it can be undone. */
  replaceAll(text) {
    this.field.focus({ preventScroll: true });
    this.field.select();
    this.#type(text);
    this.field.setSelectionRange(0, 0);
    this.field.scrollTo(0, 0);
  }

  showLine(line) {
    const height = parseFloat(getComputedStyle(this.field).lineHeight);
    const top = (line - 1) * height - this.field.scrollTop;
    if (top < 0 || top > this.field.clientHeight - 2 * height) this.field.scrollTop += top - this.field.clientHeight / 2;
  }

  draw() {
    const text = this.field.value;
    const isPlain = text.length > MAX_COLOURED;
    this.frame.classList.toggle("plain", isPlain);
    const lines = isPlain ? [] : this.#colour(text);
    // An edit changes few lines, so those before and after it stay.
    const old = this.#lines;
    let [start, end] = [0, 0];
    while (start < Math.min(old.length, lines.length) && old[start] === lines[start]) start++;
    while (start + end < Math.min(old.length, lines.length) && old.at(-1 - end) === lines.at(-1 - end)) end++;
    const rows = [...this.code.children];
    rows.slice(start, old.length - end).forEach((row) => row.remove());
    const changed = lines.slice(start, lines.length - end).map((line) => `<div>${line}</div>`).join("");
    if (start > 0) rows[start - 1].insertAdjacentHTML("afterend", changed);
    else this.code.insertAdjacentHTML("afterbegin", changed);
    this.#lines = lines;

    this.code.querySelectorAll(".fault").forEach((row) => row.classList.remove("fault"));
    for (const [line, message] of this.#marks) {
      const row = this.code.children[Math.min(line, lines.length) - 1];
      row?.classList.add("fault");
      row?.setAttribute("data-message", message);
    }
    const count = text.split("\n").length;
    if (count !== this.count) this.gutter.textContent = Array.from({ length: count }, (_, at) => at + 1).join("\n");
    this.count = count;
    this.#follow();
  }

  /** The markup of each line. */
  #colour(text) {
    const escape = (piece) => piece.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
    let [html, done] = ["", 0];
    for (const { 0: token, 1: comment, 2: string, 3: directive, 4: number, index } of text.matchAll(this.pattern)) {
      const word = this.family === "Pascal" ? token.toLowerCase() : token;
      const tag = comment ? "i" : string ? "q" : directive ? "b" : number ? "s" : this.words.get(word);
      if (!tag) continue;
      html += `${escape(text.slice(done, index))}<${tag}>${escape(token).replaceAll("\n", `</${tag}>\n<${tag}>`)}</${tag}>`;
      done = index + token.length;
    }
    return (html + escape(text.slice(done))).split("\n");
  }

  #follow() {
    this.code.style.translate = `${-this.field.scrollLeft}px ${-this.field.scrollTop}px`;
    this.gutter.style.translate = `0 ${-this.field.scrollTop}px`;
  }

  /** No other way of changing a field's text keeps the browser's undo. */
  #type(text) {
    if (document.activeElement === this.field && document.execCommand(text ? "insertText" : "delete", false, text)) return;
    this.field.setRangeText(text, this.field.selectionStart, this.field.selectionEnd, "end");
    this.field.dispatchEvent(new Event("input", { bubbles: true }));
  }

  #onKey(event) {
    const { value, selectionStart: start, selectionEnd: end } = this.field;
    const lineStart = start === 0 ? 0 : value.lastIndexOf("\n", start - 1) + 1;
    const before = value.slice(lineStart, start);
    const isIndentation = start === end && /^ +$/.test(before);
    const tabLeaves = this.#tabLeaves;
    if (event.key !== "Shift") this.#tabLeaves = event.key === "Escape";
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;

    if (event.key === "Tab" && !tabLeaves) {
      if (start === end && !event.shiftKey) this.#type(INDENT.slice(before.length % INDENT.length));
      else this.#shiftLines(lineStart, event.shiftKey);
    } else if (event.key === "Enter") {
      const opens = this.family === "Python" ? /[:([{]\s*$/ : this.family === "Pascal" ? /\b(begin|repeat)\s*$/i : /[([{]\s*$/;
      const indentation = before.match(/^[ \t]*/)[0];
      this.#type(`\n${indentation}${opens.test(before) ? (indentation.includes("\t") ? "\t" : INDENT) : ""}`);
    } else if (isIndentation && (event.key === "Backspace" || event.key === "}")) {
      this.field.setSelectionRange(start - (((before.length - 1) % INDENT.length) + 1), end);
      this.#type(event.key === "}" ? "}" : "");
    } else {
      return;
    }
    event.preventDefault();
  }

  /** Indents the lines that the selection touches, or takes a level away. */
  #shiftLines(lineStart, isBack) {
    const { value, selectionStart: start, selectionEnd: end } = this.field;
    const lastBreak = value.indexOf("\n", Math.max(start, end - 1));
    const lineEnd = lastBreak < 0 ? value.length : lastBreak;
    const lines = value.slice(lineStart, lineEnd);
    const shifted = isBack ? lines.replace(/^( {1,4}|\t)/gm, "") : lines.replace(/^(?=.)/gm, INDENT);
    if (shifted === lines) return;
    this.field.setSelectionRange(lineStart, lineEnd);
    this.#type(shifted);
    const caret = Math.max(lineStart, start + shifted.length - lines.length);
    if (start === end) this.field.setSelectionRange(caret, caret);
    else this.field.setSelectionRange(lineStart, lineStart + shifted.length);
  }
}
