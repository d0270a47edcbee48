"""The callback that writes what `predict` finds."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from lightning import LightningModule, Trainer
from lightning.pytorch.callbacks import BasePredictionWriter

from lightdal.corpus import Sentence
from lightdal.corpus.write import format_for
from lightdal.modules.checkpoints import of_each_rank
from lightdal.modules.outputs import folder_for
from lightdal.modules.tagger_batches import sentences_in
from lightdal.modules.tagger_data import TaggerDataModule
from lightdal.storage import output_file
from lightdal.taggers.predictions import write_predictions

log = logging.getLogger(__name__)


class PredictionWriter(BasePredictionWriter):
    """Writes `TaggerModule`'s predictions to one file, in the data's order, from any ranks.

    Args:
        format: `jsonl`, `conll`, `label-studio` or `doccano`. By default as `out` ends.
        out: By default `predictions` and the format's ending, in the trainer's `default_root_dir`,
            or in a folder inside it if a file of your own has that name.
    """

    def __init__(self, format: str | None = None, out: str | Path | None = None) -> None:
        super().__init__("batch")
        self.format, self.out = format_for(Path(out or ""), format), out
        self._tagged: dict[tuple[int, int], Sentence] = {}

    def on_predict_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._tagged = {}
        ending = {"conll": "conll", "label-studio": "json"}.get(self.format, "jsonl")
        out = Path(self.out or Path(trainer.default_root_dir, f"predictions.{ending}"))
        data = getattr(trainer, "datamodule", None)
        self._path = output_file(out, *data.paths() if isinstance(data, TaggerDataModule) else ())

    def write_on_batch_end(
        self,
        trainer: Trainer,
        pl_module: LightningModule,
        prediction: list[list[str]],
        batch_indices: Sequence[int] | None,
        batch: Any,
        batch_idx: int,
        dataloader_idx: int,
    ) -> None:
        sentences = sentences_in(batch, pl_module.hparams.get("tags"))
        for i, (sentence, tags) in enumerate(zip(sentences, prediction, strict=True)):
            # An iterable dataset has no indices.
            turn = len(self._tagged) * trainer.world_size + trainer.global_rank
            place = batch_indices[i] if batch_indices else turn
            self._tagged[dataloader_idx, place] = replace(sentence, tags=tuple(tags), origins=None)

    def on_predict_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        tagged = {key: value for part in of_each_rank(self._tagged) for key, value in part.items()}
        if trainer.is_global_zero:
            name, named = self._path.name, nullcontext(self._path.parent)
            with named if self.out else folder_for(trainer, [name]) as folder:
                sentences = (tagged[i] for i in sorted(tagged))
                count = write_predictions(sentences, self.format, folder / name)
            log.info("Wrote %s sentences to %s", f"{count:,}", folder / name)
