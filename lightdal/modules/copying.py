"""Copies of modules and data modules, as users and callbacks make them."""

from typing import Any

from lightning import LightningDataModule, LightningModule
from lightning.pytorch.callbacks import StochasticWeightAveraging, WeightAveraging


class DataModule(LightningDataModule):
    """A copy or a pickle leaves the trainer behind, as that of a LightningModule does."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"trainer": None}


def renew_averages(module: LightningModule) -> None:
    """Callbacks that average weights copy a module before its `setup`, which is where ours come."""
    for callback in getattr(module.trainer, "callbacks", ()):
        if isinstance(callback, WeightAveraging | StochasticWeightAveraging):
            callback.setup(module.trainer, module, "fit")
