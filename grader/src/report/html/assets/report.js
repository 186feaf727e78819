"use strict";
// Shows the views that lie inert in the page, and sorts and searches the scoreboard.
const byId = (id) => document.getElementById(id);
const [home, view, board, search] = ["home", "view", "board", "search"].map(byId);
const headings = [...board.tHead.rows[0].cells];
const rows = [...board.tBodies[0].rows];
const pageTitle = document.title;

/** The scoreboard's link to the submission that was open last, and how far the scoreboard was scrolled. */
let lastCell = null;
let homeScroll = 0;

function route() {
  const source = byId(`view-${location.hash.slice(1)}`);
  const wasHome = !home.hidden;
  if (wasHome) homeScroll = scrollY;
  view.innerHTML = source?.textContent ?? "";
  view.hidden = !source;
  home.hidden = !!source;
  const section = source ? location.hash.replace(/^#pair-.*/, "#similar") : "#";
  for (const tab of document.querySelectorAll(".top a")) {
    tab.ariaCurrent = tab.getAttribute("href") === section ? "page" : null;
  }
  const heading = view.querySelector("h1");
  document.title = heading ? `${heading.textContent} · ${pageTitle}` : pageTitle;
  if (source) {
    for (const place of view.querySelectorAll("[data-input]")) {
      place.innerHTML = byId(`input-${place.dataset.input}`).textContent;
    }
    lastCell = board.querySelector(`td a[href="${location.hash}"]`);
    for (const button of view.querySelectorAll("[data-step]")) {
      const next = neighbour(lastCell, Number(button.dataset.step), 0);
      if (next) button.href = next.hash;
    }
    heading.tabIndex = -1;
    heading.focus({ preventScroll: true });
    scrollTo(0, 0);
  } else if (!wasHome) {
    scrollTo(0, homeScroll);
    lastCell?.focus();
  }
}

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

function sortBy(heading) {
  const first = "high" in heading.dataset ? "descending" : "ascending";
  const order = heading.ariaSort !== first ? first : first === "ascending" ? "descending" : "ascending";
  for (const other of headings) other.ariaSort = other === heading ? order : null;
  const isText = "text" in heading.dataset;
  const compare = isText ? new Intl.Collator(undefined, { numeric: true }).compare : (a, b) => a - b;
  const keyOf = (cell) => (isText ? cell.textContent : cell.dataset.key);
  const keyed = rows.map((row) => ({ row, key: keyOf(row.cells[heading.cellIndex]) }));
  // Work without a score comes last either way.
  const sign = order === "ascending" ? 1 : -1;
  keyed.sort((a, b) => (a.key === undefined) - (b.key === undefined) || sign * compare(a.key, b.key) || 0);
  board.tBodies[0].replaceChildren(...keyed.map(({ row }) => row));
}

/** Without case or accents, so that `nguyen` finds Nguyễn. */
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replace(/đ/g, "d");
const labelsIn = (element) => [...element.querySelectorAll(".v, .tag")].map((label) => fold(label.textContent));
let index = null;

/** Every word must match. `RE` or `late` asks for that label, and `re` also for a part of a name. */
function filter() {
  index ??= rows.map((row) => ({ row, name: fold(row.cells[1].textContent), labels: labelsIn(row) }));
  const codes = [...document.querySelectorAll(".legend .v")].map((code) => code.textContent);
  const words = search.value.split(/\s+/).filter(Boolean).map((word) => [fold(word), codes.includes(word)]);
  for (const { row, name, labels } of index) {
    row.hidden = !words.every(([word, isCode]) => labels.includes(word) || (!isCode && name.includes(word)));
  }
  byId("found").value = words.length ? `${rows.filter((row) => !row.hidden).length} of ${rows.length}` : "";
}

const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

/** What a key does, if anything. */
function actionFor({ key, target }) {
  if (home.hidden) {
    if (key === "Escape") return () => (location.hash = "");
    const step = { j: 1, k: -1 }[key];
    return step && (() => view.querySelector(`[data-step="${step}"]`)?.click());
  }
  if (target === search) {
    const first = () => board.querySelector("tbody tr:not([hidden]) td a")?.focus();
    return (key === "ArrowDown" || key === "Enter") && first;
  }
  if (key === "/") return () => search.select() || search.focus();
  return key in ARROWS && target.matches("#board a") && (() => neighbour(target, ...ARROWS[key])?.focus());
}

addEventListener("keydown", (event) => {
  const action = !event.ctrlKey && !event.metaKey && !event.altKey && actionFor(event);
  if (action) {
    event.preventDefault();
    action();
  }
});
for (const heading of headings) heading.addEventListener("click", () => sortBy(heading));
search.addEventListener("input", filter);
view.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const command = target.previousElementSibling;
  getSelection().selectAllChildren(command);
  await navigator.clipboard?.writeText(command.textContent).then(() => (target.textContent = "Copied"));
});
byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
});
// Headings can stick to the top of the window only where the table need not scroll sideways.
const frame = board.parentElement;
new ResizeObserver(() => frame.classList.toggle("fits", board.offsetWidth <= frame.clientWidth)).observe(frame);
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
// The views come after this script, so that the scoreboard works while a large report is still loading.
addEventListener("DOMContentLoaded", route);
