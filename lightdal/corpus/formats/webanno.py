"""WebAnno TSV 3, which INCEpTION and WebAnno export."""

import re
from collections.abc import Iterator

from lightdal.corpus.formats.conll import paragraphs
from lightdal.corpus.formats.passages import Passage
from lightdal.corpus.limits import brief, typed
from lightdal.corpus.offsets import ASTRAL, UTF_16, Mention
from lightdal.corpus.schemes import tidy
from lightdal.corpus.sentence import align, joined
from lightdal.corpus.source import Source
from lightdal.errors import InputError

ROW = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,12})-(\d{1,12})\t([^\t]+)\t?(.*)")
VALUE = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")
"""One of a cell's stacked values, and the number that it shares with the rest of its span."""
ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
NO_LABEL = re.compile(r"identifier|ROLE_.*|.*\..*")
"""Features that link to a knowledge base or to another span."""


def recognise(source: Source) -> bool:
    return source.text.startswith("#FORMAT=WebAnno TSV 3")


def read(source: Source) -> list[Passage]:
    column = _column(source)
    passages = [p for n, lines in paragraphs(source) for p in _sentence(n, lines, column, source)]
    if column is not None and not any(passage.mentions for passage in passages):
        for passage in passages:  # A document that nobody has opened is exported just so.
            passage.status = "blank"
    return passages


def _column(source: Source) -> int | None:
    """Which cell after the token has the labels. Span layers come first, a cell to a feature."""
    layers = [line.strip()[6:].split("|") for line in source.lines if line.startswith("#T_SP=")]
    names = [(x[0].rpartition(".")[2], feature) for x in layers for feature in x[1:] or [""]]
    usable = [i for i, (_, feature) in enumerate(names) if not NO_LABEL.fullmatch(feature)]
    if (chosen := source.options.tag_field) is not None:
        found = [
            i for i in usable if chosen.lower() in map(str.lower, (*names[i], ".".join(names[i])))
        ]
    else:
        found = [i for i in usable if names[i] == ("NamedEntity", "value")] or usable
    if source.options.text_only or not (usable or chosen):
        return None
    choices = [".".join(names[i]) for i in usable]
    if len(found) != 1:
        raise InputError(
            f"{source.at(2)}: which of {brief(choices)} holds the labels? "
            f"Say so, as in --tag-field {typed([*choices, 'none'][0])}."
        )
    if len(choices) > 1 and chosen is None:
        source.notes.say(f"of {brief(choices)}, only entities were read; --tag-field chooses")
    return found[0]


def _sentence(
    first: int, lines: list[str], column: int | None, source: Source
) -> Iterator[Passage]:
    rows = []
    for number, line in enumerate(lines, first):
        if match := ROW.fullmatch(line):
            cells = match[5].split("\t")[column or 0 :]
        if line[0] != "#" and not (match and (column is None or (cells and cells[0]))):
            raise InputError(
                f"{source.at(number)}: {brief(line)} is not a WebAnno row, which has a number, "
                "offsets, a token and a cell for each feature, with tabs between"
            )
        rows += [(match, cells[0] if column is not None else "_")] if match else []
    if not (tokens := [_unescaped(match[4]) for match, _ in rows if not match[1]]):
        return
    text = _unescaped("\n".join(line[6:] for line in lines if line.startswith("#Text=")))
    if not (bounds := align(tokens, text)):
        text, bounds = joined(tokens)
    # A row's offsets are into the whole document, in UTF-16 units. Only sub-tokens need them.
    spans: dict[object, Mention] = {}
    places, shift = iter(bounds), 0
    wide = end = 0
    for row, (match, cell) in enumerate(rows):
        if not match[1]:
            start = next(places)[0]
            wide, end = wide + len(ASTRAL.findall(text, end, start)), start
            shift, size = (
                start + wide - int(match[2]),
                len(_unescaped(match[4]).encode("utf-16-le")),
            )
        begin = int(match[2]) + shift
        stop = int(match[3]) + shift if match[1] else begin + size // 2
        for place, (value, number) in enumerate(VALUE.findall(cell) if cell != "_" else ()):
            if value == "*" or not (label := tidy(_unescaped(value))):
                raise InputError(
                    f"{source.at(first)}: the span on {brief(match[4])} has no label. "
                    "Give it one, or choose another feature with --tag-field."
                )
            old = spans.get(key := number or (row, place), Mention(begin, stop, label))
            spans[key] = Mention(min(old.start, begin), max(old.end, stop), label)
    name = next((line[13:] for line in lines if line.startswith("#Sentence.id=")), None)
    mentions = None if column is None else list(spans.values())
    yield Passage(source.at(first), {}, text, tokens, None, mentions, UTF_16, name)


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: ESCAPES.get(match[1], match[1]), text)
