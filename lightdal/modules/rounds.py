"""What surrounds training by simulation."""

import os
from contextlib import ExitStack

from lightning import Callback, LightningModule, Trainer

from lightdal.errors import require_count
from lightdal.progress import progress
from lightdal.threads import one_thread


def seed_of(given: int | None) -> int:
    """By default that of `seed_everything`, or else 0."""
    seed = int(os.environ.get("PL_GLOBAL_SEED", 0)) if given is None else given
    require_count("the seed", seed, least=0)
    return seed


class Rounds(Callback):
    """Holds training to one thread, and shows the epochs if the trainer has no bar of its own."""

    def __init__(self, description: str) -> None:
        self.description = description
        self._held = ExitStack()

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._held.enter_context(one_thread())
        self._advance = None
        if trainer.is_global_zero and not trainer.progress_bar_callback:
            bar = progress(self.description, trainer.max_epochs or 0)
            self._advance = self._held.enter_context(bar)
            self._advance(trainer.current_epoch)

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        if self._advance:
            self._advance(1)

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._held.close()

    def on_exception(self, trainer: Trainer, module: LightningModule, error: BaseException) -> None:
        self._held.close()
