/** A sentence whose spans can be changed, with a selection and its own undo. */

import { h } from "./dom.js";
import { actionOf } from "./keys.js";
import { speak } from "./notices.js";
import { followPointer, nearest } from "./pointer.js";
import { DOUBT, describe, draw, highlight } from "./sentence.js";
import { marked, overlap, resized, samePlace, spanAt, without } from "./spans.js";
import { pen, project } from "./state.js";
import { textOf } from "./words.js";

export class Editor {
  /** @type {HTMLElement[]} */
  words = [];
  /** @type {Span[][]} */
  earlier = [];
  /** The token where the selection began, and the one it has reached. @type {[number, number] | null} */
  ends = null;
  /** Where the arrow keys go on from, when nothing is selected. */
  rest = -1;
  byPointer = false;
  onChange = () => {};

  /** @param {Sentence} sentence @param {Span[]} spans @param {number[]} doubts */
  constructor(sentence, spans, doubts = []) {
    this.sentence = sentence;
    this.spans = spans;
    this.doubts = doubts;
    this.element = h("div", {
      class: "sentence editor",
      tabindex: 0,
      role: "application",
      "aria-roledescription": "sentence editor",
      "aria-label": textOf(sentence),
      "aria-description": "Arrow keys select words. Question mark lists the keys.",
      "data-id": sentence.id,
      copy: (/** @type {ClipboardEvent} */ event) => {
        event.clipboardData?.setData("text/plain", textOf(sentence, this.place ?? undefined));
        event.preventDefault();
      },
    });
    followPointer(this);
    this.redraw();
  }

  /** @returns {Place | null} */
  get place() {
    return this.ends && { start: Math.min(...this.ends), end: Math.max(...this.ends) + 1 };
  }

  /** The span that the selection covers exactly. */
  get span() {
    return this.spans.find((span) => this.place && samePlace(span, this.place));
  }

  get summary() {
    const spans = this.spans.map((span) => describe(this.sentence, span));
    return spans.join("; ") || "No spans.";
  }

  redraw() {
    this.words = draw(this.element, this.sentence, this.spans, { ...this, editable: true });
    this.select(this.ends);
  }

  /** @param {[number, number] | null} ends */
  select(ends) {
    this.ends = ends;
    this.rest = ends?.[1] ?? this.rest;
    for (const each of this.element.querySelectorAll(".picked")) each.classList.remove("picked");
    if (this.span) this.words[this.span.start]?.parentElement?.classList.add("picked");
    else if (this.place) highlight(this.words, this.place, "picked");
    this.element.dispatchEvent(
      new CustomEvent("pick", { bubbles: true, detail: this.span?.label }),
    );
  }

  /** Selects the word, or the whole span that it is in. @param {number} token */
  visit(token) {
    const at = this.inside(token);
    const span = spanAt(this.spans, at);
    this.select(span ? [span.start, span.end - 1] : [at, at]);
  }

  /** @param {number} token */
  inside = (token) => Math.max(0, Math.min(token, this.words.length - 1));

  /** A word that the person has dealt with is no longer in doubt. @param {Span[]} spans @param {Place} [place] */
  change(spans, place = { start: 0, end: 0 }) {
    this.earlier.push(this.spans);
    this.spans = spans;
    this.doubts = this.doubts.map((doubt, i) => (place.start <= i && i < place.end ? 0 : doubt));
    this.redraw();
    this.onChange();
  }

  /** Follows labels that were renamed or dropped, and says whether a span had one. */
  relabel() {
    const former = new Map(project.former);
    /** @param {Span[]} spans */
    const renamed = (spans) =>
      spans.flatMap((span) => {
        const label = former.get(span.label);
        return label === null ? [] : [{ ...span, label: label ?? span.label }];
      });
    const touched = this.spans.some(({ label }) => former.has(label));
    [this.spans, this.earlier] = [renamed(this.spans), this.earlier.map(renamed)];
    this.redraw();
    return touched;
  }

  /** Whether there was an edit to take back. */
  undo() {
    const spans = this.earlier.pop();
    if (!spans) return false;
    this.spans = spans;
    this.redraw();
    this.onChange();
    speak(`Undone. ${this.summary}`);
    return true;
  }

  /** Labels the selection. Without one, it arms the label for the drags to come. @param {string} label */
  mark(label) {
    const place = this.place;
    if (!place) return pen.toggle(label);
    // After a drag, a label's key must not relabel it: the person may be arming the next drag.
    if (this.byPointer) this.ends = null;
    this.change(marked(this.spans, { ...place, label }), place);
    speak(describe(this.sentence, { ...place, label }));
  }

  /** @param {Place | null} place */
  remove(place = this.place) {
    const gone = this.spans.find((span) => place && overlap(span, place));
    if (!place || !gone) return;
    if (this.byPointer) this.ends = null;
    this.change(without(this.spans, place), place);
    speak(`Removed ${describe(this.sentence, gone)}`);
  }

  /** @param {Span} span @param {"start" | "end"} edge @param {number} token */
  moved(span, edge, token) {
    const start = edge === "start" ? Math.min(this.inside(token), span.end - 1) : span.start;
    const end = edge === "end" ? Math.max(this.inside(token), span.start) + 1 : span.end;
    return { start, end };
  }

  /** @param {Span} span @param {Place} place */
  resize(span, place) {
    this.ends = [place.start, place.end - 1];
    if (samePlace(span, place)) this.select(this.ends);
    else this.change(resized(this.spans, span, place), place);
  }

  /** Whether the key meant something here. @param {string} key @param {KeyboardEvent} event */
  press(key, event) {
    const action = actionOf(key);
    if (action?.startsWith("label ")) this.mark(action.slice("label ".length));
    else if (action === "remove" || key === "Delete") this.remove();
    else if (key === "Escape") this.ends ? this.select(null) : pen.toggle(null);
    else if (this.move(action ?? key, event)) this.report();
    else return false;
    return true;
  }

  /** @param {string} key @param {KeyboardEvent} event */
  move(key, { shiftKey, altKey }) {
    const onward = this.element.dir === "rtl" ? "ArrowLeft" : "ArrowRight";
    const last = this.words.length - 1;
    /** @param {number} token */
    const go = (token) =>
      shiftKey && this.ends ? this.select([this.ends[0], this.inside(token)]) : this.visit(token);
    if (key === "ArrowLeft" || key === "ArrowRight") {
      this.step(key === onward ? 1 : -1, altKey ? "start" : shiftKey ? "end" : null);
    } else if (key === "ArrowUp" || key === "ArrowDown")
      go(this.onNextLine(key === "ArrowUp" ? -1 : 1));
    else if (key === "Home" || key === "End") go(key === "Home" ? 0 : last);
    else if (key === "jump") this.jump(shiftKey);
    else return false;
    return true;
  }

  /** @param {number} by @param {"start" | "end" | null} edge The one to move, if not the whole. */
  step(by, edge) {
    const { place, span, ends } = this;
    if (!place || !ends) {
      this.visit(this.rest < 0 && by < 0 ? this.words.length : this.rest + by);
    } else if (!edge) {
      this.visit(by > 0 ? place.end : place.start - 1);
    } else if (span) {
      this.resize(span, this.moved(span, edge, (edge === "end" ? span.end - 1 : span.start) + by));
    } else {
      const [from, to] = ends;
      this.select(edge === "end" ? [from, this.inside(to + by)] : [this.inside(from + by), to]);
    }
  }

  /** @param {number} by */
  onNextLine(by) {
    const box = this.words[this.rest]?.getBoundingClientRect();
    const line = Number.parseFloat(getComputedStyle(this.element).lineHeight);
    return box ? nearest(this.words, box.x + box.width / 2, box.y + box.height / 2 + by * line) : 0;
  }

  /** To the next span or doubtful word, round and round. @param {boolean} backwards */
  jump(backwards) {
    const stops = [...this.words.keys()].filter((i) => {
      const span = spanAt(this.spans, i);
      return span ? span.start === i : (this.doubts[i] ?? 0) >= DOUBT;
    });
    const from = this.place?.start ?? this.rest;
    const stop = backwards
      ? (stops.findLast((i) => i < from) ?? stops.at(-1))
      : (stops.find((i) => i > from) ?? stops[0]);
    if (stop !== undefined) this.visit(stop);
  }

  /** After a move by keyboard. */
  report() {
    const { place, span, sentence } = this;
    this.byPointer = false;
    if (!place) return;
    this.words[this.rest]?.scrollIntoView({ block: "nearest" });
    const doubtful = this.doubts.slice(place.start, place.end).some((doubt) => doubt >= DOUBT);
    speak(
      (span ? describe(sentence, span) : textOf(sentence, place)) + (doubtful ? ", doubtful" : ""),
    );
  }
}
