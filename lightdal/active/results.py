"""What an experiment found: the contents of `results.json`."""

from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

from lightdal.errors import InputError
from lightdal.storage import PathLike, read_json, write_json

FORMAT = 1
T = TypeVar("T")


@dataclass
class Point:
    """After a query: what the expert has read, how many token labels they gave, and the score."""

    sentences: int
    tokens: int
    queries: int
    score: float
    extra: dict[str, float] = field(default_factory=dict)


@dataclass
class Run:
    """`final` has `token_f1` and `by_type` (label to precision, recall, f1 and support).

    `chosen` lists the pool's sentences in the order labelled. Each of `examples` has `tokens`,
    `tags` and `query`, its place in that order, from 1.
    """

    strategy: str
    sources: list[str]
    target: str
    seed: int
    settings: dict[str, Any]
    curve: list[Point]
    final: dict[str, Any] = field(default_factory=dict)
    examples: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    chosen: list[int] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        curve = [{k: v for k, v in vars(point).items() if v != {}} for point in self.curve]
        return vars(self) | {"curve": curve}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        return replace(_made(cls, fields), curve=[_made(Point, p) for p in fields["curve"]])


@dataclass
class Results:
    """`ceilings` and `zero_label` map a target to its score with all labels and with none.

    `training` has a row per episode of a policy's training: `episode`, `source`, `score` (held
    out, at its end), `acceptance`, `tokens`, `loss` and `epsilon`. `setup` is what all runs share.
    """

    metric: str
    ceilings: dict[str, float]
    runs: list[Run]
    unit: str = "sentences"
    budget: int | None = None
    notes: list[str] = field(default_factory=list)
    training: list[dict[str, Any]] = field(default_factory=list)
    zero_label: dict[str, float] = field(default_factory=dict)
    setup: dict[str, Any] = field(default_factory=dict)

    def save(self, path: PathLike) -> None:
        runs = [run.to_json() for run in self.runs]
        write_json(path, {"format": FORMAT, **vars(self), "runs": runs})

    @classmethod
    def load(cls, path: PathLike) -> Self:
        fields = read_json(path, FORMAT)
        try:
            return replace(_made(cls, fields), runs=[Run.from_json(run) for run in fields["runs"]])
        except (KeyError, TypeError) as error:
            raise InputError(f"{path} is not a results file: {error!r}") from None


def _made(kind: type[T], fields: dict[str, Any]) -> T:
    """Keys that a later version or a user added are passed over."""
    return kind(**{name: fields[name] for name in kind.__annotations__ if name in fields})
