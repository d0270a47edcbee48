"""Entity F1 as a torchmetrics metric."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric

from lightdal.errors import InputError
from lightdal.metrics.summary import entity_tag, find_entities, has_entity_tags

IGNORED = -100


class SpanF1(Metric):
    """seqeval's entity F1 (its default mode), accumulated over batches and summed over ranks.

    `tags[code]` is the name of each code, in any scheme and order. Beside entity tags, other
    names such as `<pad>` count as `O`. For parts of speech the value is the accuracy.
    """

    is_differentiable = False
    higher_is_better = True
    full_state_update = False
    plot_lower_bound = 0.0
    plot_upper_bound = 1.0

    correct: Tensor
    found: Tensor
    gold: Tensor

    def __init__(self, tags: Sequence[str], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if isinstance(tags, str) or not tags or not all(isinstance(tag, str) for tag in tags):
            raise InputError(f"tags must be a list of names such as ['O', 'B-PER'], not {tags!r}")
        names = [entity_tag(tag) for tag in tags]
        if all(names) or has_entity_tags(tags):
            self._names = [name or "O" for name in names]
        else:
            self._names = [f"S-{code}" for code in range(len(tags))]
        for state in ("correct", "found", "gold"):
            self.add_state(state, torch.tensor(0), dist_reduce_fx="sum")

    def update(
        self, preds: Tensor | Sequence[Sequence[int]], target: Tensor, mask: Tensor | None = None
    ) -> None:
        """Count a `(batch, length)` batch, skipping where `target` is -100 or `mask` is 0.

        `preds` holds tag codes: padded like `target`, or as `CRF.decode` gives them, a list per
        sentence with one code for each unmasked position.
        """
        mask = torch.ones_like(target, dtype=torch.bool) if mask is None else mask.bool()
        if target.ndim != 2 or mask.shape != target.shape:
            shapes = f"{tuple(target.shape)} and {tuple(mask.shape)}"
            raise InputError(f"target and mask must both be (batch, length), not {shapes}")
        if not isinstance(preds, Tensor):
            preds = _padded(preds, mask)
        if preds.shape != target.shape:
            raise InputError(f"preds are {tuple(preds.shape)}, but target is {tuple(target.shape)}")

        kept = (mask & (target != IGNORED)).cpu()
        gold, found = find_entities(self._named(target, kept), self._named(preds, kept))
        self.correct += len(gold & found)
        self.found += len(found)
        self.gold += len(gold)

    def compute(self) -> Tensor:
        return 2 * self.correct / (self.found + self.gold).clamp(min=1)

    def _named(self, codes: Tensor, kept: Tensor) -> list[list[str]]:
        codes = codes.cpu()[kept]
        if codes.is_floating_point() or ((codes < 0) | (codes >= len(self._names))).any():
            raise InputError(f"tag codes must be whole numbers from 0 to {len(self._names) - 1}")
        rows = codes.split(kept.sum(1).tolist())
        return [[self._names[code] for code in row.tolist()] for row in rows]


def _padded(paths: Sequence[Sequence[int]], mask: Tensor) -> Tensor:
    if [len(path) for path in paths] != mask.sum(1).tolist():
        raise InputError("preds given as lists need one code for each unmasked position")
    codes = torch.tensor([code for path in paths for code in path], dtype=torch.long)
    return codes.new_zeros(mask.shape).masked_scatter(mask.cpu(), codes)
