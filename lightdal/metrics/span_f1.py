"""Entity F1, precision and recall as torchmetrics metrics."""

import hashlib
import operator
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from numbers import Integral
from typing import Any, Literal, cast, get_args

import torch
from torch import Tensor
from torchmetrics import Metric

from lightdal.corpus.limits import brief
from lightdal.corpus.numbering import IGNORED, TagNames, names_in_order
from lightdal.errors import InputError, require_choice
from lightdal.metrics.batches import Batch, scored_rows
from lightdal.metrics.summary import entity_tag, has_entity_tags

Average = Literal["micro", "macro", "weighted", "none"]
Step = tuple[str, int]
"""A tag's mark, which is one of `BIOES`, and the place of its label, which is -1 for `O`."""
OUTSIDE: Step = ("O", -1)


class SpanMetric(Metric):
    """Counts of entities, accumulated over batches and summed over ranks."""

    is_differentiable = False
    higher_is_better = True
    full_state_update = False
    plot_lower_bound = 0.0
    plot_upper_bound = 1.0

    labels: list[str]
    correct: Tensor
    found: Tensor
    gold: Tensor

    def __init__(
        self,
        tags: TagNames,
        *,
        average: Average | None = "micro",
        strict: bool = False,
        ignore_index: int | None = IGNORED,
        **kwargs: Any,
    ) -> None:
        """Further keywords are those of any `Metric`.

        Args:
            tags: The name of each code, in any scheme: a list, `label2id` or `id2label`. Beside
                entity tags, other names such as `<pad>` count as `O`. A part of speech is an entity
                of one word, which makes the micro average the accuracy.
            average: `micro` pools all entities. `macro` is the mean over the labels that occur on
                either side, and `weighted` weighs them by their gold entities. `none` or None gives
                a value for each of `labels`.
            strict: Count only the entities that are well formed in the scheme of `tags`: under
                IOB2, none that opens with `I-`. Otherwise any run of one label counts.
            ignore_index: Positions with this target are skipped.
        """
        super().__init__(**kwargs)
        self.average, self.ignore_index = "none" if average is None else average, ignore_index
        require_choice("average", self.average, get_args(Average))
        if not isinstance(cast(object, ignore_index), Integral | None):
            raise InputError(f"ignore_index must be one number, or None, not {brief(ignore_index)}")
        names = names_in_order(tags)
        self._ignored = [ignore_index, *(x for i, x in enumerate(names) if i == ignore_index)]
        self.labels, self._steps = _steps_of(names)
        self._codes = {name: code for code, name in enumerate(names)}
        used = {mark for mark, _ in self._steps}
        self._form = re.compile(
            f"S|{'B' * ('B' in used)}I*{'E' * ('E' in used)}" if strict else ".+"
        )

        shape = () if average == "micro" else (len(self.labels),)
        for state in ("correct", "found", "gold"):
            self.add_state(state, torch.zeros(shape, dtype=torch.long), dist_reduce_fx="sum")
        # A MetricCollection updates only one of the metrics whose states are equal after the first
        # batch. This constant keeps apart those that count in different ways.
        rules = hashlib.sha256(repr([names, strict, ignore_index]).encode()).digest()
        self.add_state("rules", torch.tensor(list(rules)), dist_reduce_fx="max")

    def update(self, preds: Batch, target: Batch, mask: Batch | None = None) -> None:
        """Count a batch, skipping where `mask` is 0 or `target` is `ignore_index`.

        Each argument is `(batch, length)` or a list for each sentence, of tags' codes or names.
        Lists may leave out the masked positions, as `CRF.decode` does, and those of `preds` may
        leave out the ignored ones too.
        """
        labels: tuple[list[int], ...] = ([], [], [])
        for rows in scored_rows(preds, target, mask, self._ignored):
            found, gold = (set(self._entities(row)) for row in rows)
            for seen, entities in zip(labels, (found & gold, found, gold), strict=True):
                seen += [label for label, _, _ in entities]
        for state, seen in zip((self.correct, self.found, self.gold), labels, strict=True):
            counts = torch.tensor(seen, dtype=torch.long).bincount(minlength=len(self.labels))
            state += (counts.sum() if self.average == "micro" else counts).to(state.device)

    def _averaged(self, part: Tensor, whole: Tensor) -> Tensor:
        shares = part / whole.clamp(min=1)
        if self.average in ("micro", "none"):
            return shares
        weights = self.gold if self.average == "weighted" else self.found + self.gold > 0
        return (shares * weights).sum() / weights.sum().clamp(min=1)

    def _entities(self, tags: Sequence[Any]) -> Iterator[tuple[int, int, int]]:
        """Each one's label, start and stop."""
        steps = [self._step(tag) for tag in tags]
        edges = [
            i
            for i, (before, step) in enumerate(pairwise([OUTSIDE, *steps, OUTSIDE]))
            if before[1] != step[1] or before[0] in "ES" or step[0] in "BS"
        ]
        for start, stop in pairwise(edges):
            marks = "".join(mark for mark, _ in steps[start:stop])
            if steps[start] != OUTSIDE and self._form.fullmatch(marks):
                yield steps[start][1], start, stop

    def _step(self, tag: Any) -> Step:
        with suppress(KeyError, TypeError, IndexError):
            if (code := self._codes[tag] if isinstance(tag, str) else operator.index(tag)) >= 0:
                return self._steps[code]
        raise InputError(
            f"tags must be whole numbers from 0 to {len(self._steps) - 1}, or their names, not "
            f"{brief(tag)}. A target that marks padding can be given as ignore_index."
        )


class SpanF1(SpanMetric):
    """The harmonic mean of `SpanPrecision` and `SpanRecall`, which take the same arguments."""

    def compute(self) -> Tensor:
        return self._averaged(2 * self.correct, self.found + self.gold)


class SpanPrecision(SpanMetric):
    """The share of the predicted entities that are right."""

    def compute(self) -> Tensor:
        return self._averaged(self.correct, self.found)


class SpanRecall(SpanMetric):
    """The share of the gold entities that are found."""

    def compute(self) -> Tensor:
        return self._averaged(self.correct, self.gold)


def _steps_of(names: Sequence[str]) -> tuple[list[str], list[Step]]:
    """The labels, sorted, and the step that each tag takes."""
    tags = [entity_tag(name) for name in names]
    if not (all(tags) or has_entity_tags(names)):
        tags = [f"S-{name}" for name in names]
    labels = sorted({tag[2:] for tag in tags if tag[1:]})
    return labels, [(tag[0], labels.index(tag[2:])) if tag[1:] else OUTSIDE for tag in tags]
