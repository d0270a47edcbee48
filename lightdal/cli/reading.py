"""The options of every command that reads text."""

import argparse
from typing import Any

OPTIONS = {
    "encoding": ("NAME", "the files' encoding, such as cp1251 (default: detected)"),
    "tag_field": (
        "FIELD",
        "where the tags are: a key, a header, or a column's number (-1 is last)",
    ),
    "text_field": ("FIELD", "where the text or tokens are: a key, a header or a column's number"),
    "tag_names": ("NAMES", "what the integer tags 0, 1, ... mean, such as O,B-PER,I-PER"),
}


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading ambiguous files")
    for name, (metavar, meaning) in OPTIONS.items():
        group.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=meaning)


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    """Keywords for `read_corpus`."""
    return {name: getattr(args, name) for name in OPTIONS}
