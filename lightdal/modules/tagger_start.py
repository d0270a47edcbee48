"""The tagger that `TaggerModule` starts from: a new one, a saved one, or a checkpoint's."""

import copy
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lightdal.active.task import Setup
from lightdal.corpus import Sentence, TagSet
from lightdal.encoders import cached_features, open_encoder
from lightdal.errors import InputError
from lightdal.modules import checkpoints
from lightdal.taggers import TextTagger, load_tagger
from lightdal.taggers.heads import as_array
from lightdal.taggers.own_encoder import is_fine_tuned, require_tunable
from lightdal.taggers.trainable import TrainableTagger

log = logging.getLogger(__name__)
SAMPLE_WORDS = 5000


def untrained(
    setup: Setup, sentences: list[Sentence], tagset: TagSet, *, fine_tune: bool
) -> TrainableTagger:
    """The projection is fitted to the text: to a sample, if the encoder is about to change."""
    if setup.source:
        setup.source.require_shared_labels(tagset)
    encoder, words = setup.open_encoder(), [sentence.tokens for sentence in sentences]
    if fine_tune:
        require_tunable(encoder)
        words = sample_of(sentences)
    projection, head = setup.fit_to(cached_features(encoder, words, "the training text"), tagset)
    head.reset(np.random.default_rng(torch.initial_seed()))
    start = TextTagger.of(encoder, projection, head)
    if fine_tune:  # Let go of the frozen copy of the model.
        start = start.with_encoder(copy.copy(encoder))
    network = TrainableTagger(start, fine_tune=fine_tune)
    network.ancestor = setup.source.training if setup.source else None
    return network


def sample_of(sentences: list[Sentence]) -> list[tuple[str, ...]]:
    step = max(sum(map(len, sentences)) // SAMPLE_WORDS, 1)
    return [sentence.tokens for sentence in sentences[::step]]


def fitted(folder: str | None, encoder: str | None, root: Path) -> TrainableTagger:
    """The tagger in `folder`, or else the one that `fit` left under `root`."""
    path = Path(folder or root / "tagger")
    if not folder and not path.is_dir():
        raise InputError(
            f"there is no fitted tagger in {path}: run fit first, with the same "
            "--trainer.default_root_dir, or give --model.tagger DIR or --ckpt_path FILE"
        )
    log.info("Using the tagger in %s", path)
    # After fine-tuning, `encoder` names the model that the tagger's own one started from.
    own = (path / "encoder").is_dir() and is_fine_tuned(load_tagger(path).encoder)
    return TrainableTagger(load_tagger(path, None if own else encoder), fine_tune=False)


def description(network: TrainableTagger | None) -> dict[str, Any]:
    """Tensors and plain values, from which `described` builds a network of the same shape."""
    state: dict[str, Any] = {}
    if network is not None:
        start, tagger = network.start, network.exported()
        if network.labelled:  # As in `save`, so that a checkpoint gives the same confidences.
            start = tagger.with_appraisal(network._appraisal())
        tagger = replace(tagger, calibration=start.calibration, training=start.training)
        settings, arrays = tagger.state()
        tensors = {name: torch.tensor(array) for name, array in arrays.items()}
        checkpoints.store(state, tagger=settings, arrays=tensors, fine_tune=network.fine_tunes)
    return state


def described(state: dict[str, Any], current: TrainableTagger | None) -> TrainableTagger | None:
    """A network to load the weights into: `current`, if there is one."""
    if not state:
        return current
    saved = checkpoints.stored(state, "tagger")
    arrays = {
        name: as_array(tensor) if tensor.is_floating_point() else tensor.cpu().numpy()
        for name, tensor in saved["arrays"].items()
    }
    encoder = open_encoder(saved["tagger"]["encoder"], saved["tagger"].get("pins", {}))
    tagger = TextTagger.restored(encoder, saved["tagger"], arrays)
    if current is None:
        return TrainableTagger(tagger, fine_tune=saved["fine_tune"])
    tagger.require_encoder(current.start.encoder)
    if current.tagset != tagger.head.tagset:
        raise InputError(
            f"the checkpoint was made for the labels {', '.join(tagger.labels)}: resume with "
            "the data that it was trained on, or start from its tagger with --model.tagger"
        )
    current.start = replace(current.start, recipe=tagger.with_encoder(current.start.encoder).recipe)
    return current
