"""What is derived from the store, and rebuilt if lost: the features and the tagger."""

import copy
import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from lightdal.active import Budget, Learner
from lightdal.corpus import Ints, Packed, offsets_of
from lightdal.encoders import Encoded, Encoder, Pins, Projection, cached_views, open_encoder
from lightdal.encoders.detail import Detail, chunks, sampled
from lightdal.encoders.recipe import Recipe
from lightdal.errors import InputError
from lightdal.project.features import Reduction, mapped, swept, write
from lightdal.project.files import digest
from lightdal.project.folder import DETAIL, FEATURES, TAGGER, write_lock
from lightdal.project.labels import Labels
from lightdal.project.store import Store
from lightdal.storage import (
    Arrays,
    fingerprint,
    open_model,
    read_json,
    save_model,
    section,
    write_json,
)
from lightdal.taggers import CRFTagger, TextTagger
from lightdal.taggers.course import Course
from lightdal.taggers.good import UNLABELLED_WORDS, Schooling
from lightdal.taggers.text import FORMAT as TAGGER_FORMAT
from lightdal.taggers.text import weights_of

STAMP = "stamp.json"
"""Ties each file of the saved tagger to what it was made from. A count of answers would not do: a
restored backup or another project can reach the same count with other labels."""


def starting_point(start: TextTagger) -> dict[str, object]:
    """The settings from which `Model` makes every later tagger. Choosing needs only `weights`."""
    settings, arrays = start.state()
    small = {name: x for name, x in arrays.items() if name.startswith(("projection.", "head."))}
    rich = {name: x for name, x in arrays.items() if name not in small}
    blobs = {
        key: safetensors.numpy.save({name: np.array(x, order="C") for name, x in part.items()})
        for key, part in (("weights", small), ("rich weights", rich))
    }
    kept = {name: settings[name] for name in ("encoder", "pins", "recipe")}
    return kept | blobs | {"head": settings["settings"]}


class Heads(NamedTuple):
    quick: CRFTagger
    good: CRFTagger | None

    @property
    def delivered(self) -> CRFTagger:
        return self.good or self.quick


class Model:
    """Sentences are chosen by a quick tagger. The one that is delivered is a good one, except in
    a project from version 0.1, which has no rich features.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self._small = safetensors.numpy.load(store.setting("weights"))
        self.projection = Projection(**section("projection", self._small))
        self.untrained = self._quick(self._small).transferred(store.tagset)
        self.is_good = store.setting("recipe") is not None

    @cached_property
    def encoder(self) -> Encoder:
        try:
            return open_encoder(self.store.setting("encoder"), self.store.setting("pins") or Pins())
        except InputError as error:
            raise InputError(
                f"{error}. The labels are safe. Put the encoder back, or start anew from them: "
                f"lightdal init NEW --texts {self.store.folder} --labels ... --encoder E"
            ) from None

    def encoded(self) -> Encoded:
        """The encoder's own output. If the cache has lost it, the encoder is needed again."""
        text = cached_views(self.encoder, self.store.words(), str(self.store.folder))
        Recipe(self.encoder, self.projection).require_width(text.first)
        return text

    def start(self, *, rich: bool = True) -> TextTagger:
        """The tagger before any label."""
        if not (rich and self.is_good):
            return TextTagger(Recipe(self.encoder, self.projection), self.untrained)
        recipe = Recipe(self.encoder, self.projection, self._detail)
        return TextTagger(recipe, self.untrained, self._good(self._rich))

    def course(self, *, rich: bool) -> Course:
        return Course(self.encoded(), self.start(rich=rich), self.unlabelled)

    @cached_property
    def unlabelled(self) -> Ints:
        """What a tagger may practise on: all but the sample, which must stay unseen."""
        return np.setdiff1d(np.arange(len(self.store.lengths)), self.store.sample)

    @cached_property
    def features(self) -> Packed:
        return self._mapped(FEATURES)

    def save_features(self, text: Encoded) -> None:
        for name in (FEATURES, DETAIL):
            write(self.store.folder / name, *self._reduction(name), text)

    def delivered_features(self, numbers: Ints) -> Packed:
        """These sentences as the tagger of `current` and `delivered` sees them."""
        if not self.is_good:
            return self.features.take(numbers)
        rows = []
        for part in (numbers[ids] for ids in chunks(self.store.lengths[numbers])):
            words = [self.store.sentence(number).tokens for number in part]
            rows.append(self._detail.expand(self._reduced.take(part), words).values)
        return Packed(np.concatenate(rows), offsets_of(self.store.lengths[numbers]))

    def delivered(self, features: Packed, tags: Ints) -> CRFTagger:
        """The tagger that these labels give."""
        if not self.is_good:
            return self._quick_after(features, tags)
        return self._schooling.trained(features, tags) if len(tags) else self._good(self._rich)

    def examples(self, labels: Labels) -> dict[int, Ints]:
        """What the tagger learns from, oldest first: never the evaluation sample."""
        sample, encode = set(self.store.sample.tolist()), self.store.tagset.encode
        return {n: encode(now.tags) for n, now in labels.current.items() if n not in sample}

    def rng(self, turn: int) -> np.random.Generator:
        return np.random.default_rng([self.store.setting("seed"), 1, turn])

    def learner(self, examples: Mapping[int, Ints], budget: Budget, turn: int) -> Learner:
        """With the saved quick tagger, which spares choosing a refit."""
        tagger = copy.copy(self.untrained)
        learner = Learner(self.features, tagger, budget, self.rng(turn))
        learner.add(np.array(list(examples), int), list(examples.values()), charge=False)
        tagger.model = self._heads(examples).quick.model
        return learner

    def current(self) -> CRFTagger:
        """The tagger for all labels so far. The saved one is replaced unless it is just that."""
        return self._heads(self.examples(self.store.labels())).delivered

    def _heads(self, examples: Mapping[int, Ints]) -> Heads:
        if heads := self._saved(examples):
            return heads
        with write_lock(self.store.folder):
            examples = self.examples(self.store.labels())
            return self._saved(examples) or self._retrained(examples)

    @cached_property
    def _rich(self) -> Arrays:
        return safetensors.numpy.load(self.store.setting("rich weights")) if self.is_good else {}

    @cached_property
    def _detail(self) -> Detail:
        return Detail.restored(section("detail", self._rich))

    @cached_property
    def _reduced(self) -> Packed:
        return self._mapped(DETAIL)

    @cached_property
    def _schooling(self) -> Schooling:
        practice = self.unlabelled[sampled(self.store.lengths[self.unlabelled], UNLABELLED_WORDS)]
        return Schooling(self._good(self._rich), self.delivered_features(practice))

    def _quick_after(self, features: Packed, tags: Ints) -> CRFTagger:
        tagger = copy.copy(self.untrained)
        if len(tags):
            tagger.update(features, tags)
        return tagger

    def _reduction(self, name: str) -> tuple[int, Reduction]:
        if name == DETAIL:
            return self._detail.reduced_dimensions, self._detail.reduce
        return self.projection.dimensions, lambda text: self.projection(text.first)

    def _mapped(self, name: str) -> Packed:
        path, offsets = self.store.folder / name, offsets_of(self.store.lengths)
        return mapped(path, offsets, *self._reduction(name), self.encoded)

    def _saved(self, examples: Mapping[int, Ints]) -> Heads | None:
        if self._stamped() != self._stamp(examples):
            return None
        with (
            suppress(InputError),
            open_model(self.store.folder / TAGGER, "tagger", TAGGER_FORMAT) as (_, arrays),
        ):
            return Heads(self._quick(arrays), self._good(arrays) if self.is_good else None)
        return None

    def _retrained(self, examples: Mapping[int, Ints]) -> Heads:
        """From scratch, so that the same labels always give the same tagger.

        Only the weights ever change, so no moment has a mixture of two taggers.
        """
        folder, numbers = self.store.folder / TAGGER, np.array(list(examples), int)
        tags = Packed.of(list(examples.values())).values
        quick = self._quick_after(self.features.take(numbers), tags)
        good = self.delivered(self.delivered_features(numbers), tags) if self.is_good else None
        swept(folder / "*")
        if self._stamped().get("settings") != self._stamp({})["settings"]:
            replace(self.start(), head=quick, good=good).save(folder)
        else:  # This spares the encoder.
            heads = weights_of(quick, good)
            settings = read_json(folder / "tagger.json", TAGGER_FORMAT)
            save_model(folder, "tagger", TAGGER_FORMAT, settings, self._small | self._rich | heads)
        write_json(folder / STAMP, self._stamp(examples))
        return Heads(quick, good)

    def _stamped(self) -> dict[str, object]:
        try:
            return read_json(self.store.folder / TAGGER / STAMP, 1)
        except InputError:
            return {}

    def _stamp(self, examples: Mapping[int, Ints]) -> dict[str, object]:
        folder, setting = self.store.folder / TAGGER, self.store.setting
        tags = [(number, codes.tolist()) for number, codes in examples.items()]
        start = [
            setting("labels"),
            setting("encoder"),
            hashlib.sha256(setting("weights")).hexdigest(),
            *([setting("recipe")] if self.is_good else []),
        ]
        return {
            "format": 1,
            "settings": fingerprint([start, digest(folder / "tagger.json")]),
            "weights": fingerprint([tags, digest(folder / "tagger.safetensors")]),
        }

    def _quick(self, arrays: Arrays) -> CRFTagger:
        tagset, settings = self.store.tagset, self.store.setting("head")
        dimensions = self.projection.dimensions
        return CRFTagger.restored(tagset, dimensions, settings, section("head", arrays))

    def _good(self, arrays: Arrays) -> CRFTagger:
        weights = section("good", arrays)
        return CRFTagger.restored(self.store.tagset, len(weights["weights"]), {}, weights)
