"""LEAQI (Brantley, Sharaf and Daumé 2020), and the DAgger baselines that it grows out of."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy.special import expit, softmax

from lightdal.active.heuristics import margins
from lightdal.corpus import UNKNOWN, Bools, Floats, Ints, Packed
from lightdal.errors import InputError, require_choice, require_range
from lightdal.leaqi.descent import with_replay
from lightdal.leaqi.difference import Difference
from lightdal.leaqi.doubt import GROWTH, bar, spread
from lightdal.leaqi.labels import Ask, TokenLabels
from lightdal.leaqi.policy import GreedyTagger
from lightdal.leaqi.tasting import AppleTaster, Tasting
from lightdal.storage import Arrays, prefixed

Gate = Literal["always", "random", "threshold"]
GuideUse = Literal["none", "feature", "labels"]


@dataclass(frozen=True)
class ImitationSettings:
    """With z the policy's margin, a label is wanted `always`, at `random` with probability
    b / (b + z), or where z is under the `threshold`. The difference classifier says "agree"
    where it puts the chance of disagreement under `risk`. The defaults are LEAQI's.
    """

    gate: Gate = "random"
    guide: GuideUse = "labels"
    tasting: Tasting = "global"
    b: float = 0.5
    threshold: float = 0.35
    risk: float = 0.2

    def __post_init__(self) -> None:
        require_choice("gate", self.gate, get_args(Gate))
        require_choice("use of the guide", self.guide, get_args(GuideUse))
        require_choice("kind of tasting", self.tasting, get_args(Tasting))
        require_range("the threshold", self.threshold, 1e-6, 1)
        require_range("risk", self.risk, 0, 0.5)
        if not 0 < self.b < np.inf:
            raise InputError(f"b must be a number above 0, not {self.b!r}")


class Imitation:
    """`suggested` has the guide's code for each token of `pool`, -1 where it abstains."""

    def __init__(
        self, pool: Packed, suggested: Ints, tags: int, settings: ImitationSettings
    ) -> None:
        self.pool, self.suggested, self.settings = pool, suggested, settings
        tokens, dimensions = pool.values.shape
        self.labels = TokenLabels(tokens)
        self.policy = GreedyTagger(dimensions, tags)
        self.difference = Difference(len(self.policy.descent.weights), tags)
        self.taster = AppleTaster(settings.tasting, tags)
        self._hints = self._as_hints(suggested)
        self._previous = np.full(tokens, UNKNOWN, np.int32)
        self._bar, self._bar_labels = np.array(settings.threshold), np.zeros((), np.int64)
        # The aggregated data sets, as rows of the pool: the policy's, and the classifier's.
        self._data = np.zeros((2, tokens), np.int32)
        self._sizes = np.zeros(2, np.int64)

    def read(self, sentence: int, ask: Ask, rng: np.random.Generator) -> None:
        """The policy follows its own actions, never the labels, so it acts on all words first."""
        first, end = self.pool.offsets[sentence : sentence + 2]
        words = Packed(self.pool.values[first:end], np.array([0, end - first]))
        self._previous[first:end], scores = self.policy.roll_out(words, self._hints[first:end])
        rows = first + np.flatnonzero(self._wanted(margins(softmax(scores, axis=1)), rng))
        if not len(rows):
            return
        labels = self.labels
        if self.settings.guide == "labels":
            judged = rows[self.suggested[rows] != UNKNOWN]
            labels.judged[judged] = True
            disagreement = self.difference.scores(self._states(judged), self.suggested[judged])
            labels.agreed[judged] = expit(disagreement) < self.settings.risk
        for row, guess in zip(rows.tolist(), self.suggested[rows].tolist(), strict=True):
            if labels.agreed[row] and rng.random() >= self.taster.probability(guess):
                labels.tags[row] = guess
            elif (tag := ask(row - first)) != UNKNOWN:
                labels.tags[row], labels.asked[row] = tag, True
                if labels.agreed[row] and tag != guess:
                    self.taster.found_mistake(guess)
        self._learn(rows, rng)

    def predict(self, features: Packed, suggested: Ints) -> Ints:
        return self.policy.roll_out(features, self._as_hints(suggested))[1].argmax(1)

    def arrays(self) -> Arrays:
        """All that changes in a pass. These are the arrays themselves: write to them to resume."""
        own: Arrays = {"previous": self._previous, "data": self._data, "sizes": self._sizes}
        return (
            prefixed("labels", vars(self.labels))
            | prefixed("policy", self.policy.descent.arrays())
            | prefixed("difference", self.difference.descent.arrays())
            | {
                "tasting": self.taster.counts,
                "bar": self._bar,
                "bar_labels": self._bar_labels,
                **own,
            }
        )

    def _wanted(self, z: Floats, rng: np.random.Generator) -> Bools:
        if self.settings.gate == "random":
            return rng.random(len(z)) < self.settings.b / (self.settings.b + z)
        if self.settings.gate == "threshold":
            return z < self._current_bar()
        return np.ones(len(z), bool)

    def _current_bar(self) -> float:
        if (labels := int(self._sizes[0])) > GROWTH * self._bar_labels:
            ids, hints = spread(self.pool), Packed(self._hints, self.pool.offsets)
            scores = self.policy.roll_out(self.pool.take(ids), hints.take(ids).values)[1]
            self._bar[...] = bar(self.settings.threshold, softmax(scores, axis=1), labels)
            self._bar_labels[...] = labels
        return float(self._bar)

    def _learn(self, rows: Ints, rng: np.random.Generator) -> None:
        """The policy learns from every label taken, the classifier from the expert's alone."""
        tags = self.labels.tags
        if len(new := rows[tags[rows] != UNKNOWN]):
            batch, examples = self._aggregate(0, new, rng)
            self.policy.learn(self._states(batch), tags[batch], examples)
        if len(new := rows[self.labels.asked[rows] & self.labels.judged[rows]]):
            batch, examples = self._aggregate(1, new, rng)
            guesses = self.suggested[batch]
            self.difference.learn(self._states(batch), guesses, guesses != tags[batch], examples)

    def _aggregate(self, which: int, new: Ints, rng: np.random.Generator) -> tuple[Ints, int]:
        """Add rows to a data set; return a batch to learn from, and the set's size."""
        size = int(self._sizes[which])
        self._data[which, size : size + len(new)] = new
        self._sizes[which] += len(new)
        return with_replay(new, self._data[which, :size], rng), size + len(new)

    def _states(self, rows: Ints) -> Floats:
        return self.policy.states(self.pool.values[rows], self._previous[rows], self._hints[rows])

    def _as_hints(self, suggested: Ints) -> Ints:
        return suggested if self.settings.guide == "feature" else np.full_like(suggested, UNKNOWN)
