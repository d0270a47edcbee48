/** Drawing a sentence with its spans, and the colour of each label. */

import { fill, h } from "./dom.js";
import { project } from "./state.js";
import { direction, textOf } from "./words.js";

/** A suggested tag that is wrong with at least this probability is marked. */
export const DOUBT = 0.3;
const HUES = [255, 150, 45, 320, 195, 95, 10, 290, 125, 225];

/**
 * Past ten labels the hues come again, a little turned, and stronger or greyer.
 * @template {HTMLElement} E
 * @param {E} element
 * @param {string} label
 */
export function tinted(element, label) {
  const index = project.labels.findIndex(({ name }) => name === label);
  const round = Math.floor(index / HUES.length);
  element.style.setProperty("--hue", String((HUES[index % HUES.length] ?? 0) + 14 * round));
  element.style.setProperty("--strength", String([1, 1.45, 0.5][round % 3] ?? 0));
  element.classList.add("tinted");
  return element;
}

/** @param {string} label */
export const chip = (label) => tinted(h("bdi", { class: "chip" }, label), label);

/**
 * Returns the element of each token.
 * @param {HTMLElement} element
 * @param {Sentence} sentence
 * @param {Span[]} spans
 * @param {{ doubts?: number[], editable?: boolean, window?: Place }} how
 */
export function draw(element, sentence, spans, { doubts = [], editable, window } = {}) {
  const words = sentence.tokens.map((token, i) =>
    h("span", { class: (doubts[i] ?? 0) >= DOUBT ? "word doubt" : "word" }, token),
  );
  const gaps = sentence.gaps.map((gap) => gap && h("span", { class: "gap" }, gap));
  /** @param {number} start @param {number} end */
  const run = (start, end) => words.slice(start, end).map((word, i) => [gaps[start + i], word]);
  const shown = window ?? { start: 0, end: words.length };
  /** @type {Child[]} */
  const parts = [shown.start > 0 && "…"];
  let at = shown.start;
  for (const span of spans.filter(({ start, end }) => start < shown.end && end > shown.start)) {
    const inner = [words[span.start], run(span.start + 1, span.end)];
    parts.push(run(at, span.start), gaps[span.start], drawSpan(span, inner, editable));
    at = span.end;
  }
  element.dir = direction(sentence.tokens);
  fill(element, parts, run(at, shown.end), Math.max(at, shown.end) < words.length && " …");
  return words;
}

/** @param {Span} span @param {Child[]} words @param {boolean} [editable] */
function drawSpan(span, words, editable) {
  /** @param {string} part @param {string} title */
  const handle = (part, title) => editable && h("span", { "data-part": part, title });
  const element = h(
    "mark",
    { class: span.suggested && "suggested", "data-start": span.start },
    handle("start", "Drag to move this edge"),
    words,
    h("span", { class: "tag" }, h("bdi", {}, span.label)),
    handle("end", "Drag to move this edge"),
    handle("remove", "Remove"),
  );
  return tinted(element, span.label);
}

/**
 * Gives a class to these words, and to the gaps between them.
 * @param {HTMLElement[]} words
 * @param {Place} place
 * @param {string} name
 */
export function highlight(words, { start, end }, name) {
  for (const [i, word] of words.slice(start, end).entries()) {
    word.classList.add(name);
    const before = word.previousElementSibling;
    if (i > 0 && before?.matches(".gap")) before.classList.add(name);
  }
}

/** One that cannot be edited. @param {Sentence} sentence @param {Span[] | null} spans */
export function shown(sentence, spans = sentence.spans) {
  const element = h("p", { class: "sentence" });
  draw(element, sentence, spans ?? []);
  return element;
}

/** For a screen reader. @param {Sentence} sentence @param {Span} span */
export const describe = (sentence, span) =>
  `${textOf(sentence, span)}: ${span.suggested ? "suggested " : ""}${span.label}`;
