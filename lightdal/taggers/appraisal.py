"""Trying a tagger on labels that it has not seen, for its score and its calibration."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from lightdal.corpus import UNKNOWN, Bools, Floats, Ints, Packed, Sentence, TagSet
from lightdal.corpus.sentence import runs
from lightdal.crf.inference import best_spans
from lightdal.encoders import Words
from lightdal.metrics.names import sentence_keys
from lightdal.metrics.scorer import f1
from lightdal.taggers.base import Lattice
from lightdal.taggers.training import Calibration, Training, log_odds

FOLDS, STRETCHES = 5, 4
FEWEST_ENTITIES, ENOUGH_ENTITIES = 30, 500
"""Fewer say nothing that is worth a fit, and more would hardly move the line."""
STIFFNESS = np.array([100.0, 12.0])
"""How firmly the slope and the intercept are held to the usual ones: as by some 60 entities."""


class Habit(NamedTuple):
    """How one kind of tagger errs about itself, as measured on development corpora."""

    usual: Calibration
    handicap: float = 0.0  # In log-odds: what a fold's tagger loses by having fewer labels.


PLAIN = Habit(Calibration())
QUICK = Habit(Calibration(1.25, 0.4))
"""Without a source tagger, the penalty makes it too modest."""
RICH = Habit(Calibration(0.8, -0.1))
PRACTISED = Habit(Calibration(0.65, -0.4), 0.25)
"""Learning from its own guesses makes a tagger too sure."""


@dataclass(frozen=True, eq=False)
class Trial:
    """The entities that a tagger found in labelled sentences."""

    probabilities: Floats
    right: Bools
    gold: int
    sentences: int
    is_fold: bool  # Then the tagger was a stand-in, trained on the other folds.

    @classmethod
    def of(cls, lattice: Lattice, gold: Ints, tagset: TagSet, *, is_fold: bool) -> Self:
        """A span counts only if the tags in it and beside it are known."""
        best, sure = lattice.apply(partial(best_spans, joins=tagset.joins))
        known = Packed(gold != UNKNOWN, lattice.offsets)
        reach = int(tagset.scheme != "plain")

        def spans(codes: Ints) -> list[tuple[int, int, str]]:
            tags = Packed(codes.clip(0), lattice.offsets)
            return [
                (first + i, first + j, label)
                for n, first in enumerate(lattice.offsets[:-1].tolist())
                for i, j, label in runs(tagset.decode(tags[n].tolist()))
                if known[n][max(i - reach, 0) : j + reach].all()
            ]

        found, wanted = spans(best), set(spans(gold))
        right = np.array([span in wanted for span in found], bool)
        return cls(sure[[i for i, *_ in found]], right, len(wanted), len(known), is_fold)


class Appraisal(NamedTuple):
    calibration: Calibration
    training: Training


def appraised(training: Training, trials: Iterable[Trial], habit: Habit, on: str) -> Appraisal:
    """`on` says what the trials were, with `{}` for the number of their sentences."""
    trials = list(trials)
    if gold := sum(each.gold for each in trials):
        right = np.concatenate([each.right for each in trials])
        on = on.format(f"{sum(each.sentences for each in trials):,}")
        training = replace(training, score=f1(int(right.sum()), len(right), gold), scored_on=on)
    return Appraisal(calibration_of(trials, habit), training)


def calibration_of(trials: Iterable[Trial], habit: Habit) -> Calibration:
    """Logistic regression of right on log-odds, held near the usual line."""
    if not (trials := [each for each in trials if len(each.right)]):
        return habit.usual
    odds = np.concatenate([log_odds(each.probabilities) for each in trials])
    right = np.concatenate([each.right for each in trials])
    lost = np.concatenate([np.full(len(x.right), x.is_fold * habit.handicap) for x in trials])
    inputs, usual = np.c_[odds, np.ones_like(odds)], np.array(habit.usual)
    # p (1 - p) is at most 1/4, so steps with this curvature never overshoot.
    step, line = np.linalg.inv(inputs.T @ inputs / 4 + np.diag(STIFFNESS)), usual
    for _ in range(1000):
        slopes = inputs.T @ (expit(inputs @ line - lost) - right) + STIFFNESS * (line - usual)
        line = line - (move := step @ slopes)
        if abs(move).max() < 1e-6:
            break
    return Calibration(round(max(float(line[0]), 0.05), 4), round(float(line[1]), 4))


def folds(
    words: Words, gold: Packed, tagset: TagSet, source: Training | None, count: int = FOLDS
) -> Iterator[tuple[Ints, Ints]]:
    """The sentences to learn from and those to be tried on, until these hold enough entities.

    A fold is a few stretches, so that a document and its names are seldom on both sides.
    A sentence's copies leave with it, and none that the source tagger has learned is tried.
    """
    known = gold.values != UNKNOWN
    codes = gold.values.clip(0)
    opens = known & (tagset.kinds[codes] >= 0) & ~tagset.joins[np.roll(codes, 1), codes]
    entities = np.diff(np.concatenate([[0], np.cumsum(opens)])[gold.offsets])
    keys = sentence_keys(words)
    distinct, firsts = np.unique(keys, return_index=True)
    fresh = np.sort(firsts[~np.isin(distinct, source.learned if source else [])])
    if entities[fresh].sum() < FEWEST_ENTITIES or len(fresh) < count:
        return
    stretches = min(count * STRETCHES, len(fresh))
    fold = np.arange(len(fresh)) * stretches // len(fresh) % count
    for number in range(count):
        tried = fresh[fold == number]
        yield np.flatnonzero(~np.isin(keys, keys[tried])), tried
        if entities[fresh[fold <= number]].sum() >= ENOUGH_ENTITIES:
            return


def sentences_with(words: Words, codes: Packed, tagset: TagSet) -> list[Sentence]:
    names = (*tagset.names, None)  # The last is UNKNOWN's.
    return [
        Sentence(tuple(each), tuple(names[code] for code in codes[i].tolist()))
        for i, each in enumerate(words)
    ]
