"""The difference model: a CRF that sees the guides' tags beside each word's features.

It starts by believing the guides as far as counts bear them out (hints.py), and the answers teach
it where they are wrong and what is right there. One minus its probability for a guide's tag is
LEAQI's chance that the expert disagrees.
"""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from lightdal import crf
from lightdal.corpus import UNKNOWN, Bools, Floats, Ints, Packed
from lightdal.crf.linear import Linear, emit, refit
from lightdal.guided.hints import FAITH, Trust, hints, votes
from lightdal.leaqi.guides.advice import Advice, alone, covered
from lightdal.metrics import Scorer
from lightdal.taggers import CRFTagger, Lattice
from lightdal.taggers.good import Schooling, coupling
from lightdal.taggers.linear import WARM_ITERATIONS

L2, COLD_ITERATIONS = 0.5, 100
CERTAIN = np.float32(10)
DEFERENCES = (0, 1, 2, 4, 8, 16)
FOLDS, GROWTH = 3, 1.25
"""The answers are cross-validated anew whenever they have grown by this factor."""
RISK = 0.2
"""As in LEAQI: a guide is trusted where the chance of disagreement is under this."""


@dataclass(frozen=True, eq=False)
class Examples:
    """Some sentences, with what each guide said of them and any answers."""

    features: Packed
    advice: Sequence[Advice]
    tags: Ints | None = None  # (tokens,) -1 where unknown
    allowed: Bools | None = None  # (tokens, K): narrows those that are unknown.

    @property
    def answers(self) -> Ints:
        return np.full(len(self.features.values), UNKNOWN) if self.tags is None else self.tags

    def take(self, ids: Ints) -> "Examples":
        rows = self.features.rows(ids)
        tags = None if self.tags is None else self.tags[rows]
        allowed = None if self.allowed is None else self.allowed[rows]
        return Examples(self.features.take(ids), [x.take(ids) for x in self.advice], tags, allowed)

    def wide(self, scale: Floats | float) -> Packed:
        """The features, and after them the hints times `scale`."""
        columns = [self.features.values, hints(self.advice) * scale]
        return Packed(np.hstack(columns, dtype=self.features.values.dtype), self.features.offsets)


class Audit(NamedTuple):
    """What cross-validation on so many `answers` found."""

    answers: int = 0
    deference: float = 0.0
    betrayals: int = 0  # Sentences in which the guides were trusted, and wrong.


@dataclass(frozen=True, eq=False)
class Corrector:
    """`model` has weights for the features and then the hints. It gives probabilities; tags are
    delivered with `leaning` added to the hints' weights.
    """

    start: CRFTagger  # It has seen no answer and no guide.
    model: Linear
    leaning: Floats  # (H, K)
    answers: int = 0
    audit: Audit = Audit()  # noqa: RUF009  It is immutable.

    @classmethod
    def untaught(cls, start: CRFTagger, advice: Sequence[Advice]) -> Self:
        """It repeats the guides, or adds their names to a source tagger's."""
        outside, weights = start.tagset.kinds < 0, votes(advice)
        if start.pretrained:
            model = _widened(start.prior, FAITH * weights * ~outside)
        else:  # Where all abstain there is no name.
            model = _widened(start.prior, 2 * CERTAIN * weights)._replace(bias=CERTAIN * outside)
        return cls(start, model, np.zeros_like(weights))

    @property
    def l2(self) -> float:
        """A source tagger's weights are held as firmly as without a guide."""
        return self.start.l2 if self.start.pretrained else L2

    def taught(self, answers: Examples) -> Self:
        """After all the answers so far. Its own weights are where the fit starts."""
        count = int((answers.answers != UNKNOWN).sum())
        if not count:
            return self.untaught(self.start, answers.advice)
        audit = self.audit
        if not audit.answers <= count < GROWTH * audit.answers:
            audit = self._audited(answers, count)
        return replace(self._fitted(answers, audit.deference), answers=count, audit=audit)

    def enriched(self, schooling: Schooling, answers: Examples, practice: Sequence[Advice]) -> Self:
        """The same as a `good` tagger. `answers` have the rich features, and `practice` is what
        the guides said of the schooling's unlabelled sentences.
        """
        if not self.answers:
            return self.untaught(schooling.untrained, answers.advice)
        trust, start = self._trust(answers), copy.copy(schooling.untrained)
        start.model = _widened(start.model, trust.prior / trust.scale[:, None])
        wide = Schooling(start, Examples(schooling.unlabelled, practice).wide(trust.scale))
        model = wide.trained(answers.wide(trust.scale), answers.answers, answers.allowed).model
        return replace(self, start=schooling.untrained, model=_rescaled(model, trust.scale))

    def nudged(self, answers: Examples, stiffness: float, steps: int) -> Self:
        """After a few steps towards these answers, held near where it was."""
        wide, here = answers.wide(1), self.model
        data = wide.values, wide.offsets, answers.answers
        moved = refit(
            *data, here, here, l2=stiffness, iterations=steps, allowed=answers.allowed, threads=1
        )
        return replace(self, model=moved)

    def beliefs(self, text: Examples) -> Lattice:
        return self._lattice(text, 0 * self.leaning)

    def lattice(self, text: Examples) -> Lattice:
        return self._lattice(text, self.leaning)

    def trusts(self, text: Examples) -> Bools:
        """For each sentence: the guides answered, and none of their tags is in real doubt."""
        marginals, tags = self.beliefs(text).apply(crf.marginals), alone(text.advice)
        doubted = marginals[np.arange(len(tags)), tags] < 1 - RISK
        return covered(text.advice) & ~_any(doubted, text.features.offsets)

    def _lattice(self, text: Examples, leaning: Floats) -> Lattice:
        weights, bias, transitions, start, end = self.model
        own, theirs = np.split(weights, [len(weights) - len(leaning)])
        emissions = emit(text.features.values, own, bias)
        emissions += emit(hints(text.advice), theirs + leaning, 0 * bias)
        return Lattice(emissions, text.features.offsets, transitions, start, end)

    def _trust(self, answers: Examples) -> Trust:
        return Trust.of(answers.advice, answers.answers, sourced=self.start.pretrained)

    def _fitted(self, answers: Examples, deference: float) -> Self:
        trust = self._trust(answers)
        prior = _widened(self.start.prior, trust.prior / trust.scale[:, None])
        warm = 0 < 0.8 * (answers.answers != UNKNOWN).sum() <= self.answers
        model = refit(
            answers.wide(trust.scale).values.astype(np.float32, copy=False),
            answers.features.offsets,
            answers.answers,
            _rescaled(self.model, 1 / trust.scale) if warm else prior,
            prior,
            l2=self.l2,
            iterations=WARM_ITERATIONS if warm else COLD_ITERATIONS,
            allowed=answers.allowed,
            coupling=None if self.start.pretrained else coupling(self.start.tagset),
            tolerance=1e-4,
        )
        leaning = trust.recall + np.float32(deference) * trust.deference
        return replace(self, model=_rescaled(model, trust.scale), leaning=leaning)

    def _audited(self, answers: Examples, count: int) -> Audit:
        """A few answers can make the features look better than a guide that is better than they.
        So each deference is tried on answers that the fit has not seen, and they are averaged by
        exp(F1 * names / 2): evenly at first, and later at the best. A source tagger's features
        have been tried elsewhere, so with one the lower deferences start ahead.
        """
        fold = np.arange(len(answers.features)) % FOLDS
        twice_right, total = np.zeros((2, len(DEFERENCES)))
        betrayals = 0
        for number in range(FOLDS) if len(fold) >= FOLDS else ():
            seen, unseen = (
                answers.take(np.flatnonzero(x)) for x in (fold != number, fold == number)
            )
            trial = replace(self, answers=0)._fitted(seen, 0)
            way = self._trust(seen).deference
            scorer = Scorer(Packed(unseen.answers, unseen.features.offsets), self.start.tagset)
            for place, deference in enumerate(DEFERENCES):
                tags = trial._lattice(unseen, trial.leaning + deference * way).best_tags()
                right, found, gold = map(np.sum, scorer.counts(tags))
                twice_right[place] += 2 * right
                total[place] += found + gold
            wrong = (unseen.answers != UNKNOWN) & (unseen.answers != alone(unseen.advice))
            betrayals += (trial.trusts(unseen) & _any(wrong, unseen.features.offsets)).sum()
        places = np.arange(len(DEFERENCES))
        merits = twice_right / total.clip(1) * total[0] / 4 - self.start.pretrained * places / 2
        place = np.average(places, weights=np.exp(merits - merits.max()))
        return Audit(count, float(np.interp(place, places, DEFERENCES)), int(betrayals))


def _widened(model: Linear, more: Floats) -> Linear:
    return model._replace(weights=np.concatenate([model.weights, more], dtype=np.float32))


def _rescaled(model: Linear, scale: Floats) -> Linear:
    weights = model.weights.copy()
    weights[-len(scale) :] *= scale[:, None]
    return model._replace(weights=weights)


def _any(flags: Bools, offsets: Ints) -> Bools:
    """From tokens to sentences."""
    return np.diff(np.concatenate([[0], np.cumsum(flags)])[offsets]) > 0
