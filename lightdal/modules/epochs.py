"""Progress over epochs, for trainers that have no bar of their own."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lightning import LightningModule

from lightdal.progress import progress


@contextmanager
def epochs(module: LightningModule, description: str) -> Iterator[Callable[[int], None]]:
    trainer = module.trainer
    if trainer.progress_bar_callback or not trainer.is_global_zero:
        yield lambda steps: None
        return
    with progress(description, trainer.max_epochs or 0) as advance:
        advance(trainer.current_epoch)
        yield advance
