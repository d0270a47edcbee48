/** The mouse or a finger in an editor. Everything snaps to the nearest token. */

import { spanAt } from "./spans.js";
import { pen } from "./state.js";

const CLICK_PIXELS = 4;

/** The token on the nearest line that is nearest to a point. @param {HTMLElement[]} words @param {number} x @param {number} y */
export function nearest(words, x, y) {
  let [best, least] = [0, Number.POSITIVE_INFINITY];
  for (const [i, word] of words.entries()) {
    for (const box of word.getClientRects()) {
      const across = Math.max(box.left - x, x - box.right, 0);
      // Rounded, since emoji and other scripts are a few pixels taller than their neighbours.
      const down = Math.round(Math.abs(box.top + box.height / 2 - y) / box.height);
      const distance = across + 1e5 * down + Math.abs(box.top + box.height / 2 - y) / 1e3;
      if (distance < least) [best, least] = [i, distance];
    }
  }
  return best;
}

/** @param {import("./editor.js").Editor} editor */
export function followPointer(editor) {
  const { element } = editor;
  element.addEventListener("pointerdown", (down) => {
    if (down.button !== 0) return;
    const target = /** @type {HTMLElement} */ (down.target);
    const part = target.dataset.part;
    const span = spanAt(editor.spans, Number(target.closest("mark")?.dataset.start));
    const edge = span && (part === "start" || part === "end") ? part : null;
    const touched = nearest(editor.words, down.clientX, down.clientY);
    const from = down.shiftKey && editor.ends ? editor.ends[0] : touched;
    let dragged = from !== touched;
    editor.byPointer = true;
    if (span && part === "remove") return editor.remove(span);
    if (dragged) editor.select([from, touched]);
    else editor.visit(span?.start ?? from);

    /** @param {PointerEvent} event */
    const move = ({ clientX: x, clientY: y }) => {
      dragged ||= Math.hypot(x - down.clientX, y - down.clientY) > CLICK_PIXELS;
      if (!dragged) return;
      const to = nearest(editor.words, x, y);
      const place = span && edge && editor.moved(span, edge, to);
      editor.select(place ? [place.start, place.end - 1] : [from, to]);
    };
    const lift = () => {
      if (span && edge && editor.place) editor.resize(span, editor.place);
      else if (pen.label && (dragged || !editor.span)) editor.mark(pen.label);
    };
    const drag = new AbortController();
    element.setPointerCapture(down.pointerId);
    element.addEventListener("pointermove", move, drag);
    element.addEventListener("pointerup", lift, drag);
    for (const end of ["pointerup", "pointercancel"]) {
      element.addEventListener(end, () => drag.abort(), drag);
    }
  });
}
