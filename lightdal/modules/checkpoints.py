"""Our part of a Lightning checkpoint: tensors and plain values, under a version."""

from typing import Any, TypeVar

from torch import distributed

from lightdal.errors import InputError

T = TypeVar("T")
FORMAT = 2


def store(checkpoint: dict[str, Any], **parts: Any) -> None:
    checkpoint["lightdal"] = {"format": FORMAT, **parts}


def stored(checkpoint: dict[str, Any], *parts: str) -> dict[str, Any]:
    """What `store` was given. The names of `parts` tell one module's checkpoint from another's."""
    if "lightdal" not in checkpoint:
        raise InputError("this checkpoint was not written by a lightdal module")
    if (found := checkpoint["lightdal"]["format"]) > FORMAT:
        raise InputError(
            f"the checkpoint has format {found}, newer than the {FORMAT} that this lightdal "
            "reads: upgrade lightdal"
        )
    if not checkpoint["lightdal"].keys() >= set(parts):
        raise InputError("this checkpoint was written by another kind of module")
    return checkpoint["lightdal"]


def of_each_rank(value: T) -> list[T]:
    """Every rank calls this, so that the one that writes the checkpoint has all their values."""
    if not (distributed.is_available() and distributed.is_initialized()):
        return [value]
    values = [value] * distributed.get_world_size()
    distributed.all_gather_object(values, value)
    return values
