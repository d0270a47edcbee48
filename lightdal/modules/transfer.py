"""What PAL and the ranker share: a policy is learned on sources and compared on targets."""

import logging
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from lightning import LightningModule

from lightdal.active.results import Results
from lightdal.errors import InputError
from lightdal.experiment.publish import PUBLISHED, mean_scores
from lightdal.modules.data import TransferDataModule
from lightdal.modules.outputs import folder_for, report_folder
from lightdal.pal.policy import Policy
from lightdal.ranker import Ranker
from lightdal.storage import PathLike

log = logging.getLogger(__name__)


class TransferModule(LightningModule, ABC):
    def __init__(self) -> None:
        super().__init__()
        self.history: list[dict[str, Any]] = []

    @property
    @abstractmethod
    def policy(self) -> Policy | Ranker: ...

    @abstractmethod
    def _compare(self, data: TransferDataModule, out: Path) -> Results: ...

    def save_policy(self, folder: PathLike) -> None:
        """Write what `--policy` and `--model.policy` open."""
        self.policy.save(folder)

    def test_step(self, batch: int, batch_idx: int) -> None:
        scores = {}
        if self.trainer.is_global_zero:
            with (
                folder_for(self.trainer, PUBLISHED) as out,
                torch.inference_mode(False),
                torch.enable_grad(),  # Taggers learn in there.
            ):
                scores = mean_scores(self._compare(self._data, out))
        scores = self.trainer.strategy.broadcast(scores)
        self.log_dict({f"test/{k}": x for k, x in scores.items()}, batch_size=1, sync_dist=True)

    def conclude(self, data: TransferDataModule, out: Path) -> None:
        """Save the policy under `out`, compare it on each target and write the report."""
        self.save_policy(out / "policy")
        log.info("Saved the policy in %s", out / "policy")
        if data.targets:
            with report_folder(self._trainer, out) as folder:
                self._compare(data, folder)

    @property
    def _data(self) -> TransferDataModule:
        data = getattr(self.trainer, "datamodule", None)
        if not isinstance(data, TransferDataModule):
            raise InputError(f"{type(self).__name__} needs datamodule=TransferDataModule(...)")
        return data

    def _left_by_fit(self, stage: str) -> Path | None:
        """A test falls back on the policy in the trainer's folder, and keeps its history."""
        folder = Path(self.trainer.default_root_dir, "policy")
        if stage != "test" or not folder.is_dir():
            return None
        log.info("Using the policy in %s", folder)
        with suppress(InputError, OSError):
            results = folder.with_name("results.json")
            if results.stat().st_mtime >= folder.stat().st_mtime:  # Else it is another policy's.
                self.history = Results.load(results).training
        return folder
