"""What the ranker sees. Nothing here depends on the language or on the names of the labels."""

import numpy as np

from lightdal.active import Learner
from lightdal.corpus import Floats
from lightdal.ranker.beliefs import Tokens, gram
from lightdal.ranker.survey import TINY, Survey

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
DIRECTIONS = 48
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


def describe(survey: Survey) -> Floats:
    """(sentences, FEATURES): logarithms, standardised within the shortlist."""
    marginals, tagset = survey.marginals, survey.tagset

    def typical(values: Floats) -> Floats:
        """The mean over a sentence's tokens, each weighted by its gain."""
        return survey.summed(survey.token_gains * values) / survey.gains

    shares = survey.pool.counts @ survey.pool.marginals / survey.pool.counts.sum()
    entities, starts = marginals[:, tagset.kinds >= 0].sum(1), marginals[:, tagset.begins].sum(1)
    leading, rest = (np.vecdot(x, x) for x in (survey.features, survey.details))
    pull = survey.summed(_pulls(survey)) / survey.costs
    columns = {
        "tag variance": survey.summed(_tag_gains(survey)) / survey.gains + 1e-3,
        "self-training": np.exp((pull / (pull.std() + 1e-3)).clip(-5, 5)),
        "distinctness": survey.summed(_shared_gains(survey)) / survey.gains,
        "length": survey.lengths,
        "mnlp": 1 - survey.confidence + 1e-3,
        "doubt": typical(survey.doubt),
        "novelty": typical(survey.leverage),
        "pool frequency": typical(survey.reach / (survey.leverage + TINY)),
        "detail": typical(rest / (leading + TINY)) + 1e-3,
        "entity density": survey.summed(entities) / survey.lengths + 0.01,
        "rarity": typical(marginals @ (shares + 1e-3) ** -0.5),
        "span starts": typical(starts / (entities + 1e-6)) + 0.05,
        "span insides": typical(entities - starts) + 0.05,
    }
    logs = np.log(np.maximum(np.stack([columns[name] for name in FEATURES], 1), TINY))
    return (logs - logs.mean(0)) / spread(logs)


def _pulls(survey: Survey) -> Floats:
    """How far a token's likely label moves the tagger the way that self-training on the pool would.

    r' x' A^-1 (sum over the pool of x r') / (1 + w x' A^-1 x), where r = p^3 / sum(p^3) - p
    """

    def residuals(marginals: Floats) -> Floats:
        cubes = marginals * marginals * marginals
        return cubes / cubes.sum(1, keepdims=True) - marginals

    pool = survey.pool
    gradient = pool.features.T @ (residuals(pool.marginals) * pool.counts[:, None])
    steps = survey.whitened @ (survey.basis.T @ gradient)
    return np.vecdot(steps, residuals(survey.marginals)) / (1 + survey.doubt * survey.leverage)


def _shared_gains(survey: Survey) -> Floats:
    """Each token's gain, less what the doubtful tokens beside it would teach as well."""
    rows, owners = survey.whitened * np.sqrt(survey.doubt)[:, None], survey.owners
    leverage, overlap = survey.doubt * survey.leverage, np.zeros(len(rows))
    for gap in range(1, NEIGHBOURS + 1):
        pairs = np.vecdot(rows[gap:], rows[:-gap]) ** 2 * (owners[gap:] == owners[:-gap])
        overlap[gap:] += pairs
        overlap[:-gap] += pairs
    return survey.doubt * survey.reach / (1 + leverage + overlap / (leverage + TINY))


def _tag_gains(survey: Survey) -> Floats:
    """Each token's gain if every tag has a precision and a demand of its own.

    That is K times the work, so it is done only in the directions where most is to be gained.
    """
    axes = np.linalg.qr(survey.precision @ survey.basis[:, -DIRECTIONS:])[0].astype(np.float32)

    def by_tag(tokens: Tokens) -> list[Floats]:
        rows, weights = tokens.features @ axes, _tag_doubts(tokens.marginals) * tokens.counts
        telling = weights > 0.3 * weights.sum(1, keepdims=True) / max(len(rows), 1)
        return [gram(rows[kept], w[kept]) for w, kept in zip(weights, telling, strict=True)]

    prior = survey.l2 * np.eye(axes.shape[1], dtype=np.float32)
    covariances = np.linalg.inv(prior + np.array(by_tag(survey.known)))
    rows, gains = survey.features @ axes, np.zeros(len(survey.features))
    for doubt, covariance, demand in zip(
        _tag_doubts(survey.marginals), covariances, by_tag(survey.pool), strict=True
    ):
        kept = np.flatnonzero(doubt > survey.doubt / 10)
        x, w = rows[kept], doubt[kept]
        y = x @ covariance
        gains[kept] += w * np.vecdot(y @ demand, y) / (1 + w * np.vecdot(y, x))
    return gains


def _tag_doubts(marginals: Floats) -> Floats:
    """(K, tokens). With two tags in play, each has the token's whole doubt."""
    return np.maximum(2 * marginals * (1 - marginals), 0).T
