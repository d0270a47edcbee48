/** Numbers and text as the page writes them. */

/** @param {number} value */
export const number = (value) => Math.round(value).toLocaleString("en");

/** @param {number} count @param {string} noun */
export const several = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number | null | undefined} fraction */
export const points = (fraction) => (fraction == null ? "–" : (100 * fraction).toFixed(1));

/** @param {number} seconds */
export function duration(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @param {Sentence} sentence @param {Place} place */
export function textOf({ tokens, gaps }, { start, end } = { start: 0, end: tokens.length }) {
  return tokens
    .slice(start, end)
    .map((token, i) => (i ? gaps[start + i] : "") + token)
    .join("");
}

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{1e900}-\u{1e95f}]/u;

/**
 * That of most words. A browser goes by the first letter, which may open a foreign name.
 * @param {string[]} tokens
 */
export function direction(tokens) {
  const words = tokens.filter((token) => /\p{L}/u.test(token));
  const leftward = words.filter((word) => RIGHT_TO_LEFT.test(word));
  return leftward.length > 0 && 2 * leftward.length >= words.length ? "rtl" : "ltr";
}
