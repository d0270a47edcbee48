"""What the ranker sees. Nothing here depends on the language or on the names of the labels.

tag variance    The gain if every tag has its own posterior, as a share of the plain gain.
self-training   How far the likely labels move the tagger as self-training on the pool would.
distinctness    How little the sentence's doubtful tokens repeat each other.
length, mnlp    Its tokens, and how improbable its best path is.
doubt           The doubt of the tokens that bring the gain.
novelty         How unlike the labelled tokens they are.
pool frequency  How like the pool's doubtful tokens they are.
detail          Their size beyond the leading components, which hints at names before any label.
entity density  The expected share of entity tokens.
rarity          How rare their tags are in the pool.
span starts, span insides   Whether the doubt is about many entities, or about a few long ones.

Each has a weight for each of the `CONTEXTS`.
"""

from itertools import pairwise

import numpy as np

from lightdal.active import Learner
from lightdal.corpus import Floats
from lightdal.ranker.beliefs import residuals, tag_doubts
from lightdal.ranker.gains import TINY, Gains

FEATURES = (
    "tag variance",
    "self-training",
    "distinctness",
    "length",
    "mnlp",
    "doubt",
    "novelty",
    "pool frequency",
    "detail",
    "entity density",
    "rarity",
    "span starts",
    "span insides",
)
CONTEXTS = ("any labels", "token budget", "source tagger", "budget spent", "no labels")
NEIGHBOURS = 8
LEAST_SPREAD = 0.05


def context(learner: Learner) -> Floats:
    """`CONTEXTS`. Labels from earlier rounds count as spent, though they were not charged."""
    if not learner.informed:
        return np.eye(len(CONTEXTS))[-1]
    spent = learner.costs[learner.labelled].sum()
    return np.array(
        [
            1,
            1 if learner.budget.unit == "tokens" else -1,
            1 if learner.tagger.pretrained else -1,
            3 * np.sqrt(spent / max(spent + learner.left, learner.budget.total)) - 1.5,
            0,
        ]
    )


def spread(values: Floats) -> Floats:
    """The floor keeps a feature that hardly varies from being blown up into noise."""
    return values.std(0) + LEAST_SPREAD


class Yardstick:
    """Standardises the features of any sentences as those of a shortlist are."""

    def __init__(self, shortlist: Gains) -> None:
        self._usual_pull = _pulls(shortlist).std() + 1e-3
        logs = _logs(shortlist, self._usual_pull)
        self._mean, self._spread = logs.mean(0), spread(logs)
        self.shortlist = (logs - self._mean) / self._spread

    def __call__(self, gains: Gains) -> Floats:
        """(sentences, FEATURES)"""
        return (_logs(gains, self._usual_pull) - self._mean) / self._spread


def _logs(gains: Gains, usual_pull: float) -> Floats:
    marginals, tagset = gains.marginals, gains.tagset

    def typical(values: Floats) -> Floats:
        """The mean over a sentence's tokens, each weighted by its gain."""
        return gains.summed(gains.by_token * values) / gains.total

    entities, starts = marginals[:, tagset.kinds >= 0].sum(1), marginals[:, tagset.begins].sum(1)
    leading, rest = (np.vecdot(x, x) for x in (gains.features, gains.details))
    columns = {
        "tag variance": gains.summed(_tag_gains(gains)) / gains.total + 1e-3,
        "self-training": np.exp((_pulls(gains) / usual_pull).clip(-5, 5)),
        "distinctness": gains.summed(_shared_gains(gains)) / gains.total,
        "length": gains.lengths,
        "mnlp": 1 - gains.analysis.confidence + 1e-3,
        "doubt": typical(gains.doubt),
        "novelty": typical(gains.leverage),
        "pool frequency": typical(gains.reach / (gains.leverage + TINY)),
        "detail": typical(rest / (leading + TINY)) + 1e-3,
        "entity density": gains.summed(entities) / gains.lengths + 0.01,
        "rarity": typical(marginals @ gains.posterior.rarity),
        "span starts": typical(starts / (entities + 1e-6)) + 0.05,
        "span insides": typical(entities - starts) + 0.05,
    }
    return np.log(np.maximum(np.array([columns[name] for name in FEATURES]).T, TINY))


def _pulls(gains: Gains) -> Floats:
    """How far a sentence's likely labels move the tagger the way that self-training on the pool
    would, per unit of cost. A token's part is r' x' A^-1 (sum of x r') / (1 + w x' A^-1 x).
    """
    steps = np.vecdot(gains.whitened @ gains.posterior.self_training, residuals(gains.marginals))
    return gains.summed(steps / (1 + gains.doubt * gains.leverage)) / gains.costs


def _shared_gains(gains: Gains) -> Floats:
    """Each token's gain, less what the doubtful tokens beside it would teach as well."""
    rows, owners = gains.whitened * np.sqrt(gains.doubt)[:, None], gains.owners
    leverage, overlap = gains.doubt * gains.leverage, np.zeros(len(rows))
    for gap in range(1, NEIGHBOURS + 1):
        pairs = np.vecdot(rows[gap:], rows[:-gap]) ** 2 * (owners[gap:] == owners[:-gap])
        overlap[gap:] += pairs
        overlap[:-gap] += pairs
    return gains.doubt * gains.reach / (1 + leverage + overlap / (leverage + TINY))


def _tag_gains(gains: Gains) -> Floats:
    """Each token's gain if every tag has a precision and a demand of its own."""
    axes, covariances, demands = gains.posterior.by_tag
    doubts = tag_doubts(gains.marginals)
    tags, tokens = np.nonzero(doubts > gains.doubt / 10)
    x, w = (gains.features @ axes)[tokens], doubts[tags, tokens]
    y, demanded = np.empty((2, *x.shape), np.float32)
    for tag, edges in enumerate(pairwise(tags.searchsorted(np.arange(len(doubts) + 1)).tolist())):
        own = slice(*edges)
        np.matmul(x[own], covariances[tag], out=y[own])
        np.matmul(y[own], demands[tag], out=demanded[own])
    parts = w * np.vecdot(demanded, y) / (1 + w * np.vecdot(y, x))
    return np.bincount(tokens, parts, len(gains.doubt)).astype(float, copy=False)
