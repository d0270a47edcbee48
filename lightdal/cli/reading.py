"""The options of every command that reads text."""

import argparse
from typing import Any

OPTIONS = {
    "read_as": ("LAYOUT", "lines (an item a line), prose (running text), columns (a token a row)"),
    "language": ("CODE", "whose abbreviations and sentence ends apply, such as de (default: en)"),
    "encoding": ("NAME", "the files' encoding, such as cp1251 (default: detected)"),
    "tag_field": (
        "FIELD",
        "where the tags or spans are: a key, a header, a column's number (-1 is last), or none",
    ),
    "text_field": ("FIELD", "where the text or tokens are: a key, a header or a column's number"),
    "id_field": ("FIELD", "the key or column that names each document"),
    "tag_names": ("NAMES", "what integer tags mean: O,B-PER,I-PER from 0, or 6=LOC,7=PER"),
    "offsets": (
        "UNIT",
        "what spans count: characters, utf-16, bytes or tokens, then perhaps ,inclusive or "
        ",from-1 (default: detected)",
    ),
}


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading ambiguous files")
    for name, (metavar, meaning) in OPTIONS.items():
        group.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=meaning)


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    """Keywords for `read_corpus`."""
    return {name: getattr(args, name) for name in OPTIONS}
