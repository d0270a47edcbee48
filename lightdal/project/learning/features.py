"""A project's arrays with a row for each token. They are derived, and rebuilt if lost.

A start has three files, which only grow: its `small` and `rich` rows in float16, shard after shard,
and a `ready` list of those shards' digests, each added once the rows are on disk.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from lightdal.corpus import Floats, Ints, Packed, offsets_of
from lightdal.encoders import Encoded, Encoder, cached_views
from lightdal.encoders.detail import chunks
from lightdal.project.learning.start import Start
from lightdal.project.record.folder import FEATURES
from lightdal.project.record.shards import Shard, numbers_in
from lightdal.project.record.store import Store

DIGEST_LINE = 33


@dataclass(frozen=True)
class Files:
    folder: Path  # The project's.
    start: Start

    def path(self, kind: str) -> Path:
        return self.folder / FEATURES / f"{self.start.name}.{kind}"

    def size(self, kind: str) -> int:
        return self.path(kind).stat().st_size if self.path(kind).is_file() else 0

    @property
    def widths(self) -> dict[str, int]:
        rich = {"rich": self.start.detail.reduced_dimensions} if self.start.detail else {}
        return {"small": self.start.projection.dimensions} | rich

    def reduced(self, text: Encoded) -> dict[str, Floats]:
        rich = {"rich": self.start.detail.reduce(text).values} if self.start.detail else {}
        return {"small": self.start.projection(text.first).values.astype("<f2")} | rich

    def ready(self, shards: Sequence[Shard], lengths: Ints) -> list[Shard]:
        """Those whose rows are whole. Rows for another copy of the store are passed over."""
        listed = self.path("ready").read_bytes().split() if self.size("ready") else []
        room = min(self.size(kind) // (2 * width) for kind, width in self.widths.items())
        known, found = {shard.digest.encode(): shard for shard in shards}, []
        for digest in listed[: self.size("ready") // DIGEST_LINE]:
            if (
                not (shard := known.get(digest))
                or (room := room - lengths[shard.numbers].sum()) < 0
            ):
                break
            found.append(shard)
        return found

    def append(self, shards: int, words: int, digest: str, rows: dict[str, Floats]) -> None:
        """After so many shards of so many words. Whatever a killed command left there goes."""
        parts = [
            (kind, 2 * words * width, rows[kind].astype("<f2").tobytes())
            for kind, width in self.widths.items()
        ]
        listing = ("ready", shards * DIGEST_LINE)
        (self.folder / FEATURES).mkdir(exist_ok=True)
        for kind, size, data in (*listing, b""), *parts, (*listing, f"{digest}\n".encode()):
            try:
                with self.path(kind).open("ab") as file:
                    file.truncate(size)
                    file.write(data)
                    file.flush()
                    os.fsync(file.fileno())
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(self.path(kind))) from None

    def mapped(self, kind: str, offsets: Ints) -> Packed:
        shape = int(offsets[-1]), self.widths[kind]
        rows = np.memmap(self.path(kind), "<f2", "r", shape=shape) if shape[0] else np.empty(shape)
        return Packed(np.asarray(rows), offsets)

    def sweep(self) -> None:
        """Remove the files of earlier starts."""
        for path in (self.folder / FEATURES).glob("?" * len(self.start.name) + ".*"):
            if path.stem != self.start.name:
                path.unlink()


@dataclass(frozen=True, eq=False)
class Features:
    """Those that are ready at one moment. A sentence that is not is encoded when it is needed."""

    store: Store
    encoder: Callable[[], Encoder]
    files: Files
    shards: Sequence[Shard]
    lengths: Ints  # Of all the project's sentences.
    rows: dict[str, Packed]
    _late: dict[int, dict[str, Floats]] = field(default_factory=dict)

    @property
    def start(self) -> Start:
        return self.files.start

    @property
    def pool(self) -> Packed:
        """The small features of the sentences `numbers`."""
        return self.rows["small"]

    @cached_property
    def numbers(self) -> Ints:
        return numbers_in(self.shards)

    @cached_property
    def places(self) -> Ints:
        """Each sentence's place in `pool`, or -1."""
        places = np.full(len(self.lengths), -1)
        places[self.numbers] = np.arange(len(self.numbers))
        return places

    def small(self, numbers: Ints) -> Packed:
        return self._take("small", numbers)

    def delivered(self, numbers: Ints) -> Packed:
        """These sentences as the project's saved tagger sees them."""
        if not (detail := self.start.detail):
            return self.small(numbers)
        self._encode_late(numbers)
        rows = [np.empty((0, detail.dimensions), np.float16)]
        for part in (numbers[ids] for ids in chunks(self.lengths[numbers]) if len(ids)):
            rows.append(detail.expand(self._take("rich", part), self.store.words(part)).values)
        return Packed(np.concatenate(rows), offsets_of(self.lengths[numbers]))

    def recent(self, numbers: Ints) -> Packed:
        """As `delivered`, for the few sentences that people are at, which are wanted again."""
        return Packed.of([self._one(number) for number in numbers.tolist()])

    @cached_property
    def _one(self) -> Callable[[int], Floats]:
        return lru_cache(64)(lambda number: self.delivered(np.array([number])).values)

    def raw(self, numbers: Ints) -> Encoded:
        """The encoder's own output. If the cache has lost it, the encoder is needed again."""
        parts, found = [], []
        for shard in self.shards:
            if len(ids := np.flatnonzero(np.isin(shard.numbers, numbers))):
                parts.append(self._views(shard.numbers).take(ids))
                found.append(shard.numbers[ids])
        if len(late := numbers[self.places[numbers] < 0]):
            parts.append(self._views(late))
        order = np.concatenate([*found, late])
        by_number = np.argsort(order)
        return Encoded.joined(parts).take(by_number[np.searchsorted(order[by_number], numbers)])

    def _views(self, numbers: Ints) -> Encoded:
        return views_of(self.store, self.encoder(), self.start, numbers)

    def _take(self, kind: str, numbers: Ints) -> Packed:
        rows, places = self.rows[kind], self.places[numbers]
        if (places >= 0).all():
            return rows.take(places)
        self._encode_late(numbers)
        pairs = zip(numbers.tolist(), places.tolist(), strict=True)
        return Packed.of([rows[place] if place >= 0 else self._late[n][kind] for n, place in pairs])

    def _encode_late(self, numbers: Ints) -> None:
        late = [n for n in numbers[self.places[numbers] < 0].tolist() if n not in self._late]
        if late:
            text = self._views(np.array(late))
            rows = {kind: Packed(x, text.offsets) for kind, x in self.files.reduced(text).items()}
            self._late.update({n: {k: x[i] for k, x in rows.items()} for i, n in enumerate(late)})


def views_of(store: Store, encoder: Encoder, start: Start | None, numbers: Ints) -> Encoded:
    text = cached_views(encoder, store.words(numbers), None)
    if start:
        start.recipe(encoder).require_width(text.first)
    return text
