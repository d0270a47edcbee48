"""Propose, answer, update. Simulations, PAL's episodes and real labelling all come through here."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from lightdal.active.expert import Expert
from lightdal.active.learner import Learner
from lightdal.corpus.packed import Ints
from lightdal.errors import InputError


class Strategy(Protocol):
    def propose(self, learner: Learner, size: int) -> ArrayLike:
        """Ids from `learner.candidates()`, best first. The first `size` that fit are labelled."""


def query(learner: Learner, strategy: Strategy, size: int) -> Ints:
    """The next batch: at most `size` sentences, within the budget. Empty when nothing is left."""
    if not len(learner.candidates()):
        return np.empty(0, np.int64)
    chosen: dict[int, None] = {}
    left = learner.left
    for sentence in np.ravel(strategy.propose(learner, size)):
        is_id = isinstance(sentence, np.integer) and 0 <= sentence < len(learner.pool)
        if not (is_id and learner.available[sentence]):
            raise InputError(
                f"{type(strategy).__name__} proposed {sentence}, which is not an unlabelled "
                "sentence: choose from learner.candidates()"
            )
        if learner.costs[sentence] <= left and sentence not in chosen:
            chosen[int(sentence)] = None
            left -= int(learner.costs[sentence])
        if len(chosen) == size or not left:
            break
    if not chosen:
        raise InputError(f"{type(strategy).__name__} proposed no sentence that the budget covers")
    return np.array(list(chosen), np.int64)


def active_learning(
    learner: Learner, strategy: Strategy, expert: Expert, query_size: int = 1
) -> Iterator[Ints]:
    """Yield each batch once the tagger has learned it, until the budget or the pool runs out.

    A strategy that learns from the outcome has a method `review(learner)`, called after each.
    """
    while len(ids := query(learner, strategy, query_size)):
        learner.teach(ids, [expert.label(sentence) for sentence in ids])
        if review := getattr(strategy, "review", None):
            review(learner)
        yield ids
