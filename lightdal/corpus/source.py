"""A file being read, with the user's options for it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lightdal.corpus import workbook
from lightdal.corpus.decoding import PACKED_SUFFIXES, decode, read_bytes
from lightdal.corpus.limits import LINE_CHARACTERS, brief
from lightdal.corpus.notes import Notes
from lightdal.corpus.options import Options
from lightdal.errors import InputError


@dataclass(frozen=True)
class Source:
    path: Path
    options: Options
    notes: Notes
    document: Path
    """The path below the folder that the user named, which tells namesakes apart."""

    @cached_property
    def data(self) -> bytes:
        return read_bytes(self.path)

    @cached_property
    def text(self) -> str:
        if workbook.recognise(self.data):
            return workbook.as_csv(self.data, self.path, self.notes)
        return decode(self.data, self.path, self.options.encoding, self.notes)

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

    @cached_property
    def suffix(self) -> str:
        """`.csv` for `a.CSV.gz` too."""
        packed = self.path.suffix.lower() in PACKED_SUFFIXES
        return (Path(self.path.stem) if packed else self.path).suffix.lower()

    @cached_property
    def delimiter(self) -> str | None:
        """What parts the cells, if the file leaves no doubt about it."""
        if workbook.recognise(self.data):
            return ","
        return match[1] if (match := re.match(r'"?sep=([\t,;|])', self.text)) else None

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
