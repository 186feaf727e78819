// Keeps a scoreboard live from the pieces that the server sends, and takes the coach through a thaw.
"use strict";

(() => {
  const board = document.getElementById("scoreboard");
  const rows = board.querySelector("tbody");
  const thaw = document.getElementById("thaw");
  const isProjected = document.querySelector("main.projected") !== null;
  const moves = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  const part = (id) => document.getElementById(`board-${id}`);
  /** A revealed cell stays in view for this long before its row moves on. */
  const REVEAL_MS = 700;
  const PAGE_MS = 10000;
  let { version, focus } = board.dataset;
  let [lastTouched, focusTimer] = [0, 0];

  function showRow(row, html) {
    const fresh = document.createElement("tr");
    fresh.innerHTML = html;
    const old = [...row.children].slice(1);
    row.replaceChildren(row.firstElementChild, ...fresh.children);
    [...row.children].slice(1).forEach((cell, at) => {
      if (moves && cell.innerHTML !== old[at]?.innerHTML) cell.querySelector(".cell")?.animate({ scale: [1.3, 1] }, 500);
    });
  }

  function showOrder(order) {
    const places = order.split(" ").filter(Boolean).map((place) => place.split(":"));
    const tops = new Map([...rows.children].map((row) => [row, row.getBoundingClientRect().top]));
    places.forEach(([team, rank], at) => {
      const row = part(team);
      if (row.firstElementChild.textContent !== rank) row.firstElementChild.textContent = rank;
      if (rows.children[at] !== row) rows.insertBefore(row, rows.children[at]);
    });
    const isInView = (top) => top > -100 && top < innerHeight;
    for (const [row, from, to] of [...tops].map(([row, from]) => [row, from, row.getBoundingClientRect().top])) {
      if (!moves || from === to || !(isInView(from) || isInView(to))) continue;
      row.animate({ translate: [`0 ${from - to}px`, "0 0"] }, { duration: 700, delay: focus ? REVEAL_MS : 0, easing: "ease-in-out", fill: "backwards" });
    }
  }

  /** Marks the cell that the thaw reveals next. */
  function showFocus(scrolls) {
    board.querySelector(".next")?.classList.remove("next");
    if (!focus) return;
    const [team, problem] = focus.split(":");
    const cell = part(team).querySelectorAll("td:not([class]), td[class='']")[problem];
    cell?.classList.add("next");
    if (scrolls) cell?.scrollIntoView({ block: "center", behavior: moves ? "smooth" : "auto" });
  }

  function show({ data, lastEventId }) {
    const { teams, order, focus: nextFocus, ...parts } = JSON.parse(data);
    if (teams !== undefined && Number(teams) !== rows.children.length) return location.reload();
    version = lastEventId;
    for (const [id, html] of Object.entries(parts)) {
      if (part(id).parentElement === rows) showRow(part(id), html);
      else part(id).innerHTML = html;
    }
    if (order !== undefined) showOrder(order);
    focus = nextFocus ?? focus;
    clearTimeout(focusTimer);
    focusTimer = setTimeout(showFocus, REVEAL_MS, nextFocus !== undefined && (isProjected || thaw !== null));
  }

  feed.onParts = show;
  feed.address = () => {
    const address = new URL(board.dataset.events, location);
    address.searchParams.set("since", version);
    return address;
  };
  showFocus(isProjected);

  thaw?.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (event.submitter.value === "all" && !confirm("Everybody will see the final standings at once.")) return;
    if (thaw.ariaBusy) return;
    thaw.ariaBusy = "true";
    const body = new URLSearchParams(new FormData(thaw, event.submitter));
    const [response, page] = await fetchPage(thaw.getAttribute("action"), { method: "POST", body }).catch(() => []);
    thaw.ariaBusy = null;
    document.getElementById("refusal")?.remove();
    if (!response?.ok) thaw.after(refusalIn(page));
  });
  // A presenter's remote sends Page Down.
  document.addEventListener("keydown", (event) => {
    const step = thaw?.querySelector("[value=step]");
    if (!step || event.repeat || event.altKey || !(event.key === "ArrowRight" || (isProjected && event.key === "PageDown"))) return;
    event.preventDefault();
    step.click();
  });

  // A projector turns its own pages while the contest runs.
  for (const name of ["wheel", "keydown", "pointerdown"]) addEventListener(name, () => (lastTouched = Date.now()), { passive: true });
  setInterval(() => {
    if (!isProjected || !document.querySelector("#clock time") || Date.now() - lastTouched < 3 * PAGE_MS) return;
    const isAtTheEnd = scrollY + innerHeight >= document.documentElement.scrollHeight - 2;
    scrollTo({ top: isAtTheEnd ? 0 : scrollY + 0.7 * innerHeight, behavior: moves ? "smooth" : "auto" });
  }, PAGE_MS);
})();
