"""Arithmetic that a transformer can do at every position, written as formulas.

A `Value` is an affine function of registers, and costs nothing. A register is the result of one
step of attention or one layer of units, and is placed in the first sublayer that can compute it.
Sublayers are counted from 0, the embeddings; the odd ones attend, and the even ones feed forward.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import pi, sqrt
from typing import Any

import numpy as np

from lightdal.corpus import Floats

REACH = 32
OFFSETS = np.arange(REACH, -REACH, -1)
"""Where a key lies, from its query. Those that are further count as the furthest."""
NEVER, SKIPPED, FURTHER = 20_000, 2_000, 20
"""Penalties on attention scores. Each is far more than any sum of the next."""
SHARP, GENTLE = 1e5, 2e-3
"""gelu(SHARP x) / SHARP is relu(x). gelu(x) + gelu(-x) is sqrt(2 / pi) x^2 for a GENTLE x."""


@dataclass(eq=False)
class Register:
    size: int
    written: int  # The sublayer.
    read: int = 0  # The last one that does so.


@dataclass(frozen=True, eq=False)
class Value:
    terms: dict[Register, Floats]  # Each (size of the value, size of the register).
    bias: Floats
    __array_ufunc__ = None  # So that NumPy leaves `array @ value` to us.

    @classmethod
    def of(cls, source: "Value | Register | Floats | Sequence[float] | float") -> "Value":
        if isinstance(source, Register):
            return cls({source: np.eye(source.size)}, np.zeros(source.size))
        return source if isinstance(source, Value) else cls({}, np.atleast_1d(np.asarray(source)))

    def __len__(self) -> int:
        return len(self.bias)

    def __getitem__(self, rows: Any) -> "Value":
        rows = np.atleast_1d(np.arange(len(self))[rows])
        return Value({key: part[rows] for key, part in self.terms.items()}, self.bias[rows])

    def __rmatmul__(self, matrix: Floats) -> "Value":
        return Value({key: matrix @ part for key, part in self.terms.items()}, matrix @ self.bias)

    def __mul__(self, factor: float) -> "Value":
        return Value({key: factor * part for key, part in self.terms.items()}, factor * self.bias)

    def __add__(self, other: "Value | Floats | float") -> "Value":
        """A single number is added to all."""
        sides = self, Value.of(other)
        size = max(map(len, sides))
        ours, theirs = (x if len(x) == size else x[[0] * size] for x in sides)
        terms = ours.terms | {key: ours.terms.get(key, 0) + x for key, x in theirs.terms.items()}
        return Value(terms, ours.bias + theirs.bias)

    def __sub__(self, other: "Value | Floats | float") -> "Value":
        return self + other * -1


def stacked(*values: Value) -> Value:
    registers = dict.fromkeys(key for value in values for key in value.terms)
    terms = {
        key: np.vstack([x.terms.get(key, np.zeros((len(x), key.size))) for x in values])
        for key in registers
    }
    return Value(terms, np.concatenate([value.bias for value in values]))


@dataclass(frozen=True, eq=False)
class Units:
    """result = mix @ gelu(inputs)"""

    result: Register
    inputs: Value
    mix: Floats


@dataclass(frozen=True, eq=False)
class Head:
    """result = the mean of `value`, under a softmax of table[offset] @ query + the key's `score`.

    The query's first number is 1.
    """

    result: Register
    value: Value
    query: Value
    table: Floats  # (offsets, size of the query)
    score: Value


@dataclass
class Circuit:
    """The first `depth` layers are an encoder's, whose `state` the later ones work on."""

    depth: int
    width: int
    tables: dict[Register, Floats] = field(default_factory=dict)
    steps: list[Units | Head] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.hidden = Register(self.width, 0, 2 * self.depth + 1)
        self.state = Value.of(self.hidden)

    def _result(self, size: int, at: int, *inputs: Value) -> Register:
        for register in (key for value in inputs for key in value.terms):
            register.read = max(register.read, at)
        return Register(size, at)

    def _next(self, *inputs: Value, attending: bool) -> int:
        ready = max([2 * self.depth, *(key.written for x in inputs for key in x.terms)]) + 1
        return ready + (ready % 2 != attending)

    def looked_up(self, table: Floats) -> Value:
        """The row of each position's piece."""
        self.tables[register := Register(table.shape[1], 0)] = table
        return Value.of(register)

    def units(self, inputs: Value, mix: Floats, layer: int | None = None) -> Value:
        at = self._next(inputs, attending=False) if layer is None else 2 * layer + 2
        self.steps.append(step := Units(self._result(len(mix), at, inputs), inputs, mix))
        return Value.of(step.result)

    def relu(self, x: Value, mix: Floats | None = None, layer: int | None = None) -> Value:
        """mix @ max(x, 0)"""
        return self.units(x * SHARP, (np.eye(len(x)) if mix is None else mix) / SHARP, layer)

    def larger(self, x: Value, y: Value) -> Value:
        return x + self.relu(y - x)

    def positive(self, x: Value) -> Value:
        """For numbers that are not negative: 0 for 0, and 1 from 1/10,000 on."""
        return self.relu(x * -1e4 + 1) * -1 + 1

    def inverse(self, x: Value) -> Value:
        """From 1/100 to 100, in straight lines."""
        knots = np.geomspace(0.01, 100, 120)
        bends = np.diff(np.diff(1 / knots) / np.diff(knots), append=0)
        return self.relu(x * -1 + knots[1:], bends[None]) + 1 / knots[-1]

    def sum_of_products(self, pairs: Sequence[tuple[Value, Value]]) -> Value:
        """4 x y = (x + y)^2 - (x - y)^2"""
        sides = [side for x, y in pairs for side in (x + y, (x + y) * -1, x - y, y - x)]
        signs = np.kron([[1, 1, -1, -1] * len(pairs)], np.eye(len(sides[0])))
        return self.units(stacked(*sides) * GENTLE, signs / (4 * sqrt(2 / pi) * GENTLE**2))

    def shortfalls(self, x: Value) -> Value:
        """How far the others lie above each number, in sum. It is 0 for the largest alone."""
        ours, others = np.nonzero(1 - np.eye(len(x)))
        return self.relu(x[others] - x[ours], 1.0 * (ours == np.arange(len(x))[:, None]))

    def attended(
        self,
        value: Value,
        table: Floats,
        gates: Value | None = None,
        skipped: Value | None = None,
        layer: int | None = None,
    ) -> Value:
        """`table` has a column of scores by offset, and then one for each of the query's gates."""
        query = stacked(Value.of(1), gates) if gates else Value.of(1)
        score = (skipped or Value.of(0)) * -SKIPPED
        at = self._next(value, query, score, attending=True) if layer is None else 2 * layer + 1
        result = self._result(len(value), at, value, query, score)
        self.steps.append(Head(result, value, query, table.reshape(len(OFFSETS), -1), score))
        return Value.of(result)

    def at(self, offset: int, value: Value, layer: int | None = None) -> Value:
        return self.attended(value, np.where(offset == OFFSETS, 0, -NEVER), layer=layer)

    def nearest(self, side: int, value: Value, skipped: Value) -> Value:
        """At the nearest position before (-1) or after (1) that is not skipped, or else here."""
        distances = np.where(OFFSETS == 0, REACH + 1, side * OFFSETS)
        return self.attended(
            value, np.where(distances > 0, -FURTHER * distances, -NEVER), None, skipped
        )

    def latest(self, value: Value, skipped: Value) -> Value:
        """Here, or at the nearest position before that is not skipped."""
        return self.attended(
            value, np.where(OFFSETS <= 0, FURTHER * OFFSETS, -NEVER), None, skipped
        )

    def mean_ahead(self, value: Value, gates: Value) -> Value:
        """The mean of here and the next positions, of which those count whose gate is 1."""
        gated = FURTHER * (OFFSETS[:, None] == np.arange(1, len(gates) + 1))
        always = np.where(gated.any(1), -FURTHER, -NEVER * (OFFSETS != 0))
        return self.attended(value, np.column_stack([always, gated]), gates)
