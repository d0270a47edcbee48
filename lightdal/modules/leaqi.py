"""LEAQI as a LightningModule: the epoch is the one pass, and a step is a sentence."""

import logging
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer

from lightdal.active.results import Point
from lightdal.corpus import Packed
from lightdal.errors import InputError
from lightdal.experiment.effort import uncalibrated
from lightdal.experiment.stream import Pass
from lightdal.experiment.token_level import LearnerPlan
from lightdal.leaqi.imitation import Imitation, ImitationSettings
from lightdal.leaqi.tasting import Tasting
from lightdal.modules import checkpoints
from lightdal.modules.difference import DifferenceModule
from lightdal.modules.outputs import report_folder
from lightdal.modules.simulating import SimulationProgress, seed_of
from lightdal.modules.stream_data import StreamDataModule
from lightdal.storage import PathLike
from lightdal.taggers import CRFTagger
from lightdal.threads import one_thread

log = logging.getLogger(__name__)


class LeaqiModule(LightningModule):
    """The LEAQI learner. Train it with a `StreamDataModule`.

    Args:
        b: A label is wanted with probability b / (b + z), where z is the policy's margin.
        risk: The difference classifier says "agree" where it puts the chance of disagreement
            under this. The paper has 0.5.
        tasting: Apple tasting with one pair of counts (`global`), with a pair for each of the
            guide's tags as in the authors' code (`per-label`), or not at all.
        seed: By default that of `seed_everything`, or else 0.
    """

    def __init__(
        self,
        *,
        b: float = ImitationSettings.b,
        risk: float = ImitationSettings.risk,
        tasting: Tasting = ImitationSettings.tasting,
        seed: int | None = None,
    ) -> None:
        super().__init__()
        self.save_hyperparameters(logger=False)
        self.settings = ImitationSettings(b=b, risk=risk, tasting=tasting)
        self.seed = seed_of(seed)
        self._stream: Pass | None = None
        self._saved: dict[str, Any] | None = None

    @property
    def curve(self) -> list[Point]:
        """The pass so far: what the expert had given at each point, and the test score."""
        return self.stream.curve

    @property
    def stream(self) -> Pass:
        if self._stream is None:
            raise InputError("LeaqiModule has no data yet: fit or test it with a StreamDataModule")
        return self._stream

    @property
    def _learner(self) -> Imitation:
        learner = self.stream.learner
        assert isinstance(learner, Imitation)
        return learner

    def difference(self) -> DifferenceModule:
        """A copy of the difference classifier as it stands."""
        blocks = torch.tensor(self._learner.difference.descent.weights)
        module = DifferenceModule(blocks.shape[1] - 1, len(blocks))
        module.load_state_dict({"blocks": blocks})
        return module

    def save_tagger(self, folder: PathLike) -> None:
        """A CRF fitted to the labels gathered, the guide's too, for `load_tagger`."""
        task, pool = self.stream.task, self.stream.task.pool.features
        tagger = CRFTagger(task.tagset, task.projection.dimensions)
        tags = Packed(self._learner.labels.well_formed(pool.offsets, task.tagset), pool.offsets)
        read = self.stream.order[: self.stream.position]
        tagger.update(pool.take(read), tags.take(read).values)
        uncalibrated(task, tagger, read, tags.take(read).values).save(folder)

    def setup(self, stage: str) -> None:
        data = getattr(self.trainer, "datamodule", None)
        if not isinstance(data, StreamDataModule):
            raise InputError("LeaqiModule needs datamodule=StreamDataModule(...)")
        if self.trainer.world_size > 1:
            raise InputError("a pass runs on one device; --data.jobs runs seeds in parallel")
        identity = data.identity()
        if self._stream is None or identity != self._identity:
            entry = LearnerPlan("leaqi", self.settings, data.budget)
            self._stream = entry.start(data.task, data.guidance, self.seed)
            self._identity: str = identity
            self._restore()

    def configure_optimizers(self) -> None:
        """The learner takes its own steps, in NumPy. Lightning remarks on that."""
        warnings.filterwarnings("ignore", ".*(configure_optimizers|training_step)` returned `None`")

    def configure_callbacks(self) -> Callback:
        return _Sentences("Sentences")

    def on_train_batch_start(self, batch: int, batch_idx: int) -> int | None:
        self.trainer.should_stop |= self.stream.done
        return -1 if self.stream.done else None

    def training_step(self, batch: int, batch_idx: int) -> None:
        if (point := self.stream.step()) is not None:
            values = {"score": point.score, "queries": point.queries, **point.extra}
            for logger in self.loggers:  # Each point, whatever `log_every_n_steps` says.
                logger.log_metrics({f"pass/{k}": x for k, x in values.items()}, self.global_step)

    def test_step(self, batch: int, batch_idx: int) -> None:
        if not self.stream.position:
            raise InputError("nothing has been learned yet: give a fit's checkpoint as --ckpt_path")
        self.log("test/score", self.stream.summary().score, batch_size=1)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoints.store(
            checkpoint,
            identity=self._identity,
            seed=self.seed,
            position=self.stream.position,
            curve=[asdict(point) for point in self.curve],
            arrays={name: torch.tensor(array) for name, array in self._learner.arrays().items()},
        )

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._saved = checkpoints.stored(checkpoint, "identity")
        if self._stream is not None:
            self._restore()

    def _restore(self) -> None:
        """`load_from_checkpoint` comes before the data, and a Trainer's `ckpt_path` after it."""
        saved, self._saved = self._saved, None
        if saved is None:
            return
        if saved["identity"] != self._identity:
            raise InputError(
                "the checkpoint comes from a pass with other text, or another guide, encoder or "
                "budget: resume with the data that it was trained on"
            )
        self.seed = saved["seed"]
        task, guidance, budget = self.stream.task, self.stream.guidance, self.stream.budget
        self._stream = LearnerPlan("leaqi", self.settings, budget).start(task, guidance, self.seed)
        for name, array in self._learner.arrays().items():
            array[...] = saved["arrays"][name].cpu().numpy()
        self.stream.resume(saved["position"], [Point(**point) for point in saved["curve"]])

    def conclude(self, data: StreamDataModule, out: Path) -> None:
        """Save a tagger under `out`, compare with the baselines and write the report."""
        with one_thread():
            self.save_tagger(out / "tagger")
        log.info("Saved a tagger trained on the labels gathered in %s", out / "tagger")
        with report_folder(self._trainer, out) as folder:
            data.compare(self.settings, folder)


class _Sentences(SimulationProgress):
    """The one epoch is long, so its steps are shown."""

    def on_train_batch_end(self, *args: Any) -> None:
        self._advance(1)

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        pass

    def extent(self, trainer: Trainer, module: LightningModule) -> tuple[int, int | None]:
        assert isinstance(module, LeaqiModule)
        return module.stream.position, len(module.stream.order)
