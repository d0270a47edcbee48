/** The Review view: labelled sentences by filter, each open to correction. */

import { ask, refresh } from "../js/api.js";
import { button, field, fill, form, h, options } from "../js/dom.js";
import { actionOf, FRESH_MS } from "../js/keys.js";
import { latest, speak } from "../js/notices.js";
import { palette } from "../js/palette.js";
import { project } from "../js/state.js";
import { several } from "../js/words.js";
import { Entry } from "./entry.js";

const PAGE = 40;
/** @type {Record<string, [string, string]>} Each filter's name, and what an empty list says. */
const KINDS = {
  all: ["Everything labelled", "No labelled sentence fits."],
  suspect: ["Likely mistakes", "No answer looks like a mistake."],
  disputed: ["Disputes", "No two people disagree."],
  flagged: ["Flagged", "Nothing is flagged."],
};

export class ReviewView {
  kind = options(
    h("select"),
    Object.entries(KINDS).map(([kind, [name]]) => [kind, name]),
  );
  label = h("select");
  annotator = h("select");
  term = h("input", { type: "search", dir: "auto" });
  results = h("div", { class: "entries" });
  element = h("div", { class: "view reviewing" });
  load = latest(this.results);
  /** @type {Entry[]} */
  entries = [];
  /** The one that has or last had the focus. @type {Entry | undefined} */
  active;
  /** When Enter last moved on. */
  moved = 0;

  constructor() {
    const filters = form(
      () => this.list(),
      { class: "row", change: (event) => event.target !== this.term && this.list() },
      field("Show", this.kind),
      field("With the label", this.label),
      field("By", this.annotator),
      field("Containing", this.term),
      h("button", { type: "submit" }, "Filter"),
    );
    const labels = palette(this.element, (label) => this.active?.editor.mark(label));
    fill(this.element, filters, labels, this.results);
    this.results.addEventListener("focusin", ({ target }) => {
      const entry = this.entries.find(({ element }) =>
        element.contains(/** @type {Node} */ (target)),
      );
      if (entry !== this.active) this.active?.editor.select(null);
      this.active = entry;
    });
  }

  /** @param {string} kind */
  async show(kind) {
    /** @param {string[]} names */
    const choices = (names) => names.map((name) => [name, name]);
    options(this.label, [["", "Any"], ...choices(project.labels.map(({ name }) => name))]);
    const people = () => {
      const names = Object.keys(project.counts.annotators).filter(Boolean);
      options(this.annotator, [["", "Anyone"], ...choices(names)]);
    };
    if (Object.hasOwn(KINDS, kind)) this.kind.value = kind;
    await Promise.all([refresh().then(people), this.list()]);
  }

  /** Corrections that are not saved yet stay as they are. */
  async list(limit = PAGE) {
    const kind = this.kind.value;
    const filters = { label: this.label.value || null, annotator: this.annotator.value || null };
    const request = ask("review", { kind, ...filters, term: this.term.value, limit });
    const slow = "Checking each answer against a tagger that has not seen it…";
    if (kind === "suspect" && limit === PAGE) fill(this.results, h("p", { class: "empty" }, slow));
    await this.load(request, ({ records, more }) => {
      const edited = new Map(
        this.entries.filter((e) => e.edited).map((e) => [e.record.sentence.id, e]),
      );
      this.entries = records.map((record) => edited.get(record.sentence.id) ?? new Entry(record));
      this.entries.unshift(...[...edited.values()].filter((each) => !this.entries.includes(each)));
      fill(
        this.results,
        this.entries.map(({ element }) => element),
        records.length === 0 && h("p", { class: "empty" }, KINDS[kind]?.[1]),
        more && button("Show more", () => this.list(Math.min(2 * limit, 5000))),
      );
      speak(`${several(records.length, "sentence")} listed.`);
    });
  }

  /** @param {string} key @param {KeyboardEvent} event */
  press(key, event) {
    const entry = this.active;
    if (!entry?.element.contains(document.activeElement)) return false;
    const action = actionOf(key) ?? key;
    /** @param {number} by */
    const go = (by) => this.entries[this.entries.indexOf(entry) + by]?.editor.element.focus();
    const next = () => {
      this.moved = performance.now();
      go(1);
    };
    const hasty = event.repeat || (!entry.edited && performance.now() < this.moved + FRESH_MS);
    if (action === "accept") hasty || entry.save().then(next);
    else if (action === "back") go(-1);
    else if (action === "forward" || action === "skip") go(1);
    else if (action === "undo") entry.editor.undo();
    else if (action === "flag") entry.flag();
    else return entry.editor.press(key, event);
    return true;
  }
}
