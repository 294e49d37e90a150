// Keeps the live part of a page fresh. Everything else works without this script.

for (const link of document.querySelectorAll("nav a")) {
  if (link.pathname === location.pathname) link.setAttribute("aria-current", "page");
}

let pressed = false;
addEventListener("pointerdown", () => (pressed = true));
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (pressed = false));

// Rows must not move under a click, a selection, or a pointer that is aiming at a button.
const busy = (live) => pressed || !getSelection().isCollapsed || live.querySelector("button:hover");

async function refresh() {
  const live = document.querySelector("[data-live]");
  if (document.hidden || busy(live)) return;
  const response = await fetch(location.origin + location.pathname + location.search, { headers: { "X-Refresh": "1" } });
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("[data-live]");
  if (!fresh || busy(live) || fresh.isEqualNode(live)) return;
  const focused = live.contains(document.activeElement) && document.activeElement.id;
  const scrolled = [...live.querySelectorAll(".card")].map((card) => card.scrollLeft);
  live.replaceWith(fresh);
  fresh.querySelectorAll(".card").forEach((card, i) => (card.scrollLeft = scrolled[i] ?? 0));
  if (focused) (document.getElementById(focused) ?? document.getElementById("main")).focus({ preventScroll: true });
}

async function keepFresh() {
  const offline = document.getElementById("offline");
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 1500));
    offline.hidden = await refresh().then(() => true, () => false);
  }
}

if (document.querySelector("[data-live]")) keepFresh();
