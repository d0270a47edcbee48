"""Turning spans of characters into tags of tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace
from operator import itemgetter
from typing import NamedTuple

from lightdal.corpus.sentence import Bounds, Sentence, Span, Tags

TRIMMED = "trimmed of white space"
WIDENED = "widened to whole tokens"
OVERLAPPING = "left out, since a longer or earlier span overlaps"
EMPTY = "left out, since they hold no token"


class Adjustment(NamedTuple):
    """A span as it was given, what was done to it, and what it became (None if left out)."""

    given: Span
    change: str
    result: Span | None


def label_spans(
    sentence: Sentence, spans: Iterable[Span]
) -> tuple[Sentence, tuple[Adjustment, ...]]:
    """Tag `sentence` with spans of its text, and say which of them did not fit its tokens."""
    tags, adjusted = tags_of(spans, sentence.layout()[1])
    return replace(sentence, tags=tags), adjusted


def tags_of(
    spans: Iterable[Span], bounds: Bounds, rest: str | None = "O"
) -> tuple[Tags, tuple[Adjustment, ...]]:
    """Tokens outside every span get the tag `rest`. Of overlapping spans the longest is kept."""
    tags: list[str | None] = [None] * len(bounds)
    adjusted = []
    for span in sorted(spans, key=lambda span: (span.start - span.end, span.start)):
        first = bisect_right(bounds, span.start, key=itemgetter(1))
        last = bisect_left(bounds, span.end, key=itemgetter(0))
        if first >= last or span.start == span.end:
            adjusted.append(Adjustment(span, EMPTY, None))
        elif any(tags[first:last]):
            adjusted.append(Adjustment(span, OVERLAPPING, None))
        else:
            tags[first:last] = [f"B-{span.label}"] + [f"I-{span.label}"] * (last - first - 1)
            result = Span(bounds[first][0], bounds[last - 1][1], span.label)
            if result != span:
                wider = result.start < span.start or result.end > span.end
                adjusted.append(Adjustment(span, WIDENED if wider else TRIMMED, result))
    adjusted.sort(key=itemgetter(0))
    return tuple([tag or rest for tag in tags]), tuple(adjusted)
