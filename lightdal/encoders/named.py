"""Encoders by name."""

import os
from pathlib import Path

from lightdal.encoders.base import Encoder, Pins
from lightdal.encoders.hashed import HashedEncoder
from lightdal.encoders.transformer import TransformerEncoder
from lightdal.encoders.vectors import VectorEncoder
from lightdal.errors import InputError


def open_encoder(name: str, pins: Pins | None = None) -> Encoder:
    """`hashed`, `vectors:FILE`, or a Hugging Face id or folder with an optional `@LAYER`."""
    if name == "hashed":
        return HashedEncoder()
    if name.startswith("vectors:"):
        return VectorEncoder(Path(name.removeprefix("vectors:")))
    if os.path.isfile(name):  # noqa: PTH113  Path's method raises for a name that is too long.
        raise InputError(
            f"the encoder {name} is a file: write vectors:{name} for word vectors, "
            "or name a Hugging Face model's folder"
        )
    model, at, layer = name.rpartition("@")
    if at and layer.isdecimal():
        return TransformerEncoder(model, int(layer), pins)
    return TransformerEncoder(name, None, pins)


def require_same_encoder(what: str, made_for: str, given: str) -> None:
    """Compares last path components, which stay the same when a model moves between machines."""
    if Path(made_for).name != Path(given).name:
        raise InputError(
            f"{what} was made for the encoder {made_for}, not {given}: "
            f"use that encoder, or train it again with {given}"
        )
