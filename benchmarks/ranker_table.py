"""Every sentence-level strategy, on both budget units, from scratch and from a source tagger.

    python benchmarks/ranker_table.py [--targets conll2003/de ...] [--source conll2003/en] --out DIR

Each run has twenty rounds, and each round buys a twentieth of the budget, so that all strategies
update the tagger equally often. Scores are on the dev split. Finished runs are kept under --out.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from lightdal import load_tagger, read_corpus
from lightdal.active import Budget, Strategy
from lightdal.active.dataset import Dataset
from lightdal.active.results import Results, Run
from lightdal.active.task import Setup, Task
from lightdal.experiment.compare import compare
from lightdal.experiment.contender import Plan
from lightdal.experiment.strategies import HAND_MADE, NAMES
from lightdal.ranker import Ranker, load_ranker, shipped_ranker
from lightdal.ranker.episode import Rounds
from lightdal.report.colours import colours_of
from lightdal.report.drawing import add_legend, panels, rendered
from lightdal.report.statistics import (
    cost_to_match,
    curve_area,
    estimate,
    paired_difference,
    score_at,
)
from lightdal.taggers import TextTagger

BUDGETS = (Budget(200), Budget(4000, "tokens"))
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


def in_rounds(strategy: Strategy, task: Task) -> Strategy:
    return Rounds(strategy, SHARES)


def source_tagger(name: str, encoder: str | None, out: Path) -> TextTagger:
    folder = out / "sources" / f"{name}-{encoder or 'default'}".replace("/", "-")
    if not (folder / "tagger.json").exists():
        (task,) = Setup(encoder).prepare(Dataset.checked(name, read_corpus(name).train))
        TextTagger.of(task.encoder, task.projection, task.trained()).save(folder)
    return load_tagger(folder)


def measured(
    task: Task, budget: Budget, ranker: Ranker, names: Sequence[str], seeds: int, out: Path
) -> Results:
    plan, strategies = Plan(budget, budget.total), {**HAND_MADE, "ranker": ranker}
    runs = []
    for name in names:
        identity = ["rounds", ranker.identity() if name == "ranker" else name]
        contender = plan.contender(name, partial(in_rounds, strategies[name]), identity)
        once = task.untrained.pretrained and name in SEEDLESS_FROM_SOURCE
        results = compare([task], [contender], seeds=1 if once else seeds, out=out)
        runs += [replace(results.runs[0], seed=s) for s in range(seeds)] if once else results.runs
    return replace(results, runs=runs, unit=budget.unit, budget=budget.total)


def cells(
    targets: Sequence[str], source: str | None, ranker: Ranker, args: argparse.Namespace
) -> Iterator[Cell]:
    setups = {"scratch": Setup(args.encoder)}
    if source:
        setups[source] = Setup(source=source_tagger(source, args.encoder, args.out))
    for target in targets:
        corpus = read_corpus(target)
        for start, setup in setups.items():
            (task,) = setup.prepare(Dataset.checked(target, corpus.train, test=corpus.dev))
            for budget in BUDGETS:
                results = measured(task, budget, ranker, args.strategies, args.seeds, args.out)
                yield Cell(target, start, budget, results)


def line(*fields: object) -> None:
    print("|", " | ".join(f"{x:.1f}" if isinstance(x, float) else str(x) for x in fields), "|")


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
        for cost in (budget.total // 4, budget.total):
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
    targets = ", ".join(dict.fromkeys(cell.target for cell in table))
    figure, row = panels(f"Score for the same reading effort: mean over {targets}", len(groups))
    shown = [name for name in names if name not in ("longest", "mean-entropy")]
    for axes, group in zip(row, groups.values(), strict=True):
        costs = SHARES[1:] * group[0].budget.total
        for name in shown:
            means = [np.mean([cell.score(name, cost) for cell in group]) for cost in costs]
            axes.plot(costs, means, color=colours_of(names)[name], lw=1.4 + (name == "ranker"))
        axes.set(xlabel=f"Tokens labelled, from {group[0].start}", ylabel="Dev score, %")
    add_legend(figure, list(zip(row[0].lines, shown, strict=True)))
    return rendered(figure, "strategies", "").png


def options(description: str | None, seeds: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--strategies", nargs="+", default=NAMES, choices=NAMES)
    parser.add_argument("--seeds", type=int, default=seeds)
    parser.add_argument("--encoder")
    parser.add_argument("--out", type=Path, default=Path("runs/ranker_table"))
    return parser


def main() -> None:
    parser = options(__doc__, seeds=10)
    parser.add_argument(
        "--targets", nargs="+", default=["conll2003/de", "conll2002/nl", "conll2002/es"]
    )
    parser.add_argument("--source", default="conll2003/en", help="'' for none")
    parser.add_argument("--policy", help="a saved ranker, in place of the shipped one")
    args = parser.parse_args()
    ranker = load_ranker(args.policy) if args.policy else shipped_ranker()
    table = list(cells(args.targets, args.source, ranker, args))
    table.sort(key=lambda cell: (cell.budget.unit, cell.start != "scratch"))
    if {"ranker", "random"} <= set(args.strategies):
        print_areas(table, args.strategies)
    print_scores(table, args.strategies)
    (args.out / "strategies.png").write_bytes(plot(table, args.strategies))


if __name__ == "__main__":
    main()
