"""The score of one DataLoader of labelled sentences."""

import logging
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from lightdal.corpus import UNKNOWN, Sentence, TagSet
from lightdal.errors import InputError
from lightdal.metrics.span_f1 import IGNORED, SpanF1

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
        self.tagset = TagSet((*known.labels, *new), "plain" if plain else "iob2")
        self.f1 = SpanF1(self.tagset.names).to(device)

    def update(self, predicted: Sequence[Sequence[str]], gold: Sequence[Sentence]) -> None:
        rows = [sentence.tags or [None] * len(sentence) for sentence in gold]
        target = self._padded(rows)
        self.f1.update(self._padded(predicted), target.masked_fill(target == UNKNOWN, IGNORED))

    def _padded(self, rows: Sequence[Sequence[str | None]]) -> Tensor:
        codes = [torch.from_numpy(self.tagset.encode(tags)) for tags in rows]
        return pad_sequence(codes, True, UNKNOWN)
