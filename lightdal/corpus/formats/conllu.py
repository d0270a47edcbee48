"""CoNLL-U, the format of Universal Dependencies."""

import re
from collections.abc import Iterator
from functools import partial

from lightdal.corpus.formats.conll import Block, Paragraph, paragraphs, rows_of
from lightdal.corpus.formats.layout import COMMENT, SAMPLE_LINES, by_spaces, by_tabs
from lightdal.corpus.limits import brief
from lightdal.corpus.row import Row
from lightdal.corpus.schemes import is_entity_tag
from lightdal.corpus.source import Source
from lightdal.errors import InputError

COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
NOT_A_WORD = re.compile(r"\d+[-.]\d+")


def recognise(source: Source) -> bool:
    lines = (line for line in source.lines[:SAMPLE_LINES] if line.strip() and line[0] != "#")
    cells = _cells(next(lines, ""))
    numbered = len(cells) == len(COLUMNS) and re.fullmatch(r"[01]|\d[-.]\d+", cells[0])
    return bool(numbered) and not is_entity_tag(cells[-1])


def read(source: Source) -> Iterator[list[Row]]:
    """Words and their universal parts of speech, or the column or MISC key in `--tag-field`."""
    field, key = source.options.tag_field or "upos", None
    keyed = re.compile(rf"[\t|]{re.escape(field)}=")
    if field.lower() not in COLUMNS and any(map(keyed.search, source.all_lines())):
        field, key = "misc", f"{field}="
    tag = source.column("--tag-field", field, COLUMNS, len(COLUMNS))
    token = source.column(
        "--text-field", source.options.text_field or "form", COLUMNS, len(COLUMNS)
    )
    return source.in_batches(partial(_rows, source, token, tag, key), paragraphs(source))


def _rows(
    source: Source, token: int, tag: int, key: str | None, found: list[Paragraph]
) -> list[Row]:
    blocks = []
    for start, lines in found:
        comments, words = {}, []
        for number, line in enumerate(lines, start):
            if line[0] == "#":
                if match := COMMENT.match(line):
                    comments[match[1]] = match[2].strip(" \t")
                continue
            cells = _cells(line)
            if NOT_A_WORD.fullmatch(cells[0]):
                source.notes.add("multiword ranges and empty nodes left out")
            elif len(cells) == len(COLUMNS) and cells[0].isdigit() and cells[token]:
                words.append((number, cells[token], _tag(cells[tag].strip(), key)))
            else:
                raise InputError(
                    f"{source.at(number)}: {brief(line)} is not a CoNLL-U row, "
                    f"which has a number and {len(COLUMNS) - 1} more columns"
                )
        if words:
            numbers, tokens, tags = zip(*words, strict=True)
            blocks.append(Block(numbers[0], comments, tokens, tags))
    return rows_of(source, blocks)


def _cells(line: str) -> list[str]:
    return by_tabs(line) if "\t" in line else by_spaces(line) or [line]


def _tag(cell: str, key: str | None) -> str | None:
    if key is not None:
        cell = next((item[len(key) :] for item in cell.split("|") if item.startswith(key)), "O")
    return None if cell.strip() in ("_", "") else cell
