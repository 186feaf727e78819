// What every page has: the theme, countdowns, and forms that show their mistakes in place. It runs before the page is drawn.
"use strict";

/** A browser may refuse storage, or have no room left. */
function withStorage(work) {
  try {
    return work();
  } catch {
    return undefined;
  }
}

const rootStyle = document.documentElement.style;
rootStyle.colorScheme = withStorage(() => localStorage.getItem("grader-theme")) ?? "";

function switchTheme() {
  const isDark = rootStyle.colorScheme ? rootStyle.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  rootStyle.colorScheme = isDark ? "light" : "dark";
  withStorage(() => localStorage.setItem("grader-theme", rootStyle.colorScheme));
}

/** Deadlines go by the server's clock, which is ahead of this machine's by so many milliseconds. */
let clockOffset = 0;

function setClock(page) {
  clockOffset = Number(page.body.dataset.now) - Date.now();
}

function showCountdowns(root = document) {
  for (const time of root.querySelectorAll("time[data-until]")) {
    const left = Math.max(0, Math.ceil((Number(time.dataset.until) - Date.now() - clockOffset) / 1000));
    const [days, hours, minutes] = [Math.floor(left / 86400), Math.floor(left / 3600), Math.floor(left / 60) % 60];
    const twoDigits = (number) => String(number).padStart(2, "0");
    time.title ||= time.textContent;
    time.textContent = days >= 2 ? `${days} days ${hours % 24} h` : `${hours}:${twoDigits(minutes)}:${twoDigits(left % 60)}`;
  }
}

/** The response, and the page in it. */
async function fetchPage(address, options = {}) {
  const response = await fetch(address, { ...options, headers: { Live: "1" } });
  return [response, new DOMParser().parseFromString(await response.text(), "text/html")];
}

/** What a page says is wrong, as an element to show. */
function refusalIn(page) {
  const refusal = page?.getElementById("refusal") ?? document.createElement("p");
  if (!refusal.id) {
    Object.assign(refusal, { id: "refusal", className: "card note WA", role: "alert" });
    refusal.textContent = page?.body.textContent.trim().slice(0, 300) || "The server did not answer. Check your connection, and try again.";
  }
  return refusal;
}

/** Sends a form without leaving the page, so that what was typed is still there after a mistake. */
async function sendInline(form, submitter) {
  const body = new URLSearchParams(new FormData(form, submitter));
  const [response, page] = await fetchPage(form.getAttribute("action") ?? location.href, { method: "POST", body }).catch(() => []);
  if (response?.ok) return location.assign(response.url);
  document.getElementById("refusal")?.remove();
  const refusal = refusalIn(page);
  if (form.closest(".head")) form.closest(".head").after(refusal);
  else form.prepend(refusal);
  refusal.scrollIntoView({ block: "nearest" });
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return event.preventDefault();
  if (!("inline" in form.dataset)) return;
  event.preventDefault();
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  await sendInline(form, event.submitter);
  form.ariaBusy = null;
});

document.addEventListener("click", ({ target }) => {
  if (target.id === "theme") switchTheme();
  if (target.matches("[data-print]")) print();
  if (target.matches("[data-all]")) target.form.querySelectorAll("tbody [type=checkbox]").forEach((box) => (box.checked = target.checked));
});

document.addEventListener("DOMContentLoaded", () => {
  setClock(document);
  showCountdowns();
  setInterval(showCountdowns, 250);
});
