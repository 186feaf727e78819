"use strict";
// Shows the views that lie inert in the page, and sorts and searches the scoreboard.
const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const [home, view, board, search] = ["home", "view", "board", "search"].map(byId);
const headings = [...board.tHead.rows[0].cells];
const rows = [...board.tBodies[0].rows];
const pageTitle = document.title;
const rootStyle = document.documentElement.style;
const meanings = Object.fromEntries(all(".legend li").map((item) => [item.firstChild.textContent, item.lastChild.textContent.trim()]));

/** A browser may refuse storage to a file. The page then works, and only forgets. */
function withStorage(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

/** What the tab remembers of this report: the sort, the search, and the reader's place in each view by its hash. */
const saved = withStorage(() => JSON.parse(sessionStorage.getItem(location.pathname))) ?? { places: {} };
addEventListener("pagehide", () => withStorage(() => sessionStorage.setItem(location.pathname, JSON.stringify(saved))));

// Views

let shownHash = null;
/** How many views lie behind this one in the history. Stepping to a neighbour replaces a view, and adds none. */
let depth = -1;
/** The scoreboard's link to the submission that was open last. */
let lastCell = null;

function rememberPlace() {
  if (location.hash !== shownHash) return;
  const open = all("details", view).map((details) => details.open);
  saved.places[shownHash] = { top: scrollY, left: view.querySelector(".map")?.scrollLeft, open };
}

/** A hash names a view, and after a slash may name a test in it. */
function route() {
  const [name, test] = location.hash.slice(1).split("/");
  const source = byId(`view-${name}`);
  const isReturn = history.state !== null;
  depth = history.state?.depth ?? depth + 1;
  history.replaceState({ depth }, "");
  shownHash = location.hash;

  view.innerHTML = source?.textContent ?? "";
  view.hidden = !source;
  home.hidden = !!source;
  const section = source ? `#${name.replace(/^pair-.*/, "similar")}` : "#";
  for (const tab of all(".top a")) tab.ariaCurrent = tab.getAttribute("href") === section ? "page" : null;
  const heading = view.querySelector("h1");
  document.title = heading ? `${heading.textContent} · ${pageTitle}` : pageTitle;
  if (source) {
    fillView(name);
    heading.tabIndex = -1;
    heading.focus({ preventScroll: true });
  }

  const place = (isReturn || !source) && saved.places[shownHash];
  if (place) {
    all("details", view).forEach((details, at) => (details.open = place.open[at]));
    view.querySelector(".map")?.scrollTo(place.left, 0);
  }
  scrollTo(0, place?.top ?? 0);
  if (!source) lastCell?.focus();
  if (test && !place) showTest(decodeURIComponent(test));
}

function fillView(name) {
  for (const place of all("[data-input]", view)) place.innerHTML = byId(`input-${place.dataset.input}`).textContent;
  // A view may show one input twice, and then its id does not tell the two pictures apart.
  for (const button of all(".zoom", view)) button.popoverTargetElement = button.firstChild;
  lastCell = board.querySelector(`td a[href="#${name}"]`);
  for (const button of all("[data-step]", view)) {
    const next = step(lastCell, Number(button.dataset.step));
    if (next) button.href = next.hash;
  }
  mapRows.disconnect();
  for (const row of all(".map tbody tr", view)) mapRows.observe(row);
  for (const map of all(".map", view)) frames.observe(map);
}

/** Opens a test's input and output, or else marks its row among the tests. */
function showTest(name) {
  const details = all("details", view).find((details) => details.dataset.test === name);
  const target = details ?? all(".tests tbody tr", view).find((row) => row.cells[0].textContent === name);
  if (details) details.open = true;
  target?.classList.add("chosen");
  target?.scrollIntoView({ block: "nearest" });
}

/** The map comes with its squares merged into runs. A row gets a link for each square when it nears the window. */
const mapRows = new IntersectionObserver(
  (changes) => changes.filter((change) => change.isIntersecting).forEach((change) => linkSquares(change.target)),
  { rootMargin: "400px" },
);

function linkSquares(row) {
  mapRows.unobserve(row);
  const student = row.querySelector("a");
  const tests = all("thead span", row.closest("table")).map((span) => span.textContent);
  for (const run of all("td", row)) {
    const [verdict, isWhole] = run.classList;
    const squares = (isWhole ? [""] : tests.splice(0, run.colSpan)).map((test) => {
      const square = isWhole ? run.cloneNode() : Object.assign(document.createElement("td"), { className: verdict });
      const title = `${student.textContent}${test && `, test ${test}`}: ${meanings[verdict]}`;
      const href = student.hash + (test && `/${encodeURIComponent(test)}`);
      square.append(Object.assign(document.createElement("a"), { href, title, tabIndex: -1, textContent: run.textContent }));
      return square;
    });
    run.replaceWith(...squares);
  }
}

/** Headings can stick to the top of the window only where a table need not scroll sideways. */
const frames = new ResizeObserver((changes) => {
  for (const { target } of changes) target.classList.toggle("fits", target.firstChild.offsetWidth <= target.clientWidth);
});

// The scoreboard

/** The nearest link of the scoreboard in one direction, among the rows that are shown. */
function neighbour(link, down, right) {
  const cell = link.closest("td, th");
  let [row, column] = [cell.parentElement, cell.cellIndex];
  for (;;) {
    if (down) row = down > 0 ? row.nextElementSibling : row.previousElementSibling;
    const next = row?.cells[(column += right)];
    if (!next) return null;
    if (!row.hidden && next.querySelector("a")) return next.querySelector("a");
  }
}

/** The next or the previous submission: among the search's matches if this is one, and else in its column. */
function step(link, direction) {
  const matches = all(".match a", board);
  return matches.includes(link) ? matches[matches.indexOf(link) + direction] : neighbour(link, direction, 0);
}

function sort(column, order) {
  const heading = headings[column];
  saved.sort = [column, order];
  for (const other of headings) other.ariaSort = other === heading ? order : null;
  const isText = "text" in heading.dataset;
  const compare = isText ? new Intl.Collator(undefined, { numeric: true }).compare : (a, b) => a - b;
  const keyOf = (cell) => (isText ? cell.textContent : cell.dataset.key);
  const keyed = rows.map((row) => ({ row, key: keyOf(row.cells[column]) }));
  // Work without a score comes last either way.
  const sign = order === "ascending" ? 1 : -1;
  keyed.sort((a, b) => (a.key === undefined) - (b.key === undefined) || sign * compare(a.key, b.key) || 0);
  board.tBodies[0].replaceChildren(...keyed.map(({ row }) => row));
}

/** Letters that Unicode does not split into a base and an accent. */
const PLAIN = { đ: "d", ð: "d", ł: "l", ø: "o", ı: "i", ħ: "h", ŧ: "t", ŋ: "n", ə: "e", ß: "ss", æ: "ae", œ: "oe", þ: "th", ς: "σ", "’": "'" };
/** Without case or accents, so that `nguyen` finds Nguyễn. */
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[^ -~]/g, (letter) => PLAIN[letter] ?? letter);

/** The words that find a cell: its verdict and its tags, and what the verdict stands for. */
function wordsOf(cell) {
  const labels = all(".v, .tag", cell).map((label) => label.textContent);
  // A search for `accepted` must not find those that are only partly accepted.
  const meaning = labels[0] === "PA" ? "partly partial" : (meanings[labels[0]] ?? "");
  return fold(`${labels.join(" ")} ${meaning}`).split(" ");
}
let index = null;

/** Every word must match. `RE` or `wrong` asks for a verdict, and `re` also for a part of a name. */
function filter() {
  index ??= rows.map((row) => ({ row, name: fold(row.cells[1].textContent), cells: all("td", row).map((cell) => [cell, wordsOf(cell)]) }));
  const query = (saved.search = search.value).split(/\s+/).filter(Boolean).map((word) => [fold(word), Object.hasOwn(meanings, word)]);
  // The first few letters of a name would also be the start of some verdict.
  const has = (words, wanted) => words.some((word) => (wanted.length < 4 ? word === wanted : word.startsWith(wanted)));
  for (const { row, name, cells } of index) {
    row.hidden = !query.every(([word, isCode]) => cells.some(([, words]) => has(words, word)) || (!isCode && name.includes(word)));
    const hits = cells.map(([, words]) => (row.hidden ? 0 : query.filter(([word]) => has(words, word)).length));
    cells.forEach(([cell], at) => cell.classList.toggle("match", hits[at] === Math.max(1, ...hits)));
  }
  const found = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
  byId("found").value = query.length ? found : "";
  byId("filtered").textContent = query.length ? `Filtered by “${search.value.trim()}”: ${found} students.` : "";
}

// Keys and clicks

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** What a key does, if anything. */
function actionFor({ key, target }) {
  const direction = { j: 1, k: -1 }[key];
  if (home.hidden) {
    // The browser closes an enlarged picture by itself.
    if (view.querySelector(":popover-open")) return null;
    if (key === "Escape") return () => (depth > 0 ? history.back() : (location.hash = ""));
    return direction && (() => view.querySelector(`[data-step="${direction}"]`)?.click());
  }
  const first = () => (board.querySelector(".match a") ?? board.querySelector("tbody tr:not([hidden]) td a"))?.focus();
  if (target === search) return (key === "ArrowDown" || key === "Enter") && first;
  if (key === "/") return () => search.select() || search.focus();
  if (!target.matches("#board a")) return direction && first;
  if (direction) return () => step(target, direction)?.focus();
  return key in ARROWS && (() => neighbour(target, ...ARROWS[key])?.focus());
}

for (const type of ["scroll", "click", "keydown"]) addEventListener(type, rememberPlace, { capture: true });
addEventListener("keydown", (event) => {
  const action = !event.ctrlKey && !event.metaKey && !event.altKey && actionFor(event);
  if (action) {
    event.preventDefault();
    action();
  }
});
for (const heading of headings) {
  const [first, second] = "high" in heading.dataset ? ["descending", "ascending"] : ["ascending", "descending"];
  heading.addEventListener("click", () => sort(heading.cellIndex, heading.ariaSort === first ? second : first));
}
search.addEventListener("input", filter);
view.addEventListener("click", async (event) => {
  const { target } = event;
  if (target.matches("[data-step][href]") && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    history.replaceState({ depth }, "", target.hash);
    delete saved.places[target.hash];
    route();
  } else if (target.matches("[data-copy]")) {
    const command = target.previousElementSibling;
    getSelection().selectAllChildren(command);
    await navigator.clipboard?.writeText(command.textContent).then(() => (target.textContent = "Copied"));
  }
});
byId("theme").addEventListener("click", () => {
  const isDark = rootStyle.colorScheme ? rootStyle.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  rootStyle.colorScheme = isDark ? "light" : "dark";
  withStorage(() => localStorage.setItem("grader-theme", rootStyle.colorScheme));
});

rootStyle.colorScheme = withStorage(() => localStorage.getItem("grader-theme")) ?? "";
if (saved.sort?.[0] < headings.length) sort(...saved.sort);
if ((search.value = saved.search ?? "")) filter();
frames.observe(board.parentElement);
// The tabs take as many lines as they need, and headings stick below them.
new ResizeObserver(([{ target }]) => rootStyle.setProperty("--top", `${target.offsetHeight}px`)).observe(document.querySelector(".top"));
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
// The views come after this script, so that the scoreboard works while a large report is still loading.
addEventListener("DOMContentLoaded", route);
