"""The reward for a label: the change in a held-out score."""

from dataclasses import replace

import numpy as np

from lightdal import crf
from lightdal.active import Learner
from lightdal.active.task import Split
from lightdal.pal.settings import Settings
from lightdal.taggers import Tagger

FIRST_TOKENS, SOURCE_TOKENS = 40, 1500
"""What is taken to be spent before the first label, and what a source tagger counts as."""


class Reward:
    def __init__(self, held_out: Split, settings: Settings) -> None:
        self.settings = settings
        self.held_out = held_out
        if (size := settings.reward_sentences) and size < len(held_out.gold):
            ids = np.linspace(0, len(held_out.gold) - 1, size, dtype=int)
            features, gold = held_out.features.take(ids), held_out.gold.take(ids)
            self.held_out = replace(held_out, features=features, gold=gold)
        self._score = self.held_out.rescorer()
        self._last, self._labels = 0.0, 0

    def start(self, learner: Learner) -> None:
        self._last = self._measure(learner.tagger)

    def __call__(self, learner: Learner) -> float:
        """For the labels since the last call."""
        before, self._last = self._last, self._measure(learner.tagger)
        known, self._labels = self._labels, len(learner.labelled)
        if not self.settings.scale_rewards:
            return self._last - before
        # A gain shrinks about as one over the labels so far. Undoing that makes every round count.
        rounds = 100 if learner.tagger.pretrained else self._labels + 2
        if learner.budget.unit == "tokens":  # Only earlier labels scale it, or length would pay.
            earlier, new = np.split(learner.costs[learner.labelled], [known])
            spent = SOURCE_TOKENS if learner.tagger.pretrained else FIRST_TOKENS + earlier.sum()
            rounds = spent / new.mean()
        return float(2 * rounds * (self._last - before))

    def _measure(self, tagger: Tagger) -> float:
        if self.settings.reward == "f1":
            return self._score(tagger)
        if self.settings.reward == "seqeval":
            return self.held_out.summary(tagger).score
        gold = self.held_out.gold.values
        marginals = tagger.predict(self.held_out.features).apply(crf.marginals)
        log_loss = -np.log(marginals[np.arange(len(gold)), gold] + 1e-6).mean(dtype=float)
        return -float(np.log(max(log_loss, 1e-6)))  # Relative, so that corpora are comparable.
