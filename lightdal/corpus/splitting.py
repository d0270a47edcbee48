"""Cutting text into sentences."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from statistics import median

import regex
from sentencex import get_sentence_boundaries

from lightdal.corpus.limits import SENTENCE_CHARACTERS
from lightdal.corpus.notes import Notes
from lightdal.corpus.options import Options
from lightdal.corpus.sentence import Sentence, Span
from lightdal.corpus.source import Source
from lightdal.corpus.tokens import CUT, cut, token_bounds

LINE_END = re.compile(r"\r\n|[\n\r\f\u2028\u2029]")
PARAGRAPH_END = re.compile(r"(?:\r\n|\n|\r(?!\n))[ \t]*[\n\r]|[\f\u2029]")
FULL_STOP = regex.compile(r"[\p{Sentence_Terminal}…\u037e]|(?<=\p{Greek});")
AFTER_STOP = regex.compile(r"[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\"']*+(?:\s++(.)|\s*+$)")
NO_END = regex.compile(
    r"""
    (?<=[!-~])[!-~]                                     # example.Com
    | (?<=[」』）])\p{Hiragana}                          # a quotation's particle
    | (?<=[\p{Thai}\p{Lao}]\.\ *)                       # these have dots only in abbreviations
    | (?<=\b(?:\p{Arabic}|डॉ|डा|प्रो|श्री|Mme|Mlle)\.\ *)  # titles that sentencex lacks
    """,
    regex.VERBOSE,
)
WORD_BEFORE = regex.compile(r"(?<=\b(\p{L}{1,6})\. +)")
WINDOW = 20_000


def split_text(
    text: str, *, document: str | None = None, language: str | None = None
) -> list[Sentence]:
    """The sentences of `text`. Each one's text is `text[s.start : s.start + len(s.text)]`.

    A line end closes a sentence, unless the text is wrapped to a width. `language` is a code such
    as `de`, and says whose abbreviations apply; the default is English.
    """
    return split_document(text, document, lambda line: "", Options.of(language=language), Notes())


def split_file(source: Source, document: str, keep: Sequence[Span] = ()) -> list[Sentence]:
    return split_document(source.text, document, source.at, source.options, source.notes, keep)


def split_document(
    text: str,
    document: str | None,
    locate: Callable[[int], str],
    options: Options,
    notes: Notes,
    keep: Sequence[Span] = (),
    name: str | None = None,
) -> list[Sentence]:
    """As `split_text`, where `locate(line)` gives each sentence's `where`.

    No sentence ends inside a span of `keep`, and no token crosses its edges. The sentences' ids
    are made from `name`.
    """
    line_ends = [match.start() for match in LINE_END.finditer(text)]
    if wrapped := line_ends and not options.raw and _is_wrapped(text):
        notes.add("texts whose lines were joined; --read-as lines keeps them apart", locate(1))
    ends = PARAGRAPH_END if wrapped or options.read_as == "prose" else LINE_END
    breaks = _breaks(text, ends, None if options.read_as == "lines" else options.language)
    keep = sorted(keep)
    edges = sorted(edge for span in keep for edge in span[:2])
    cuts = pairwise([0, *(_outside(breaks, keep) if keep else breaks), len(text)])
    parts = [(start, part) for start, end in cuts if (part := text[start:end].strip())]
    sentences = []
    for number, (start, part) in enumerate(parts, 1):
        start = text.index(part[0], start)
        end, where = start + len(part), locate(bisect_left(line_ends, start) + 1)
        bounds = whole = token_bounds(part, where)
        if inner := edges[bisect_left(edges, start) : bisect_left(edges, end)]:
            bounds = cut(part, whole, (edge - start for edge in inner))
            notes.add(CUT, where, len(bounds) - len(whole))
        sentences.append(
            Sentence(
                tuple([part[a:b] for a, b in bounds]),
                text=part,
                bounds=tuple(bounds),
                id=name and (f"{name}:{number}" if len(parts) > 1 else name),
                where=where,
                document=document,
                start=start,
            )
        )
    return sentences


def _breaks(text: str, ends: re.Pattern[str], language: str | None) -> Iterator[int]:
    """Offsets where a sentence ends, in order: at `ends`, and at a language's full stops."""
    for start, end in pairwise([0, *(match.end() for match in ends.finditer(text)), len(text)]):
        passage = text[start:end].rstrip()
        if language and FULL_STOP.search(passage, 0, max(len(passage) - 1, 0)):
            yield from (start + offset for offset in _stops(passage, language))
        yield end


def _stops(passage: str, language: str) -> Iterator[int]:
    # sentencex panics on an initial beside white space that is not ASCII.
    passage = re.sub(r"[^\S ]|[\ud800-\udfff]", " ", passage)
    # Windows let a text without any stops be given up early.
    start = last = 0
    while start < len(passage) and start - last <= SENTENCE_CHARACTERS:
        window = passage[start : start + WINDOW]
        parts = get_sentence_boundaries(language, window)[1:]
        stops = [start + part["start_index"] for part in parts]
        stops = [i for i in stops if i > start and _is_end(passage, i, language)]
        yield from stops
        last = stops[-1] if stops else last
        start = stops[-1] if stops and start + WINDOW < len(passage) else start + WINDOW


def _is_end(passage: str, stop: int, language: str) -> bool:
    if NO_END.match(passage, stop):
        return False
    if language != "fr" and not passage[stop : stop + 1].islower():
        return True
    word = match[1] if (match := WORD_BEFORE.match(passage, stop)) else ""
    if word.islower() and passage[stop : stop + 1].islower():
        # sentencex knows St. Louis, but not st. louis.
        return len(get_sentence_boundaries(language, f"{word.capitalize()}. Abc")) > 1
    return word not in ("M", "MM")


def _is_wrapped(text: str) -> bool:
    """Whether sentences are filled into lines of one width, which often end in mid-sentence.

    A list of queries may have even lines too, but has few full stops and capitals.
    """
    lines = [line.strip() for line in LINE_END.split(text[:200_000])]
    pairs = [(line, after) for line, after in pairwise(lines) if line and after]
    if not pairs:
        return False
    lengths = sorted(len(line) for line, _ in pairs)
    full = median(lengths) >= max(20, 0.75 * lengths[len(lengths) * 9 // 10])
    unfinished = sum(
        after[0].islower() and not FULL_STOP.search(line[-2:]) for line, after in pairs
    )
    if not full or unfinished < 0.3 * len(pairs):
        return False
    stops = [match[1] or "" for match in AFTER_STOP.finditer(text[:200_000])]
    opened = sum(not letter.islower() for letter in stops)
    return 2 * opened > len(stops) and 10 * opened >= len(pairs)


def _outside(offsets: Iterator[int], spans: Sequence[Span]) -> Iterator[int]:
    """The offsets that are inside none of the sorted `spans`."""
    passed = reach = 0
    for offset in offsets:
        while passed < len(spans) and spans[passed].start < offset:
            reach = max(reach, spans[passed].end)
            passed += 1
        if offset >= reach:
            yield offset
