from collections.abc import Sequence
from typing import Any, TypeAlias

from numpy.typing import NDArray

_Array: TypeAlias = NDArray[Any]

def infer(
    emissions: _Array,
    offsets: _Array,
    transitions: _Array,
    start: _Array | None,
    end: _Array | None,
    wanted: int,
    threads: int,
    /,
) -> list[Any]: ...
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
def emit(features: _Array, weights: _Array, bias: _Array, threads: int, /) -> _Array: ...
def refit(
    features: _Array,
    offsets: _Array,
    tags: _Array,
    model: Sequence[_Array],
    prior: Sequence[_Array],
    l2: float,
    iterations: int,
    tolerance: float,
    threads: int,
    /,
) -> _Array: ...
def isa() -> str: ...
def supported_isas() -> list[str]: ...
