// Keeps a page fresh, and says so when it cannot. Only elements marked data-live are replaced,
// and no field is among them, so a half-filled form is never lost.

const EVERY_MS = 15000;
const SOON_MS = 3000; // after a failure, or an action that the service has yet to take in
const TIMEOUT_MS = 10000;
const texts = document.getElementById("lost").dataset; // in the page's language
let timer;
let failures = 0;
let quickRefreshes = document.querySelector(".done") ? 3 : 0;

function replace(old, fresh) {
  for (const details of old.querySelectorAll("details[open]")) {
    fresh.querySelector(`#${details.id}`)?.setAttribute("open", "");
  }
  if (old.isEqualNode(fresh)) return;
  const stops = (region) => [...region.querySelectorAll("a, summary")];
  const focused = stops(old).find((stop) => stop === document.activeElement);
  old.replaceWith(fresh);
  const same = (stop) => stop.getAttribute("href") === focused.getAttribute("href");
  if (focused) stops(fresh).find(same)?.focus({ preventScroll: true });
}

async function fetchPage() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (response.redirected) throw new RangeError(texts.loggedOut);
  if (!page.getElementById("pulse")) throw new RangeError(texts.status.replace("000", response.status));
  return page;
}

function showContact(lost, cause = "") {
  const heard = document.getElementById("pulse").dataset.heard;
  document.getElementById("lost-detail").textContent = `${heard} ${cause}`;
  document.getElementById("lost").hidden = !lost;
  document.body.classList.toggle("lost", lost);
  if (lost) document.title = `${texts.title} · warnd`;
}

async function refresh() {
  try {
    const page = await fetchPage();
    for (const old of document.querySelectorAll("[data-live]")) {
      const fresh = page.getElementById(old.id);
      if (fresh) replace(old, fresh);
    }
    document.title = page.title;
    failures = 0;
    showContact(false);
  } catch (error) {
    // One failure may be only a reload of the settings.
    if (++failures > 1) showContact(true, error instanceof RangeError ? error.message : "");
  }
  schedule();
}

function schedule() {
  clearTimeout(timer);
  timer = setTimeout(refresh, failures || quickRefreshes-- > 0 ? SOON_MS : EVERY_MS);
}

// A phone that wakes must not show what it saw before it slept.
document.addEventListener("visibilitychange", () => document.hidden || refresh());
addEventListener("pageshow", (event) => event.persisted && refresh());
schedule();
