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
    return (sketches == one).sum(1, np.uint8) >= ALIKE * HASHES


class _Varied:
    """A strategy's proposal, less whatever resembles a sentence ahead of it."""

    def __init__(self, strategy: Strategy, sketches: Sketches) -> None:
        self.strategy = strategy
        self.sketches = sketches

    def propose(self, learner: Learner, size: int) -> list[int]:
        chosen, left = list[int](), learner.left
        for number in np.ravel(self.strategy.propose(learner, size)).tolist():
            cost = learner.costs[number]
            if cost <= left and not _alike(self.sketches[chosen], self.sketches[number]).any():
                chosen.append(number)
                if not (left := left - cost):
                    break
        return chosen


def varied_batch(learner: Learner, strategy: Strategy, sketches: Sketches) -> Ints:
    """Spend what is left of the learner's budget. Copies get only what nothing else can use."""
    if learner.costs[learner.candidates()].sum() <= learner.left:
        return learner.candidates()
    chosen, was_available = np.empty(0, np.int64), learner.available.copy()
    while len(ids := query(learner, _Varied(strategy, sketches), _size(learner))):
        chosen = np.concatenate([chosen, ids])
        learner.left -= int(learner.costs[ids].sum())
        others = learner.candidates()
        columns = np.asfortranarray(sketches[others])  # Summing them is five times faster.
        for number in ids:
            learner.available[others[_alike(columns, sketches[number])]] = False
    learner.available = was_available
    learner.available[chosen] = False
    return np.concatenate([chosen, query(learner, strategy, _size(learner))])


def _size(learner: Learner) -> int:
    """As many sentences as the budget could cover."""
    costs = np.sort(learner.costs[learner.available])
    return max(int(np.searchsorted(costs.cumsum(), learner.left, side="right")), 1)
