/** Lists of spans, in order and without overlaps. None of these functions changes its input. */

/** @param {Place} a @param {Place} b */
export const overlap = (a, b) => a.start < b.end && b.start < a.end;

/** @param {Place} a @param {Place} b */
export const samePlace = (a, b) => a.start === b.start && a.end === b.end;

/** @param {Span[]} spans @param {Span} span */
export const holds = (spans, span) =>
  spans.some((each) => samePlace(each, span) && each.label === span.label);

/** @param {Span[]} a @param {Span[]} b */
export const same = (a, b) => a.length === b.length && a.every((span) => holds(b, span));

/** @param {Span[]} spans @param {number} token */
export const spanAt = (spans, token) =>
  spans.find(({ start, end }) => start <= token && token < end);

/** @param {Span[]} spans @param {Place} place */
export const without = (spans, place) => spans.filter((span) => !overlap(span, place));

/** @param {Span[]} spans */
const ordered = (spans) => spans.toSorted((a, b) => a.start - b.start);

/** A new span replaces all that it touches. @param {Span[]} spans @param {Span} span */
export const marked = (spans, span) => ordered([...without(spans, span), span]);

/**
 * A span that grows takes words from its neighbours, which keep the rest.
 * @param {Span[]} spans
 * @param {Span} span
 * @param {Place} place
 */
export function resized(spans, span, place) {
  const others = spans
    .filter((each) => each !== span)
    .map((each) =>
      each.start < span.start
        ? { ...each, end: Math.min(each.end, place.start) }
        : { ...each, start: Math.max(each.start, place.end) },
    );
  return ordered([
    ...others.filter((each) => each.start < each.end),
    { ...place, label: span.label },
  ]);
}
