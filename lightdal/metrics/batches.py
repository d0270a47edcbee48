"""A batch of predictions and targets, padded or ragged, cut down to the positions that count."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from lightdal.corpus.limits import brief
from lightdal.errors import InputError

Batch = Tensor | NDArray[Any] | Sequence[Any]
"""`(batch, length)`, or a sequence with a list, an array or a tensor for each sentence."""
Row = list[Any]


def scored_rows(
    preds: Batch, target: Batch, mask: Batch | None, ignored: Sequence[object]
) -> Iterator[tuple[Row, Row]]:
    """Each sentence's predictions and targets, where the mask is set and the target not ignored.

    `ignored` has a code, and then its name if it has one.
    """
    found, gold = _rows(preds, "preds"), _rows(target, "target")
    masks = [[True] * len(row) for row in gold] if mask is None else _rows(mask, "mask")
    given = {"preds": preds, "target": target, "mask": mask}
    shapes = {k: tuple(x.shape) for k, x in given.items() if isinstance(x, Tensor | np.ndarray)}
    if len(set(shapes.values())) > 1:
        told = ", ".join(f"{name} {shape}" for name, shape in shapes.items())
        raise InputError(f"these must all be (batch, length), but the shapes are: {told}")
    for name, rows in (("preds", found), ("mask", masks)):
        if len(rows) != len(gold):
            raise InputError(
                f"target has {len(gold)} sentences, but {name} has {len(rows)}: the batch is the "
                "first dimension, so transpose what is sequence-first"
            )

    for i, (theirs, ours, live) in enumerate(zip(found, gold, masks, strict=True)):
        if mask is None and "preds" in shapes:  # Ragged targets say where the padding starts.
            theirs = theirs[: len(ours)]
        theirs, ours = (
            list(compress(x, live)) if len(x) == len(live) else x for x in (theirs, ours)
        )
        if len(ours) != (unmasked := sum(map(bool, live))):
            raise InputError(
                f"sentence {i} has {len(ours)} targets, but its mask leaves {unmasked} of "
                f"{len(live)} positions"
            )
        kept = [code is not None and code not in ignored for code in ours]
        if len(theirs) not in (unmasked, sum(kept)):
            raise InputError(
                f"sentence {i} has {len(theirs)} preds, and needs one for each unmasked position "
                f"({unmasked}) or for each target that is not {ignored[0]} ({sum(kept)}): pass "
                "the mask that `decode` was given"
            )
        theirs = list(compress(theirs, kept)) if len(theirs) == unmasked else theirs
        yield theirs, list(compress(ours, kept))


def _rows(batch: Batch, name: str) -> list[Row]:
    if isinstance(batch, Tensor | np.ndarray) and batch.ndim != 2:
        advice = ": take the argmax of scores, or decode them" * (batch.ndim == 3)
        raise InputError(f"{name} must be (batch, length), not {tuple(batch.shape)}{advice}")
    return [_listed(row, name) for row in _listed(batch, name)]


def _listed(values: Any, name: str) -> Row:
    values = values.tolist() if isinstance(values, Tensor | np.ndarray) else values
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(f"{name} must hold a list for each sentence, not {brief(values)}")
    return list(values)
