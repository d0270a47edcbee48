"""A dataset encoded, with the tagger that every strategy on it gets."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import numpy as np

from lightdal.active.dataset import Dataset
from lightdal.active.expert import GoldExpert
from lightdal.active.learner import Budget, Learner
from lightdal.corpus import Corpus, Ints, Packed, TagSet
from lightdal.crf._native import Retagger
from lightdal.encoders import (
    DEFAULT_ENCODER,
    Encoded,
    Encoder,
    Pins,
    Projection,
    cached_views,
    open_encoder,
)
from lightdal.encoders.recipe import Recipe
from lightdal.errors import InputError, require_count
from lightdal.metrics import Scorer, Summary, summarise
from lightdal.storage import fingerprint, prefixed
from lightdal.taggers import CRFTagger, Tagger, TextTagger, new_head
from lightdal.taggers.course import Course
from lightdal.taggers.text import Head, TaggerFactory, head_class, require_shared_labels

DIMENSIONS = 256
TOKENS_PER_TAG, NARROW = 200, 100
"""With fewer tokens or features, bounding how far emissions have moved costs more than they do."""


@dataclass(frozen=True, eq=False)
class Split:
    sentences: Corpus
    text: Encoded  # The encoder's output, mapped from the cache.
    features: Packed  # The same, projected: what the tagger that chooses sees.
    gold: Packed
    tagset: TagSet

    @property
    def encoded(self) -> Packed:
        return self.text.first

    @cached_property
    def words(self) -> tuple[tuple[str, ...], ...]:
        return tuple(sentence.tokens for sentence in self.sentences)

    @cached_property
    def scorer(self) -> Scorer:
        return Scorer(self.gold, self.tagset)

    def score(self, tagger: Tagger) -> float:
        return self.scorer(tagger.predict(self.features).best_tags())

    def rescorer(self) -> Callable[[Tagger], float]:
        """`score`, for a tagger that changes a little between calls."""
        features, tags = self.features, len(self.tagset)
        if len(features.values) < TOKENS_PER_TAG * tags or features.values.shape[1] < NARROW:
            return self.score
        retagger = Retagger(features.values, features.offsets, tags)

        def rescore(tagger: Tagger) -> float:
            if type(tagger) is not CRFTagger:
                return self.score(tagger)
            return self.scorer(retagger.tags(tagger.model, None))

        return rescore

    def summary(self, tagger: Tagger) -> Summary:
        return self.summary_of(tagger.predict(self.features).best_tags())

    def summary_of(self, predicted: Ints) -> Summary:
        """The same score and more, by seqeval itself."""
        gold, found = (
            [self.tagset.decode(codes[i].tolist()) for i in range(len(codes))]
            for codes in (self.gold, Packed(predicted, self.gold.offsets))
        )
        return summarise(gold, found)


@dataclass(frozen=True, eq=False)
class Task:
    name: str
    encoder: Encoder
    projection: Projection
    untrained: Tagger = field(repr=False)
    splits: dict[str, Split] = field(repr=False)
    source: TextTagger | None = field(default=None, repr=False)

    @property
    def tagset(self) -> TagSet:
        return self.untrained.tagset

    @property
    def head(self) -> "Head | None":
        """The untrained tagger, unless it is a user's own."""
        ours = type(self.untrained).__module__.startswith("lightdal.")
        return cast(Head, self.untrained) if ours else None

    @property
    def pool(self) -> Split:
        return self.splits["pool"]

    @property
    def held_out(self) -> Split:
        return self._split("held_out", "dev sentences, which rewards need")

    @property
    def test(self) -> Split:
        return self._split("test", "test sentences")

    def _split(self, name: str, what: str) -> Split:
        if name not in self.splits:
            raise InputError(f"{self.name} has no {what}")
        return self.splits[name]

    def start(self, budget: Budget, rng: np.random.Generator) -> tuple[Learner, GoldExpert]:
        """A learner with no labels yet, and the expert that it can buy them from."""
        pool, tagger = self.pool, copy.deepcopy(self.untrained)
        return Learner(pool.features, tagger, budget, rng, pool.words), GoldExpert(pool.gold)

    def trained(self, ids: Ints | None = None) -> Tagger:
        """The tagger after these sentences of the pool, or after all."""
        features, gold = self.pool.features, self.pool.gold
        if ids is not None:
            features, gold = features.take(ids), gold.take(ids)
        tagger = copy.deepcopy(self.untrained)
        tagger.reset(np.random.default_rng(0))
        tagger.update(features, gold.values)
        return tagger

    @cached_property
    def course(self) -> Course:
        """For delivering a tagger of more effort than the one that chooses."""
        head = self.head or new_head("crf", self.tagset, self.projection.dimensions)
        start, everything = TextTagger.of(self.encoder, self.projection, head), len(self.pool.text)
        return Course(self.pool.text, start, np.arange(everything)).enriched(self.source)

    @cached_property
    def rich_pool(self) -> Packed:
        return self.course.rich(self.pool.text)

    @cached_property
    def rich_test(self) -> Packed:
        return self.course.rich(self.test.text)

    @cached_property
    def identity(self) -> str | None:
        """Stands for everything here that a run depends on; None with a user's own tagger."""
        if self.head is None:
            return None
        settings, weights = self.head.state()
        text = {
            name: [(sentence.tokens, sentence.tags) for sentence in split.sentences]
            for name, split in self.splits.items()
        }
        if self.source and self.source.recipe.detail:
            weights = weights | prefixed("source", self.source.state()[1])
        arrays = {name: x.tobytes().hex() for name, x in weights.items()}
        features = [self.encoder.identity(), Recipe(self.encoder, self.projection).fingerprint]
        return fingerprint([self.name, features, self.tagset.names, settings, arrays, text])


@dataclass(frozen=True)
class Setup:
    """How datasets become tasks. A `source` tagger brings its own encoder, projection and head."""

    encoder: str | None = None
    dimensions: int | None = None
    tagger: str | TaggerFactory | None = None
    source: TextTagger | None = None
    pins: Pins | None = None  # Of the encoder.

    def __post_init__(self) -> None:
        if self.dimensions is not None:
            require_count("dimensions", self.dimensions)
        if isinstance(self.tagger, str):
            head_class(self.tagger)
        if self.source is None:
            return
        if self.encoder:
            self.source.require_encoder(open_encoder(self.encoder))
        if self.dimensions not in (None, own := self.source.projection.dimensions):
            raise InputError(f"the source tagger brings its own {own} dimensions: name no other")
        if self.tagger not in (None, kind := self.source.head.kind):
            raise InputError(f"the source tagger brings its own head, {kind}: name no other")

    def open_encoder(self) -> Encoder:
        if self.source:  # It was opened from `encoder`, if that is given.
            return self.source.encoder
        return open_encoder(self.encoder or DEFAULT_ENCODER, self.pins)

    def prepare(self, *datasets: Dataset) -> list[Task]:
        if self.source:
            for dataset in datasets:
                require_shared_labels(self.source.labels, dataset.tagset, dataset.name)
        encoder = self.open_encoder()
        return [self._task(dataset, encoder) for dataset in datasets]

    def _task(self, dataset: Dataset, encoder: Encoder) -> Task:
        parts = {"pool": dataset.pool, "held_out": dataset.held_out, "test": dataset.test}
        given = {name: part for name, part in parts.items() if part is not None}
        encoded = {
            name: cached_views(encoder, [sentence.tokens for sentence in part], part.name)
            for name, part in given.items()
        }
        projection, tagger = self.fit_to(encoded["pool"].first, dataset.tagset)
        splits = {
            name: Split(
                part,
                encoded[name],
                projection(encoded[name].first),
                dataset.gold(part),
                dataset.tagset,
            )
            for name, part in given.items()
        }
        return Task(dataset.name, encoder, projection, tagger, splits, self.source)

    def fit_to(self, pool: Packed, tagset: TagSet) -> tuple[Projection, Tagger]:
        """The projection for an encoded pool, and a tagger that has seen none of its labels."""
        if self.source:
            self.source.recipe.require_width(pool)
            projection = self.source.projection.standardised_on(pool)
            return projection, self.source.named_like(tagset).head.transferred(tagset)
        projection = Projection.fit(pool, dimensions=self.dimensions or DIMENSIONS)
        if callable(self.tagger):
            return projection, self.tagger(tagset, projection.dimensions)
        return projection, new_head(self.tagger or "crf", tagset, projection.dimensions)
