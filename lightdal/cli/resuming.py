"""What a checkpoint adds to the command line."""

import pickle
import re
from collections.abc import Sequence
from typing import Any

import torch

from lightdal.errors import InputError

MODEL_FLAG = re.compile(r"--model\.(?:init_args\.)?(\w+)")


def saved_arguments(path: str, class_path: str, arguments: Sequence[str]) -> dict[str, Any]:
    """The model's arguments in the checkpoint, but for those that a flag gives."""
    saved = dict(_load(path).get("hyper_parameters", {}))
    found, wanted = (
        str(name).rpartition(".")[2] for name in (saved.get("_class_path", class_path), class_path)
    )
    if found != wanted:
        raise InputError(f"{path} is a checkpoint of {found}, and the config's model is {wanted}")
    flags = {match[1] for argument in arguments if (match := MODEL_FLAG.match(argument))}
    return {name: x for name, x in saved.items() if name not in flags and name[0] != "_"}


def _load(path: str) -> dict[str, Any]:
    if "://" in path:  # Lightning would load it without `weights_only`.
        raise InputError(f"{path} is a URL: a checkpoint is a local file from one's own run")
    try:
        checkpoint = torch.load(path, weights_only=True, map_location="meta")
    except FileNotFoundError:
        raise InputError(
            f"the checkpoint {path} does not exist: name a file, such as "
            "checkpoints/last.ckpt in the output folder"
        ) from None
    except (RuntimeError, EOFError, OSError, KeyError, IndexError, pickle.UnpicklingError):
        checkpoint = None
    if not isinstance(checkpoint, dict) or "state_dict" not in checkpoint:
        raise InputError(f"{path} is truncated, or is not a checkpoint of plain data")
    return checkpoint
