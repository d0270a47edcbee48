"""What a checkpoint adds to the command line."""

import pickle
import re
from collections.abc import Sequence
from typing import Any

import torch
from jsonargparse import Namespace

from lightdal.errors import InputError

MODEL_FLAG = re.compile(r"--model\.(?:init_args\.)?(\w+)")
PARTS = {"state_dict", "pytorch-lightning_version"}


def saved_arguments(path: str, model: Namespace, arguments: Sequence[str]) -> dict[str, Any]:
    """The model's arguments in the checkpoint, but for those that a flag gives."""
    saved = dict(_load(path).get("hyper_parameters", {}))
    names = {name for name in saved if name[0] != "_"}
    wanted = model.class_path.rpartition(".")[2]
    # A checkpoint from a plain Trainer does not name its class.
    known = names <= set(model.get("init_args", {}).keys())
    found = str(saved.get("_class_path", wanted if known else "another module")).rpartition(".")[2]
    if found != wanted:
        raise InputError(f"{path} is a checkpoint of {found}, and the config's model is {wanted}")
    flags = {match[1] for argument in arguments if (match := MODEL_FLAG.match(argument))}
    return {name: x for name, x in saved.items() if name in names - flags}


def _load(path: str) -> dict[str, Any]:
    if "://" in path:  # Lightning would load it without `weights_only`.
        raise InputError(f"{path} is a URL: a checkpoint is a local file from one's own run")
    try:
        checkpoint = torch.load(path, weights_only=True, map_location="meta")
    except (FileNotFoundError, IsADirectoryError):
        raise InputError(
            f"there is no checkpoint {path}: name a file, such as checkpoints/last.ckpt in the "
            "output folder"
        ) from None
    except (RuntimeError, EOFError, OSError, KeyError, IndexError, pickle.UnpicklingError):
        checkpoint = None
    if not isinstance(checkpoint, dict) or not checkpoint.keys() >= PARTS:
        raise InputError(f"{path} is truncated, or is not a Lightning checkpoint of plain data")
    return checkpoint
