"""LEAQI's difference classifier, for a Trainer of one's own."""

from collections.abc import Sequence
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torchmetrics.classification import BinaryStatScores

from lightdal.active.task import DIMENSIONS
from lightdal.errors import InputError, require_count, require_range
from lightdal.leaqi.difference import log_odds
from lightdal.modules import checkpoints


class DifferenceModule(LightningModule):
    """Predicts whether the expert would disagree with a guide. Untrained, it says "disagree".

    A batch is `(states, suggested, disagreed)`: features `(..., dimensions)`, the guide's tag codes
    `(...)`, and whether the expert gave another tag. A code of -1, for an abstention or padding,
    teaches nothing and is predicted "disagree". `predict` needs only the first two.

    Args:
        dimensions: Features per token.
        num_tags: How many tags the guide has. Each gets a linear classifier of its own.
        learning_rate: Adam's.
        weight_decay: An L2 penalty, for few examples.
    """

    def __init__(
        self,
        dimensions: int = DIMENSIONS,
        num_tags: int = 9,
        *,
        learning_rate: float = 0.03,
        weight_decay: float = 1e-4,
    ) -> None:
        super().__init__()
        require_count("dimensions", dimensions)
        require_count("num_tags", num_tags)
        require_range("learning_rate", learning_rate, 1e-12, 100)
        require_range("weight_decay", weight_decay, 0, 100)
        self.save_hyperparameters(logger=False)
        self.blocks = nn.Parameter(torch.zeros(num_tags, dimensions + 1))  # The bias is last.
        self.outcomes = BinaryStatScores()

    def forward(self, states: Tensor, suggested: Tensor) -> Tensor:
        """The log-odds of disagreement, shaped like `suggested`."""
        tags, width = self.blocks.shape
        if states.shape != (*suggested.shape, width - 1):
            raise InputError(
                f"states are {tuple(states.shape)}, but with dimensions={width - 1} and these "
                f"guide's tags they should be {(*suggested.shape, width - 1)}"
            )
        if len(unknown := suggested[(suggested < -1) | (suggested >= tags)]):
            raise InputError(f"the guide's tag {int(unknown[0])} does not fit num_tags={tags}")
        return log_odds(self.blocks, states, suggested.long()).masked_fill(suggested < 0, torch.inf)

    def training_step(self, batch: Sequence[Tensor], batch_idx: int) -> Tensor:
        scores, disagreed = self._answered(batch)
        loss = binary_cross_entropy_with_logits(scores, disagreed.to(scores), reduction="sum")
        self.log("train/loss", loss := loss / max(len(scores), 1))
        return loss

    def validation_step(self, batch: Sequence[Tensor], batch_idx: int) -> None:
        scores, disagreed = self._answered(batch)
        if len(scores):
            self.outcomes.update((scores >= 0).long(), disagreed.long())

    def test_step(self, batch: Sequence[Tensor], batch_idx: int) -> None:
        self.validation_step(batch, batch_idx)

    def on_validation_epoch_end(self) -> None:
        self._log_errors("val")

    def on_test_epoch_end(self) -> None:
        self._log_errors("test")

    def predict_step(self, batch: Sequence[Tensor], batch_idx: int) -> Tensor:
        """True where the expert should be asked."""
        return self(*batch[:2]) >= 0

    def configure_optimizers(self) -> torch.optim.Optimizer:
        rate, decay = self.hparams["learning_rate"], self.hparams["weight_decay"]
        return torch.optim.Adam(self.parameters(), rate, weight_decay=decay)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoints.store(checkpoint)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoints.stored(checkpoint)

    def _answered(self, batch: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        states, suggested, disagreed = batch
        return self(states, suggested)[suggested >= 0], disagreed[suggested >= 0]

    def _log_errors(self, stage: str) -> None:
        """A type I error costs a query; a type II error lets a wrong label in."""
        caught, needless, passed, missed, _ = self.outcomes.compute()
        self.outcomes.reset()
        errors = {
            "accuracy": (caught + passed) / (caught + needless + passed + missed),
            "type_i_error": needless / (needless + passed),
            "type_ii_error": missed / (missed + caught),
        }
        self.log_dict({f"{stage}/{k}": x.nan_to_num() for k, x in errors.items()}, sync_dist=True)
