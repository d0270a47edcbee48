"""What is derived from the store, and rebuilt if lost: the features and the tagger."""

import copy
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
from lightdal.project.labels import Labels
from lightdal.project.store import Store, taking_turns
from lightdal.storage import (
    Arrays,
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
FEATURES = "features.npy"
TAGGER = "tagger"
STAMP = "revision.json"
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
        return open_encoder(self.store.setting("encoder"))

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
        """The tagger for all labels so far. The saved one is replaced if it is behind or lost."""
        if tagger := self._saved():
            return tagger
        with taking_turns(self.store.folder):
            if tagger := self._saved():
                return tagger
            folder, revision = self.store.folder / TAGGER, self.store.revision()
            tagger = self.learner(self.examples(self.store.labels())).tagger
            _swept(folder / "*")
            self._save(cast(CRFTagger, tagger), folder)
            write_json(folder / STAMP, {"format": 1, "revision": revision})
            return tagger

    def _save(self, tagger: CRFTagger, folder: Path) -> None:
        """Only the weights ever change, so no moment has a mixture of two taggers."""
        try:
            settings = read_json(folder / "tagger.json", TAGGER_FORMAT)
        except InputError:
            TextTagger(self.encoder, self.projection, tagger).save(folder)
        else:  # The encoder is not even looked for.
            save_model(folder, "tagger", TAGGER_FORMAT, settings, _arrays(self.projection, tagger))

    def _saved(self) -> Tagger | None:
        folder = self.store.folder / TAGGER
        with suppress(InputError):
            if read_json(folder / STAMP, 1).get("revision") == self.store.revision():
                with open_model(folder, "tagger", TAGGER_FORMAT) as (_, arrays):
                    return self._head(arrays)
        return None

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
