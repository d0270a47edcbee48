"""What every encoder offers."""

from collections.abc import Sequence
from typing import Protocol

from lightdal.corpus.packed import Floats

Words = Sequence[Sequence[str]]
"""Sentences, each as its words."""


class Encoder(Protocol):
    name: str
    """What `open_encoder` takes to make this encoder again."""

    def identity(self) -> object:
        """A JSON value that changes whenever the vectors would. Loads no model."""

    def encode(self, sentences: Words) -> Floats:
        """(words, width): one row per word."""
