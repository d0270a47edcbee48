/** The Search view: every occurrence of a term, and labelling the chosen ones at once. */

import { ask, save } from "../js/api.js";
import { button, field, fill, form, h, options } from "../js/dom.js";
import { busy, done, latest, speak } from "../js/notices.js";
import { draw, highlight } from "../js/sentence.js";
import { overlap, samePlace } from "../js/spans.js";
import { project } from "../js/state.js";
import { number, several } from "../js/words.js";

const PAGE = 200;
const MOST = 5000;
/** Tokens shown on each side of an occurrence. */
const REACH = 14;

export class SearchView {
  input = h("input", {
    type: "search",
    required: true,
    dir: "auto",
    placeholder: "A word or a name",
  });
  similar = h("div", { class: "row similar" });
  label = h("select", { change: () => this.relabel() });
  all = h("input", { type: "checkbox", change: () => this.tickAll() });
  tally = h("span");
  apply = button("", () => this.mark(), { class: "primary" });
  toolbar = h(
    "div",
    { class: "row toolbar", hidden: true },
    h("label", { class: "tick" }, this.all, this.tally),
    field("Label", this.label),
    this.apply,
  );
  results = h(
    "div",
    { class: "hits", change: () => this.count() },
    h(
      "p",
      { class: "empty" },
      "Find a term in all the text, labelled or not, and label its occurrences in one go.",
    ),
  );
  element = h(
    "div",
    { class: "view" },
    form(
      () => this.search(),
      { class: "row", role: "search" },
      field("Find", this.input),
      h("button", { type: "submit" }, "Search"),
    ),
    this.similar,
    this.toolbar,
    this.results,
  );
  load = latest(this.results);
  loadSimilar = latest(this.similar);
  /** The term, and the words like it that are searched with it. @type {Set<string>} */
  terms = new Set();
  limit = PAGE;
  /** @type {{ hit: Hit, box: HTMLInputElement, element: HTMLElement }[]} */
  rows = [];
  /** What the person ticked or cleared, by `nameOf`. @type {Map<string, boolean>} */
  choices = new Map();

  /** @param {string} term */
  async show(term) {
    const labels = project.labels.map(({ name }) => [name, name]);
    const first = this.label.length === 0;
    options(this.label, [...labels, ["", "No entity"]]);
    if (first) this.label.selectedIndex = 0;
    this.input.value = term || this.input.value;
    this.input.focus();
    await (term ? this.search() : this.terms.size && this.list());
  }

  async search() {
    const term = this.input.value.trim();
    this.terms = new Set([term]);
    this.limit = PAGE;
    this.choices.clear();
    fill(this.similar);
    await this.list();
    const given = Map.groupBy(
      this.rows.flatMap(({ hit }) => labelOf(hit) ?? []),
      (label) => label,
    );
    const [commonest] = [...given].toSorted(([, a], [, b]) => b.length - a.length);
    if (commonest) this.label.value = commonest[0];
    this.relabel();
    await this.loadSimilar(ask("similar", { term }), ({ words }) => {
      const lead = words.length > 0 && h("span", { class: "muted" }, "Add words like it:");
      fill(
        this.similar,
        lead,
        words.map((word) => this.toggle(word)),
      );
    });
  }

  /** @param {string} word */
  toggle(word) {
    const click = () => {
      if (!this.terms.delete(word)) this.terms.add(word);
      control.ariaPressed = String(this.terms.has(word));
      return this.list();
    };
    const control = button(h("bdi", {}, word), click, { "aria-pressed": "false" });
    return control;
  }

  async list() {
    const requests = [...this.terms].map((term) => ask("search", { term, limit: this.limit }));
    await this.load(Promise.all(requests), (replies) => {
      const hits = longest(replies.flatMap((reply) => reply.hits));
      const further = () => {
        this.limit = Math.min(5 * this.limit, MOST);
        return this.list();
      };
      const more =
        replies.some((reply) => reply.more) &&
        (this.limit < MOST
          ? button("Show more", further)
          : h("p", { class: "empty" }, `Only the first ${number(MOST)} are shown.`));
      this.rows = hits.map((hit) => this.row(hit));
      const list = h(
        "div",
        { class: "panel" },
        this.rows.map((row) => row.element),
      );
      fill(
        this.results,
        hits.length ? [list, more] : h("p", { class: "empty" }, "Nothing was found."),
      );
      this.toolbar.hidden = !hits.length;
      this.count();
      speak(`${several(hits.length, "occurrence")} found.`);
    });
  }

  /** Unless the person says so, nothing that has another label is overruled. @param {Hit} hit */
  isTicked(hit) {
    const touched = (hit.sentence.spans ?? []).some((span) => overlap(span, hit));
    const label = labelOf(hit);
    const fits = !touched || (label !== undefined && [label, ""].includes(this.label.value));
    return this.choices.get(nameOf(hit)) ?? fits;
  }

  relabel() {
    for (const { hit, box } of this.rows) box.checked = this.isTicked(hit);
    this.count();
  }

  /** @param {Hit} hit */
  row(hit) {
    const spans = hit.sentence.spans ?? [];
    /** @type {HTMLInputElement} */
    const box = h("input", {
      type: "checkbox",
      checked: this.isTicked(hit),
      change: () => this.choices.set(nameOf(hit), box.checked),
    });
    const text = h("span", { class: "sentence" });
    const end = Math.min(hit.end + REACH, hit.sentence.tokens.length);
    const window = { start: Math.max(hit.start - REACH, 0), end };
    highlight(draw(text, hit.sentence, spans, { window }), hit, "found");
    return { hit, box, element: h("label", { class: "hit" }, box, text) };
  }

  get chosen() {
    return this.rows.filter(({ box }) => box.checked).map(({ hit }) => hit);
  }

  tickAll() {
    for (const { hit, box } of this.rows) {
      box.checked = this.all.checked;
      this.choices.set(nameOf(hit), box.checked);
    }
    this.count();
  }

  count() {
    const count = this.chosen.length;
    this.all.checked = count === this.rows.length;
    this.all.indeterminate = count > 0 && !this.all.checked;
    this.apply.disabled = !count;
    fill(this.tally, `${number(count)} of ${number(this.rows.length)} chosen`);
    fill(this.apply, `${this.label.value ? "Label" : "Clear"} ${several(count, "occurrence")}`);
  }

  async mark() {
    const places = this.chosen.map(({ sentence, start, end }) => ({ id: sentence.id, start, end }));
    const label = this.label.value || null;
    await busy(this.toolbar, async () => {
      const change = await save("mark", { places, label });
      const text = `Saved ${several(places.length, "occurrence")} as ${label ?? "no entity"}.`;
      await done(text, change, () => this.list());
    });
  }
}

/** @param {Hit} hit */
const nameOf = ({ sentence, start, end }) => `${start} ${end} ${sentence.id}`;

/** Where occurrences of two terms overlap, only the longer can be labelled. @param {Hit[]} hits */
function longest(hits) {
  const bySentence = Map.groupBy(hits, (hit) => hit.sentence.id);
  return hits.filter((hit) => {
    const rivals = bySentence.get(hit.sentence.id)?.filter((each) => overlap(each, hit));
    return rivals?.toSorted((a, b) => b.end - b.start - (a.end - a.start))[0] === hit;
  });
}

/** @param {Hit} hit */
const labelOf = (hit) => hit.sentence.spans?.find((span) => samePlace(span, hit))?.label;
