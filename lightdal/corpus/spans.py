"""Turning spans of characters into tags of tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from lightdal.corpus.limits import brief
from lightdal.corpus.sentence import Sentence, Span
from lightdal.errors import InputError

TRIMMED = "trimmed of white space"
WIDENED = "widened to whole tokens"
OVERLAPPING = "left out, since a longer or earlier span overlaps"
EMPTY = "left out, since they hold no token"


class Adjustment(NamedTuple):
    """A span as it was given, what was done to it, and what it became (None if left out)."""

    given: Span
    change: str
    result: Span | None


def check_span(span: Span, length: int, where: str) -> None:
    if not 0 <= span.start <= span.end <= length:
        raise InputError(
            f"{where}: the {brief(span.label)} span from {brief(span.start)} to {brief(span.end)} "
            f"is outside the text, which runs from 0 to {length}"
        )


def label_spans(
    sentence: Sentence, spans: Iterable[Span], rest: str | None = "O"
) -> tuple[Sentence, tuple[Adjustment, ...]]:
    """Tag `sentence` with spans of its text, and say which of them did not fit its tokens.

    Tokens outside every span get the tag `rest`. Of overlapping spans the longest is kept.
    """
    text, bounds = sentence.layout()
    starts, ends = [start for start, _ in bounds], [end for _, end in bounds]
    tags: list[str | None] = [None] * len(bounds)
    adjusted = []
    for span in sorted(spans, key=lambda span: (span.start - span.end, span.start)):
        check_span(span, len(text), sentence.where)
        first, last = bisect_right(ends, span.start), bisect_left(starts, span.end)
        if first >= last or span.start == span.end:
            adjusted.append(Adjustment(span, EMPTY, None))
        elif any(tags[first:last]):
            adjusted.append(Adjustment(span, OVERLAPPING, None))
        else:
            tags[first:last] = [f"B-{span.label}"] + [f"I-{span.label}"] * (last - first - 1)
            result = Span(starts[first], ends[last - 1], span.label)
            if result != span:
                wider = result.start < span.start or result.end > span.end
                adjusted.append(Adjustment(span, WIDENED if wider else TRIMMED, result))
    tagged = replace(sentence, tags=tuple(tag or rest for tag in tags))
    return tagged, tuple(sorted(adjusted, key=lambda adjustment: adjustment.given))
