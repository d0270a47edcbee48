"""A simulation small enough to run thousands of times."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from lightdal.active import Budget, GoldExpert, Learner, Strategy, active_learning, query
from lightdal.active.dataset import Dataset
from lightdal.active.task import Setup, Task
from lightdal.corpus import Floats, Ints, Packed
from lightdal.errors import InputError
from lightdal.metrics import Scorer
from lightdal.taggers import Tagger, TextTagger

POOL_TOKENS = 72_000
SCORED_TOKENS = 24_000
SENTENCES_PER_BLOCK = 50
SPENT_BY_ROUND = np.array([0.05, 0.1, 0.18, 0.3, 0.45, 0.62, 0.8, 1])
"""Early batches are small, because the tagger changes fastest then."""


class Rounds:
    """Batches measured in cost: each ends at the next of these shares of the budget."""

    def __init__(self, strategy: Strategy, shares: Floats) -> None:
        self._strategy, self._shares = strategy, iter(shares)

    def propose(self, learner: Learner, size: int) -> Ints:
        for share in self._shares:
            within = copy.copy(learner)
            within.left -= learner.budget.total - round(share * learner.budget.total)
            if len(ids := query(within, self._strategy, min(size, within.left))):
                return ids
        return query(learner, self._strategy, size)


@dataclass(frozen=True, eq=False)
class Episode:
    """A small pool, and other sentences to score on. Every strategy tried on it gets one seed."""

    pool: Packed
    gold: Packed
    scored: Packed
    scorer: Scorer
    untrained: Tagger
    budget: Budget
    seed: int

    @classmethod
    def drawn(cls, task: Task, budget: Budget, rng: np.random.Generator) -> "Episode":
        """Neighbours stay together, so that a document's names are seldom on both sides."""
        features, gold = task.pool.features, task.pool.gold
        if len(features) < 2:
            raise InputError(f"{task.name} has too few sentences to train a ranker on")
        blocks = np.arange(len(features)) // np.clip(len(features) // 20, 1, SENTENCES_PER_BLOCK)
        order = np.argsort(rng.permutation(blocks[-1] + 1)[blocks], kind="stable")
        order = order[np.cumsum(features.lengths[order]) <= POOL_TOKENS + SCORED_TOKENS]
        pool, scored = np.split(order, [len(order) * POOL_TOKENS // (POOL_TOKENS + SCORED_TOKENS)])
        return cls(
            features.take(pool),
            gold.take(pool),
            features.take(scored),
            Scorer(gold.take(scored), task.tagset),
            task.untrained,
            budget,
            int(rng.integers(2**32)),
        )

    def score(self, tagger: Tagger) -> float:
        return self.scorer(tagger.predict(self.scored).best_tags())

    def area(self, strategy: Strategy) -> float:
        """The mean score at each tenth of the budget, interpolated between rounds."""
        tagger, expert = copy.deepcopy(self.untrained), GoldExpert(self.gold)
        learner = Learner(self.pool, tagger, self.budget, np.random.default_rng(self.seed))
        curve = [(0.0, 0.0)]
        batches = active_learning(learner, Rounds(strategy, SPENT_BY_ROUND), expert, len(self.pool))
        for _ in islice(batches, len(SPENT_BY_ROUND)):
            curve.append((learner.spent_share, self.score(tagger)))
        return float(np.interp(np.arange(1, 11) / 10, *np.transpose(curve)).mean())


def transfers(tasks: Sequence[Task], datasets: Sequence[Dataset]) -> Iterator[Task]:
    """Each task again, from the tagger of the nearest one before it that shares a label."""
    for place, (task, dataset) in enumerate(zip(tasks, datasets, strict=True)):
        others = (tasks[place - back] for back in range(1, len(tasks)))
        labels = set(task.tagset.labels)
        other = next((each for each in others if labels & set(each.tagset.labels)), None)
        if other and not task.untrained.pretrained:
            source = TextTagger.of(other.encoder, other.projection, other.trained())
            yield from Setup(source=source).prepare(dataset)
