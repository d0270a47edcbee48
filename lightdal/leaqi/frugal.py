"""Our own token-level learner: a CRF on partial labels that asks only where it is in doubt.

It has a threshold in place of LEAQI's random gate, which at b = 0.5 wants a third of all words
however sure the policy is. It asks about words and not whole entities, and has no difference
classifier: neither saved queries on the dev splits for entities and keyphrases.
"""

import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lightdal import crf
from lightdal.active.heuristics import margins
from lightdal.corpus import UNKNOWN, Bools, Floats, Ints, Packed
from lightdal.crf.linear import Linear, refit
from lightdal.errors import InputError, require_range
from lightdal.leaqi.doubt import GROWTH, bar, spread
from lightdal.leaqi.labels import Ask, TokenLabels
from lightdal.taggers import CRFTagger, Lattice

THRESHOLD = 0.3
TRUSTED_RECORD = 0.9
GUIDE_TOKENS = 10_000
GUIDE_WEIGHT = 0.5
GUIDE_ANSWERS = 20, 500
"""The guide's pull on the weights is at half strength after so many answers: first as it sets in
(or a confident guide could keep the expert from ever being heard), and then as it fades."""


class Question(NamedTuple):
    """Which word of the sentence to ask about, and the code of its likeliest tag."""

    position: int
    suggestion: int


class Frugal:
    """Asking is apart from answering, so a person can be the expert::

        while question := learner.question(sentence):
            learner.answer(sentence, question.position, tag)
        learner.finish(sentence)

    A word is in doubt if, given the answers so far, its two likeliest tags are closer than
    `threshold`, or if it is among the pool's most doubtful. The guide, whose codes for `pool` are
    `suggested`, helps in two ways. Early on, the tagger is pulled towards weights that imitate it.
    And it settles a doubt if it sides with the tagger on a tag on which the expert has nearly
    always borne it out.

    `tags` has the codes so far, -1 for unknown; those not marked in `asked` are the guide's.
    """

    def __init__(
        self,
        pool: Packed,
        tagger: CRFTagger,
        suggested: Packed | None = None,
        threshold: float = THRESHOLD,
    ) -> None:
        require_range("the threshold", threshold, 1e-6, 1)
        self.pool, self.tagger, self.threshold = pool, copy.copy(tagger), threshold
        self.labels = TokenLabels(len(pool.values))
        self.tags = Packed(self.labels.tags, pool.offsets)
        self.asked = Packed(self.labels.asked, pool.offsets)
        self.suggested = suggested or Packed(self.labels.tags.copy(), pool.offsets)
        self._prior, self._sample = tagger.prior, pool.take(spread(pool))
        self._measured: tuple[Linear | None, float] = None, threshold
        self._guide_weights = 0.0 if tagger.pretrained else self._imitate_guide()
        self.refit()

    def question(self, sentence: int) -> Question | None:
        """The most doubtful word that the guide cannot settle, if any. This changes nothing."""
        best, margin, settled = self._doubts(sentence)
        margin = np.where(settled, np.inf, margin)
        if not (margin < self._bar()).any():
            return None
        position = int(margin.argmin())
        return Question(position, int(best[position]))

    def choices(self, sentence: int, position: int) -> Bools:
        """(K,) the tags that fit the sentence's other answers: no `I-LOC` after `B-PER`."""
        answers = self._answers(sentence)
        answers[position] = UNKNOWN
        prior = self._prior
        rules = [np.where(np.isinf(scores), scores, 0) for scores in prior[2:]]
        blank = np.zeros((len(answers), len(prior.bias)))
        lattice = Lattice(blank, np.array([0, len(answers)]), *rules)
        return _given(lattice, answers).apply(crf.marginals)[position] > 0

    def answer(self, sentence: int, position: int, tag: int) -> None:
        """Record the expert's tag; -1 takes an answer back. The sentence is unfinished again."""
        if tag != UNKNOWN and tag not in np.flatnonzero(self.choices(sentence, position)):
            raise InputError(f"the tag with code {tag} does not fit the sentence's other answers")
        self.tags[sentence][:] = self._answers(sentence)
        self.tags[sentence][position], self.asked[sentence][position] = tag, tag != UNKNOWN

    def finish(self, sentence: int) -> None:
        """Take the guide's tags where it settles a doubt, and refit if that is due."""
        if self._trusted[self.suggested[sentence]].any():
            best, _, settled = self._doubts(sentence)
            self.tags[sentence][settled] = best[settled]
        if not self._fitted <= np.count_nonzero(self.labels.asked) <= GROWTH * self._fitted:
            self.refit()

    def refit(self) -> None:
        """Bring the tagger, and the guide's record, up to date with every label."""
        labels, tagger = self.labels, self.tagger
        self._fitted = answers = int(np.count_nonzero(labels.asked))
        early, late = GUIDE_ANSWERS
        pull = GUIDE_WEIGHT * answers / (early + answers) * late / (late + answers)
        weights = self._prior.weights + pull * self._guide_weights
        tagger.prior = self._prior._replace(weights=weights.astype(np.float32))
        rows = np.flatnonzero(labels.tags != UNKNOWN)
        if len(ids := np.unique(np.searchsorted(self.pool.offsets, rows, "right") - 1)):
            tagger.update(self.pool.take(ids), self.tags.take(ids).values)
        else:
            tagger.model = tagger.prior

        # The last bin, where an abstention's -1 lands, is never borne out.
        bins = len(tagger.tagset) + 1
        guesses = self.suggested.values[labels.asked] % bins
        right = np.bincount(guesses, guesses == labels.tags[labels.asked], bins)
        self._trusted = (right + 1) / (np.bincount(guesses, minlength=bins) + 2) > TRUSTED_RECORD

    def read(self, sentence: int, ask: Ask, rng: np.random.Generator) -> None:
        while question := self.question(sentence):
            if (tag := ask(question.position)) == UNKNOWN:
                break
            self.answer(sentence, question.position, tag)
        self.finish(sentence)

    def predict(self, features: Packed, suggested: Ints) -> Ints:
        return self.tagger.predict(features).best_tags()

    def _answers(self, sentence: int) -> Ints:
        return np.where(self.asked[sentence], self.tags[sentence], UNKNOWN)

    def _doubts(self, sentence: int) -> tuple[Ints, Floats, Bools]:
        """The best path, each word's margin, and the doubts that a trusted guide settles."""
        words, answers = self.pool[sentence], self._answers(sentence)
        lattice = self.tagger.predict(Packed(words, np.array([0, len(words)])))
        found = _given(lattice, answers).apply(crf.analyse)
        margin = np.where(answers == UNKNOWN, margins(found.marginals), np.inf)
        guesses = self.suggested[sentence]
        # Above the threshold it is the tagger's confidence that is checked, by the expert alone.
        settled = (found.tags == guesses) & self._trusted[guesses] & (margin < self.threshold)
        return found.tags, margin, settled

    def _bar(self) -> float:
        """Measured once per model, and not in `refit`: a tagger may refit in the background."""
        if (model := self.tagger.model) is not self._measured[0]:
            probabilities = self.tagger.predict(self._sample).apply(crf.marginals)
            self._measured = model, bar(self.threshold, probabilities, self._fitted)
        return self._measured[1]

    def _imitate_guide(self) -> Floats:
        ids = spread(self.pool, GUIDE_TOKENS)
        words, tags = self.pool.take(ids), self.suggested.take(ids).values
        # Each word is a chain of its own, free of rules: a guide's tags need not be well formed.
        free = Linear(*map(np.zeros_like, self._prior))
        alone = np.arange(len(tags) + 1)
        return refit(words.values, alone, tags, free, free, l2=3, iterations=30).weights


def _given(lattice: Lattice, tags: Ints) -> Lattice:
    """Only the paths through the known `tags`."""
    others = (tags[:, None] != UNKNOWN) & (tags[:, None] != np.arange(len(lattice.transitions)))
    return replace(lattice, emissions=np.where(others, -np.inf, lattice.emissions))
