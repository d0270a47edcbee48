"""Evolution strategies on the area under the learning curve, in small simulations."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lightdal.active import Budget, GoldExpert, Learner, Strategy, query
from lightdal.active.task import Task
from lightdal.corpus import Floats, Packed
from lightdal.errors import InputError
from lightdal.metrics import Scorer
from lightdal.ranker.scorer import Ranker
from lightdal.taggers import Tagger

POOL_TOKENS = 36_000
SCORED_TOKENS = 24_000
SHORTLIST_TOKENS = 6000
SENTENCES_PER_BLOCK = 50
SPENT_BY_ROUND = np.linspace(0, 1, 10)[1:] ** 2
"""Early batches are small, because the tagger changes fastest then."""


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
        curve, learner.left = [(0.0, 0.0)], 0
        for grant in np.diff(np.ceil(self.budget.total * SPENT_BY_ROUND), prepend=0):
            learner.left += int(grant)
            if len(ids := query(learner, strategy, learner.left)):
                learner.teach(ids, [expert.label(sentence) for sentence in ids])
                spent = learner.costs[learner.labelled].sum()
                curve.append((spent / self.budget.total, self.score(tagger)))
        return float(np.interp(np.arange(1, 11) / 10, *np.transpose(curve)).mean())


def starting_weights() -> Floats:
    """Variance with a precision for each tag: the best that was found by hand."""
    from lightdal.ranker.scorer import COLUMNS, SHAPE

    weights = np.zeros(SHAPE, np.float32)
    weights[0, COLUMNS.index("tag variance")] = 0.5
    return weights


def slope(
    weights: Floats, episodes: Sequence[Episode], noise: float, rng: np.random.Generator
) -> tuple[Floats, float]:
    """The gradient of the smoothed curve area, from a mirrored pair per episode; and the area.

    gradient = mean of e (area(w + noise e) - area(w - noise e)) / (2 noise), for normal e
    """
    steps = rng.standard_normal((len(episodes), *weights.shape))
    areas = np.array(
        [
            [
                episode.area(Ranker(weights + way * step, shortlist_tokens=SHORTLIST_TOKENS))
                for way in (noise, -noise)
            ]
            for episode, step in zip(episodes, steps, strict=True)
        ]
    )
    rises = (areas[:, 0] - areas[:, 1]) / (2 * noise)
    return np.tensordot(rises, steps, 1) / len(episodes), float(areas.mean())
