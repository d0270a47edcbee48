"""The random sample: how it reaches the annotator, and what it says of the tagger."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from lightdal.corpus import Floats, Ints, Packed, TagSet
from lightdal.metrics import Scorer
from lightdal.project.labels import EXPERT, Labels
from lightdal.project.store import Store
from lightdal.project.texts import Earlier
from lightdal.taggers import Lattice

SIZE = 200
SHARE = 0.25
"""Of the annotator's work goes to the sample, until all of it is labelled."""
RESAMPLES = 2000


def draw(sentences: int, size: int | None, rng: np.random.Generator, earlier: Earlier) -> list[int]:
    """A random sample, in a random order.

    Each draw that falls in an earlier project's text takes the next of that project's sample, which
    is as random and may be labelled already. A sentence that a strategy chose is never taken: the
    score would then be measured on the hardest ones.
    """
    size = max(min(SIZE, sentences // 10), len(earlier.sample)) if size is None else size
    drawn = rng.permutation(sentences)[:size].tolist()
    stand_ins = iter([*earlier.sample, *rng.permutation(earlier.untouched).tolist()])
    taken = (n if n >= len(earlier.sentences) else next(stand_ins, None) for n in drawn)
    return [number for number in taken if number is not None]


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


def judges(store: Store, labels: Labels) -> dict[int, Ints]:
    """The tags of those of the sample that the expert has labelled in full."""
    found = ((number, labels.current.get(number)) for number in store.sample.tolist())
    return {n: store.tagset.encode(x.tags) for n, x in found if x and set(x.origins) == {EXPERT}}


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
    """

    def __init__(self, gold: Sequence[Ints], tagset: TagSet) -> None:
        self.scorer = Scorer(Packed.of(gold), tagset)
        self.support = self.scorer.counts(np.concatenate(gold)).gold
        rng = np.random.default_rng(0)
        self.weights = rng.exponential(size=(RESAMPLES + 1, len(gold))).astype(np.float32)
        self.imagined = rng.gamma(0.5, size=(3, RESAMPLES + 1, 1))
        self.weights[0], self.imagined[:, 0] = 1, 0

    def f1(self, lattice: Lattice) -> Floats:
        """(1 + RESAMPLES, labels + 1): each label's F1, and in the last column all together."""
        counts = self.scorer.counts(lattice.best_tags(), per_sentence=True)
        correct, found, gold = (self.weights @ np.c_[x, x.sum(1)] for x in counts)
        hit, miss, false_alarm = self.imagined
        return 2 * (correct + hit) / np.maximum(found + gold + 2 * hit + miss + false_alarm, 1e-9)
