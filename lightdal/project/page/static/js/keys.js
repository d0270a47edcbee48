/** Which key does what. A person's own choices are kept in their browser. */

import { h } from "./dom.js";
import { announce, changes, project } from "./state.js";

/** Each command's default key, and what it does. */
export const COMMANDS = {
  accept: ["Enter", "Accept, and go on"],
  remove: ["Backspace", "Remove the label"],
  jump: ["Space", "Next span or doubtful word"],
  skip: ["s", "Skip the sentence"],
  flag: ["f", "Flag with a note"],
  undo: ["z", "Undo an edit, or else an answer"],
  back: ["b", "Back to an earlier answer"],
  forward: ["n", "Forward again"],
  search: ["/", "Search for the selected words"],
  keys: ["?", "Show these keys"],
};
/** @typedef {keyof typeof COMMANDS} Command */

/** So soon after an answer, another is a double press: nobody has read the sentence. */
export const FRESH_MS = 300;
export const RESERVED = /^(Arrow.*|Home|End|Escape|Tab|Delete|Shift|Alt.*|Control|Meta|Dead|F\d+)$/;
const SPARE = [..."1234567890qwertyuiopadghjklxcvm", ..."QWERTYUIOPASDFGHJKLZXCVBNM"];
/** @type {Record<string, string>} */
const SIGNS = { Backspace: "⌫", PageUp: "PgUp", PageDown: "PgDn" };

/** The key of each action. An action is a command, or `label NAME`. @type {Map<string, string>} */
let bound = new Map();

const slot = () => `keys ${project.identity}`;

/** @param {Iterable<[string, string]>} chosen Keys that stay; the other actions get spare ones. */
function assign(chosen) {
  const actions = [...Object.keys(COMMANDS), ...project.labels.map(({ name }) => `label ${name}`)];
  bound = new Map([...chosen].filter(([action]) => actions.includes(action)));
  for (const action of actions.filter((action) => !bound.has(action))) {
    const wanted = [COMMANDS[/** @type {Command} */ (action)]?.[0], ...SPARE];
    const key = wanted.find((key) => key && !actionOf(key));
    if (key) bound.set(action, key);
  }
  localStorage.setItem(slot(), JSON.stringify([...bound]));
  announce("keys");
}

changes.addEventListener("labels", () => assign(JSON.parse(localStorage.getItem(slot()) ?? "[]")));

export const resetKeys = () => assign([]);

/** If the key is taken, the two actions swap. @param {string} action @param {string} key */
export function bind(action, key) {
  const [other, old] = [actionOf(key), bound.get(action)];
  if (other) old ? bound.set(other, old) : bound.delete(other);
  assign(bound.set(action, key));
}

/** @param {string} key */
export const actionOf = (key) => [...bound].find(([, each]) => each === key)?.[0];

/**
 * Digits, and the letters of a keyboard in another script, go by their place.
 * @param {KeyboardEvent} event
 */
export function keyOf({ key, code, shiftKey }) {
  if (code.startsWith("Digit") && !shiftKey) return code.slice(-1);
  const foreign = code.startsWith("Key") && /[^ -~]/.test(key);
  if (!foreign && !/^[a-z]$/i.test(key)) return key === " " ? "Space" : key;
  const letter = foreign ? code.slice(-1) : key;
  return shiftKey ? letter.toUpperCase() : letter.toLowerCase();
}

/** @param {string} action */
export function keycap(action) {
  const key = bound.get(action);
  return key && h("kbd", {}, SIGNS[key] ?? (/^[A-Z]$/.test(key) ? `⇧${key.toLowerCase()}` : key));
}
