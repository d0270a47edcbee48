"""An encoded text, from whose labels a tagger of any effort can be delivered."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from lightdal.corpus import Ints, Packed, Sentence, offsets_of
from lightdal.encoders import Encoded
from lightdal.encoders.detail import Detail, sampled
from lightdal.progress import track
from lightdal.taggers import appraisal
from lightdal.taggers.appraisal import Trial
from lightdal.taggers.good import UNLABELLED_WORDS, Schooling
from lightdal.taggers.imitation import imitating
from lightdal.taggers.linear import CRFTagger
from lightdal.taggers.text import Head, TextTagger
from lightdal.taggers.training import Training

IMITATED_WORDS = 30_000
TRUST_IN_SOURCE = 0.6


@dataclass(frozen=True, eq=False)
class Course:
    """`ids` are sentences of the text, and `tags` their tokens' codes, packed."""

    text: Encoded
    start: TextTagger  # It has seen none of the text's labels.
    unlabelled: Ints  # The sentences that a tagger may practise on.
    unseen: Sequence[int] = ()  # Those that it will be judged on.
    ancestor: Training | None = None  # That of the source tagger.

    def enriched(self, source: TextTagger | None) -> Self:
        """With the rich features that `good` and `best` need."""
        tagset = self.start.head.tagset
        if source is None:
            detail = Detail.fit(self.text, None, self.unseen)
            return self._with(detail, CRFTagger(tagset, detail.dimensions))
        recipe = source.recipe.fitted_to(self.text, self.unseen)
        source = replace(source.named_like(tagset), recipe=recipe)
        return replace(self, ancestor=source.training).following(source, self.text, TRUST_IN_SOURCE)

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
        head = self._quick_head(ids, tags)
        return replace(self.start, head=head, good=self.start.good and self.good_head(ids, tags))

    def appraised_tagger(self, ids: Ints, tags: Ints) -> TextTagger:
        """With a score and a calibration, from taggers that each miss one fold of the labels."""
        gold, tagset = self.gold(ids, tags), self.start.head.tagset
        learn = self.good_head if self.start.good else self._quick_head
        trials = []
        for seen, unseen in track(list(self.folds(ids, tags)), "Calibrating"):
            features = self.start.features(self.text.take(ids[unseen]))
            lattice = learn(ids[seen], gold.take(seen).values).predict(features)
            trials.append(Trial.of(lattice, gold.take(unseen).values, tagset, is_fold=True))
        on = f"{{}} of its training sentences, each held out in one of {appraisal.FOLDS} folds"
        found = appraisal.appraised(self.training(ids, tags), trials, self.habit, on)
        return self.tagger(ids, tags).with_appraisal(found)

    def folds(
        self, ids: Ints, tags: Ints, count: int = appraisal.FOLDS
    ) -> Iterator[tuple[Ints, Ints]]:
        words, tagset = [self.text.words[i] for i in ids], self.start.head.tagset
        return appraisal.folds(words, self.gold(ids, tags), tagset, self.ancestor, count)

    def gold(self, ids: Ints, tags: Ints) -> Packed:
        return Packed(tags, offsets_of(self.text.first.lengths[ids]))

    def sentences(self, ids: Ints, tags: Ints) -> list[Sentence]:
        words = [self.text.words[i] for i in ids]
        return appraisal.sentences_with(words, self.gold(ids, tags), self.start.head.tagset)

    def training(self, ids: Ints, tags: Ints) -> Training:
        others = np.setdiff1d(self.unlabelled, ids) if self.start.good else ids[:0]
        words = int(self.text.first.lengths[others].sum())
        return Training.of(self.sentences(ids, tags), self.start.encoder.name, self.ancestor, words)

    @property
    def habit(self) -> appraisal.Habit:
        if self.start.good:
            return appraisal.PRACTISED if len(self.unlabelled) else appraisal.RICH
        is_modest = self.start.head.kind == "crf" and not self.start.head.pretrained
        return appraisal.QUICK if is_modest else appraisal.PLAIN

    def _quick_head(self, ids: Ints, tags: Ints) -> Head:
        head = copy.deepcopy(self.start.head)
        head.reset(np.random.default_rng(0))
        head.update(self.start.projection(self.text.first.take(ids)), tags)
        return head
