"""The random sample: how it reaches people, and what it says of a tagger."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from lightdal.corpus import Bools, Floats, Ints, Packed, TagSet
from lightdal.metrics import Scorer
from lightdal.project.record.answers import EXPERT
from lightdal.project.record.ledger import Ledger
from lightdal.taggers import Lattice

SHARE = 0.25
"""Of the annotators' work goes to the sample, until all of it is labelled."""
RESAMPLES = 2000


def due(waiting: Iterable[int], costs: Ints, owed: float, most: int) -> list[int]:
    """The next of the sample, worth about `owed` and at most `most`.

    They go strictly in order, since filling a gap with a short one would bias the sample. Only a
    sentence too long for any such batch is passed over, to wait for a larger one.
    """
    chosen, spent = [], 0
    for number in waiting:
        if (cost := int(costs[number])) > most:
            continue
        if spent + cost / 2 > owed or spent + cost > most:
            break
        chosen.append(number)
        spent += cost
    return chosen


def judges(ledger: Ledger) -> Ints:
    """Those of the sample that people have labelled in full."""
    found = ((n, ledger.standing.get(n)) for n in ledger.text.sample.tolist())
    return np.array([n for n, x in found if x and x.now and set(x.now.origins) == {EXPERT}], int)


class BootstrapScore(NamedTuple):
    value: float
    low: float
    high: float

    @classmethod
    def of(cls, draws: Floats) -> "BootstrapScore":
        """From the value on the sample itself, followed by its values on the resamples."""
        return cls(float(draws[0]), *np.quantile(draws[1:], [0.025, 0.975]).tolist())


class Sample:
    """Intervals come from a Bayesian bootstrap over sentences, with the same weights for every
    tagger, so that differences are paired. Half an imaginary hit, miss and false alarm keep an
    interval open when a type has only a few entities, all of them right or all wrong.

    A sentence judges only the labels that it was `checked` for: (sentences, labels).
    """

    def __init__(self, gold: Sequence[Ints], tagset: TagSet, checked: Bools | None = None) -> None:
        self.scorer, self.checked = Scorer(Packed.of(gold), tagset), checked
        self.support = self._counts(np.concatenate(gold))[2].sum(0)
        rng = np.random.default_rng(0)
        self.weights = rng.exponential(size=(RESAMPLES + 1, len(gold))).astype(np.float32)
        self.imagined = rng.gamma(0.5, size=(3, RESAMPLES + 1, 1))
        self.weights[0], self.imagined[:, 0] = 1, 0

    @classmethod
    def of(cls, ledger: Ledger) -> Self | None:
        """Of the `judges`, or None while they have no entity."""
        tagset, given = ledger.tagset, [ledger.labelled[n] for n in judges(ledger).tolist()]
        if all(set(now.tags) == {"O"} for now in given):
            return None
        checked = np.array([[x not in now.unchecked for x in tagset.labels] for now in given])
        sample = cls([tagset.encode(now.tags) for now in given], tagset, checked)
        return sample if sample.support.any() else None

    def f1(self, lattice: Lattice) -> Floats:
        """(1 + RESAMPLES, labels + 1): each label's F1, and in the last column all together."""
        counts = self._counts(lattice.best_tags())
        correct, found, gold = (self.weights @ np.c_[x, x.sum(1)] for x in counts)
        hit, miss, false_alarm = self.imagined
        return 2 * (correct + hit) / np.maximum(found + gold + 2 * hit + miss + false_alarm, 1e-9)

    def _counts(self, codes: Ints) -> list[Ints]:
        counts = self.scorer.counts(codes, per_sentence=True)
        return [x if self.checked is None else x * self.checked for x in counts]
