"""Sentences as rows of one array."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def offsets_of(lengths: ArrayLike) -> Ints:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


@dataclass(frozen=True, eq=False)
class Packed:
    """One row of `values` per token; sentence `i` is rows `offsets[i]:offsets[i + 1]`."""

    values: NDArray[Any]
    offsets: Ints

    @classmethod
    def of(cls, sentences: Sequence[NDArray[Any]]) -> "Packed":
        values = np.concatenate(sentences) if sentences else np.empty(0, np.int32)
        return cls(values, offsets_of([len(sentence) for sentence in sentences]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, sentence: int) -> NDArray[Any]:
        return self.values[self.offsets[:-1][sentence] : self.offsets[1:][sentence]]

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def rows(self, ids: Ints) -> Ints:
        """The rows of these sentences, in this order."""
        lengths = self.lengths[ids]
        shift = self.offsets[ids] - (np.cumsum(lengths) - lengths)
        return np.repeat(shift, lengths) + np.arange(lengths.sum())

    def take(self, ids: Ints) -> "Packed":
        return Packed(self.values.take(self.rows(ids), axis=0), offsets_of(self.lengths[ids]))
