// Keeps the live part of a page fresh, and carries long searches on. Everything works without this script.

for (const nav of document.querySelectorAll("nav")) markCurrent(nav);

// Of two links to one path, such as the items and their changes, the one with the longer query is the better match.
function markCurrent(nav) {
  const here = new URLSearchParams(location.search);
  const isHere = (a) => a.pathname === location.pathname && [...new URLSearchParams(a.search).keys()].every((name) => here.get(name));
  [...nav.querySelectorAll("a")].findLast(isHere)?.setAttribute("aria-current", "page");
}

async function load(search) {
  const warning = document.getElementById("offline");
  try {
    const response = await fetch(location.origin + location.pathname + search, { headers: { "X-Refresh": "1" } });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    warning.hidden = response.ok;
    warning.textContent = `This page is out of date: ${page.getElementById("error")?.textContent ?? response.statusText}.`;
    return response.ok ? page : null;
  } catch {
    warning.hidden = false;
    warning.textContent = "This page is out of date: the server does not answer.";
    return null;
  }
}

// Changes only the nodes that differ, so that what is being scrolled stays in place. A node with another id is another thing, and
// does not inherit the focus.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  const isAlike = old.nodeType === Node.ELEMENT_NODE && old.cloneNode().isEqualNode(fresh.cloneNode());
  if (!isAlike) return old.replaceWith(fresh);
  const [olds, freshes] = [[...old.childNodes], [...fresh.childNodes]];
  freshes.forEach((node, i) => (olds[i] ? update(olds[i], node) : old.append(node)));
  olds.slice(freshes.length).forEach((node) => node.remove());
}

// Rows must not move under a click, a finger, a selection, or a pointer that is aiming at a button.
let pressed = false, touched = false, lastScroll = -Infinity;
addEventListener("pointerdown", () => (pressed = true));
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (pressed = false));
for (const type of ["touchstart", "touchend", "touchcancel"]) addEventListener(type, (e) => (touched = e.touches.length > 0), { passive: true });
addEventListener("scroll", () => (lastScroll = performance.now()), { capture: true, passive: true });
const isAiming = (live) => matchMedia("(hover: hover)").matches && live.querySelector("button:hover");
const isBusy = (live) => pressed || touched || performance.now() - lastScroll < 500 || !getSelection().isCollapsed || isAiming(live);

async function keepFresh(live) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 1500));
    const fresh = !document.hidden && (await load(location.search))?.querySelector("[data-live]");
    if (!fresh || isBusy(live)) continue;
    fresh.querySelectorAll("nav").forEach(markCurrent);
    const focused = live.contains(document.activeElement) && document.activeElement;
    update(live, fresh);
    if (focused && !focused.isConnected) (document.getElementById(focused.id) ?? document.getElementById("main")).focus({ preventScroll: true });
  }
}

// Each answer has the rows that were found since the last, and a link if there is more to search.
async function searchOn(scan) {
  for (let link; (link = scan.querySelector("[data-continue]")); ) {
    link.hidden = true;
    const fresh = (await load(link.search))?.querySelector("[data-scan]");
    if (!fresh) return (link.hidden = false);
    fresh.querySelector("tbody")?.prepend(...[...scan.querySelectorAll("tbody tr")].map((row) => row.cloneNode(true)));
    update(scan, fresh);
  }
}

document.querySelectorAll("[data-live]").forEach(keepFresh);
document.querySelectorAll("[data-scan]").forEach(searchOn);
