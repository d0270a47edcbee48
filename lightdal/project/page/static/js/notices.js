/** Short messages: on the screen, or for a screen reader alone. */

import { refresh, save } from "./api.js";
import { button, byId, fill, h } from "./dom.js";

const SHOWN_MS = 7000;

/** @param {string} text */
export function speak(text) {
  fill(byId("spoken"), h("p", {}, text));
}

/** @param {string} text @param {Child} [extra] @param {boolean} lasting */
export function notify(text, extra, lasting = false) {
  const close = button("×", () => notice.remove(), { class: "quiet", "aria-label": "Dismiss" });
  const kind = lasting ? "notice error" : "notice";
  const notice = h("div", { class: kind }, h("span", {}, text), extra, close);
  fill(byId("notices"), notice);
  if (!lasting) setTimeout(() => notice.matches(":hover") || notice.remove(), SHOWN_MS);
}

/** @param {unknown} error */
export function complain(error) {
  const text = error instanceof Error ? error.message : String(error);
  notify(text.charAt(0).toUpperCase() + text.slice(1), null, true);
}

/**
 * Says that a change was made, with a button that takes it back.
 * @param {string} text
 * @param {number} change
 * @param {() => Promise<unknown>} redraw Run now, and after the undo.
 */
export async function done(text, change, redraw) {
  const undo = async () => {
    notify("Undoing…");
    await save("undo", { change });
    notify("Undone.");
    await refresh("news").then(redraw);
  };
  notify(text, button("Undo", undo));
  await refresh("news").then(redraw);
}

/**
 * Marks a region as busy while `work` runs. A second call meanwhile does nothing.
 * @param {HTMLElement} region
 * @param {() => Promise<unknown>} work
 */
export async function busy(region, work) {
  if (region.ariaBusy === "true") return;
  region.ariaBusy = "true";
  try {
    await work();
  } finally {
    region.ariaBusy = "false";
  }
}

/**
 * For lists that may be asked for again before they arrive: only the last request is drawn.
 * @param {HTMLElement} region
 */
export function latest(region) {
  let turns = 0;
  /**
   * @template T
   * @param {Promise<T>} request
   * @param {(reply: T) => unknown} draw
   */
  return async (request, draw) => {
    const turn = ++turns;
    region.ariaBusy = "true";
    try {
      const reply = await request;
      if (turn === turns) draw(reply);
    } finally {
      if (turn === turns) region.ariaBusy = "false";
    }
  };
}
