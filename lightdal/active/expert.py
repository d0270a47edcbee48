"""Gold labels sit behind an expert who counts: no strategy reaches them, and each is charged."""

from typing import Protocol

import numpy as np

from lightdal.corpus.packed import Ints, Packed


class Expert(Protocol):
    def label(self, sentence: int) -> Ints:
        """The tag of every token of a sentence of the pool."""


class GoldExpert:
    """`queries` counts the token labels given; `sentences` and `tokens`, what had to be read."""

    def __init__(self, gold: Packed) -> None:
        self._gold = gold
        self._read = np.zeros(len(gold), bool)
        self.sentences = self.tokens = self.queries = 0

    def label(self, sentence: int) -> Ints:
        tags = self._open(sentence)
        self.queries += len(tags)
        return tags.copy()

    def label_token(self, sentence: int, position: int) -> int:
        self.queries += 1
        return int(self._open(sentence)[position])

    def _open(self, sentence: int) -> Ints:
        tags = self._gold[sentence]
        if not self._read[sentence]:
            self._read[sentence] = True
            self.sentences += 1
            self.tokens += len(tags)
        return tags
