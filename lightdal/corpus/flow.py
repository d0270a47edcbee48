"""A file that is read a block at a time, so that its size does not matter.

The readers are the same as for a whole file. They recognise it by its opening, take its rows from
`blocks` or `line_blocks`, and convert them through `in_batches`.
"""

import codecs
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby
from typing import BinaryIO, ClassVar, Self, TypeVar

from lightdal.corpus import decoding
from lightdal.corpus.notes import Notes
from lightdal.corpus.source import Again, Source, lines_in
from lightdal.errors import InputError

T = TypeVar("T")
U = TypeVar("U")
OPENING_BYTES = BLOCK_CHARACTERS = 1 << 20
DAMAGE = "\udfff"
"""Stands for bytes that are not text. No text holds it, since it is half of a character."""
codecs.register_error(__name__, lambda error: (DAMAGE, getattr(error, "end", 0)))


@dataclass
class Position:
    """Shares are of the file, from 0 to 1."""

    block: int = 0
    share: float = 0.0  # At the end of the latest block.
    delivered: float = 0.0  # At the end of the latest batch.


@dataclass(frozen=True)
class Flow(Source):
    """`data`, `text` and `lines` are of the opening alone."""

    is_whole: ClassVar[bool] = False
    on_bad_row: Callable[[InputError], None]
    position: Position = field(default_factory=Position)

    @cached_property
    def data(self) -> bytes:
        with self.open() as file:
            return file.read(OPENING_BYTES)

    @cached_property
    def text(self) -> str:
        text = self._marked(self.data.decode(self._encoding, __name__)).removeprefix("\ufeff")
        return text if self._is_short else text[: _last_line(text) or -1]

    @property
    def _is_short(self) -> bool:
        return len(self.data) < OPENING_BYTES

    @cached_property
    def _encoding(self) -> str:
        with self.open() as file:
            name = decoding.encoding_of(file, self.path, self.options.encoding, self.notes)
        unmarked = not self.data.startswith((codecs.BOM_LE, codecs.BOM_BE, codecs.BOM_UTF32_BE))
        needs_order = unmarked and codecs.lookup(name).name in ("utf-16", "utf-32")
        return f"{codecs.lookup(name).name}-le" if needs_order else name

    @staticmethod
    def _marked(text: str) -> str:
        return text.replace("\0", DAMAGE)

    def open(self) -> AbstractContextManager[BinaryIO]:
        return decoding.unpacked(self.path)

    def blocks(self) -> Iterator[str]:
        if self._is_short:
            self.reached(1)
            yield self.text
            return
        size = self.path.stat().st_size
        with self.path.open("rb") as stored, decoding.unpacked(self.path, stored) as file:
            stream = io.TextIOWrapper(file, self._encoding, __name__, newline="")
            held = stream.read(1).removeprefix("\ufeff")
            while more := stream.read(BLOCK_CHARACTERS):
                block = (text := held + more).rstrip("\r")  # A line feed may follow.
                held = text[len(block) :]
                self.reached(stored.tell() / size)
                yield self._marked(block)
        yield self._marked(held)

    def line_blocks(self) -> Iterator[list[str]]:
        before = rest = ""  # `before` is the last block's line end.
        for block in self.blocks():
            if end := _last_line(block):
                yield lines_in(before + rest + block[:end])[len(before) : -1]
                before, rest = "\n", ""
            rest += block[end:]
        yield lines_in(before + rest)[len(before) :]

    def reached(self, share: float) -> None:
        self.position.block += 1
        self.position.share = share

    def kept(self, items: Callable[[], Iterator[T]]) -> Iterable[T]:
        return Again(items)

    def in_batches(
        self, read: Callable[[list[T]], list[U]], items: Iterable[T | InputError]
    ) -> Iterator[list[U]]:
        """A batch is what came with one block."""
        here = self.position
        for (_, share), batch in groupby(items, lambda _: (here.block, here.share)):
            good = []
            for item in batch:
                if isinstance(item, InputError):
                    self.on_bad_row(item)
                else:
                    good.append(item)
            here.delivered = share
            yield self._salvaged(read, good) if good else []

    def _salvaged(self, read: Callable[[list[T]], list[U]], items: list[T]) -> list[U]:
        """Halving a batch that fails finds its bad rows, whatever is wrong with them."""
        notes = self.notes.snapshot()
        try:
            return read(items)
        except InputError as error:
            self.notes.restore(notes)
            if not (half := len(items) // 2):
                self.on_bad_row(error)
                return []
        return self._salvaged(read, items[:half]) + self._salvaged(read, items[half:])

    def whole(self) -> Source:
        self.position.delivered = 1
        return Source(self.path, self.options, self.notes, self.document)

    def aside(self) -> Self:
        return replace(self, notes=Notes(), on_bad_row=lambda _: None)


def _last_line(text: str) -> int:
    return max(text.rfind("\n"), text.rfind("\r")) + 1
