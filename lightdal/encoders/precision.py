"""The numbers that a frozen transformer computes in, chosen by what the machine has."""

import os
from typing import Literal, cast, get_args

from lightdal.encoders import _int8
from lightdal.errors import InputError, require_choice

Precision = Literal["int8", "bfloat16", "float32"]


def chosen_precision(*, int8: bool = True) -> Precision:
    """The fastest here, unless LIGHTDAL_PRECISION names one. `int8` says whether it may be that."""
    if named := os.environ.get("LIGHTDAL_PRECISION"):
        require_choice("LIGHTDAL_PRECISION", named, get_args(Precision))
        if named == "int8" and not _int8.supported_isas():
            raise InputError("LIGHTDAL_PRECISION is int8, which needs an x86-64 CPU with AVX2")
        return cast(Precision, named)
    import torch

    if torch.cuda.is_available():
        return "float32"
    # AMX multiplies bfloat16 faster than our kernels do bytes, and AVX-512 floats as fast as AVX2.
    needed = "vnni" if torch.cpu._is_avx512_supported() else "avx2"
    if int8 and needed in _int8.supported_isas() and not torch.cpu._is_amx_tile_supported():
        return "int8"
    return "bfloat16" if torch.cpu._is_avx512_bf16_supported() else "float32"
