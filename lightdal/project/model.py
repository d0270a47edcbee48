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
from lightdal.encoders import Projection, cached_features, open_encoder
from lightdal.errors import InputError
from lightdal.project.labels import Labels
from lightdal.project.store import Store, taking_turns
from lightdal.storage import prefixed, read_json, replacing, section, write_json
from lightdal.taggers import CRFTagger, Tagger, TextTagger, load_tagger

log = logging.getLogger(__name__)
FEATURES = "features.npy"
TAGGER = "tagger"
STAMP = "revision.json"
SENTENCES_PER_CHUNK = 4096


def starting_point(projection: Projection, untrained: Tagger) -> dict[str, object]:
    """The settings from which `Model` makes every later tagger."""
    head, weights = cast(CRFTagger, untrained).state()
    arrays = prefixed("projection", vars(projection)) | prefixed("head", weights)
    contiguous = {name: np.array(array, order="C") for name, array in arrays.items()}
    return {"head": head, "weights": safetensors.numpy.save(contiguous)}


class Model:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.encoder = open_encoder(store.setting("encoder"))
        arrays = safetensors.numpy.load(store.setting("weights"))
        self.projection = Projection(**section("projection", arrays))
        self.untrained = CRFTagger.restored(
            store.tagset, self.projection.dimensions, store.setting("head"), section("head", arrays)
        ).transferred(store.tagset)

    def encoded(self) -> Packed:
        """The encoder's own output. If the cache has lost it, the encoder is needed again."""
        words = [self.store.sentence(n).tokens for n in range(len(self.store.lengths))]
        return cached_features(self.encoder, words, str(self.store.folder))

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
            # Only the weights differ from the tagger before, so no moment has a mixture of both.
            TextTagger.of(self.encoder, self.projection, tagger).save(folder)
            write_json(folder / STAMP, {"format": 1, "revision": revision})
            return tagger

    def _saved(self) -> Tagger | None:
        folder = self.store.folder / TAGGER
        with suppress(InputError):
            if read_json(folder / STAMP, 1).get("revision") == self.store.revision():
                return load_tagger(folder).head
        return None


def _swept(path: Path) -> Path:
    """Remove the drafts of this file that killed commands left."""
    for draft in path.parent.glob(f".????????.{path.name}"):
        draft.unlink()
    return path
