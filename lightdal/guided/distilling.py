"""The two outcomes: a tagger that keeps its guides, and one that they taught to stand alone."""

from collections.abc import Sequence

import numpy as np

from lightdal.corpus import UNKNOWN, Ints
from lightdal.encoders.detail import sampled
from lightdal.guided.corrector import Corrector, Examples
from lightdal.leaqi.guides.advice import Advice, covered
from lightdal.taggers import CRFTagger
from lightdal.taggers.good import UNLABELLED_WORDS, Schooling, guesses


def practice(advice: Sequence[Advice], unanswered: Ints) -> Ints:
    """The sentences to learn from without answers, first those that a guide has answered."""
    lengths, known = advice[0].said.lengths, covered(advice)[unanswered]
    first, rest = unanswered[known], unanswered[~known]
    first = first[sampled(lengths[first], UNLABELLED_WORDS)]
    return np.concatenate(
        [first, rest[sampled(lengths[rest], UNLABELLED_WORDS - lengths[first].sum())]]
    )


class Distilled(CRFTagger):
    """The tagger that stands alone. Its `teacher` is the one that keeps the guides."""

    def __init__(self, standalone: CRFTagger, teacher: Corrector) -> None:
        vars(self).update(vars(standalone))
        self.teacher = teacher


def distilled(
    corrector: Corrector, answers: Examples, text: Examples, good: CRFTagger | None = None
) -> Distilled:
    """With an untrained `good` tagger, the answers and the text have its rich features.

    The corrected tags of the text count for less than an answer, and for nothing where the
    corrector doubts them.
    """
    schooling = Schooling(good or corrector.start, text.features)
    if good:
        corrector = corrector.enriched(schooling, answers, text.advice)
    lessons = guesses(corrector.lattice(text), corrector.start.tagset)
    if not (corrector.answers or corrector.start.pretrained):  # It only knows what guides said.
        lessons[np.repeat(~covered(text.advice), text.features.lengths)] = UNKNOWN
    standalone = schooling.trained(answers.features, answers.answers, answers.allowed, lessons)
    return Distilled(standalone, corrector)
