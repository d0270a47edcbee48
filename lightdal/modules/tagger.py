"""A tagger trained by gradient descent: an encoder, frozen or fine-tuned, and a CRF or RNN head."""

import logging
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import torch
from lightning import LightningDataModule, LightningModule
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor

from lightdal.active.task import DIMENSIONS, Setup
from lightdal.corpus import Sentence
from lightdal.corpus.numbering import names_in_order
from lightdal.errors import InputError, require_range
from lightdal.modules import tagger_start
from lightdal.modules.copying import renew_averages
from lightdal.modules.tagger_batches import in_iob2, items_of, labels_in, loaders_in, sentences_in
from lightdal.modules.tagger_scores import Scores
from lightdal.storage import PathLike
from lightdal.taggers import load_tagger
from lightdal.taggers.supervision import codes_of, labelled, tagset_of
from lightdal.taggers.trainable import TrainableTagger

log = logging.getLogger(__name__)
LEARNING_RATES = {"crf": 0.05, "rnn": 0.005}
WARM_UP = 0.1


class TaggerModule(LightningModule):
    """A batch is a list of `(words, tags)` pairs, as from `DataLoader(..., collate_fn=list)`.

    Args:
        encoder: A Hugging Face id or folder, `vectors:FILE` or `hashed`. By default multilingual
            BERT, or the saved tagger's.
        head: A linear-chain CRF, or an RNN with 128 hidden units.
        fine_tune: Train the transformer too. A frozen encoder runs once, into the feature cache.
        tags: The tags' names, in the order of their numbers if the data has numbers, or as
            `label2id` or `id2label`. By default the training data's.
        dimensions: How many principal components of the encoder's output the head sees.
        learning_rate: The head's peak: by default 0.05 for the CRF and 0.005 for the RNN.
        encoder_learning_rate: The transformer's peak.
        weight_decay: AdamW's.
        tagger: A saved tagger to start from or to score. It brings its own head and dimensions.
        frozen: The share of the layers, from the bottom, that fine-tuning leaves as they are. The
            embeddings then stay too.
    """

    def __init__(
        self,
        encoder: str | None = None,
        *,
        head: Literal["crf", "rnn"] = "crf",
        fine_tune: bool = False,
        tags: list[str] | dict[Any, Any] | None = None,
        dimensions: int = DIMENSIONS,
        learning_rate: float | None = None,
        encoder_learning_rate: float = 3e-5,
        weight_decay: float = 0.01,
        tagger: str | None = None,
        frozen: float = 0.0,
    ) -> None:
        super().__init__()
        tags = names_in_order(tags) if isinstance(tags, Mapping) else tags
        # A `weights_only` checkpoint refuses a Path or one of NumPy's values.
        self.save_hyperparameters(logger=False)
        self.hparams.update(
            encoder=encoder and os.fspath(encoder),
            tagger=tagger and os.fspath(tagger),
            tags=None if tags is None else list(map(str, tags)),
        )
        for name, value in list(self.hparams.items()):
            self.hparams[name] = value.item() if hasattr(value, "item") else value
        for name in ("learning_rate", "encoder_learning_rate", "weight_decay"):
            require_range(name, self.hparams[name] or 0, 0, 10)
        require_range("frozen", frozen, 0, 1)
        self._setup = Setup(self.hparams["encoder"], dimensions, head)
        self._scores: list[Scores] = []
        self.fitted: TrainableTagger | None = None

    @property
    def network(self) -> TrainableTagger:
        if self.fitted is None:
            if not self.hparams["tagger"]:
                raise InputError("there is no tagger yet: fit one, or name a saved one as `tagger`")
            return self._load(Path())
        return self.fitted

    def forward(self, batch: Sequence[Any]) -> list[list[str]]:
        """Each item's tags. An item is a text, a list of words, or what training takes."""
        return self.network.tag([s.tokens for s in sentences_in(batch, self.hparams["tags"])])

    def save_tagger(self, folder: PathLike) -> None:
        """Write what `load_tagger`, `lightdal tag` and `--source-tagger` open."""
        self.network.save(Path(folder))

    def setup(self, stage: str) -> None:
        # Lightning remarks on our own hook whenever there is a DataModule.
        warnings.filterwarnings("ignore", "You have overridden `transfer_batch_to_device` in `Li")
        if stage != "fit":
            return
        # The tags and the projection come from the data, which Lightning would load only after
        # the optimiser is made.
        self.trainer.fit_loop.setup_data()
        loaders = loaders_in(self.trainer.train_dataloader)
        if len(loaders) != 1:
            raise InputError("train on one DataLoader: ConcatDataset joins several datasets")
        sentences = labelled(self._read(items_of(loaders[0])), "the training data")
        fitted, frozen = self.fitted, self.hparams["frozen"]
        if fitted is None or fitted.start.good or fitted.fine_tunes != self.hparams["fine_tune"]:
            self.fitted = self._untrained(sentences)
        if frozen:
            self.network.freeze(frozen)
        codes_of(sentences, self.network.tagset)  # An unknown tag stops the run here.
        self.network.expect([sentence.tokens for sentence in sentences], "the training text")
        self.network.sample, self.network.labelled = tagger_start.sample_of(sentences), sentences
        renew_averages(self)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        network, given = self.network, self.hparams
        rate = given["learning_rate"]
        rate = LEARNING_RATES[network.start.head.kind] if rate is None else rate
        groups = [{"params": list(network.head.parameters()), "lr": rate}]
        if tuned := network.encoder_parameters():
            groups.append({"params": tuned, "lr": given["encoder_learning_rate"]})
        # Fusing is far faster for a transformer, but Lightning cannot always clip with it.
        fused = bool(tuned and not self.trainer.gradient_clip_val) or None
        optimizer = torch.optim.AdamW(groups, weight_decay=given["weight_decay"], fused=fused)
        steps = self.trainer.estimated_stepping_batches
        if not 0 < steps < float("inf"):
            return optimizer
        rising = min(WARM_UP * steps, 500)  # Then the rate falls to zero in a straight line.
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / rising, max(1 - step / steps, 0))
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def transfer_batch_to_device(self, batch: Any, device: Any, dataloader_idx: int) -> Any:
        return batch  # It is text.

    def training_step(self, batch: Sequence[Any], batch_idx: int) -> Tensor:
        sentences = self._read(batch)
        words = [sentence.tokens for sentence in sentences]
        loss = self.network.loss(words, codes_of(sentences, self.network.tagset))
        self.log("train/loss", loss, prog_bar=True, batch_size=len(batch))
        return loss

    def validation_step(
        self, batch: Sequence[Any], batch_idx: int, dataloader_idx: int = 0
    ) -> None:
        scores, sentences = self._scores[dataloader_idx], self._read(batch)
        scores.update(self(batch), sentences)
        if self._has_loss:
            scores.add_loss(self.network, sentences)

    def test_step(self, batch: Sequence[Any], batch_idx: int, dataloader_idx: int = 0) -> None:
        self.validation_step(batch, batch_idx, dataloader_idx)

    def predict_step(
        self, batch: Sequence[Any], batch_idx: int = 0, dataloader_idx: int = 0
    ) -> list[list[str]]:
        return self(batch)

    def on_validation_start(self) -> None:
        self._begin_scoring(self.trainer.val_dataloaders, "the validation text")

    def on_test_start(self) -> None:
        self._begin_scoring(self.trainer.test_dataloaders, "the test text")

    def on_predict_start(self) -> None:
        loaders_in(self.trainer.predict_dataloaders)
        self._load(Path(self.trainer.default_root_dir))

    def on_validation_epoch_end(self) -> None:
        self._log_scores("val")

    def on_test_epoch_end(self) -> None:
        self._log_scores("test")

    def get_extra_state(self) -> dict[str, Any]:
        """The network's shape comes from data, so the state dict says how to build it again."""
        return tagger_start.description(self.fitted)

    def set_extra_state(self, state: dict[str, Any]) -> None:
        if network := tagger_start.described(state, self.fitted):
            self.fitted = network.to(self.device)

    def conclude(self, data: LightningDataModule, out: Path) -> None:
        """What `lightdal fit` does last."""
        self.save_tagger(out / "tagger")
        log.info("Saved the tagger in %s", out / "tagger")

    def _read(self, items: Sequence[Any]) -> list[Sentence]:
        sentences = sentences_in(items, self.hparams["tags"])
        return in_iob2(sentences, None if self.fitted is None else self.fitted.tagset)

    def _untrained(self, sentences: list[Sentence]) -> TrainableTagger:
        tags, folder = self.hparams["tags"], self.hparams["tagger"]
        tagset = tagset_of(sentences, "the training data", labels_in(tags or (), sentences))
        codes_of(sentences, tagset)
        source = load_tagger(folder, self.hparams["encoder"]) if folder else None
        setup = Setup(self._setup.encoder, source=source) if source else self._setup
        return tagger_start.untrained(setup, sentences, tagset, fine_tune=self.hparams["fine_tune"])

    @torch.inference_mode(False)
    def _load(self, root: Path) -> TrainableTagger:
        if self.fitted is None:
            fitted = tagger_start.fitted(self.hparams["tagger"], self.hparams["encoder"], root)
            self.fitted = fitted.to(self.device)
        return self.fitted

    def _begin_scoring(self, loaders: Any, what: str) -> None:
        network = self._load(Path(self.trainer.default_root_dir))
        parts = [self._read(items_of(loader)) for loader in loaders_in(loaders)]
        self._scores = [Scores(network.tagset, part, self.device) for part in parts]
        if self.trainer.state.fn == "fit":
            network.held_out = [sentence for part in parts for sentence in part]
        for part in parts:
            network.expect([sentence.tokens for sentence in part], what)

    @property
    def _has_loss(self) -> bool:
        """A `good` tagger that was loaded to be scored tags without the head that we train."""
        return not (self.trainer.testing or self.network.start.good)

    def _log_scores(self, stage: str) -> None:
        for i, scores in enumerate(self._scores):
            ending = f"/{i}" if len(self._scores) > 1 else ""
            if self._has_loss:
                self.log(f"{stage}/loss{ending}", scores.loss.compute(), sync_dist=True)
            name = f"{stage}/f1{ending}"
            self.log(name, f1 := scores.f1.compute(), prog_bar=True, sync_dist=True)
            trainer = self.trainer
            if trainer.validating and trainer.state.fn == "fit" and trainer.is_global_zero:
                log.info("Epoch %d: %s %.4f", self.current_epoch, name, f1)
