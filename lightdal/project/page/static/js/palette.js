/** The labels, each with its colour, key and description. */

import { button, fill, h } from "./dom.js";
import { keycap } from "./keys.js";
import { tinted } from "./sentence.js";
import { changes, pen, project } from "./state.js";

/** With more, only one description shows at a time. */
const FEW = 8;
/** A longer description may be cut off in its button. */
const SHORT = 30;

/**
 * @param {HTMLElement} view The description follows the span that is picked in it.
 * @param {(label: string) => void} choose
 */
export function palette(view, choose) {
  const list = h("div", { class: "labels", role: "group", "aria-label": "Labels" });
  const hint = h("p", { class: "hint" });
  const element = h("div", {}, list, hint);

  /** @param {string | null | undefined} name */
  function explain(name) {
    const label = project.labels.find((each) => each.name === name);
    const named = (/** @type {string} */ text) => h("bdi", { class: "strong" }, text);
    const inSight = project.labels.length <= FEW && (label?.description ?? "").length <= SHORT;
    if (label?.description && !inSight) {
      fill(hint, named(label.name), " ", h("bdi", {}, label.description));
    } else if (pen.label) {
      fill(hint, "Whatever you drag over becomes ", named(pen.label), ". Esc stops that.");
    } else {
      fill(hint, "Select words, then press a label’s key. Or press it first, and drag.");
    }
  }

  /** @param {Label} label */
  function entry({ name, description }) {
    const parts = [
      keycap(`label ${name}`),
      h("bdi", { class: "name" }, name),
      description && h("bdi", { class: "description" }, description),
    ];
    const control = button(parts, () => choose(name), {
      title: description,
      mousedown: (event) => event.preventDefault(), // The sentence keeps the focus.
      pointerenter: () => explain(name),
      focus: () => explain(name),
      pointerleave: () => explain(null),
    });
    return tinted(control, name);
  }

  function showPen() {
    for (const [i, control] of [...list.children].entries()) {
      control.ariaPressed = String(project.labels[i]?.name === pen.label);
    }
    explain(null);
  }

  function redraw() {
    element.className = `palette ${project.labels.length > FEW ? "many" : "few"}`;
    fill(list, project.labels.map(entry));
    showPen();
  }

  changes.addEventListener("keys", redraw);
  changes.addEventListener("pen", showPen);
  view.addEventListener("pick", (event) => explain(/** @type {CustomEvent} */ (event).detail));
  redraw();
  return element;
}
