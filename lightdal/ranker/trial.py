"""A simulation small enough to run thousands of times."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from lightdal.active import Budget, GoldExpert, Learner, Strategy, active_learning, query
from lightdal.active.dataset import Dataset
from lightdal.active.task import Setup, Task
from lightdal.corpus import Floats, Ints, Packed, TagSet
from lightdal.errors import InputError
from lightdal.metrics import Scorer
from lightdal.taggers import Tagger, TextTagger
from lightdal.taggers.good import Schooling

POOL_TOKENS = 72_000
SCORED_TOKENS = 24_000
SENTENCES_PER_BLOCK = 50
SPARSE_SHARE = 0.1
SPENT_BY_ROUND = np.array([0.05, 0.1, 0.18, 0.3, 0.45, 0.62, 0.8, 1])
"""Early batches are small, because the tagger changes fastest then."""


class CostRounds:
    """Batches measured in cost: each ends at the next of these shares of the budget."""

    def __init__(self, strategy: Strategy, shares: Floats) -> None:
        self._strategy, self._shares = strategy, iter(shares)

    def propose(self, learner: Learner, size: int) -> Ints:
        for share in self._shares:
            within = copy.copy(learner)
            within.reserved = learner.budget.total - round(share * learner.budget.total)
            within.left -= within.reserved
            if len(ids := query(within, self._strategy, min(size, within.left))):
                return ids
        return query(learner, self._strategy, size)


@dataclass(frozen=True, eq=False)
class Judge:
    """Scores the sentences that a learner has bought: by its own tagger, or by a `good` one."""

    scored: Packed
    scorer: Scorer
    rich_pool: Packed | None = None
    schooling: Schooling | None = None

    def __call__(self, learner: Learner) -> float:
        tagger = learner.tagger
        if self.schooling and self.rich_pool:
            tagger = self.schooling.trained(self.rich_pool.take(learner.labelled), learner.tags)
        return self.scorer(tagger.predict(self.scored).best_tags())


@dataclass(frozen=True, eq=False)
class Trial:
    """A small pool, and other sentences to score on. Every strategy tried on it gets one seed."""

    pool: Packed
    gold: Packed
    judge: Judge
    untrained: Tagger
    budget: Budget
    seed: int

    @classmethod
    def drawn(
        cls,
        task: Task,
        budget: Budget,
        rng: np.random.Generator,
        *,
        good: bool = False,
        sparse: bool = False,
    ) -> "Trial":
        """A `good` tagger judges without practising on unlabelled text, which would triple the
        time. A `sparse` pool loses most of its sentences that hold a name.
        """
        features, gold = task.pool.features, task.pool.gold
        pool, scored = _parted(task, rng)
        pool = _thinned(pool, gold, task.tagset, rng) if sparse else pool
        scorer = Scorer(gold.take(scored), task.tagset)
        if good:
            rich, nothing = task.rich_pool, np.empty(0, int)
            schooling = replace(task.course.schooling, unlabelled=rich.take(nothing))
            judge = Judge(rich.take(scored), scorer, rich.take(pool), schooling)
        else:
            judge = Judge(features.take(scored), scorer)
        seed = int(rng.integers(2**32))
        return cls(features.take(pool), gold.take(pool), judge, task.untrained, budget, seed)

    def area(self, strategy: Strategy) -> float:
        """The mean score at each tenth of the budget, interpolated between rounds."""
        tagger, expert = copy.deepcopy(self.untrained), GoldExpert(self.gold)
        learner = Learner(self.pool, tagger, self.budget, np.random.default_rng(self.seed))
        curve = [(0.0, 0.0)]
        batches = active_learning(
            learner, CostRounds(strategy, SPENT_BY_ROUND), expert, len(self.pool)
        )
        for number, _ in enumerate(islice(batches, len(SPENT_BY_ROUND))):
            if number % 2 or not self.judge.schooling:  # A good tagger is slow to train.
                curve.append((learner.spent_share, self.judge(learner)))
        return float(np.interp(np.arange(1, 11) / 10, *np.transpose(curve)).mean())


def _parted(task: Task, rng: np.random.Generator) -> list[Ints]:
    """Neighbours stay together, so that a document's names are seldom on both sides."""
    lengths = task.pool.gold.lengths
    if len(lengths) < 2:
        raise InputError(f"{task.name} has too few sentences to train a ranker on")
    blocks = np.arange(len(lengths)) // np.clip(len(lengths) // 20, 1, SENTENCES_PER_BLOCK)
    order = np.argsort(rng.permutation(blocks[-1] + 1)[blocks], kind="stable")
    order = order[np.cumsum(lengths[order]) <= POOL_TOKENS + SCORED_TOKENS]
    return np.split(order, [len(order) * POOL_TOKENS // (POOL_TOKENS + SCORED_TOKENS)])


def _thinned(pool: Ints, gold: Packed, tagset: TagSet, rng: np.random.Generator) -> Ints:
    """A pool that would be left with few sentences stays as it is."""
    named = np.array([(tagset.kinds[gold[i]] >= 0).any() for i in pool])
    if named.mean() > 0.7:
        return pool
    chance = SPARSE_SHARE / (1 - SPARSE_SHARE) * (~named).sum() / max(named.sum(), 1)
    return pool[~named | (rng.random(len(pool)) < chance)]


def transfers(tasks: Sequence[Task], datasets: Sequence[Dataset]) -> Iterator[Task]:
    """Each task again, from the tagger of the nearest one before it that shares a label."""
    for place, (task, dataset) in enumerate(zip(tasks, datasets, strict=True)):
        others = (tasks[place - back] for back in range(1, len(tasks)))
        labels = set(task.tagset.labels)
        other = next((each for each in others if labels & set(each.tagset.labels)), None)
        if other and not task.untrained.pretrained:
            source = TextTagger.of(other.encoder, other.projection, other.trained())
            yield from Setup(source=source).prepare(dataset)
