"""What surrounds training by simulation."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from lightning import Callback, LightningModule, Trainer

from lightdal.errors import require_count, require_range
from lightdal.progress import progress
from lightdal.threads import one_thread


def seed_of(given: int | None) -> int:
    """By default that of `seed_everything`, or else 0."""
    seed = int(os.environ.get("PL_GLOBAL_SEED", 0)) if given is None else given
    require_count("the seed", seed, least=0)
    require_range("the seed", seed, 0, 2**32 - 1)
    return seed


class SimulationProgress(Callback):
    """Holds training to one thread, and shows the epochs if the trainer has no bar of its own."""

    def __init__(self, description: str) -> None:
        self.description = description
        self._held = ExitStack()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy holds neither the threads nor the bar."""
        return type(self), (self.description,)

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self._held.enter_context(one_thread())
        self._advance: Callable[[int], None] = lambda _: None
        if trainer.is_global_zero and not trainer.progress_bar_callback:
            done, total = self.extent(trainer, module)
            self._advance = self._held.enter_context(progress(self.description, total))
            self._advance(done)

    def extent(self, trainer: Trainer, module: LightningModule) -> tuple[int, int | None]:
        """How many rounds are done, and of how many."""
        return trainer.current_epoch, None if trainer.max_epochs == -1 else trainer.max_epochs

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._advance(1)

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        self._held.close()

    def on_exception(self, trainer: Trainer, module: LightningModule, error: BaseException) -> None:
        self._held.close()
