"""WebAnno TSV 3, which INCEpTION and WebAnno export."""

import re
from typing import NamedTuple

from lightdal.corpus.formats.conll import paragraphs
from lightdal.corpus.formats.passages import Passage
from lightdal.corpus.limits import brief, typed
from lightdal.corpus.offsets import CHARACTERS, Mention
from lightdal.corpus.schemes import tidy
from lightdal.corpus.sentence import align, joined
from lightdal.corpus.source import Source
from lightdal.errors import InputError

ROW = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,12})-\d+\t([^\t]+)\t?(.*)")
VALUE = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")
"""One of a cell's stacked values, and the number that it shares with the rest of its span."""
ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
NO_LABEL = re.compile(r"identifier|ROLE_.*|.*\..*")
"""Features that link to a knowledge base or to another span."""


class TokenRow(NamedTuple):
    is_part: bool  # Of the token above it.
    offset: int  # In the document, in UTF-16 units.
    token: str
    values: list[tuple[str, str]]


def recognise(source: Source) -> bool:
    return source.text.startswith("#FORMAT=WebAnno TSV 3")


def read(source: Source) -> list[Passage]:
    column = _column(source)
    passages = [p for n, lines in paragraphs(source) if (p := _sentence(n, lines, column, source))]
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
    elif chosen is None and names[found[0]][0] != "NamedEntity":
        source.notes.say(f"entities were read from {brief(choices)}; --tag-field none leaves them")
    return found[0]


def _sentence(first: int, lines: list[str], column: int | None, source: Source) -> Passage | None:
    rows = [_row(x, column, source.at(n)) for n, x in enumerate(lines, first) if x[0] != "#"]
    if not (tokens := [row.token for row in rows if not row.is_part]):
        return None
    text = _unescaped("\n".join(line[6:] for line in lines if line.startswith("#Text=")))
    if not (bounds := align(tokens, text)):
        text, bounds = joined(tokens)
    spans: dict[object, Mention] = {}
    places, whole, place = iter(bounds), rows[0], 0
    for row in rows:
        if not row.is_part:
            whole, place = row, next(places)[0]
        before = whole.token.encode("utf-16-le")[: 2 * max(row.offset - whole.offset, 0)]
        start = place + len(before.decode("utf-16-le", "ignore"))
        for label, number in row.values:
            begin = spans[number].start if number in spans else start
            end = min(start + len(row.token), len(text))
            spans[number or len(spans)] = Mention(begin, end, label, text[begin:end])
    name = next((line[13:] for line in lines if line.startswith("#Sentence.id=")), None)
    mentions = None if column is None else list(spans.values())
    return Passage(source.at(first), {}, text, tokens, None, mentions, CHARACTERS, name)


def _row(line: str, column: int | None, where: str) -> TokenRow:
    match = ROW.fullmatch(line)
    cells = match[4].split("\t") if match else []
    if not match or (column is not None and not "".join(cells[column : column + 1])):
        raise InputError(
            f"{where}: {brief(line)} is not a WebAnno row, which has a number, offsets, a token "
            "and a cell for each feature, with tabs between"
        )
    values = [] if column is None or cells[column] == "_" else VALUE.findall(cells[column])
    if any(value == "*" or not tidy(_unescaped(value)) for value, _ in values):
        raise InputError(
            f"{where}: the span on {brief(match[3])} has no label. "
            "Give it one, or choose another feature with --tag-field."
        )
    labels = [(tidy(_unescaped(value)), number) for value, number in values]
    return TokenRow(bool(match[1]), int(match[2]), _unescaped(match[3]), labels)


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda match: ESCAPES.get(match[1], match[1]), text)
