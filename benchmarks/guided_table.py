"""The figures of docs/results/guides.md. Finished runs are kept under --out, so it resumes.

Taggers are `quick` ones with no source tagger. CrossNER's pool is its train and dev splits, and
the random guide draws each word's tag uniformly. Settings were chosen on the dev splits of WNUT,
CrossNER AI and CoNLL, and with annotator 2 of the music queries.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from corpora import line
from guided_cases import AI, CONLL, CROWD, MUSIC, SCIENCE, WNUT, Case

from lightdal.active import Budget
from lightdal.active.results import Run
from lightdal.active.task import Setup, Task
from lightdal.corpus import Floats, Ints, Packed
from lightdal.experiment.compare import finished_run
from lightdal.experiment.guidance import Guidance
from lightdal.experiment.guided import guided_runner
from lightdal.experiment.mistakes import erring
from lightdal.experiment.runner import Plan
from lightdal.experiment.strategies import runner
from lightdal.leaqi.guides.advice import Advice
from lightdal.ranker import shipped_ranker

PLAN = Plan(Budget(4000, "tokens"), query_size=5)
TENTHS = np.arange(400, 4001, 400)
RATES = (0.0, 0.05, 0.1)


@cache
def prepared(case: Case, split: str) -> list[tuple[Task, Guidance]]:
    return [
        (Setup().prepare(each)[0], Guidance.of(case.guides, each, each.pool, each.pool))
        for each in case.datasets(split)
    ]


def at_random(guidance: Guidance, task: Task, seed: int) -> Guidance:
    def advice(said: Packed) -> list[Advice]:
        return [
            Advice("random", said, task.tagset, task.tagset, {x: x for x in task.tagset.labels})
        ]

    noise = guidance.at_random(len(task.tagset), seed)
    return replace(noise, on_pool=advice(noise.pool), on_test=advice(noise.test))


def runs(args: argparse.Namespace, case: Case, name: str, rate: float = 0.0) -> list[Run]:
    """Where the corpus has folds, each seed takes the next, and every fold is used as often."""
    folds, found = prepared(case, args.split), []
    for seed in range(-(-args.seeds // len(folds)) * len(folds)):
        task, guidance = folds[seed % len(folds)]
        if name.startswith("guided"):
            guidance = guidance if name == "guided" else at_random(guidance, task, seed)
            way = guided_runner(guidance, PLAN, shipped_ranker())
        else:
            way = runner(name, PLAN)
        found.append(finished_run(task, erring(way, rate), seed, args.out))
    return found


def curves(some: Sequence[Run], tokens: Ints = TENTHS, extra: str = "") -> Floats:
    """(seeds, tokens): the last score that so many tokens pay for."""

    def at(run: Run, spent: float) -> float:
        paid = [p for p in run.curve if p.tokens <= spent and (not extra or extra in p.extra)]
        return (paid[-1].extra[extra] if extra else paid[-1].score) if paid else 0.0

    return 100 * np.array([[at(run, spent) for spent in tokens] for run in some])


def main_table(args: argparse.Namespace, cases: Sequence[Case]) -> None:
    line("Corpus and guide", "Tagger", 0, *TENTHS)
    savings = []
    for case in cases:
        guided, ranker = runs(args, case, "guided"), curves(runs(args, case, "ranker")).mean(0)
        alone = 100 * float(np.mean([run.final["guide"] for run in guided]))
        kept, distilled = (curves(guided, np.r_[0, TENTHS], x).mean(0) for x in ("", "standalone"))
        line(case.title, "`ranker`", "", *ranker)
        line("", "`guided`, keeping its guide", *kept)
        line("", "`guided`, distilled", *distilled)
        grid = np.arange(0, 4001, 20)
        reached = grid[curves(guided, grid).mean(0) >= ranker[-1]]
        worst = (kept[1:] - np.maximum(ranker, alone)).min()
        savings.append((case.title, alone, ranker[-1], kept[-1], worst, *reached[:1]))
    line("Corpus and guide", "Guide alone", "`ranker`", "`guided`", "Least lead", "Tokens to match")
    for row in savings:
        line(*row)


def random_guides(args: argparse.Namespace, cases: Sequence[Case]) -> None:
    line("Corpus", "`ranker`", "`guided`, random guide", "Difference", "Its standard error")
    for case in cases:
        ranker, noisy = (curves(runs(args, case, x)).mean(1) for x in ("ranker", "guided-random"))
        error = np.std(noisy - ranker, ddof=1) / len(ranker) ** 0.5
        line(case.corpus, ranker.mean(), noisy.mean(), (noisy - ranker).mean(), error)


def erring_experts(args: argparse.Namespace, cases: Sequence[Case]) -> None:
    names = ("random", "entropy", "ranker", "guided")
    line("Corpus and guide", "Mistakes", *(f"`{name}`" for name in names))
    for case in cases:
        for rate in RATES:
            areas = (curves(runs(args, case, name, rate)).mean() for name in names)
            line(case.title, f"{rate:.0%}", *areas)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["main", "random", "crowd", "mistakes"])
    parser.add_argument("--split", default="test", help="dev has the cases that were tuned on")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--out", type=Path, default=Path("runs/guided-table"))
    args = parser.parse_args()
    cases = (
        [WNUT, SCIENCE, CONLL, MUSIC[0]] if args.split == "test" else [WNUT, AI, CONLL, MUSIC[1]]
    )
    tables = {
        "main": lambda: main_table(args, cases),
        "random": lambda: random_guides(args, cases),
        "crowd": lambda: main_table(args, [*MUSIC, CROWD]),
        "mistakes": lambda: erring_experts(args, [WNUT, CONLL]),
    }
    for name in args.tables:
        tables[name]()


if __name__ == "__main__":
    main()
