"""Cutting text into sentences."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from statistics import median

import regex
from sentencex import get_sentence_boundaries

from lightdal.corpus.limits import SENTENCE_CHARACTERS
from lightdal.corpus.sentence import Sentence, Span
from lightdal.corpus.tokens import cut, token_bounds

LINE_END = re.compile(r"\r\n|[\n\r\f\u2028\u2029]")
PARAGRAPH_END = re.compile(r"(?:\r\n|\n|\r(?!\n))[ \t]*[\n\r]|[\f\u2029]")
FULL_STOP = regex.compile(r"[\p{Sentence_Terminal}…\u037e]")
GLUED = re.compile(r"[!-~]{2}")
WINDOW = 20_000


def split_text(text: str, *, document: str | None = None) -> list[Sentence]:
    """The sentences of `text`. Each one's text is `text[s.start : s.start + len(s.text)]`.

    A line end closes a sentence, unless the text is wrapped to a width.
    """
    return split_document(text, document, lambda line: "")


def split_document(
    text: str, document: str | None, locate: Callable[[int], str], keep: Sequence[Span] = ()
) -> list[Sentence]:
    """As `split_text`, where `locate(line)` gives each sentence's `where`.

    No sentence ends inside a span of `keep`, and no token crosses its edges.
    """
    keep = sorted(keep)
    edges = sorted(edge for span in keep for edge in span[:2])
    line_ends = [match.start() for match in LINE_END.finditer(text)]
    sentences = []
    for start, end in pairwise([0, *_outside(_breaks(text), keep), len(text)]):
        part = text[start:end].strip()
        if not part:
            continue
        start = text.index(part[0], start)
        end, where = start + len(part), locate(bisect_left(line_ends, start) + 1)
        bounds = token_bounds(part, where)
        if inner := edges[bisect_left(edges, start) : bisect_left(edges, end)]:
            bounds = cut(part, bounds, (edge - start for edge in inner))
        tokens = tuple([part[a:b] for a, b in bounds])
        sentences.append(
            Sentence(
                tokens, text=part, bounds=tuple(bounds), where=where, document=document, start=start
            )
        )
    return sentences


def _breaks(text: str) -> Iterator[int]:
    """Offsets where a sentence ends, in order."""
    ends = PARAGRAPH_END if _is_wrapped(text) else LINE_END
    for start, end in pairwise([0, *(match.end() for match in ends.finditer(text)), len(text)]):
        passage = text[start:end].rstrip()
        if FULL_STOP.search(passage, 0, max(len(passage) - 1, 0)):
            yield from (start + offset for offset in _stops(passage))
        yield end


def _stops(passage: str) -> Iterator[int]:
    # sentencex panics on an initial beside white space that is not ASCII.
    passage = re.sub(r"[^\S ]|[\ud800-\udfff]", " ", passage)
    # Windows let a text without any stops be given up early.
    start = last = 0
    while start < len(passage) and start - last <= SENTENCE_CHARACTERS:
        window = passage[start : start + WINDOW]
        stops = [start + part["start_index"] for part in get_sentence_boundaries("en", window)[1:]]
        # A stop needs a space after it, except in scripts that have none: not example.Com
        stops = [i for i in stops if i > start and not GLUED.match(passage, i - 1)]
        yield from stops
        last = stops[-1] if stops else last
        start = stops[-1] if stops and start + WINDOW < len(passage) else start + WINDOW


def _is_wrapped(text: str) -> bool:
    """Whether lines are filled to one width, and often end in the middle of a sentence."""
    lines = [line.strip() for line in LINE_END.split(text[:200_000])]
    pairs = [(line, after) for line, after in pairwise(lines) if line and after]
    if not pairs or not FULL_STOP.search(text):
        return False
    lengths = sorted(len(line) for line, _ in pairs)
    full = median(lengths) >= max(20, 0.75 * lengths[len(lengths) * 9 // 10])
    unfinished = sum(
        after[0].islower() and not FULL_STOP.search(line[-2:]) for line, after in pairs
    )
    return full and unfinished >= 0.3 * len(pairs)


def _outside(offsets: Iterator[int], spans: Sequence[Span]) -> Iterator[int]:
    """The offsets that are inside none of the sorted `spans`."""
    passed = reach = 0
    for offset in offsets:
        while passed < len(spans) and spans[passed].start < offset:
            reach = max(reach, spans[passed].end)
            passed += 1
        if offset >= reach:
            yield offset
