"""A file being read, with the user's options for it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from lightdal.corpus.decoding import read_text
from lightdal.corpus.limits import LINE_CHARACTERS, brief
from lightdal.corpus.notes import Notes
from lightdal.errors import InputError

T = TypeVar("T")


def listed(names: str | Iterable[T]) -> list[str | T]:
    """Wherever a list is wanted, `"A,B"` will do, as on the command line."""
    if isinstance(names, str):
        return [name.strip() for name in names.split(",") if name.strip()]
    return list(names)


@dataclass(frozen=True)
class Options:
    encoding: str | None = None
    tag_field: str | None = None
    text_field: str | None = None
    tag_names: tuple[str, ...] | None = None
    repair: bool = True
    """False keeps ill-formed entities and `S-` and `E-` marks, for scoring."""
    predictions: bool = False
    """Whether a Label Studio task that nobody has annotated gets the tags of its prediction."""

    @classmethod
    def of(
        cls,
        encoding: str | None,
        tag_field: str | int | None,
        text_field: str | int | None,
        tag_names: str | Sequence[str] | None,
    ) -> "Options":
        tag, text = (None if field is None else str(field) for field in (tag_field, text_field))
        names = tuple(str(name).strip() for name in listed(tag_names or ()))
        return cls(encoding, tag, text, names or None)

    def tag_name(self, number: int, where: str) -> str:
        if self.tag_names is None:
            raise InputError(
                f"{where}: the tags are numbers, whose meaning differs between copies of a corpus. "
                "Name them in order, as in --tag-names O,B-PER,I-PER."
            )
        if not 0 <= number < len(self.tag_names):
            raise InputError(
                f"{where}: unknown tag {brief(number)}: "
                f"--tag-names covers 0 to {len(self.tag_names) - 1}"
            )
        return self.tag_names[number]


@dataclass(frozen=True)
class Source:
    path: Path
    options: Options
    notes: Notes
    document: Path
    """The path below the folder that the user named, which tells namesakes apart."""

    @cached_property
    def text(self) -> str:
        return read_text(self.path, self.options.encoding, self.notes)

    @cached_property
    def lines(self) -> list[str]:
        # Not splitlines(), which also breaks at characters that tokens hold, such as U+0085.
        text = self.text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
        # Joining files leaves byte-order marks inside, and DOS tools end a file with Ctrl-Z.
        lines = re.sub("\n\ufeff(?![\t ])", "\n", text).removesuffix("\x1a").split("\n")
        if len(text) > LINE_CHARACTERS and len(longest := max(lines, key=len)) > LINE_CHARACTERS:
            raise InputError(
                f"{self.at(lines.index(longest) + 1)}: "
                f"the line is longer than the limit of {LINE_CHARACTERS:,} characters"
            )
        return lines

    def at(self, line: int) -> str:
        return f"{self.path}:{line}"

    def column(self, option: str, field: str, header: Sequence[str], width: int) -> int:
        """The index of a column given by its name, or by its number from 1 or from the end."""
        names = [name.strip().lower() for name in header]
        if field.strip().lower() in names:
            return names.index(field.strip().lower())
        numbers = {str(n): n - 1 for n in range(1, width + 1)}
        numbers |= {str(-n): width - n for n in range(1, width + 1)}
        if field not in numbers:
            named = f", or one of {brief(list(header))}" if header else ""
            raise InputError(
                f"{self.path} has no column {brief(field)}: "
                f"{option} takes a number from 1 to {width} or from -1 to -{width}{named}"
            )
        return numbers[field]
