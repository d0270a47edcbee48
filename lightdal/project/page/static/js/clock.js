/** Time at work. A pause counts as a minute at most, and a hidden page not at all. */

const LONGEST_PAUSE_MS = 60_000;

let total = 0;
let last = performance.now();
let watching = true;

/** Milliseconds spent in the Label view since the page opened. */
export function worked() {
  const now = performance.now();
  total += watching ? Math.min(now - last, LONGEST_PAUSE_MS) : 0;
  last = now;
  watching = !document.hidden && ["", "#label"].includes(location.hash);
  return Math.round(total);
}

for (const event of ["keydown", "pointerdown", "visibilitychange", "hashchange"]) {
  addEventListener(event, worked, { capture: true });
}
