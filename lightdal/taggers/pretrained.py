"""The source of a cold start: an RNN that chooses, and one on the rich features that teaches."""

from dataclasses import dataclass, field, replace
from typing import Self

from lightdal.corpus import Ints
from lightdal.encoders import Encoded
from lightdal.encoders.detail import Detail
from lightdal.taggers.base import Lattice
from lightdal.taggers.rnn import RNNTagger
from lightdal.taggers.text import TextTagger

EPOCHS, LEARNING_RATE = 2, 0.01
"""Both are under the small RNN's, since the rich features are twice as long and far wider."""
LEAST_SENTENCES, MOST_EPOCHS = 4000, 20
"""A small text is read again until about so many sentences have been."""


@dataclass(frozen=True, eq=False)
class RichRNN(TextTagger):
    """A target's `good` tagger starts from the opinions of `teacher`, which is never saved.

    That scores about 5 F1 more than refitting the teacher's own output layer does.
    """

    teacher: RNNTagger = field(kw_only=True)

    @classmethod
    def beside(cls, small: TextTagger, text: Encoded, tags: Ints) -> Self:
        """Learn the labelled text that `small` has learned."""
        detail = Detail.fit(text)
        epochs = min(max(EPOCHS, LEAST_SENTENCES // len(text)), MOST_EPOCHS)
        teacher = RNNTagger(
            small.head.tagset, detail.dimensions, epochs=epochs, learning_rate=LEARNING_RATE
        )
        teacher.update(detail(text), tags)
        return cls(replace(small.recipe, detail=detail), small.head, teacher=teacher)

    def lattice(self, text: Encoded) -> Lattice:
        assert self.recipe.detail
        return self.teacher.predict(self.recipe.detail(text))
