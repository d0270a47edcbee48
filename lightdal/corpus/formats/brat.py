"""brat standoff: a `.txt` file, and its spans in an `.ann` file beside it."""

import re
from bisect import bisect_right
from dataclasses import replace
from itertools import pairwise

from lightdal.corpus.folders import beside
from lightdal.corpus.limits import brief
from lightdal.corpus.offsets import CHARACTERS, Marked, Mention, settle
from lightdal.corpus.row import Row
from lightdal.corpus.sentence import Span
from lightdal.corpus.source import Source
from lightdal.corpus.spans import EMPTY, TRIMMED, label_spans
from lightdal.corpus.splitting import split_document
from lightdal.errors import InputError

TEXT_BOUND = re.compile(r"T\S*\s+(\S+) (\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)(?:[\t ](.*))?")
OTHER = re.compile(r"(?:[REAMN#]\d*|\*)\s")


def recognise(source: Source) -> bool:
    return source.path.suffix.lower() == ".txt" and beside(source.path, ".ann").is_file()


def read(source: Source) -> list[Row]:
    """brat makes an empty `.ann` for every text, so one without spans is no answer."""
    text, notes = source.text, source.notes
    lines = _lines(replace(source, path=beside(source.path, ".ann")), text)
    spans = []
    for line, parts in zip(
        lines, settle(lines, CHARACTERS, source.options.offsets, notes), strict=True
    ):
        span = _continuous(parts, line.where, source)
        if text[span.start : span.end].strip():
            spans.append(span)
        else:
            notes.add(f"spans {EMPTY}", line.where)
    inner = [_trimmed(span, text) for span in spans]
    document = source.document.with_suffix("").as_posix()
    sentences = split_document(text, document, source.at, source.options, notes, keep=inner)
    notes.add(f"spans {TRIMMED}", str(source.path), len(set(spans) - set(inner)))
    starts = [sentence.start for sentence in sentences]
    inside: list[list[Span]] = [[] for _ in sentences]
    for start, end, label in inner:
        i = bisect_right(starts, start) - 1
        inside[i].append(Span(start - starts[i], end - starts[i], label))
    labelled = map(label_spans, sentences, inside)
    return [
        Row(sentence, "labelled" if lines else "blank", spans=tuple(given), adjusted=adjusted)
        for (sentence, adjusted), given in zip(labelled, inside, strict=True)
    ]


def _lines(source: Source, text: str) -> list[Marked]:
    """Each line's fragments. A quote of several does not say where one ends, and is not used."""
    lines = []
    for number, line in enumerate(source.lines, 1):
        if match := TEXT_BOUND.fullmatch(line.strip()):
            pairs = [[*map(int, pair.split())] for pair in match[2].split(";")]
            quote = match[3] if len(pairs) == 1 else None
            fragments = [Mention(start, end, match[1], quote) for start, end in sorted(pairs)]
            lines.append(Marked(text, fragments, source.at(number)))
        elif OTHER.match(line):
            source.notes.add("relations, events and attributes left out")
        elif line.strip():
            raise InputError(
                f"{source.at(number)}: {brief(line)} is not a brat annotation "
                "such as 'T1<tab>PER 0 4<tab>Anna'"
            )
    return lines


def _continuous(fragments: list[Span], where: str, source: Source) -> Span:
    """Fragments with only white space between them are one; otherwise the longest stands."""
    parts = fragments[:1]
    for before, after in pairwise(fragments):
        if source.text[before.end : after.start].strip():
            parts.append(after)
        else:
            parts[-1] = parts[-1]._replace(end=max(after.end, parts[-1].end))
    source.notes.add("shorter parts of discontinuous spans left out", where, len(parts) - 1)
    return max(parts, key=lambda part: part.end - part.start)


def _trimmed(span: Span, text: str) -> Span:
    quote = text[span.start : span.end]
    start = span.end - len(quote.lstrip())
    return Span(start, start + len(quote.strip()), span.label)
