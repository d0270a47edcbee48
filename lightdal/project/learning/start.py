"""What a project's taggers start from: the recipe of the features, and weights without labels."""

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import safetensors.numpy

from lightdal.active.task import Setup
from lightdal.corpus import Ints, TagSet
from lightdal.encoders import Encoded, Encoder, Pins, Projection, open_encoder
from lightdal.encoders.detail import Detail
from lightdal.encoders.recipe import Recipe
from lightdal.errors import InputError
from lightdal.project.record.labelset import LabelSet
from lightdal.project.record.store import Store, as_json
from lightdal.storage import Arrays, section
from lightdal.taggers import CRFTagger, TextTagger
from lightdal.taggers.course import TRUST_IN_SOURCE, Course
from lightdal.taggers.imitation import NEW_LABEL
from lightdal.taggers.text import shared_labels


@dataclass(frozen=True, eq=False)
class Start:
    """`settings` has the label `keys` of its weights, and how many `words` the text had then."""

    settings: dict[str, Any]
    small_blob: bytes
    rich_blob: bytes | None

    @classmethod
    def fit(
        cls, store: Store, encoder: Encoder, text: Encoded, unseen: Ints, labels: LabelSet
    ) -> Self:
        """`unseen` are the text's sentences of the evaluation sample."""
        keys, source = TagSet(tuple(labels.keys.values())), _source(store, encoder)
        source = source if source and shared_labels(source.labels, keys) else None
        quick = TextTagger.of(encoder, *Setup(source=source).fit_to(text.first, keys))
        start = Course(text, quick, np.empty(0, int), unseen.tolist()).enriched(source).start
        saved, arrays = start.state()
        small = {name: x for name, x in arrays.items() if name.startswith(("projection.", "head."))}
        rich = {name: x for name, x in arrays.items() if name not in small}
        settings = {"keys": keys.labels, "head": saved["settings"]}
        return cls(settings, _packed(small), _packed(rich))

    @classmethod
    def latest(cls, store: Store) -> Self | None:
        rows = store.sql("SELECT settings, small, rich FROM starts ORDER BY number DESC LIMIT 1")
        return next((cls(json.loads(settings), *blobs) for settings, *blobs in rows), None)

    def add_to(self, store: Store) -> None:
        store.insert("starts", [(None, as_json(self.settings), self.small_blob, self.rich_blob)])

    @cached_property
    def name(self) -> str:
        return hashlib.sha256(self.small_blob + (self.rich_blob or b"")).hexdigest()[:16]

    @cached_property
    def projection(self) -> Projection:
        return Projection(**section("projection", self._small))

    @cached_property
    def detail(self) -> Detail | None:
        """A project from version 0.1 has no rich features."""
        return Detail.restored(section("detail", self._rich)) if self.rich_blob else None

    def recipe(self, encoder: Encoder) -> Recipe:
        return Recipe(encoder, self.projection, self.detail)

    def arrays(self) -> Arrays:
        return self._small | self._rich

    def quick(self, labels: LabelSet) -> CRFTagger:
        return self._tagger(section("head", self._small), self.settings["head"], labels, 0)

    def good(self, labels: LabelSet) -> CRFTagger:
        return self._tagger(section("good", self._rich), {}, labels, TRUST_IN_SOURCE * NEW_LABEL)

    def _tagger(
        self, arrays: Arrays, settings: dict[str, Any], labels: LabelSet, new_bias: float
    ) -> CRFTagger:
        """For today's labels. A merged one has the weights of the label that it went into."""
        keys = TagSet(tuple(self.settings["keys"]))
        saved = CRFTagger.restored(keys, len(arrays["weights"]), settings, arrays)
        ours = {
            name: key for key, name in reversed(list(labels.names.items())) if key in keys.labels
        }
        by_key = replace(keys, labels=tuple(ours.get(name, f"\0{name}") for name in labels.keys))
        tagger = saved.transferred(by_key)
        if tagger.pretrained:
            new = ~by_key.matching(keys).any(1)
            bias = np.where(new, np.float32(new_bias), tagger.prior.bias)
            tagger.model = tagger.prior = tagger.prior._replace(bias=bias)
        tagger.tagset = labels.tagset
        return tagger

    @cached_property
    def _small(self) -> Arrays:
        return safetensors.numpy.load(self.small_blob)

    @cached_property
    def _rich(self) -> Arrays:
        return safetensors.numpy.load(self.rich_blob) if self.rich_blob else {}


def encoder_settings(encoder: Encoder, source: TextTagger | None) -> dict[str, object]:
    """What a later `Start.fit` needs, so that the source tagger's folder may go."""
    settings: dict[str, object] = {"encoder": encoder.name, "pins": encoder.pins()}
    if source:
        saved, arrays = source.state()
        settings |= {"source": saved, "source_weights": _packed(arrays)}
    return settings


def encoder_of(store: Store) -> Encoder:
    try:
        return open_encoder(store.setting("encoder"), store.setting("pins") or Pins())
    except InputError as error:
        raise InputError(
            f"{error}. The labels are safe. Put the encoder back, or start anew from them: "
            f"lightdal init NEW --texts {store.folder} --labels ... --encoder E"
        ) from None


def _source(store: Store, encoder: Encoder) -> TextTagger | None:
    if not (saved := store.setting("source")):
        return None
    arrays = safetensors.numpy.load(store.setting("source_weights"))
    return TextTagger.restored(encoder, saved, arrays)


def _packed(arrays: Arrays) -> bytes:
    return safetensors.numpy.save({name: np.array(x, order="C") for name, x in arrays.items()})
