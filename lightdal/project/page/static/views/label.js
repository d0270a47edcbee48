/** The Label view: one sentence after another, with the way back through one's own answers. */

import { ask, insist, Refusal, refresh, save, sent } from "../js/api.js";
import { askForNote, showKeys } from "../js/dialogs.js";
import { button, fill, h } from "../js/dom.js";
import { actionOf, FRESH_MS, keycap } from "../js/keys.js";
import { busy, notify, speak } from "../js/notices.js";
import { palette } from "../js/palette.js";
import { changes, learn } from "../js/state.js";
import { textOf } from "../js/words.js";
import { Task } from "./task.js";

const STAY_MS = 5 * 60_000;
const BUTTONS = { back: "Back", undo: "Undo", flag: "Flag", skip: "Skip", accept: "Accept" };

export class LabelView {
  card = h(
    "section",
    { class: "card", "aria-label": "The sentence" },
    h("p", { class: "empty" }, "Choosing a sentence…"),
  );
  actions = h("div", { class: "actions" });
  element = h("div", { class: "view labelling" });
  /** The sentence that the server holds for this person. @type {Task | null} */
  held = null;
  /** The one in sight, which may be an earlier one. @type {Task | null} */
  task = null;
  /** This person's answers, oldest first. @type {Step[]} */
  steps = [];

  /** @type {Record<string, () => Promise<unknown>>} */
  commands = {
    accept: () => this.answer(this.task?.editor.spans ?? null),
    skip: () => this.answer(null),
    back: () => this.turn(-1),
    forward: () => this.turn(1),
    undo: () => this.undo(),
    flag: () => this.flag(),
    search: async () => {
      const editor = this.task?.editor;
      const term = editor?.place ? textOf(editor.sentence, editor.place) : "";
      location.hash = `search/${encodeURIComponent(term)}`;
    },
  };

  constructor() {
    const labels = palette(this.element, (label) => this.idle && this.task?.editor.mark(label));
    fill(this.element, labels, this.card, this.actions);
    this.drawActions();
    changes.addEventListener("keys", () => this.drawActions());
    changes.addEventListener("labels", () => this.relabelled());
    setInterval(() => document.hidden || ask("stay", {}), STAY_MS);
  }

  get idle() {
    return this.card.ariaBusy !== "true";
  }

  relabelled() {
    const touched = [...new Set([this.task, this.held])].map((task) => task?.editor.relabel());
    if (touched.includes(true)) notify("A label of this sentence has been renamed or dropped.");
  }

  async recall() {
    this.steps = (await insist(() => ask("trail", {}))).trail;
  }

  async show() {
    await busy(this.card, async () => {
      await sent();
      await this.recall();
      if (this.task !== this.held) this.draw(this.task);
      else await this.advance();
    });
  }

  /** @param {string} key @param {KeyboardEvent} event */
  press(key, event) {
    const action = actionOf(key) ?? key;
    if (!Object.hasOwn(this.commands, action)) {
      if (!this.idle) return action === "jump" || key.startsWith("Arrow"); // Nor for the browser.
      return Boolean(this.task?.editor.press(key, event));
    }
    // A key that is held down must not accept what nobody has read.
    if (!event.repeat) this.run(action);
    return true;
  }

  /** @param {string} action */
  async run(action) {
    await busy(this.card, async () => this.commands[action]?.());
  }

  /** Shows the sentence that is held for this person. Unsaved edits to it stay. */
  async advance() {
    if (!this.held?.edited) {
      const { offer, ...news } = await insist(() => ask("offer", {}));
      learn(news);
      this.held = offer && Task.offered(offer);
    }
    this.draw(this.held);
  }

  /** @param {Span[] | null} spans None for a skip. */
  async answer(spans) {
    const task = this.task;
    if (!task) return this.advance();
    if (this.card.classList.contains("fresh") && !task.edited) return;
    if (task.isAnswered(spans)) return this.turn(1);
    const { id, milliseconds, around, editor } = task;
    const position = this.trail().indexOf(id);
    try {
      const answer = { id, spans, milliseconds, seen: around.seen };
      this.steps.push({ id, change: await save("answer", answer, textOf(editor.sentence)) });
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 409)) throw error;
      this.forget(id);
      await this.recall();
      await this.visit(this.trail().indexOf(id));
      throw error;
    }
    this.forget(id);
    await (task.earlier ? this.visit(position + 1) : this.advance());
    const drawn = this.task;
    this.card.classList.add("fresh");
    setTimeout(() => this.task === drawn && this.card.classList.remove("fresh"), FRESH_MS);
  }

  /** It has an answer now. @param {string} id */
  forget(id) {
    if (id !== this.held?.id) return;
    this.held = null;
    sessionStorage.removeItem("draft");
  }

  /** The sentences that this person has answered, in the order in which they first did. */
  trail() {
    return [...new Set(this.steps.map((step) => step.id))];
  }

  /** @param {number} by */
  async turn(by) {
    const trail = this.trail();
    const position = this.task?.earlier ? trail.indexOf(this.task.id) : trail.length;
    if (position + by < 0) notify("There is no earlier answer of yours.");
    else await this.visit(position + by);
  }

  /** @param {number} position In the trail. Past its end is the sentence that is held. */
  async visit(position) {
    const trail = this.trail();
    const id = trail[position];
    if (id === undefined) return this.advance();
    this.draw(Task.answered(await insist(() => ask("record", { id })), trail.length - position));
  }

  async undo() {
    const task = this.task;
    if (task?.editor.undo()) return;
    await this.recall();
    const step = this.steps.findLast(({ id }) => !task?.earlier || id === task.id);
    if (!step) return notify("There is nothing to undo.");
    const record = await ask("record", { id: step.id });
    await save("undo", { change: step.change });
    this.steps = this.steps.filter((each) => each !== step);
    this.draw(Task.undone(record));
    await refresh("news");
  }

  async flag() {
    const task = this.task;
    const note = task ? await askForNote(task.note) : undefined;
    if (!task || note === undefined) return;
    await save("flag", { id: task.id, note });
    task.note = note;
    this.draw(task);
  }

  /** @param {Task | null} task */
  draw(task) {
    if (task !== this.task) {
      task?.start();
      this.card.classList.remove("fresh");
    }
    this.task = task;
    const add = h("a", { href: "#project" }, "Add more text");
    const nothing = h(
      "p",
      { class: "empty" },
      "No sentence is left for you. ",
      add,
      ", or press Accept to look again.",
    );
    fill(this.card, task ? task.draw() : nothing);
    if (!this.element.isConnected) return;
    task?.editor.element.focus({ preventScroll: true });
    scrollTo(0, 0);
    speak(task ? `${task.title}. ${task.editor.summary}` : "No sentence is left for you.");
  }

  drawActions() {
    /** @param {MouseEvent} event */
    const mousedown = (event) => event.preventDefault(); // The sentence keeps the focus.
    const buttons = Object.entries(BUTTONS).map(([action, text]) =>
      button([text, keycap(action)], () => this.run(action), {
        class: action === "accept" && "primary",
        mousedown,
      }),
    );
    /** @param {string} meaning @param {Child[]} keys */
    const tip = (meaning, ...keys) =>
      h(
        "span",
        {},
        keys.map((key) => (typeof key === "string" ? h("kbd", {}, key) : key)),
        meaning,
      );
    const tips = [
      tip("select", "←", "→"),
      tip("extend", "Shift"),
      tip("move the start", "Alt"),
      tip("next span", keycap("jump")),
      tip("remove", keycap("remove")),
      tip("find all", keycap("search")),
      button([keycap("keys"), "all keys"], showKeys, { class: "quiet", mousedown }),
    ];
    fill(this.actions, h("div", { class: "row" }, buttons), h("div", { class: "tips" }, tips));
  }
}
