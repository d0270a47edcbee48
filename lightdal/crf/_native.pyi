from collections.abc import Sequence
from typing import Any, TypeAlias

from numpy.typing import ArrayLike, NDArray

_Array: TypeAlias = NDArray[Any]

def infer(
    wanted: int,
    emissions: ArrayLike,
    offsets: ArrayLike,
    transitions: ArrayLike,
    start: ArrayLike | None,
    end: ArrayLike | None,
    threads: int | None,
    joins: ArrayLike | None,
    /,
) -> tuple[Any, ...]: ...
def loss(
    emissions: _Array,
    tags: _Array | None,
    mask: _Array | None,
    transitions: _Array,
    start: _Array,
    end: _Array,
    gradients: bool,
    threads: int,
    /,
) -> tuple[_Array, _Array, _Array]: ...
def emit(
    features: ArrayLike, weights: ArrayLike, bias: ArrayLike, threads: int | None, /
) -> _Array: ...
def refit(
    features: ArrayLike,
    offsets: ArrayLike,
    tags: ArrayLike,
    allowed: ArrayLike | None,
    weights: ArrayLike | None,
    model: Sequence[_Array],
    prior: Sequence[_Array],
    l2: float,
    coupling: ArrayLike | None,
    iterations: int,
    tolerance: float,
    threads: int | None,
    /,
) -> _Array: ...

class Retagger:
    """Tags one text again and again, with few emissions if the model has changed little."""

    renewed: int
    def __init__(self, features: ArrayLike, offsets: ArrayLike, tag_count: int, /) -> None: ...
    def tags(self, model: Sequence[_Array], threads: int | None, /) -> _Array: ...

def convolve(
    rows: _Array, starts: _Array, width: int, weights: _Array, /
) -> tuple[_Array, _Array]: ...
def convolve_back(
    rows: _Array, starts: _Array, width: int, where: _Array, upstream: _Array, /
) -> _Array: ...
def isa() -> str: ...
def supported_isas() -> list[str]: ...
