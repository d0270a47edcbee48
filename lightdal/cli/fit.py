"""`fit`, `validate`, `test` and `predict`: a LightningCLI whose config names the modules."""

import logging
import shlex
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from lightning import LightningDataModule, LightningModule, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI

from lightdal.cli.configs import brief_complaint, resolve_configs
from lightdal.cli.fit_help import example, parser_kwargs
from lightdal.cli.resuming import saved_arguments
from lightdal.errors import InputError
from lightdal.modules.outputs import OwnFolder
from lightdal.storage import output_folder

log = logging.getLogger(__name__)
HARMLESS_WARNINGS = (
    r"Checkpoint directory .* exists and is not empty",
    r"The dirpath has changed from",
    r"No seed found, seed set to 0",
    r"GPU available but not used",
    r".*`isinstance\(treespec, LeafSpec\)` is deprecated",
    r".*does not have many workers",
    r"Starting from v1.9.0, `tensorboardX` has been removed",
    r"The number of training batches .* is smaller than the logging interval",
)
STEPS = {"fit": "training", "validate": "validation", "test": "test", "predict": "predict"}
WAYS_IN = ("-c", "--config", "-h", "--help", "--model", "--data.help", "--print_config")


class Parser(LightningArgumentParser):
    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        if not self.exit_on_error:  # A trial parse, whose caller expects the usual exception.
            super().error(message, ex)
        raise InputError(brief_complaint(message)) from ex


class CLI(LightningCLI):
    """Builds the trainer and the modules for one command, which `carry_out` then runs."""

    def __init__(self, command: str) -> None:
        self.command = command
        with _blaming_the_config():
            super().__init__(
                LightningModule,
                LightningDataModule,
                subclass_mode_model=True,
                subclass_mode_data=True,
                auto_configure_optimizers=False,
                save_config_kwargs={"overwrite": True},
                parser_kwargs=parser_kwargs(command),
                parser_class=Parser,
                run=False,
            )

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        skipped = set[Any](self.subcommands()[self.command])
        self.options = parser.add_method_arguments(Trainer, self.command, skip=skipped)

    def parse_arguments(self, parser: LightningArgumentParser, args: object) -> None:
        self.config = parser.parse_args(sys.argv[2:])

    def before_instantiate_classes(self) -> None:
        config = self.config
        if "://" in str(root := config.trainer.default_root_dir):
            raise InputError(f"{root} is a URL: the output goes to a local folder")
        if config.ckpt_path and config.model:
            saved = saved_arguments(str(config.ckpt_path), config.model, sys.argv)
            for name, value in saved.items():
                config.model[f"init_args.{name}"] = value

    def after_instantiate_classes(self) -> None:
        step = f"{STEPS[self.command]}_step"
        if getattr(type(self.model), step) is getattr(LightningModule, step):
            raise InputError(f"{type(self.model).__name__} has nothing to {self.command}")
        self.out = output_folder(Path(self.trainer.default_root_dir))
        if self.config.trainer.default_root_dir:  # Else it is wherever the user happens to be.
            self.trainer.callbacks.append(OwnFolder())  # type: ignore[attr-defined]
        for callback in self.trainer.checkpoint_callbacks:
            if isinstance(callback, ModelCheckpoint) and callback.dirpath is None:
                callback.dirpath = str(self.out.resolve() / "checkpoints")

    def carry_out(self) -> None:
        fitting = self.command == "fit"
        last = self.out / "checkpoints" / "last.ckpt"
        if fitting and self.trainer.is_global_zero and last.exists() and not self.config.ckpt_path:
            log.info("Starting afresh. To go on from the earlier run, add %s", _resuming(last))
        options = {name: self.config_init[name] for name in self.options}
        with self._explaining():
            getattr(self.trainer, self.command)(self.model, datamodule=self.datamodule, **options)
            if fitting and self.trainer.is_global_zero and hasattr(self.model, "conclude"):
                self.model.conclude(self.datamodule, self.out)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (KeyboardInterrupt, SystemExit) as stop:  # Lightning answers Ctrl-C with exit(1).
            if isinstance(stop, SystemExit) and not isinstance(stop.__context__, KeyboardInterrupt):
                raise
            raise KeyboardInterrupt(*self._advice()) from None
        except RuntimeError as error:
            if not str(error).startswith("Error(s) in loading state_dict"):
                raise
            raise InputError(
                "the checkpoint's weights do not fit this model: give the --model and --data "
                "options that it was trained with"
            ) from None

    def _advice(self) -> list[str]:
        savers = self.trainer.checkpoint_callbacks if self.command == "fit" else []
        paths = [path for saver in savers if (path := getattr(saver, "best_model_path", ""))]
        return [f"To go on, add {_resuming(path)}" for path in paths[:1]]


def run(command: str, arguments: list[str]) -> None:
    for message in HARMLESS_WARNINGS:
        warnings.filterwarnings("ignore", message)
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    if not any(argument.startswith(WAYS_IN) for argument in arguments):
        raise InputError(f"name a config, as in: {example(command)}")
    # DDP starts its other ranks from sys.argv.
    before, sys.argv = sys.argv, [sys.argv[0], command, *resolve_configs(arguments)]
    try:
        CLI(command).carry_out()
    except Exception as error:
        if isinstance(error, OSError | MemoryError) or not _raised_by_lightning(error):
            raise
        raise InputError(f"Lightning refuses the options: {str(error).strip()}") from error
    finally:
        sys.argv = before


def _resuming(checkpoint: Path | str) -> str:
    return f"--ckpt_path {shlex.quote(str(checkpoint))}"


def _raised_by_lightning(error: Exception) -> bool:
    """It refuses options with errors of many classes, some only once training has begun."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    return frame.f_globals["__name__"].partition(".")[0] in ("lightning", "lightning_utilities")


@contextmanager
def _blaming_the_config() -> Iterator[None]:
    """Constructors check their arguments, and jsonargparse wraps what they raise."""
    try:
        yield
    except ValueError as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, InputError):
            cause = cause.__cause__ or cause.__context__
        raise cause or InputError(brief_complaint(str(error))) from None
