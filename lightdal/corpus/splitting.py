"""Cutting text into sentences."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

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


class Part(NamedTuple):
    """A sentence's text, with its offset and line in the document."""

    text: str
    start: int
    line: int


def split_file(source: Source, document: str) -> Iterator[list[Sentence]]:
    def sentences(parts: list[Part]) -> list[Sentence]:
        return [_sentence(part, source.at(part.line), document, None) for part in parts]

    ends = _ends(source.text, source.at, source.options, source.notes)
    return source.in_batches(sentences, _parts_of_blocks(source.blocks(), ends, source.options))


def _parts_of_blocks(
    blocks: Iterable[str], ends: re.Pattern[str], options: Options
) -> Iterator[Part]:
    """What follows the last sure break waits for more text."""
    text, start, line, waited = "", 0, 1, 0
    for block in blocks:
        text += block
        if len(text) < 2 * waited:  # Or one endless sentence would be searched again and again.
            continue
        breaks = list(_breaks(text, ends, options, is_finished=False))
        done = breaks[-1] if breaks else 0
        yield from _parts(text[:done], breaks, start, line)
        # If the break parts CR from LF, the LF will count as that line end.
        line += len(LINE_END.findall(text, 0, done)) - text.startswith(
            "\r\n", max(done - 1, 0), done + 1
        )
        text, start, waited = text[done:], start + done, len(text) - done
    yield from _parts(text, _breaks(text, ends, options), start, line)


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
    breaks = _breaks(text, _ends(text, locate, options, notes), options)
    keep = sorted(keep)
    edges = sorted(edge for span in keep for edge in span[:2])
    parts = _parts(text, _outside(breaks, keep) if keep else breaks)
    sentences = []
    for number, part in enumerate(parts, 1):
        where, own = locate(part.line), name and (f"{name}:{number}" if len(parts) > 1 else name)
        sentence, end = _sentence(part, where, document, own), part.start + len(part.text)
        if inner := edges[bisect_left(edges, part.start) : bisect_left(edges, end)]:
            whole = list(sentence.bounds or ())
            bounds = cut(part.text, whole, (edge - part.start for edge in inner))
            notes.add(CUT, where, len(bounds) - len(whole))
            sentence = _sentence(part, where, document, own, bounds)
        sentences.append(sentence)
    return sentences


def _sentence(
    part: Part,
    where: str,
    document: str | None,
    name: str | None,
    bounds: list[tuple[int, int]] | None = None,
) -> Sentence:
    text, bounds = part.text, bounds or token_bounds(part.text, where)
    return Sentence(
        tuple([text[a:b] for a, b in bounds]),
        text=text,
        bounds=tuple(bounds),
        id=name,
        where=where,
        document=document,
        start=part.start,
    )


def _ends(
    text: str, locate: Callable[[int], str], options: Options, notes: Notes
) -> re.Pattern[str]:
    """What always closes a sentence in this text."""
    if wrapped := not options.raw and LINE_END.search(text) and _is_wrapped(text):
        notes.add("texts whose lines were joined; --read-as lines keeps them apart", locate(1))
    return PARAGRAPH_END if wrapped or options.read_as == "prose" else LINE_END


def _parts(text: str, breaks: Iterable[int], shift: int = 0, line: int = 1) -> list[Part]:
    """`text` starts at the offset `shift` of its document, in this `line`."""
    line_ends = [match.start() for match in LINE_END.finditer(text)]
    parts = []
    for start, end in pairwise([0, *breaks, len(text)]):
        if part := text[start:end].strip():
            start = text.index(part[0], start)
            parts.append(Part(part, shift + start, line + bisect_left(line_ends, start)))
    return parts


def _breaks(
    text: str, ends: re.Pattern[str], options: Options, *, is_finished: bool = True
) -> Iterator[int]:
    """Offsets where a sentence ends, in order: at `ends`, and at a language's full stops.

    Of a text that is not finished, only those that more text would leave as they are.
    """
    language = None if options.read_as == "lines" else options.language
    edges = [0, *(match.end() for match in ends.finditer(text)), len(text)]
    for number, (start, end) in enumerate(pairwise(edges), 2):
        passage, closed = text[start:end].rstrip(), is_finished or number < len(edges)
        if language and FULL_STOP.search(passage, 0, max(len(passage) - 1, 0)):
            yield from (start + offset for offset in _stops(passage, language, closed))
        if closed:
            yield end


def _stops(passage: str, language: str, closed: bool) -> Iterator[int]:
    # sentencex panics on an initial beside white space that is not ASCII.
    passage = re.sub(r"[^\S ]|[\ud800-\udfff]", " ", passage)
    # Windows let a text without any stops be given up early.
    start = last = 0
    while start < len(passage) - (0 if closed else WINDOW) and start - last <= SENTENCE_CHARACTERS:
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
