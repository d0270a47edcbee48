"""`fit`, `validate`, `test` and `predict`: a LightningCLI whose config names the modules."""

import logging
import pickle
import sys
import warnings
from pathlib import Path
from typing import Any

import torch
from lightning import LightningDataModule, LightningModule
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.utilities.exceptions import MisconfigurationException
from lightning.pytorch.utilities.model_helpers import is_overridden

from lightdal.cli.configs import resolve_configs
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


class CLI(LightningCLI):
    def init_parser(self, **kwargs: Any) -> LightningArgumentParser:
        parser = super().init_parser(**kwargs)
        parser.prog = "lightdal"
        return parser

    def _parse_ckpt_path(self) -> None:
        if path := self.config[self.config.subcommand].get("ckpt_path"):
            _require_checkpoint(str(path))
        super()._parse_ckpt_path()

    def after_instantiate_classes(self) -> None:
        if not is_overridden(f"{STEPS[self.subcommand]}_step", self.model, LightningModule):
            raise InputError(f"{type(self.model).__name__} has nothing to {self.subcommand}")
        self.out = output_folder(Path(self.trainer.default_root_dir))
        for callback in self.trainer.callbacks:  # type: ignore[attr-defined]
            if isinstance(callback, ModelCheckpoint) and callback.dirpath is None:
                callback.dirpath = str(self.out.resolve() / "checkpoints")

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
        )
    except MisconfigurationException as error:
        raise InputError(str(error)) from error
    except ValueError as error:  # jsonargparse wraps what a constructor raises.
        raise _input_error_behind(error) or error from None
    except SystemExit as stop:  # Lightning answers Ctrl-C with exit(1).
        if isinstance(stop.__context__, KeyboardInterrupt):
            advice = "To go on, add --ckpt_path with checkpoints/last.ckpt of the output folder."
            raise KeyboardInterrupt(advice) from None
        raise
    finally:
        sys.argv = before


def _input_error_behind(error: BaseException | None) -> BaseException | None:
    while error and not isinstance(error, InputError):
        error = error.__cause__ or error.__context__
    return error


def _require_checkpoint(path: str) -> None:
    if "://" in path:  # Lightning would load it without `weights_only`.
        raise InputError(f"{path} is a URL: a checkpoint is a local file from one's own run")
    if path in ("last", "best"):
        return
    try:
        torch.load(path, weights_only=True, map_location="meta")
    except FileNotFoundError:
        raise InputError(f"the checkpoint {path} does not exist") from None
    except (RuntimeError, EOFError, OSError, KeyError, IndexError, pickle.UnpicklingError):
        raise InputError(f"{path} is truncated, or is not a checkpoint of plain data") from None
