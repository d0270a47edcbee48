"""The scores of one DataLoader of labelled sentences."""

import logging
from collections.abc import Sequence

import numpy as np
import torch
from torchmetrics import MeanMetric

from lightdal.corpus import UNKNOWN, Sentence, TagSet
from lightdal.errors import InputError
from lightdal.metrics.span_f1 import SpanF1
from lightdal.taggers.trainable import TrainableTagger

log = logging.getLogger(__name__)


class Scores:
    """A gold label that the tagger lacks counts as missed, as in `lightdal score`."""

    def __init__(self, known: TagSet, gold: Sequence[Sentence], device: torch.device) -> None:
        found = TagSet.of(tag for sentence in gold for tag in sentence.tags or ())
        if not any(any(sentence.tags or ()) for sentence in gold):
            raise InputError("these sentences have no tags to score against: use predict")
        if found.labels and not set(found.labels) & set(known.labels):
            raise InputError(
                f"the tagger knows {', '.join(known.labels)}, but the text to score has "
                f"{', '.join(found.labels)}"
            )
        plain = known.scheme == "plain"
        theirs = found.names if plain else found.labels
        if new := [label for label in theirs if label not in known.labels]:
            log.info("The tagger has no label %s: those count as missed", ", ".join(new))
        both = TagSet((*known.labels, *new), "plain" if plain else "iob2")
        self.f1 = SpanF1(both.names).to(device)
        self.loss = MeanMetric().to(device)

    def update(self, predicted: Sequence[Sequence[str]], gold: Sequence[Sentence]) -> None:
        self.f1.update(predicted, list(map(_tags, gold)))

    def add_loss(self, network: TrainableTagger, gold: Sequence[Sentence]) -> None:
        """A label that the tagger lacks has no likelihood, so here it counts as unknown."""
        codes = [network.tagset.codes.get(tag, UNKNOWN) for each in gold for tag in _tags(each)]
        loss = network.loss([each.tokens for each in gold], np.array(codes, np.int32))
        self.loss.update(loss, weight=len(gold))


def _tags(sentence: Sentence) -> Sequence[str | None]:
    return sentence.tags or [None] * len(sentence)
