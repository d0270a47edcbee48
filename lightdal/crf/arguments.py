"""What users pass, as the extension takes it. The extension checks shapes and values."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lightdal.errors import InputError, require_count

MOST_THREADS = 1024


def reals(name: str, value: ArrayLike) -> NDArray[Any]:
    return _array(name, value, "fiu", "real numbers")


def integers(name: str, value: ArrayLike) -> NDArray[Any]:
    return _array(name, value, "iu", "integers")


def thread_count(threads: int | None) -> int:
    """Zero leaves the choice to the extension."""
    if threads is None:
        return 0
    require_count("threads", threads)
    return min(int(threads), MOST_THREADS)


def _array(name: str, value: ArrayLike, kinds: str, meaning: str) -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise InputError(f"{name} must be a rectangular array of {meaning}") from error
    if array.dtype.kind not in kinds:
        raise InputError(f"{name} must hold {meaning}, not {array.dtype}")
    return array
