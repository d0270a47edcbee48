/** Building elements. Strings always become text, never markup. */

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * A function among the attributes listens to the event of that name.
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function dress(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  return fill(element, children);
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return dress(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
  return dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  const all = new DocumentFragment();
  /** @param {Child} child */
  const add = (child) => (Array.isArray(child) ? child.forEach(add) : child && all.append(child));
  add(children);
  element.replaceChildren(all);
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {Child} text @param {() => unknown} click @param {Attributes} attributes */
export const button = (text, click, attributes = {}) =>
  h("button", { type: "button", click, ...attributes }, text);

/** @param {string} name @param {HTMLElement} control */
export const field = (name, control) =>
  h("label", { class: "field" }, h("span", {}, name), control);

/** @param {string} title @param {Child[]} children */
export const panel = (title, ...children) =>
  h("section", { class: "panel" }, h("h2", {}, title), children);

/** @param {() => unknown} action @param {Attributes} attributes @param {Child[]} children */
export function form(action, attributes, ...children) {
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    return action();
  };
  return h("form", { submit, ...attributes }, children);
}

/**
 * Gives a menu these options, and keeps its choice if that is among them.
 * @param {HTMLSelectElement} menu
 * @param {string[][]} pairs Of a value and its text.
 */
export function options(menu, pairs) {
  const chosen = menu.value;
  return fill(
    menu,
    pairs.map(([value, text]) => h("option", { value, selected: value === chosen }, text)),
  );
}

/** @param {string[]} headings @param {Child[][]} rows @param {string} kind */
export function table(headings, rows, kind) {
  const head = headings.map((text) => h("th", { scope: "col" }, text));
  const cells = (/** @type {Child[]} */ row) => row.map((cell) => h("td", {}, cell));
  const body = rows.map((row) => h("tr", {}, cells(row)));
  return h("table", { class: kind }, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body));
}
