/** A sentence in the Label view, with its surrounding text and why it is there. */

import { worked } from "../js/clock.js";
import { h } from "../js/dom.js";
import { Editor } from "../js/editor.js";
import { keycap } from "../js/keys.js";
import { DOUBT } from "../js/sentence.js";
import { same } from "../js/spans.js";
import { several } from "../js/words.js";

export class Task {
  /** Whether it was reached by going back. */
  earlier = false;
  /** What this person has on disk, where null is a skip. @type {Span[] | null | undefined} */
  saved;
  began = 0;

  /**
   * @param {Around & { seen: number }} around
   * @param {Editor} editor
   * @param {string} title
   * @param {Child} remark
   */
  constructor(around, editor, title, remark) {
    this.id = editor.sentence.id;
    this.around = around;
    this.note = around.note;
    this.editor = editor;
    this.title = title;
    this.remark = remark;
  }

  /** @param {Offer} offer */
  static offered(offer) {
    const { sentence, reason, source, doubts } = offer;
    const spans = (sentence.spans ?? []).map((span) => ({ ...span, suggested: true }));
    const legend = [
      spans.length > 0 && h("span", { class: "legend-suggested" }, "not yet accepted"),
      doubts.some((doubt) => doubt >= DOUBT) && h("span", { class: "doubt" }, "doubtful"),
    ];
    const suggestions = sentence.spans
      ? `Suggestions from the ${source ?? "tagger"}`
      : "No suggestions yet";
    /** @type {Record<Offer["reason"], [string, Child]>} */
    const headings = {
      chosen: [suggestions, legend],
      overlap: ["Second opinion", "It has no suggestions, so that the agreement stays honest."],
      evaluation: ["Evaluation sentence", "It has no suggestions, so that the score stays honest."],
      recheck: [
        "Check again",
        ["It was labelled before you had ", h("bdi", {}, offer.unchecked.join(", ")), "."],
      ],
    };
    const editor = new Editor(sentence, spans, doubts);
    // Edits outlive a reload.
    const [id, draft] = JSON.parse(sessionStorage.getItem("draft") ?? "[]");
    if (id === sentence.id) editor.change(draft);
    editor.onChange = () =>
      sessionStorage.setItem("draft", JSON.stringify([sentence.id, editor.spans]));
    return new Task(offer, editor, ...headings[reason]);
  }

  /** @param {Revisited} record @param {number} back */
  static answered(record, back) {
    const saved = record.own;
    const title = `${saved ? "Your answer" : "Skipped"}, ${several(back, "sentence")} back`;
    const remark = ["Accept saves a change. ", keycap("forward"), " goes forward."];
    const task = new Task(record, new Editor(record.sentence, saved ?? []), title, remark);
    return Object.assign(task, { earlier: true, saved });
  }

  /** @param {Revisited} record As it was before the undo. */
  static undone(record) {
    const editor = new Editor(record.sentence, record.own ?? []);
    return new Task(record, editor, "Your answer was undone", "Correct it, and accept it again.");
  }

  get edited() {
    return this.editor.earlier.length > 0;
  }

  start() {
    this.began = worked();
  }

  get milliseconds() {
    return worked() - this.began;
  }

  /** Whether just this is on disk already. @param {Span[] | null} spans */
  isAnswered(spans) {
    return spans && this.saved ? same(spans, this.saved) : spans === this.saved;
  }

  draw() {
    const { element, sentence } = this.editor;
    /** @param {"before" | "after"} side */
    const context = (side) => {
      const text = this.around[side];
      const region = text ? { tabindex: 0, role: "group", "aria-label": `The text ${side}` } : {};
      return h("div", { class: `context ${side}`, dir: element.dir, ...region }, h("p", {}, text));
    };
    const heading = h(
      "div",
      { class: "heading" },
      h("h2", {}, this.title),
      h("span", { class: "remark" }, this.remark),
      h("bdi", { class: "document" }, sentence.document),
    );
    const flag = this.note && h("p", { class: "note" }, "Flagged: ", h("bdi", {}, this.note));
    return [heading, context("before"), element, context("after"), flag];
  }
}
