"""Which runs are seeds of one thing, and what each is compared with."""

import json
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from lightdal.active.results import Results, Run
from lightdal.report.colours import colours_of, shade
from lightdal.screen import harmless

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)
METRICS = {"entity_f1": "Entity F1", "accuracy": "Accuracy"}


@dataclass(frozen=True, eq=False)
class Arm:
    """One strategy with one setting, over its seeds. `variant` tells it from the others."""

    strategy: str
    variant: str
    runs: Sequence[Run]
    colour: str

    @property
    def label(self) -> str:
        return printable(f"{self.strategy} {self.variant}".strip())

    @property
    def has_curve(self) -> bool:
        return any(len(run.curve) > 1 for run in self.runs)


@dataclass(frozen=True)
class Comparison:
    """The arms on one target that label whole sentences, or those that label single tokens."""

    target: str
    token_level: bool
    arms: Sequence[Arm]
    metric: str
    unit: str
    budget: int
    ceiling: float | None
    zero_label: float | None

    @property
    def title(self) -> str:
        return printable(self.target) + ", token by token" * self.token_level

    @property
    def ceiling_name(self) -> str:
        """Token-level learners bring their own models, and may pass it."""
        return "CRF on all labels" if self.token_level else "ceiling"

    @property
    def start(self) -> float:
        return self.zero_label or 0.0

    @property
    def baselines(self) -> list[str]:
        """The strategies that others are measured against, of those that were run."""
        names = ("dagger",) if self.token_level else ("random", "entropy")
        present = [arm.strategy for arm in self.arms]
        return [name for name in names if 0 < present.count(name) < len(present)]

    def baseline(self, strategy: str, arm: Arm) -> Arm | None:
        """The arm of `strategy` to pair `arm` with: the only one, or else the only one like it."""
        ours = arm.runs[0]
        arms = [other for other in self.arms if other.strategy == strategy]
        tests: list[Callable[[Run], bool]] = [
            lambda run: all(ours.settings.get(k, v) == v for k, v in run.settings.items()),
            lambda run: run.sources == ours.sources,
            lambda run: run.settings == ours.settings,
        ]
        for alike in tests:
            arms = [other for other in arms if alike(other.runs[0])] or arms
        return arms[0] if len(arms) == 1 else None

    def notes(self) -> list[str]:
        """The runs' notes. Of those that differ only in their numbers, one seed's is shown."""
        notes = [(arm, run.seed, n) for arm in self.arms for run in arm.runs for n in run.notes]
        lines = []
        for group in grouped(notes, lambda n: (n[0], re.sub(r"\d[\d,.]*", "", n[2]))).values():
            arm, seed, _ = group[0]
            text = " ".join(note for _, other, note in group if other == seed)
            seeds = len({other for _, other, _ in group})
            if seeds > 1 and any(note not in text for _, _, note in group):
                text += f" (seed {seed}; likewise in {seeds - 1} more)"
            elif seeds < len(arm.runs):
                text += f" ({seeds} of {len(arm.runs)} seeds)"
            lines.append((arm.label, text))
        return [
            printable(f"{', '.join(label for label, _ in group)}: {text}")
            for text, group in grouped(lines, lambda line: line[1]).items()
        ]


def compare(results: Results) -> list[Comparison]:
    """Targets and strategies keep the order of `results.runs`. A run with no point is left out."""
    runs = [run for run in results.runs if run.curve]
    colours = colours_of(run.strategy for run in runs)

    def kind(run: Run) -> tuple[str, bool]:
        return run.target, results.unit == "queries" or "seen" in run.curve[-1].extra

    comparisons = []
    for (target, token_level), group in grouped(runs, kind).items():
        unit = "queries" if token_level else results.unit
        spent = max(getattr(run.curve[-1], unit) for run in group)
        strategies = grouped(group, lambda run: run.strategy).items()
        comparisons.append(
            Comparison(
                target,
                token_level,
                [arm for name, own in strategies for arm in _arms(own, colours[name])],
                METRICS.get(results.metric, printable(results.metric)),
                unit,
                max((unit == results.unit and results.budget) or spent, 1),
                results.ceilings.get(target),
                results.zero_label.get(target),
            )
        )
    return comparisons


def _arms(runs: list[Run], colour: str) -> list[Arm]:
    groups = list(grouped(runs, lambda run: _json([run.settings, run.sources])).values())
    shared = Counter((k, _json(v)) for group in groups for k, v in group[0].settings.items())
    one_source = len({tuple(run.sources) for run in runs}) == 1
    arms = []
    for rank, group in enumerate(groups):
        run = group[0]
        own = {k: v for k, v in run.settings.items() if shared[k, _json(v)] < len(groups)}
        variant = describe(own, [] if one_source else run.sources)
        arms.append(Arm(run.strategy, variant, group, shade(colour, rank, len(groups))))
    return arms


def describe(settings: dict[str, Any], sources: Sequence[str]) -> str:
    parts = [f"{key}={value}" for key, value in settings.items()]
    return printable(" ".join([*parts, *([f"from {', '.join(sources)}"] if sources else [])]))


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def printable(text: object) -> str:
    """On one line, with all that a terminal would obey spelled out."""
    escaped = str(text).encode(errors="backslashreplace").decode()  # Lone surrogates.
    return harmless(escaped).replace("\t", r"\t").replace("\n", r"\n")


def _json(value: object) -> str:
    return json.dumps(value, sort_keys=True, default=str)
