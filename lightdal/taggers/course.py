"""An encoded text, from whose labels a tagger of any effort can be delivered."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from lightdal.corpus import Ints, Packed
from lightdal.encoders import Encoded
from lightdal.encoders.detail import Detail, sampled
from lightdal.taggers.good import UNLABELLED_WORDS, Schooling
from lightdal.taggers.imitation import imitating
from lightdal.taggers.linear import CRFTagger
from lightdal.taggers.text import TextTagger

IMITATED_WORDS = 30_000
TRUST_IN_SOURCE = 0.6


@dataclass(frozen=True, eq=False)
class Course:
    """`ids` are sentences of the text, and `tags` their tokens' codes, packed."""

    text: Encoded
    start: TextTagger  # It has seen none of the text's labels.
    unlabelled: Ints  # The sentences that a tagger may practise on.
    unseen: Sequence[int] = ()  # Those that it will be judged on.

    def enriched(self, source: TextTagger | None) -> Self:
        """With the rich features that `good` and `best` need."""
        tagset = self.start.head.tagset
        if source is None:
            detail = Detail.fit(self.text, None, self.unseen)
            return self._with(detail, CRFTagger(tagset, detail.dimensions))
        recipe = source.recipe.fitted_to(self.text, self.unseen)
        source = replace(source.named_like(tagset), recipe=recipe)
        return self.following(source, self.text, TRUST_IN_SOURCE)

    def following(self, source: TextTagger, text: Encoded, trust: float) -> Self:
        """Enriched, to start from the source's opinions. `text` is ours, by its encoder."""
        head, ids = self.start.head, sampled(text.first.lengths, IMITATED_WORDS)
        inherited = isinstance(head, CRFTagger) and head.pretrained  # From the source's own.
        detail = Detail.fit(self.text, self.start.projection if inherited else None, self.unseen)
        draft = CRFTagger(source.head.tagset, detail.dimensions)
        if inherited and isinstance(source.head, CRFTagger):
            small = source.head.model
            own = detail.dimensions - len(small.weights)
            draft.model = small._replace(weights=np.pad(small.weights, ((own, 0), (0, 0))))
        lattice, features = source.lattice(text.take(ids)), detail(self.text.take(ids))
        return self._with(detail, imitating(lattice, features, draft, head.tagset, trust))

    def _with(self, detail: Detail, good: CRFTagger) -> Self:
        recipe = replace(self.start.recipe, detail=detail)
        return replace(self, start=replace(self.start, recipe=recipe, good=good))

    def rich(self, text: Encoded) -> Packed:
        assert self.start.recipe.detail
        return self.start.recipe.detail(text)

    def practice(self, words: int) -> Ints:
        return self.unlabelled[sampled(self.text.first.lengths[self.unlabelled], words)]

    @cached_property
    def schooling(self) -> Schooling:
        assert self.start.good
        practice = self.text.take(self.practice(UNLABELLED_WORDS))
        return Schooling(self.start.good, self.rich(practice))

    def good_head(self, ids: Ints, tags: Ints) -> CRFTagger:
        return self.schooling.trained(self.rich(self.text.take(ids)), tags)

    def tagger(self, ids: Ints, tags: Ints) -> TextTagger:
        """A `good` one if the course is enriched, and else a `quick` one."""
        head = copy.deepcopy(self.start.head)
        head.reset(np.random.default_rng(0))
        head.update(self.start.projection(self.text.first.take(ids)), tags)
        return replace(self.start, head=head, good=self.start.good and self.good_head(ids, tags))
