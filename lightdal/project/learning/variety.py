"""Batches without near-copies, whatever the strategy."""

import copy

import numpy as np
from numpy.typing import NDArray

from lightdal.active import Learner, Strategy, query
from lightdal.corpus import Bools, Ints
from lightdal.project.record.sketches import HASHES

ALIKE = 0.6
"""Near-copies have this share of their words in common (the Jaccard index)."""
Sketches = NDArray[np.uint8]


def _alike(sketches: Sketches, one: Sketches) -> Bools:
    return (sketches == one).sum(1, np.uint8) >= ALIKE * HASHES


class Varied:
    """A strategy's proposals, less whatever resembles a sentence ahead of it. It spends all that
    is left of the budget, and copies get only what nothing else can use.
    """

    def __init__(self, strategy: Strategy, sketches: Sketches) -> None:
        self.strategy = strategy
        self.sketches = sketches

    def propose(self, learner: Learner, size: int) -> Ints:
        if learner.costs[learner.candidates()].sum() <= learner.left:
            return learner.candidates()
        chosen, copies, rest = np.empty(0, np.int64), np.empty(0, np.int64), learner
        while len(ids := self._distinct(rest)):
            chosen = np.concatenate([chosen, ids])
            rest = learner.expecting(chosen)
            others = rest.candidates()
            columns = np.asfortranarray(self.sketches[others])  # Summing is five times faster so.
            found = [others[_alike(columns, self.sketches[number])] for number in ids]
            rest = without(rest, copies := np.concatenate([copies, *found]))
        rest = learner.expecting(chosen)
        return np.concatenate([chosen, query(rest, self.strategy, _size(rest))])

    def _distinct(self, learner: Learner) -> Ints:
        chosen, left = list[int](), learner.left
        proposed = self.strategy.propose(learner, _size(learner)) if _any_fits(learner) else ()
        for number in np.ravel(proposed).tolist():
            cost = learner.costs[number]
            if cost <= left and not _alike(self.sketches[chosen], self.sketches[number]).any():
                chosen.append(number)
                if not (left := left - cost):
                    break
        return np.array(chosen, np.int64)


def without(learner: Learner, ids: Ints) -> Learner:
    """A view in which these sentences cannot be chosen."""
    view = copy.copy(learner)
    view.available = learner.available.copy()
    view.available[ids] = False
    return view


def _any_fits(learner: Learner) -> bool:
    return bool((learner.costs[learner.available] <= learner.left).any())


def _size(learner: Learner) -> int:
    """As many sentences as the budget could cover."""
    costs = np.sort(learner.costs[learner.available])
    return max(int(np.searchsorted(costs.cumsum(), learner.left, side="right")), 1)
