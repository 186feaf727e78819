// The form on a problem's page: drafts, files, and running and submitting without leaving the editor.
"use strict";

(() => {
  const form = document.getElementById("solve");
  const result = document.getElementById("result");
  const attached = document.getElementById("attached");
  const { source, language, input, key, "code[]": files } = form.elements;
  const editor = source && new Editor(source);
  /** The text that the result is about. */
  let sentText = null;
  let shownMarks = "";

  const storageKey = (...parts) => JSON.stringify(["grader", document.body.dataset.base, document.body.dataset.account, ...parts]);
  const recall = (...parts) => withStorage(() => localStorage.getItem(storageKey(...parts))) ?? null;
  const keep = (value, ...parts) => withStorage(() => (localStorage.setItem(storageKey(...parts), value), true));
  const { problem } = form.dataset;

  function saveDraft() {
    const isKept = keep(source.value, problem, "source", language.value) && keep(language.value, problem, "language");
    keep(language.value, "language");
    document.getElementById("draft").textContent = isKept ? "Draft kept in this browser" : "This browser does not keep the draft";
  }

  function chooseLanguage(name) {
    if ([...language.options].some((option) => option.value === name)) language.value = name;
    editor.setLanguage(language.selectedOptions[0]?.dataset ?? { family: "Generic", keywords: "", types: "" });
  }

  function restoreDraft() {
    const [lastText, lastLanguage] = [source.value, language.value];
    const isReplaced = "replacesDraft" in form.dataset && lastText;
    chooseLanguage(isReplaced ? lastLanguage : recall(problem, "language") ?? (lastText ? lastLanguage : recall("language")));
    source.value = recall(problem, "source", language.value) ?? lastText;
    editor.draw();
    if (isReplaced) {
      editor.replaceAll(lastText);
      const address = new URL(location);
      address.searchParams.delete("from");
      history.replaceState(null, "", address);
    }
    input.value = recall(problem, "input") ?? "";
    input.closest("details").open = input.value !== "";
  }

  /** One file of plain text goes into the editor. Anything else is sent as it is. */
  async function takeFiles() {
    const [first, ...others] = files.files;
    const extension = first?.name.split(".").pop().toLowerCase();
    if (editor && first) {
      const owns = (option) => option?.dataset.extensions.split(" ").includes(extension);
      const owners = [...language.options].filter(owns);
      if (owners.length > 0 && !owns(language.selectedOptions[0])) {
        chooseLanguage((owners.find((it) => it.value === "python") ?? owners[0]).value);
        // The file replaces this language's own draft, which Undo then brings back.
        source.value = recall(problem, "source", language.value) ?? "";
        editor.draw();
      }
      if (others.length === 0 && first.size <= form.dataset.limit && !["ipynb", "zip"].includes(extension)) {
        const text = await first.arrayBuffer().then((bytes) => new TextDecoder("utf-8", { fatal: true }).decode(bytes)).catch(() => null);
        if (text !== null && !text.includes("\0")) {
          files.value = "";
          attached.hidden = true;
          editor.replaceAll(text.replace(/\r\n?/g, "\n"));
        }
      }
    }
    attached.hidden = files.files.length === 0;
    attached.firstElementChild.textContent = `These are sent as they are: ${[...files.files].map((file) => file.name).join(", ")}`;
  }

  function showRefusal(refusal) {
    delete result.dataset.live;
    result.replaceChildren(refusal);
  }

  async function send(button) {
    const body = new FormData(form, button);
    if (button.value !== "input") body.delete("input");
    if ([...files.files].reduce((sum, file) => sum + file.size, 0) > form.dataset.uploadLimit) {
      const refusal = refusalIn();
      refusal.textContent = `A submission may have ${form.dataset.limit / 2 ** 20} MiB, and these files have more.`;
      return showRefusal(refusal);
    }
    sentText = files.files.length === 0 ? source?.value : null;
    const [response, page] = await fetchPage(button.getAttribute("formaction") ?? form.action, { method: "POST", body }).catch(() => []);
    if (!response?.ok) return showRefusal(refusalIn(page));
    result.replaceChildren();
    result.dataset.live = response.url;
    shownMarks = "";
    editor?.setMarks([]);
    showParts(response.url, page);
    // The judge may have moved on before this page knew what to follow.
    refresh();
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    await send(event.submitter);
    form.ariaBusy = null;
    result.firstElementChild?.scrollIntoView({ block: "nearest" });
  });

  // The same work under the same key is one submission, however often it is sent. After a change it is a new one.
  form.addEventListener("input", () => (key.value = crypto.getRandomValues(new Uint32Array(4)).join("-")));
  files.addEventListener("change", takeFiles);
  attached.lastElementChild.addEventListener("click", () => {
    files.value = "";
    takeFiles();
  });
  if (!editor) return;

  restoreDraft();
  if (source.value) saveDraft();
  source.addEventListener("input", saveDraft);
  // Another tab has the same problem open.
  addEventListener("storage", (event) => {
    if (event.key !== storageKey(problem, "source", language.value) || event.newValue === null) return;
    source.value = event.newValue;
    editor.draw();
  });
  input.addEventListener("input", () => keep(input.value, problem, "input"));
  language.addEventListener("change", () => {
    // Whoever pastes a program first and picks its language afterwards keeps the text.
    source.value = recall(problem, "source", language.value) || source.value;
    chooseLanguage(language.value);
    saveDraft();
  });
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    const run = (on) => form.querySelector(`button[value=${on}]`);
    form.requestSubmit((event.target !== input && run("samples")) || run("input"));
  });
  document.addEventListener("refreshed", () => {
    const marks = [...result.querySelectorAll("#marks li")].map((mark) => [mark.value, mark.textContent]);
    if (source.value !== sentText || JSON.stringify(marks) === shownMarks) return;
    shownMarks = JSON.stringify(marks);
    editor.setMarks(marks);
    if (marks.length > 0) editor.showLine(marks[0][0]);
  });
})();
