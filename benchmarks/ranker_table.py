"""The strategies on corpora that the ranker never learned on, scored by the delivered tagger.

    python benchmarks/ranker_table.py [--targets NAME ...] [--units tokens] [--starts none shipped]

Each run has twenty rounds, and each round buys a twentieth of the budget, so that all strategies
update the tagger equally often. Scores are on the test split. Finished runs are kept under --out.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
from corpora import dataset, line

from lightdal.active import Budget
from lightdal.active.results import Results, Run
from lightdal.active.task import Setup, Task
from lightdal.experiment.compare import compare
from lightdal.experiment.runner import Plan, following
from lightdal.experiment.strategies import HAND_MADE
from lightdal.modules.fine_tuning import effort_named
from lightdal.ranker import Ranker, load_ranker, shipped_ranker
from lightdal.ranker.trial import CostRounds
from lightdal.report.colours import colours_of
from lightdal.report.drawing import add_legend, panels, rendered
from lightdal.report.statistics import (
    cost_to_match,
    curve_area,
    estimate,
    paired_difference,
    score_at,
)
from lightdal.taggers.text import load_source

BUDGETS = {"tokens": Budget(4000, "tokens"), "sentences": Budget(200)}
LEFT_OUT = (
    "conll2003/de",
    "conll2002/nl",
    "conll2002/es",
    "crossner/science",
    "uner/en_ewt",
    "music_queries",
)
STRATEGIES = ("random", "entropy", "mnlp", "margin", "variance", "ranker")
SHARES = np.arange(1, 21) / 20
SEEDLESS_FROM_SOURCE = {"entropy", "mean-entropy", "mnlp", "margin"}
"""From a source tagger these have no random step, so one run stands for every seed."""


@dataclass(frozen=True)
class Cell:
    target: str
    start: str
    budget: Budget
    results: Results

    def runs(self, strategy: str) -> list[Run]:
        return [run for run in self.results.runs if run.strategy == strategy]

    def area(self, run: Run) -> float:
        return 100 * curve_area(run, self.budget.total, self.budget.unit)

    def mean_area(self, strategy: str) -> float:
        return estimate(map(self.area, self.runs(strategy))).mean

    def score(self, strategy: str, cost: float) -> float:
        runs = self.runs(strategy)
        return 100 * estimate(score_at(run, cost, self.budget.unit) for run in runs).mean


def measured(task: Task, budget: Budget, ranker: Ranker, args: argparse.Namespace) -> Results:
    plan = Plan(budget, budget.total, effort_named(args.effort))
    strategies, runs = {**HAND_MADE, "ranker": ranker}, []
    for name in args.strategies:
        identity = ["rounds", ranker.identity() if name == "ranker" else name]
        runner = plan.runner(name, following(CostRounds(strategies[name], SHARES)), identity)
        once = task.untrained.pretrained and name in SEEDLESS_FROM_SOURCE
        seeds = 1 if once else args.seeds
        results = compare([task], [runner], seeds=seeds, out=args.out, effort=plan.effort)
        runs += [replace(results.runs[seed % seeds], seed=seed) for seed in range(args.seeds)]
    return replace(results, runs=runs, unit=budget.unit, budget=budget.total)


def cells(ranker: Ranker, args: argparse.Namespace) -> Iterator[Cell]:
    for target, start in product(args.targets, args.starts):
        (task,) = Setup(args.encoder, source=load_source(start)).prepare(dataset(target))
        for unit in args.units:
            yield Cell(target, start, BUDGETS[unit], measured(task, BUDGETS[unit], ranker, args))


def print_areas(table: Sequence[Cell], names: Sequence[str]) -> None:
    """`cost` is the share of the budget at which the ranker's mean curve reaches random's end."""
    line("budget", "start", "target", *names, "ranker - best other", "cost")
    for cell in table:
        ranker, budget = cell.runs("ranker"), cell.budget
        best = max((name for name in names if name != "ranker"), key=cell.mean_area)
        lead = paired_difference(ranker, cell.runs(best), cell.area)
        cost = cost_to_match(ranker, cell.runs("random"), budget.total, budget.unit)
        line(
            *(budget.unit, cell.start, cell.target, *map(cell.mean_area, names)),
            f"{lead.mean:+.2f} ± {lead.margin:.2f}" if lead else "",
            "never" if cost is None else f"{cost:.0%}",
        )
    for unit, group in grouped(table, starts=False).items():
        means = (np.mean([cell.mean_area(name) for cell in group]) for name in names)
        line(unit, "", "mean", *(f"{mean:.2f}" for mean in means), "", "")


def print_scores(table: Sequence[Cell], names: Sequence[str]) -> None:
    line("mean over targets", *names)
    for title, group in grouped(table).items():
        budget = group[0].budget
        for cost in (budget.total // 5, budget.total):
            means = (np.mean([cell.score(name, cost) for cell in group]) for name in names)
            line(f"{title}: score at {cost}", *means)
        read = (np.mean([r.curve[-1].tokens for c in group for r in c.runs(n)]) for n in names)
        line(f"{title}: tokens read", *map(round, read))


def grouped(table: Sequence[Cell], starts: bool = True) -> dict[str, list[Cell]]:
    groups: dict[str, list[Cell]] = {}
    for cell in table:
        title = f"{cell.budget.unit}, from {cell.start}" if starts else cell.budget.unit
        groups.setdefault(title, []).append(cell)
    return groups


def plot(table: Sequence[Cell], names: Sequence[str]) -> bytes:
    groups = grouped([cell for cell in table if cell.budget.unit == "tokens"])
    count = len({cell.target for cell in table})
    figure, row = panels(f"Score for the same reading: mean of {count} corpora", len(groups))
    shown = [name for name in names if name not in ("longest", "mean-entropy")]
    for axes, group in zip(row, groups.values(), strict=True):
        costs = SHARES[1::2] * group[0].budget.total
        for name in shown:
            means = [np.mean([cell.score(name, cost) for cell in group]) for cost in costs]
            axes.plot(costs, means, color=colours_of(names)[name], lw=1.4 + (name == "ranker"))
        start = "no tagger" if group[0].start == "none" else f"the {group[0].start} tagger"
        axes.set(xlabel=f"Tokens labelled, starting from {start}", ylabel="Test F1, %")
    add_legend(figure, list(zip(row[0].lines, shown, strict=True)))
    return rendered(figure, "strategies", "").png


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", nargs="+", default=LEFT_OUT)
    parser.add_argument("--starts", nargs="+", default=["none"], help="source taggers")
    parser.add_argument("--units", nargs="+", default=["tokens"], choices=BUDGETS)
    parser.add_argument(
        "--strategies", nargs="+", default=STRATEGIES, choices=[*HAND_MADE, "ranker"]
    )
    parser.add_argument("--effort", default="good", choices=["quick", "good", "best"])
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--encoder")
    parser.add_argument("--policy", help="a saved ranker, in place of the shipped one")
    parser.add_argument("--out", type=Path, default=Path("runs/ranker_table"))
    args = parser.parse_args()
    table = list(cells(load_ranker(args.policy) if args.policy else shipped_ranker(), args))
    table.sort(key=lambda cell: (cell.budget.unit, cell.start != "none"))
    if {"ranker", "random"} <= set(args.strategies):
        print_areas(table, args.strategies)
    print_scores(table, args.strategies)
    if "tokens" in args.units:
        (args.out / "strategies.png").write_bytes(plot(table, args.strategies))


if __name__ == "__main__":
    main()
