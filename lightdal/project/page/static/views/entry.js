/** One sentence under review, with what each person said of it. */

import { ask, Refusal, save } from "../js/api.js";
import { askForNote } from "../js/dialogs.js";
import { button, fill, h } from "../js/dom.js";
import { Editor } from "../js/editor.js";
import { busy, done } from "../js/notices.js";
import { shown } from "../js/sentence.js";
import { holds, same } from "../js/spans.js";
import { textOf } from "../js/words.js";

export class Entry {
  element = h("article", { class: "panel entry" });
  footer = h("div", { class: "row" });

  /** @param {Answered} record */
  constructor(record) {
    this.record = record;
    this.editor = this.draw();
  }

  get edited() {
    return !same(this.editor.spans, this.record.sentence.spans ?? []);
  }

  /** Whether confirming it as it stands would tell the project something. */
  get open() {
    const { disputed, reason, unchecked, sentence } = this.record;
    return (
      disputed || Boolean(reason) || unchecked.length > 0 || sentence.partial || !sentence.spans
    );
  }

  /** @returns {Editor} */
  draw(spans = this.record.sentence.spans ?? []) {
    const { sentence, answers, disputed, suggestion, reason, note } = this.record;
    const focused = this.element.contains(document.activeElement);
    this.editor = new Editor(sentence, spans);
    this.editor.onChange = () => this.drawFooter();
    const guess = suggestion?.map((span) => ({ ...span, suggested: true }));
    const sides = [
      ...(disputed ? answers : []),
      ...(guess ? [{ name: "The tagger", spans: guess }] : []),
    ];
    const rivals = [sentence.spans ?? [], ...sides.map((side) => side.spans ?? [])];
    fill(
      this.element,
      this.editor.element,
      reason && !disputed && h("p", { class: "note reason", dir: "ltr" }, reason),
      note && h("p", { class: "note" }, "Flagged: ", h("bdi", {}, note)),
      sides.length > 0 &&
        h(
          "div",
          { class: "sides" },
          sides.map((side) => this.side(side, rivals)),
        ),
      this.footer,
    );
    this.drawFooter();
    if (focused) this.editor.element.focus();
    return this.editor;
  }

  /**
   * The spans that everybody has are faded, so that the differences stand out.
   * @param {Answered["answers"][number]} answer
   * @param {Span[][]} rivals
   */
  side({ name, spans }, rivals) {
    const text = shown(this.record.sentence, spans);
    for (const [i, mark] of [...text.querySelectorAll("mark")].entries()) {
      const span = spans?.[i];
      mark.classList.toggle(
        "agreed",
        rivals.every((rival) => span && holds(rival, span)),
      );
    }
    const use = () => {
      this.editor.change((spans ?? []).map(({ start, end, label }) => ({ start, end, label })));
      return this.save();
    };
    const who = name ?? "Unnamed";
    const choose = button("Use this", use, { "aria-label": `Use this answer: ${who}` });
    return h(
      "div",
      { class: "side" },
      h("div", { class: "row" }, h("bdi", { class: "strong" }, who), choose),
      text,
    );
  }

  drawFooter() {
    const { sentence, answers, disputed, unchecked, evaluation, note } = this.record;
    const facts = [
      answers.map(({ name }) => name ?? "Unnamed").join(", ") || "Not labelled",
      disputed && "disputed",
      evaluation && "evaluation sample",
      sentence.partial && "partly labelled",
      unchecked.length > 0 && `not checked for ${unchecked.join(", ")}`,
    ].filter(Boolean);
    const confirm = sentence.partial ? "Confirm the whole sentence" : "Confirm";
    fill(
      this.footer,
      h("bdi", { class: "muted" }, facts.join(" · ")),
      button(note ? "Edit the flag" : "Flag", () => this.flag(), { class: "quiet" }),
      this.edited && button("Discard", () => this.draw(), { class: "quiet" }),
      (this.edited || this.open) &&
        button(this.edited ? "Save" : confirm, () => this.save(), {
          class: this.edited && "primary",
        }),
    );
  }

  async reload() {
    this.record = await ask("record", { id: this.record.sentence.id });
    this.draw();
  }

  async save() {
    if (!this.edited && !this.open) return;
    const { sentence, seen } = this.record;
    const answer = { id: sentence.id, spans: this.editor.spans, seen, settles: true };
    await busy(this.element, async () => {
      try {
        await done("Saved.", await save("answer", answer, textOf(sentence)), () => this.reload());
      } catch (error) {
        if (error instanceof Refusal && error.status === 409) await this.reload();
        throw error;
      }
    });
  }

  async flag() {
    const note = await askForNote(this.record.note);
    if (note === undefined) return;
    await save("flag", { id: this.record.sentence.id, note });
    this.record.note = note;
    this.draw(this.editor.spans);
  }
}
