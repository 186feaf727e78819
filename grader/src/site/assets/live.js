// Keeps the parts of a page that are marked `data-live` up to date. The server only says that something has changed, and
// the page fetches itself again. A part with an address in `data-live` comes from that page instead.
"use strict";

const RECONNECT_MS = 2000;
/** The pause after a refresh is this many times as long as the refresh, so that a large page leaves the server in peace. */
const PAUSE_FACTOR = 2;

const connection = document.getElementById("connection");
let version = document.body.dataset.version;
let stream = null;
/** A scoreboard has a stream of its own, which also brings its pieces. */
const feed = { address: () => `${document.body.dataset.base}/live`, onParts: null };
let [isRefreshing, isStale] = [false, false];

function showConnection(text) {
  connection.hidden = !text;
  connection.textContent = text ?? "";
}

/** Makes an element like its new copy, and changes no more than it must, so that focus, ticks and open parts stay. */
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.dataset?.key !== fresh.dataset?.key) return old.replaceWith(fresh);
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open" && old.dataset.test === fresh.dataset.test) continue;
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
    else if (old.getAttribute(name) !== fresh.getAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
  }
  morphChildren(old, fresh);
}

function morphChildren(old, fresh) {
  const children = [...fresh.childNodes];
  const keyed = new Map([...old.children].filter((child) => child.dataset.key).map((child) => [child.dataset.key, child]));
  let next = old.firstChild;
  for (const child of children) {
    const same = child.dataset?.key ? keyed.get(child.dataset.key) : next?.dataset?.key ? null : next;
    if (same && same === next) next = next.nextSibling;
    else old.insertBefore(same ?? child, next);
    if (same) morph(same, child);
  }
  while (next) {
    const gone = next;
    next = next.nextSibling;
    gone.remove();
  }
}

/** Takes the live parts that come from this address out of a page. */
function showParts(source, page) {
  setClock(page);
  showCountdowns(page);
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = part.dataset.live === source && page.getElementById(part.id);
    if (fresh) morphChildren(part, fresh);
  }
  document.dispatchEvent(new Event("refreshed"));
}

async function refreshFrom(source) {
  const address = source || location.href;
  const [response, page] = await fetchPage(address);
  if (response.status === 401) return showConnection("You are signed out. Reload the page to sign in; a draft in the editor is kept.");
  if (page.body.dataset.account !== document.body.dataset.account) return;
  showConnection(null);
  if (response.ok && address === (source || location.href)) showParts(source, page);
}

async function refresh() {
  isStale = true;
  if (isRefreshing) return;
  isRefreshing = true;
  while (isStale) {
    isStale = false;
    const began = performance.now();
    const sources = new Set([...document.querySelectorAll("[data-live]")].map((part) => part.dataset.live));
    // A failure shows when the stream breaks, and the stream's return brings another refresh.
    await Promise.all([...sources].map(refreshFrom)).catch(() => (version = null));
    await new Promise((done) => setTimeout(done, PAUSE_FACTOR * (performance.now() - began)));
  }
  isRefreshing = false;
}

/** A browser has only six connections for each server, so a page that is out of view gives its own up. */
function connect() {
  stream?.close();
  if (document.hidden || !document.body.dataset.account || !document.querySelector("[data-live]")) return;
  const own = (stream = new EventSource(feed.address()));
  own.addEventListener("parts", feed.onParts);
  own.addEventListener("again", connect);
  own.onmessage = ({ data }) => {
    if (data !== version) refresh();
    version = data;
  };
  own.onerror = () => {
    own.close();
    version = null;
    setTimeout(async () => {
      if (stream !== own) return;
      await refreshFrom("").catch(() => showConnection("The server cannot be reached. This page keeps trying."));
      connect();
    }, RECONNECT_MS);
  };
}

document.addEventListener("visibilitychange", connect);
addEventListener("pagehide", () => stream?.close());
addEventListener("pageshow", connect);

for (const form of document.querySelectorAll("[data-filters]")) {
  const apply = (event) => {
    event.preventDefault();
    const filled = [...new FormData(form)].filter(([, value]) => value);
    history.replaceState(null, "", `${location.pathname}${filled.length ? "?" : ""}${new URLSearchParams(filled)}`);
    refresh();
  };
  form.addEventListener("input", apply);
  form.addEventListener("submit", apply);
}
