"""What every encoder offers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypedDict

import numpy as np

from lightdal.corpus.packed import Floats, Ints, Packed, offsets_of

Words = Sequence[Sequence[str]]
"""Sentences, each as its words."""


class Pins(TypedDict, total=False):
    """What a name leaves open. It is saved with a tagger, which then always gets like vectors."""

    revision: str | None  # The commit of a model on the hub.
    int8: bool  # Whether the tagger learned on vectors that may have been computed so: not in 0.1.


class Encoder(Protocol):
    name: str
    """With `pins()`, what `open_encoder` takes to make this encoder again."""

    def pins(self) -> Pins: ...

    def identity(self) -> object:
        """A JSON value that changes whenever the vectors would. Loads no model."""

    def encode(self, sentences: Words) -> Floats:
        """(words, width): one row per word."""

    def views(self, sentences: Words) -> Floats:
        """(views, words, width). The first is `encode`'s; a transformer has two more."""


class OneView(Encoder):
    """An encoder that its name says everything about, with one vector for each word."""

    def pins(self) -> Pins:
        return {}

    def views(self, sentences: Words) -> Floats:
        return self.encode(sentences)[None]


@dataclass(frozen=True, eq=False)
class Encoded:
    """Sentences with all their views."""

    words: Words
    views: Floats  # (views, words, width)
    offsets: Ints

    @classmethod
    def of(cls, encoder: Encoder, words: Words) -> "Encoded":
        return cls(words, encoder.views(words), offsets_of([len(each) for each in words]))

    @classmethod
    def joined(cls, parts: Sequence["Encoded"]) -> "Encoded":
        if len(parts) == 1:
            return parts[0]
        words = [each for part in parts for each in part.words]
        views = np.concatenate([part.views for part in parts], axis=1)
        return cls(words, views, offsets_of([len(each) for each in words]))

    def __len__(self) -> int:
        return len(self.words)

    def view(self, number: int) -> Packed:
        return Packed(self.views[number], self.offsets)

    @property
    def first(self) -> Packed:
        return self.view(0)

    def take(self, ids: Ints) -> "Encoded":
        first = self.first
        views = self.views.take(first.rows(ids), axis=1)
        return Encoded([self.words[i] for i in ids], views, offsets_of(first.lengths[ids]))
