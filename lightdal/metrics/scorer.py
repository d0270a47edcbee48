"""Entity F1 on packed integer tags, quick enough to run after every label."""

from typing import NamedTuple

import numpy as np

from lightdal.corpus.packed import Ints, Packed, offsets_of
from lightdal.corpus.tagset import UNKNOWN, TagSet
from lightdal.errors import InputError


def metric_name(tagset: TagSet) -> str:
    return "accuracy" if tagset.scheme == "plain" else "entity_f1"


def f1(correct: int, found: int, gold: int) -> float:
    return 2 * correct / (found + gold) if correct else 0.0


class Counts(NamedTuple):
    """Spans of each label, `(labels,)`, or of each sentence and label, `(sentences, labels)`."""

    correct: Ints
    found: Ints
    gold: Ints

    @property
    def f1(self) -> float:
        """Micro-averaged over everything counted."""
        return f1(int(self.correct.sum()), int(self.found.sum()), int(self.gold.sum()))


class Spans(NamedTuple):
    first: Ints
    last: Ints
    kind: Ints


class Scorer:
    """Scores predictions against fixed gold tags, as seqeval's default mode and conlleval do.

    Under the `plain` scheme every token is a span, which makes F1 the accuracy.
    Tokens whose gold tag is unknown are skipped.
    """

    def __init__(self, gold: Packed, tagset: TagSet) -> None:
        self.tagset = tagset
        self._known = gold.values != UNKNOWN
        self._complete = bool(self._known.all())
        self._offsets = offsets_of(self._known)[gold.offsets]
        self._tags = gold.values[self._known]
        self._opens_sentence = np.zeros(len(self._tags) + 1, np.bool_)
        self._opens_sentence[self._offsets] = True
        self._gold = self._spans(self._tags)
        # At the first token of each gold span, its `_key`; elsewhere -1.
        self._expected = np.full(len(self._tags), -1, np.int64)
        self._expected[self._gold.first] = self._key(self._gold)

    def __call__(self, predicted: Ints) -> float:
        """The score of `(tokens,)` tag codes, packed as the gold tags are."""
        tags = self._aligned(predicted)
        if self.tagset.scheme == "plain":
            return f1(int(np.count_nonzero(tags == self._tags)), len(tags), len(tags))
        found = self._spans(tags)
        correct = np.count_nonzero(self._expected.take(found.first) == self._key(found))
        return f1(int(correct), len(found.first), len(self._gold.first))

    def counts(self, predicted: Ints, *, per_sentence: bool = False) -> Counts:
        """Correct, found and gold spans, in the order of `tagset.labels`."""
        found = self._spans(self._aligned(predicted))
        right = self._expected.take(found.first) == self._key(found)
        correct = Spans(*(column[right] for column in found))
        return Counts(*(self._tally(s, per_sentence) for s in (correct, found, self._gold)))

    def _aligned(self, predicted: Ints) -> Ints:
        if predicted.shape != self._known.shape:
            raise InputError(
                f"expected {len(self._known)} predicted tags, not an array of {predicted.shape}"
            )
        return predicted if self._complete else predicted[self._known]

    def _spans(self, tags: Ints) -> Spans:
        # Most tokens are O, so everything after this line works on the few that are not.
        at = np.flatnonzero(tags >= (0 if self.tagset.scheme == "plain" else 1))
        inside = tags.take(at).astype(np.intp)
        kinds = self.tagset.kinds.take(inside)
        # edge[i]: a span ends before the i-th of these tokens, and another starts on it.
        edge = np.ones(len(at) + 1, np.bool_)
        edge[1:-1] = self.tagset.begins.take(inside[1:]) | self._opens_sentence.take(at[1:])
        edge[1:-1] |= (at[1:] - at[:-1] > 1) | (kinds[1:] != kinds[:-1])
        edges = np.flatnonzero(edge)
        return Spans(at.take(edges[:-1]), at.take(edges[1:] - 1), kinds.take(edges[:-1]))

    def _key(self, spans: Spans) -> Ints:
        return spans.last * len(self.tagset.labels) + spans.kind

    def _tally(self, spans: Spans, per_sentence: bool) -> Ints:
        labels, sentences = len(self.tagset.labels), len(self._offsets) - 1
        if not per_sentence:
            return np.bincount(spans.kind, minlength=labels)
        sentence = np.searchsorted(self._offsets, spans.first, side="right") - 1
        cells = np.bincount(sentence * labels + spans.kind, minlength=sentences * labels)
        return cells.reshape(sentences, labels)
