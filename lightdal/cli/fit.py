"""`fit`, `validate`, `test` and `predict`: a LightningCLI whose config names the modules."""

import logging
import shlex
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from lightning import LightningDataModule, LightningModule
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.utilities.model_helpers import is_overridden

from lightdal.cli.configs import brief_complaint, resolve_configs
from lightdal.cli.resuming import saved_arguments
from lightdal.errors import InputError
from lightdal.storage import output_folder

HARMLESS_WARNINGS = (
    r"Checkpoint directory .* exists and is not empty",
    r".*`isinstance\(treespec, LeafSpec\)` is deprecated",
    r".*does not have many workers",
    r"Starting from v1.9.0, `tensorboardX` has been removed",
    r"The number of training batches .* is smaller than the logging interval",
)
STEPS = {"fit": "training", "validate": "validation", "test": "test", "predict": "predict"}


class Parser(LightningArgumentParser):
    def error(self, message: str, ex: Exception | None = None) -> NoReturn:
        if not self.exit_on_error:  # A trial parse, whose caller expects the usual exception.
            super().error(message, ex)
        raise InputError(brief_complaint(message)) from ex


class CLI(LightningCLI):
    def init_parser(self, **kwargs: Any) -> LightningArgumentParser:
        parser = super().init_parser(**kwargs)
        parser.prog = "lightdal"
        return parser

    def _parse_ckpt_path(self) -> None:
        """Lightning's own lets a checkpoint override flags, and imports the class that it names."""
        config = self.config[self.config.subcommand]
        if config.ckpt_path and config.model:
            saved = saved_arguments(str(config.ckpt_path), config.model.class_path, sys.argv)
            for name, value in saved.items():
                config.model[f"init_args.{name}"] = value

    def _set_seed(self) -> None:
        with _blaming_the_config():
            super()._set_seed()

    def instantiate_classes(self) -> None:
        with _blaming_the_config():
            super().instantiate_classes()

    def after_instantiate_classes(self) -> None:
        if not is_overridden(f"{STEPS[str(self.subcommand)]}_step", self.model, LightningModule):
            raise InputError(f"{type(self.model).__name__} has nothing to {self.subcommand}")
        self.out = output_folder(Path(self.trainer.default_root_dir))
        for callback in self.trainer.checkpoint_callbacks:
            if isinstance(callback, ModelCheckpoint) and callback.dirpath is None:
                callback.dirpath = str(self.out.resolve() / "checkpoints")

    def _run_subcommand(self, subcommand: str) -> None:
        try:
            super()._run_subcommand(subcommand)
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
        savers = self.trainer.checkpoint_callbacks if self.subcommand == "fit" else []
        paths = [path for saver in savers if (path := getattr(saver, "best_model_path", ""))]
        return [f"To go on, add --ckpt_path {shlex.quote(path)}" for path in paths[:1]]

    def after_fit(self) -> None:
        if self.trainer.is_global_zero and hasattr(self.model, "conclude"):
            self.model.conclude(self.datamodule, self.out)


def run(command: str, arguments: list[str]) -> None:
    for message in HARMLESS_WARNINGS:
        warnings.filterwarnings("ignore", message)
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    epilog = {name: {"epilog": f"example: lightdal {name} --config tagger.yaml"} for name in STEPS}
    epilog["fit"]["epilog"] = "example: lightdal fit --config bilingual.yaml --data.budget 50"
    if not arguments:
        raise InputError(f"name a config; {epilog[command]['epilog']}")
    # DDP starts its other ranks from sys.argv.
    before, sys.argv = sys.argv, [sys.argv[0], command, *resolve_configs(arguments)]
    try:
        CLI(
            LightningModule,
            LightningDataModule,
            subclass_mode_model=True,
            subclass_mode_data=True,
            auto_configure_optimizers=False,
            save_config_kwargs={"overwrite": True},
            parser_kwargs=epilog,
            parser_class=Parser,
        )
    except MisconfigurationException as error:
        raise InputError(str(error)) from error
    finally:
        sys.argv = before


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
