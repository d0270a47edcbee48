"""What is derived from the store, and rebuilt if lost: the features and the tagger."""

import copy
import hashlib
import logging
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np
import safetensors.numpy

from lightdal.active import Budget, Learner
from lightdal.corpus import Ints, Packed, offsets_of
from lightdal.encoders import Encoder, Projection, cached_features, open_encoder
from lightdal.errors import InputError
from lightdal.project.files import digest
from lightdal.project.folder import FEATURES, TAGGER, taking_turns
from lightdal.project.labels import Labels
from lightdal.project.store import Store
from lightdal.storage import (
    Arrays,
    fingerprint,
    open_model,
    prefixed,
    read_json,
    replacing,
    save_model,
    section,
    write_json,
)
from lightdal.taggers import CRFTagger, Tagger, TextTagger
from lightdal.taggers.text import FORMAT as TAGGER_FORMAT

log = logging.getLogger(__name__)
STAMP = "stamp.json"
"""Ties each file of the saved tagger to what it was made from. A count of answers would not do: a
restored backup or another project can reach the same count with other labels."""
SENTENCES_PER_CHUNK = 4096


def starting_point(projection: Projection, untrained: Tagger) -> dict[str, object]:
    """The settings from which `Model` makes every later tagger."""
    head = cast(CRFTagger, untrained)
    return {"head": head.state()[0], "weights": safetensors.numpy.save(_arrays(projection, head))}


class Model:
    def __init__(self, store: Store) -> None:
        self.store = store
        arrays = safetensors.numpy.load(store.setting("weights"))
        self.projection = Projection(**section("projection", arrays))
        self.untrained = self._head(arrays).transferred(store.tagset)

    @cached_property
    def encoder(self) -> Encoder:
        try:
            return open_encoder(self.store.setting("encoder"))
        except InputError as error:
            raise InputError(
                f"{error}. The labels are safe. Put the encoder back, or start anew from them: "
                f"lightdal init NEW --texts {self.store.folder} --labels ... --encoder E"
            ) from None

    def encoded(self) -> Packed:
        """The encoder's own output. If the cache has lost it, the encoder is needed again."""
        return cached_features(self.encoder, self.store.words(), str(self.store.folder))

    @cached_property
    def features(self) -> Packed:
        offsets = offsets_of(self.store.lengths)
        with suppress(OSError, ValueError, EOFError):
            values = np.load(self.store.folder / FEATURES, mmap_mode="r")
            if values.shape == (offsets[-1], self.projection.dimensions):
                return Packed(np.asarray(values), offsets)
        log.info("Rebuilding %s", self.store.folder / FEATURES)
        self.save_features(self.encoded())
        return Packed(np.asarray(np.load(self.store.folder / FEATURES, mmap_mode="r")), offsets)

    def save_features(self, encoded: Packed) -> None:
        TextTagger(self.encoder, self.projection, self.untrained).require_width(encoded)
        shape = (len(encoded.values), self.projection.dimensions)
        header = {"descr": "<f2", "fortran_order": False, "shape": shape}
        path = self.store.folder / FEATURES
        with (
            taking_turns(self.store.folder),
            replacing(_swept(path)) as draft,
            draft.open("wb") as file,
        ):
            np.lib.format.write_array_header_1_0(file, header)
            for start in range(0, len(encoded), SENTENCES_PER_CHUNK):
                chunk = encoded.take(np.arange(len(encoded))[start : start + SENTENCES_PER_CHUNK])
                file.write(self.projection(chunk).values.astype("<f2").tobytes())

    def examples(self, labels: Labels) -> dict[int, Ints]:
        """What the tagger learns from, oldest first: never the evaluation sample."""
        sample, encode = set(self.store.sample.tolist()), self.store.tagset.encode
        return {n: encode(now.tags) for n, now in labels.current.items() if n not in sample}

    def rng(self, turn: int) -> np.random.Generator:
        return np.random.default_rng([self.store.setting("seed"), 1, turn])

    def learner(
        self, examples: Mapping[int, Ints], budget: Budget | None = None, turn: int = 0
    ) -> Learner:
        """Trained from scratch, so that the same labels always give the same tagger."""
        tagger = copy.deepcopy(self.untrained)
        learner = Learner(self.features, tagger, budget or Budget(1), self.rng(turn))
        if examples:
            learner.teach(np.array(list(examples)), list(examples.values()), charge=False)
        return learner

    def current(self) -> Tagger:
        """The tagger for all labels so far. The saved one is replaced unless it is just that."""
        if tagger := self._saved(self.examples(self.store.labels())):
            return tagger
        with taking_turns(self.store.folder):
            examples = self.examples(self.store.labels())
            return self._saved(examples) or self._retrained(examples)

    def _saved(self, examples: Mapping[int, Ints]) -> Tagger | None:
        if self._stamped() != self._stamp(examples):
            return None
        with (
            suppress(InputError),
            open_model(self.store.folder / TAGGER, "tagger", TAGGER_FORMAT) as (_, arrays),
        ):
            return self._head(arrays)
        return None

    def _retrained(self, examples: Mapping[int, Ints]) -> Tagger:
        """Only the weights ever change, so no moment has a mixture of two taggers."""
        folder, tagger = self.store.folder / TAGGER, cast(CRFTagger, self.learner(examples).tagger)
        _swept(folder / "*")
        if self._stamped().get("settings") == self._stamp({})["settings"]:
            settings = read_json(folder / "tagger.json", TAGGER_FORMAT)  # It spares the encoder.
            save_model(folder, "tagger", TAGGER_FORMAT, settings, _arrays(self.projection, tagger))
        else:
            TextTagger(self.encoder, self.projection, tagger).save(folder)
        write_json(folder / STAMP, self._stamp(examples))
        return tagger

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
        ]
        return {
            "format": 1,
            "settings": fingerprint([start, digest(folder / "tagger.json")]),
            "weights": fingerprint([tags, digest(folder / "tagger.safetensors")]),
        }

    def _head(self, arrays: Arrays) -> CRFTagger:
        tagset, settings = self.store.tagset, self.store.setting("head")
        dimensions = self.projection.dimensions
        return CRFTagger.restored(tagset, dimensions, settings, section("head", arrays))


def _arrays(projection: Projection, tagger: CRFTagger) -> Arrays:
    arrays = prefixed("projection", vars(projection)) | prefixed("head", tagger.state()[1])
    return {name: np.array(array, order="C") for name, array in arrays.items()}


def _swept(path: Path) -> Path:
    """Remove the drafts of this file that killed commands left."""
    for draft in path.parent.glob(f".????????.{path.name}"):
        draft.unlink()
    return path
