/** Questions in a modal dialog: a note, the person's name, and the keys. */

import { ask } from "./api.js";
import { button, field, fill, form, h, options } from "./dom.js";
import { bind, COMMANDS, keycap, keyOf, RESERVED, resetKeys } from "./keys.js";
import { chip } from "./sentence.js";
import { person, project } from "./state.js";

/**
 * Resolves with whether it was confirmed.
 * @param {string} title
 * @param {Child} content
 * @param {{ confirm: string, cancel?: string | null }} buttons
 * @returns {Promise<boolean>}
 */
export function dialog(title, content, { confirm, cancel = "Cancel" }) {
  return new Promise((resolve) => {
    /** @param {boolean} confirmed */
    const finish = (confirmed) => {
      element.close();
      element.remove();
      resolve(confirmed);
    };
    const ending = h(
      "div",
      { class: "row ending" },
      cancel && button(cancel, () => finish(false)),
      h("button", { type: "submit", class: "primary" }, confirm),
    );
    const whole = form(() => finish(true), {}, h("h2", {}, title), content, ending);
    const element = h("dialog", { "aria-label": title, close: () => finish(false) }, whole);
    document.body.append(element);
    element.showModal();
  });
}

/** The new note, null to clear the flag, or undefined to leave it. @param {string | null} note */
export async function askForNote(note) {
  const input = h("input", { value: note, maxlength: 2000, dir: "auto" });
  const advice = note ? "Empty it to take the flag off." : "It will be listed under Review.";
  const content = [field("Note", input), h("p", { class: "muted" }, advice)];
  if (!(await dialog("Flag this sentence", content, { confirm: "Save" }))) return undefined;
  return input.value.trim() || (note ? null : "Flagged");
}

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
}

/** Resolves once the person has a name. */
export async function askForName() {
  const old = person.name;
  const name = h("input", { value: old, required: true, pattern: ".*\\S.*", maxlength: 100 });
  const theme = options(h("select"), [
    ["", "As the system"],
    ["light", "Light"],
    ["dark", "Dark"],
  ]);
  theme.value = localStorage.getItem("theme") ?? "";
  theme.addEventListener("change", () => {
    localStorage.setItem("theme", theme.value);
    applyTheme();
  });
  const why = "Your answers are kept under this name, and nobody else is given your sentence.";
  const content = [
    field("Your name", name),
    h("p", { class: "muted" }, why),
    field("Appearance", theme),
  ];
  const buttons = old ? { confirm: "Save" } : { confirm: "Start", cancel: null };
  while (!(await dialog("Who is labelling?", content, buttons))) {
    if (old) return;
  }
  const given = name.value.trim().replace(/\s+/g, " ");
  if (old && old !== given) await ask("leave", {}).catch(() => {}); // Or else it lapses.
  person.name = given;
  localStorage.setItem("name", person.name);
}

/** @type {[string[], string][]} */
const FIXED = [
  [["←", "→", "↑", "↓"], "Select a word or a span"],
  [["Shift", "←", "→"], "Extend the selection, or move a span’s end"],
  [["Alt", "←", "→"], "Move a span’s start"],
  [["Esc"], "Drop the selection, or the armed label"],
];

export async function showKeys() {
  const list = h("div", { class: "bindings" });

  /** @param {string} action @param {Child} meaning */
  function binding(action, meaning) {
    /** @param {KeyboardEvent} event */
    const listen = (event) => {
      const key = keyOf(event);
      if (RESERVED.test(key) || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      bind(action, key);
      redraw();
      [...list.querySelectorAll("button")].find((each) => each.value === action)?.focus();
    };
    const wait = () => {
      fill(control, h("span", {}, meaning), h("kbd", { class: "listening" }, "press a key"));
      control.addEventListener("keydown", listen);
    };
    const control = button([h("span", {}, meaning), keycap(action)], wait, { value: action });
    return control;
  }

  function redraw() {
    const commands = Object.entries(COMMANDS).map(([action, [, text]]) => binding(action, text));
    const labels = project.labels.map(({ name }) => binding(`label ${name}`, chip(name)));
    fill(list, commands, labels);
  }

  const fixed = FIXED.map(([keys, meaning]) => {
    const caps = keys.map((key) => h("kbd", {}, key));
    return h("p", {}, h("span", {}, meaning), h("span", {}, caps));
  });
  const reset = () => {
    resetKeys();
    redraw();
  };
  redraw();
  const advice = h("p", { class: "muted" }, "Choose a line below, and press its new key.");
  const content = [
    h("div", { class: "bindings" }, fixed),
    advice,
    list,
    button("Use the default keys", reset),
  ];
  await dialog("Keys", content, { confirm: "Done", cancel: null });
}
