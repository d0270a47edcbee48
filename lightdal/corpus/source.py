"""A file being read, with the user's options for it."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import BinaryIO, ClassVar, Generic, Self, TypeVar

from lightdal.corpus import workbook
from lightdal.corpus.decoding import PACKED_SUFFIXES, decode, read_bytes
from lightdal.corpus.limits import LINE_CHARACTERS, brief
from lightdal.corpus.notes import Notes
from lightdal.corpus.options import Options
from lightdal.errors import InputError

T = TypeVar("T")
U = TypeVar("U")


def lines_in(text: str) -> list[str]:
    # Not splitlines(), which also breaks at characters that tokens hold, such as U+0085.
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    # Joining files leaves byte-order marks inside, and DOS tools end a file with Ctrl-Z.
    return re.sub("\n\ufeff(?![\t ])", "\n", text).removesuffix("\x1a").split("\n")


@dataclass(frozen=True)
class Again(Generic[T]):
    """Items that are made anew for each pass over them."""

    items: Callable[[], Iterator[T]]

    def __iter__(self) -> Iterator[T]:
        return self.items()


@dataclass(frozen=True)
class Source:
    """All in memory, as one block. `flow.py` has the kind that is read bit by bit."""

    is_whole: ClassVar[bool] = True
    path: Path
    options: Options
    notes: Notes
    document: Path
    """The path below the folder that the user named, which tells namesakes apart."""
    keys: set[str] = field(default_factory=set, kw_only=True)
    """Those that the options name, and that some row has had."""
    other_keys: set[str] = field(default_factory=set, kw_only=True)
    """Those that earlier batches showed to hold no labels, which a few rows might not show."""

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
        lines = lines_in(self.text)
        long = len(self.text) > LINE_CHARACTERS
        if long and len(longest := max(lines, key=len)) > LINE_CHARACTERS:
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

    def open(self) -> AbstractContextManager[BinaryIO]:
        return io.BytesIO(self.data)

    def blocks(self) -> Iterator[str]:
        """All the text, cut anywhere but inside a line end."""
        yield self.text

    def line_blocks(self) -> Iterator[list[str]]:
        yield self.lines

    def all_lines(self) -> Iterator[str]:
        return chain.from_iterable(self.line_blocks())

    def reached(self, share: float) -> None:
        """From a reader that cuts its own blocks: the latest ends at this share of the file."""

    def kept(self, items: Callable[[], Iterator[T]]) -> Iterable[T]:
        """For several passes."""
        return list(items())

    def in_batches(
        self, read: Callable[[list[T]], list[U]], items: Iterable[T | InputError]
    ) -> Iterator[list[U]]:
        """What `read` makes of the file's items. An error among them stands for a bad row."""
        good = []
        for item in items:
            if isinstance(item, InputError):
                raise item
            good.append(item)
        yield read(good)

    def whole(self) -> "Source":
        """For a format that cannot be read in parts."""
        return self

    def aside(self) -> Self:
        """For a look ahead, which reports nothing."""
        return replace(self, notes=Notes())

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
