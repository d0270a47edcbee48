"""What a tagger finds: entities, each with its place, its text and a confidence."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

from lightdal.corpus import Sentence, TagSet
from lightdal.corpus.sentence import runs
from lightdal.crf.inference import best_spans
from lightdal.taggers.base import Lattice
from lightdal.taggers.training import Calibration

DIGITS = 4
"""A confidence is rounded at once, so that a threshold meets the number that is shown."""


class Entity(dict[str, Any]):
    """`document[start:end]` is `text`, and is a `label` with the probability `confidence`.

    A plain dictionary to JSON, pandas and Arrow, whose keys are also attributes.
    """

    __slots__ = ()
    start = property(itemgetter("start"))
    end = property(itemgetter("end"))
    label = property(itemgetter("label"))
    text = property(itemgetter("text"))
    confidence = property(itemgetter("confidence"))


class Tagged(NamedTuple):
    """A sentence with a tagger's tags, and for each token the confidence in its whole span."""

    sentence: Sentence
    confidences: Sequence[float]

    def entities(self, shift: int = 0) -> list[Entity]:
        """Offsets count from `shift` at the start of the sentence's text."""
        if not (found := runs(self.sentence.tags or ())):
            return []
        text, bounds = self.sentence.layout()
        return [
            Entity(
                start=shift + bounds[i][0],
                end=shift + bounds[j - 1][1],
                label=label,
                text=text[bounds[i][0] : bounds[j - 1][1]],
                confidence=self.confidences[i],
            )
            for i, j, label in found
        ]

    def at_least(self, confidence: float) -> "Tagged":
        """With `O` for the entities that are less sure."""
        if not confidence:
            return self
        pairs = zip(self.sentence.tags or (), self.confidences, strict=True)
        tags = tuple(tag if sure >= confidence else "O" for tag, sure in pairs)
        return Tagged(replace(self.sentence, tags=tags), self.confidences)


def read_off(
    lattice: Lattice, sentences: Sequence[Sentence], tagset: TagSet, calibration: Calibration
) -> list[Tagged]:
    tags, probabilities = lattice.apply(partial(best_spans, joins=tagset.joins))
    codes, sure = tags.tolist(), calibration(probabilities).round(DIGITS).tolist()
    edges = lattice.offsets.tolist()
    return [
        Tagged(replace(sentence, tags=tuple(tagset.decode(codes[i:j])), origins=None), sure[i:j])
        for sentence, i, j in zip(sentences, edges, edges[1:], strict=False)
    ]
