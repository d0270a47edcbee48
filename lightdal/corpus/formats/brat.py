"""brat standoff: a `.txt` file, and its spans in an `.ann` file beside it."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from lightdal.corpus.limits import brief
from lightdal.corpus.row import Row
from lightdal.corpus.sentence import Span
from lightdal.corpus.source import Source
from lightdal.corpus.spans import EMPTY, MISQUOTED, TRIMMED, check_span, label_spans
from lightdal.corpus.splitting import split_document
from lightdal.corpus.tokens import CUT, token_bounds
from lightdal.errors import InputError

TEXT_BOUND = re.compile(r"T\S*\s+(\S+) (\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)(?:[\t ](.*))?")
OTHER = re.compile(r"(?:[REAMN#]\d*|\*)\s")


class Mention(NamedTuple):
    fragments: list[Span]
    quote: str
    where: str


def recognise(source: Source) -> bool:
    return source.path.suffix.lower() == ".txt" and source.path.with_suffix(".ann").is_file()


def read(source: Source) -> list[Row]:
    text, notes = source.text, source.notes
    mentions = _mentions(replace(source, path=source.path.with_suffix(".ann")))
    ways = [[_moved(mention, move) for mention in mentions] for move in _countings(text)]
    mentions = max(ways, key=lambda way: sum(_is_quoted(mention, text) for mention in way))
    spans = []
    for mention in mentions:
        for fragment in mention.fragments:
            check_span(fragment, len(text), mention.where)
        if not _is_quoted(mention, text):
            notes.add(MISQUOTED, mention.where)
        span = _continuous(mention, source)
        if text[span.start : span.end].strip():
            spans.append(span)
        else:
            notes.add(f"spans {EMPTY}", mention.where)
    inner = [_trimmed(span, text) for span in spans]
    document = source.document.with_suffix("").as_posix()
    sentences = split_document(text, document, source.at, keep=inner)
    notes.add(f"spans {TRIMMED}", str(source.path), len(set(spans) - set(inner)))
    for sentence in sentences:
        whole = token_bounds(sentence.text or "", sentence.where)
        notes.add(CUT, sentence.where, len(sentence) - len(whole))
    starts = [sentence.start for sentence in sentences]
    inside: list[list[Span]] = [[] for _ in sentences]
    for start, end, label in inner:
        i = bisect_right(starts, start) - 1
        inside[i].append(Span(start - starts[i], end - starts[i], label))
    labelled = map(label_spans, sentences, inside)
    return [
        Row(sentence, "labelled", spans=tuple(given), adjusted=adjusted)
        for (sentence, adjusted), given in zip(labelled, inside, strict=True)
    ]


def _mentions(source: Source) -> list[Mention]:
    mentions = []
    for number, line in enumerate(source.lines, 1):
        if match := TEXT_BOUND.fullmatch(line.strip()):
            pairs = (map(int, pair.split()) for pair in match[2].split(";"))
            fragments = sorted(Span(start, end, match[1]) for start, end in pairs)
            mentions.append(Mention(fragments, match[3] or "", source.at(number)))
        elif OTHER.match(line):
            source.notes.add("relations, events and attributes left out")
        elif line.strip():
            raise InputError(
                f"{source.at(number)}: {brief(line)} is not a brat annotation "
                "such as 'T1<tab>PER 0 4<tab>Anna'"
            )
    return mentions


def _countings(text: str) -> list[Callable[[int], int]]:
    """Offsets may count a byte-order mark, or date from before the line ends were changed."""
    crlf = [match.start() - i for i, match in enumerate(re.finditer("\r\n", text))]
    lf = [match.start() + i for i, match in enumerate(re.finditer("(?<!\r)\n", text))]
    return [
        lambda offset: offset,
        lambda offset: offset + bisect_right(crlf, offset - 1),
        lambda offset: offset - bisect_right(lf, offset - 1),
        lambda offset: offset - 1,
    ]


def _moved(mention: Mention, move: Callable[[int], int]) -> Mention:
    return mention._replace(fragments=[Span(move(a), move(b), c) for a, b, c in mention.fragments])


def _is_quoted(mention: Mention, text: str) -> bool:
    found = " ".join(text[start:end] for start, end, _ in mention.fragments)
    return not mention.quote or found.split() == mention.quote.split()


def _continuous(mention: Mention, source: Source) -> Span:
    """Fragments with only white space between them are one; otherwise the longest stands."""
    parts = mention.fragments[:1]
    for before, after in pairwise(mention.fragments):
        if source.text[before.end : after.start].strip():
            parts.append(after)
        else:
            parts[-1] = parts[-1]._replace(end=max(after.end, parts[-1].end))
    source.notes.add("shorter parts of discontinuous spans left out", mention.where, len(parts) - 1)
    return max(parts, key=lambda part: part.end - part.start)


def _trimmed(span: Span, text: str) -> Span:
    quote = text[span.start : span.end]
    start = span.end - len(quote.lstrip())
    return Span(start, start + len(quote.strip()), span.label)
