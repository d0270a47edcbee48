"""Batches without near-copies, whatever the strategy."""

import re
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from lightdal.active import Learner, Strategy, query
from lightdal.corpus import Bools, Ints

HASHES = 64
ALIKE = 0.6
"""Near-copies have this share of their words in common (the Jaccard index)."""
DIGITS = re.compile(r"\d+")
Sketches = NDArray[np.uint8]


def sketch(tokens: Iterable[str]) -> bytes:
    """A MinHash: two sketches agree at a place as often as the sentences share a word."""
    hashes = np.frombuffer(b"".join(map(_hashes, tokens)), "<u4").reshape(-1, HASHES)
    return hashes.min(0).astype(np.uint8).tobytes()


@lru_cache(maxsize=1 << 16)
def _hashes(token: str) -> bytes:
    word = DIGITS.sub("0", token.casefold()).encode()
    return b"".join(blake2b(word, salt=bytes([i])).digest() for i in range(HASHES // 16))


def _alike(sketches: Sketches, one: Sketches) -> Bools:
    return np.count_nonzero(sketches == one, axis=1) >= ALIKE * HASHES


class _Varied:
    """A strategy's proposal, less whatever resembles a sentence already chosen."""

    def __init__(self, strategy: Strategy, sketches: Sketches) -> None:
        self.strategy = strategy
        self.sketches = sketches
        self.chosen: list[int] = []
        self.copied: set[int] = set()  # Those of the chosen whose copies were proposed.

    def propose(self, learner: Learner, size: int) -> list[int]:
        before, left = len(self.chosen), learner.left
        for number in np.ravel(self.strategy.propose(learner, size)).tolist():
            if learner.costs[number] > left:
                continue
            if (same := _alike(self.sketches[self.chosen], self.sketches[number])).any():
                self.copied.add(self.chosen[same.argmax()])
                continue
            self.chosen.append(number)
            if not (left := left - learner.costs[number]):
                break
        return self.chosen[before:]


def varied_batch(learner: Learner, strategy: Strategy, sketches: Sketches) -> Ints:
    """Spend what is left of the learner's budget. Copies get only what nothing else can use."""
    varied, was_available = _Varied(strategy, sketches), learner.available.copy()
    while len(ids := query(learner, varied, _size(learner))) or varied.copied:
        learner.available[ids] = False
        learner.left -= int(learner.costs[ids].sum())
        while varied.copied:
            learner.available[_alike(sketches, sketches[varied.copied.pop()])] = False
    chosen = np.array(varied.chosen, np.int64)
    learner.available = was_available
    learner.available[chosen] = False
    return np.concatenate([chosen, query(learner, strategy, _size(learner))])


def _size(learner: Learner) -> int:
    """As many sentences as the budget could cover."""
    costs = np.sort(learner.costs[learner.available])
    return max(int(np.searchsorted(costs.cumsum(), learner.left, side="right")), 1)
