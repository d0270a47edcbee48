"""Everything that a strategy may see: the pool, the tagger, the labels bought and the budget."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np

from lightdal.corpus.packed import Ints, Packed, offsets_of
from lightdal.errors import require_choice, require_count, require_range
from lightdal.taggers import Tagger

Unit = Literal["sentences", "tokens"]


@dataclass(frozen=True)
class Budget:
    total: int
    unit: Unit = "sentences"

    def __post_init__(self) -> None:
        require_count("the budget", self.total)
        require_range("the budget", self.total, 1, 10**15)
        require_choice("budget unit", self.unit, get_args(Unit))

    def costs(self, lengths: Ints) -> Ints:
        return lengths if self.unit == "tokens" else np.ones_like(lengths)


class Learner:
    """A sentence's id is its position in `pool`, which never changes.

    In a simulation, `words[id]` is its text.
    """

    def __init__(
        self,
        pool: Packed,
        tagger: Tagger,
        budget: Budget,
        rng: np.random.Generator,
        words: Sequence[tuple[str, ...]] = (),
    ) -> None:
        self.pool = pool
        self.words = words
        self.tagger = tagger
        self.budget = budget
        self.rng = rng
        self.costs = budget.costs(pool.lengths)
        self.left = budget.total
        self.reserved = 0  # For later rounds, beside what is `left` for this one.
        self.order = rng.permutation(len(pool))  # One seed gives every strategy the same order.
        self.available = pool.lengths > 0
        self.labelled = np.empty(0, np.int64)
        self.awaited: Ints = self.labelled  # Those of them whose tags have yet to come.
        self.tags: Ints = np.empty(0, np.int32)  # Of the labelled sentences' tokens, packed.
        self._features = np.empty((0, pool.values.shape[1]), np.float32)
        tagger.reset(rng)

    @property
    def informed(self) -> bool:
        """Whether the tagger's predictions mean anything yet."""
        return len(self.tags) > 0 or self.tagger.pretrained

    @property
    def spent_share(self) -> float:
        return 1 - (self.left + self.reserved) / self.budget.total

    def candidates(self) -> Ints:
        """The unlabelled sentences that the budget still covers, in the seed's random order."""
        return self.order[(self.available & (self.costs <= self.left))[self.order]]

    def expecting(self, ids: Ints) -> Self:
        """A view for choosing more, in which these are bought but their tags have yet to come."""
        later = copy.copy(self)
        later.available, later.awaited = self.available.copy(), ids
        later._buy(ids, charge=True)
        return later

    def teach(self, ids: Ints, tags: Sequence[Ints], *, charge: bool = True) -> None:
        """Add labelled sentences and update the tagger. Labels from earlier are not charged."""
        self.add(ids, tags, charge=charge)
        offsets = offsets_of(self.pool.lengths[self.labelled])
        self.tagger.update(Packed(self._features[: len(self.tags)], offsets), self.tags)

    def add(self, ids: Ints, tags: Sequence[Ints], *, charge: bool) -> None:
        """The same, for a tagger that knows them already."""
        self._buy(ids, charge=charge)
        known = len(self.tags)
        self.tags = np.concatenate([self.tags, *tags])
        if len(self.tags) > len(self._features):  # Doubling keeps a run's copying linear.
            self._features = np.resize(
                self._features, (2 * len(self.tags), self.pool.values.shape[1])
            )
        self._features[known : len(self.tags)] = self.pool.take(ids).values

    def _buy(self, ids: Ints, *, charge: bool) -> None:
        self.available[ids] = False
        self.left -= int(self.costs[ids].sum()) * charge
        self.labelled = np.concatenate([self.labelled, ids])
