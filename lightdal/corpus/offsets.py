"""What the offsets of a file's spans count. This is settled once, from all of them.

A *counting* is one way to read offsets. Its *faults* are the spans that it puts outside their
text or on other words than they quote; a span without a quote has half a fault for each of its
edges that cannot be an entity's. The counting that the file's tool is known to use stands unless
another has far fewer faults.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import regex

from lightdal.corpus.limits import brief
from lightdal.corpus.notes import Notes
from lightdal.corpus.sentence import Bounds, Span
from lightdal.corpus.tokens import UNSPACED
from lightdal.errors import InputError, require_choice

UNITS = ("characters", "utf-16", "bytes", "tokens")
ASTRAL = re.compile("[\U00010000-\U0010ffff]")
"""Characters that take two UTF-16 units."""
# Korean is left out too, since its particles are written onto names.
LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}\p{{Hangul}}]]"
INSIDE = rf"(?<={LETTER}){LETTER}|[\p{{M}}\p{{Emoji_Modifier}}\u200d]"
NO_START = regex.compile(rf"[\s,;。，、]|{INSIDE}", regex.V1)
NO_END = regex.compile(rf"(?<=[\s,;。，、]|\s[.!?])|{INSIDE}", regex.V1)
TOLERATED = 0.1
"""The share of faults that slips of the hand explain."""


class Counting(NamedTuple):
    unit: str = "characters"
    inclusive: bool = False  # Whether the end is the span's last unit, not the one after it.
    first: int = 0  # The offset of the text's first unit.
    line_end: int | None = None  # The units in a line end, if the text's have been changed since.

    @classmethod
    def named(cls, words: Sequence[str]) -> "Counting":
        for word in words:
            require_choice("--offsets", word, (*UNITS, "inclusive", "from-1"))
        if len(units := {*words} & {*UNITS}) > 1:
            raise InputError(f"--offsets takes one of {', '.join(UNITS)}")
        return cls(min(units, default="characters"), "inclusive" in words, int("from-1" in words))

    def __str__(self) -> str:
        name = self.unit + ",inclusive" * self.inclusive + ",from-1" * self.first
        return name + (f" with {self.line_end} to a line end" if self.line_end else "")


CHARACTERS, UTF_16 = Counting(), Counting("utf-16")
TOKENS = Counting("tokens")
"""Tools are split on whether such a span includes its end, so only the spans can tell."""


class Mention(NamedTuple):
    """A span as a file gives it."""

    start: int
    end: int
    label: str
    quote: str | None = None
    unnamed: bool = False  # No key says which is the label and which the quote.


class Marked(NamedTuple):
    """A text and its mentions. `words` places the file's own tokens, if it has any."""

    text: str
    mentions: Sequence[Mention]
    where: str
    words: Bounds | None = None


class Reading(NamedTuple):
    counting: Counting
    spans: list[Span | None]  # Of all the mentions in turn; None is outside the text.
    faults: float


def settle(
    texts: Sequence[Marked], usual: Counting | None, told: Counting | None, notes: Notes
) -> list[list[Span]]:
    """Each text's spans in code points. `usual` is the tool's counting, and `told` the user's."""
    reading = _read(texts, told or usual or CHARACTERS)
    quoted = all(mention.quote for marked in texts for mention in marked.mentions)
    known = usual not in (None, TOKENS)
    if not told and reading.spans and (reading.faults or not (known or quoted)):
        reading = _best(texts, reading, known, notes)
    if reading.faults:
        _check(texts, reading, known, told is not None, notes)
    spans = filter(None, reading.spans)
    return [[next(spans) for _ in marked.mentions] for marked in texts]


def _best(texts: Sequence[Marked], usual: Reading, known: bool, notes: Notes) -> Reading:
    where = next(marked.where for marked in texts if marked.mentions)
    rivals: list[Reading] = []
    for counting in _countings(texts, usual, known):
        most = min(usual.faults, TOLERATED * len(usual.spans))
        rival = _read(texts, counting, most)
        if rival.faults <= most and all(rival.spans != x.spans for x in (usual, *rivals)):
            rivals.append(rival)
    if not rivals:
        return usual
    best, *others = sorted(rivals, key=lambda rival: rival.faults)
    if best.faults == usual.faults and usual.counting == TOKENS:
        plain = (x for x in rivals if x.counting in (CHARACTERS, TOKENS._replace(inclusive=True)))
        if other := next((x for x in plain if x.faults == usual.faults), None):
            raise _ambiguity(where, usual, other)
        return usual
    if best.faults == usual.faults:
        if not known:
            notes.add(
                f"files whose offsets were read as {usual.counting}, though "
                f"--offsets {best.counting} fits too",
                where,
            )
        return usual
    moved = sum(a != b for a, b in zip(usual.spans, best.spans, strict=True))
    convincing = usual.faults - best.faults >= TOLERATED * moved
    if not convincing and (best.faults or None in usual.spans):
        return usual
    if not convincing or (others and others[0].faults == best.faults):
        raise _ambiguity(where, best, others[0] if convincing else usual)
    notes.add(f"files whose offsets were read as {best.counting}; --offsets overrules that", where)
    return best


def _ambiguity(where: str, *readings: Reading) -> InputError:
    one, other = (reading.counting._replace(line_end=None) for reading in readings)
    return InputError(
        f"{where}: the spans fit the text in more than one way. "
        f"Say what their offsets count, as in --offsets {one} or --offsets {other}."
    )


def _countings(texts: Sequence[Marked], usual: Reading, known: bool) -> Iterator[Counting]:
    """Those worth trying. The odd ones fit by chance too easily, unless there are quotes."""
    whole = "".join({marked.text for marked in texts if marked.mentions})
    quotes = any(mention.quote for marked in texts for mention in marked.mentions)
    # In a tool that is known, one span that ends inside a word is more likely meant so.
    lone = known and not quotes and len(usual.spans) == 1
    worded = usual.counting.unit == "tokens" or any(marked.words for marked in texts)
    tokens = quotes or (worded and not lone)
    units = zip(UNITS, (True, ASTRAL.search(whole), not whole.isascii(), tokens), strict=True)
    ends = [(False, 0), (True, 0), (True, 1), *[(False, 1)] * quotes]
    line_ends = [None, *[1] * ("\r\n" in whole), *[2] * ("\n" in whole.replace("\r\n", ""))]
    for (unit, differs), end, line_end in product(units, ends, line_ends):
        counting = Counting(unit, *end, line_end)
        odd = (unit == "tokens" and (line_end or counting.first)) and not quotes
        if differs and not odd and not (lone and end != usual.counting[1:3]):
            yield counting


def _read(texts: Sequence[Marked], counting: Counting, most: float = float("inf")) -> Reading:
    """Gives up once there are more than `most` faults."""
    spans: list[Span | None] = []
    faults, by_tokens = 0.0, counting.unit == "tokens"
    for text, mentions, _, words in texts:
        if not mentions:
            continue
        starts, ends = _places(text, words if by_tokens else None, counting.unit, counting.line_end)
        for start, end, label, quote, _ in mentions:
            i, j = start - counting.first, end - counting.first + counting.inclusive
            if not 0 <= i <= j <= len(ends) or (i < j and -1 in (starts[i], ends[j - 1])):
                spans.append(None)
                faults += 1
                continue
            start, end = (starts[i], ends[j - 1]) if i < j else (min(i, len(text)),) * 2
            spans.append(Span(start, end, label))
            if quote:
                faults += _misquoted(text[start:end], quote)
            elif start == end:
                faults += 1
            else:
                stop = by_tokens and j - i > 1 and text[starts[j - 1] : end] in ".!?"
                faults += bool(NO_START.match(text, start)) / 2
                faults += bool(stop or NO_END.match(text, end)) / 2
        if faults > most:
            break
    return Reading(counting, spans, faults)


@lru_cache(1)
def _places(
    text: str, words: Bounds | None, unit: str, line_end: int | None
) -> tuple[Sequence[int], Sequence[int]]:
    """Where in the text each unit starts and ends; -1 is inside a character."""
    if unit == "tokens":
        bounds = words or [match.span() for match in re.finditer(r"\S+", text)]
        return [start for start, _ in bounds], [end for _, end in bounds]
    if not line_end and (unit == "characters" or not (unit == "bytes" or ASTRAL.search(text))):
        return range(len(text)), range(1, len(text) + 1)
    starts: list[int] = []
    ends: list[int] = []
    for match in re.finditer(r"(?s)\r?\n|." if line_end else r"(?s).", text):
        if line_end and match[0][-1] == "\n":
            width = line_end
        elif unit == "bytes":
            width = len(match[0].encode(errors="replace"))
        else:
            width = 1 + (unit == "utf-16" and match[0] > "\uffff")
        starts += [match.start()] + [-1] * (width - 1)
        ends += [-1] * (width - 1) + [match.end()]
    return starts, ends


def _misquoted(found: str, quote: str) -> float:
    """Tools change a quote's case and spaces, and Label Studio spells its line ends out."""
    if found == quote:
        return 0
    one, other = (re.sub(r"\s|\\[nr]|##", "", x).casefold() for x in (found, quote))
    return 1 if one != other else 2**-6 if found == found.strip() else 2**-4


def _check(
    texts: Sequence[Marked], reading: Reading, known: bool, told: bool, notes: Notes
) -> None:
    """Refuse a span outside its text, and a file whose offsets make no sense in any counting."""
    given = [(marked, mention) for marked in texts for mention in marked.mentions]
    misquoted, cut = [], []
    for ((text, _, where, _), mention), span in zip(given, reading.spans, strict=True):
        if span is None:
            raise InputError(
                f"{where}: the {brief(mention.label)} span from {brief(mention.start)} to "
                f"{brief(mention.end)} is outside the text or splits a character, counting "
                f"{reading.counting}; the text has {len(text):,} characters. "
                "Correct the span, or say what it counts with --offsets."
            )
        found, quote = text[span.start : span.end], mention.quote
        edges = [*filter(None, (NO_START.match(text, span.start), NO_END.match(text, span.end)))]
        if not quote:
            cut += [(where, brief(found))] * len(edges)
        elif _misquoted(found, quote) == 1:
            notes.add("spans whose quoted text differs; their offsets were trusted", where)
            # A tool's span that is still on whole words has only an outdated quote.
            if not known or edges or quote in text or not regex.match(LETTER, found, regex.V1):
                misquoted.append((where, f"{brief(found)}, but quotes {brief(quote)}"))
    quoted = sum(bool(mention.quote) for _, mention in given)
    unfit = misquoted if len(misquoted) > TOLERATED * quoted else []
    unfit = unfit or (cut if len(cut) > max(len(given) - quoted, 2) else [])
    if unfit and not told:
        raise InputError(
            f"{unfit[0][0]}: the offsets do not fit the text, however they are counted: a span "
            f"covers {unfit[0][1]}. Was the text changed after it was labelled? Correct that, or "
            f"trust the offsets with --offsets {reading.counting._replace(line_end=None)}."
        )
