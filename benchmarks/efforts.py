"""What each effort makes of the very same bought sentences.

    python benchmarks/efforts.py [--corpora NAME ...] [--efforts good best] [--out DIR]

The ranker and `random` each buy 1,000 and 4,000 tokens, in ten rounds, with the quick tagger.
Scores are entity F1 on the test split. Each is kept under --out, so the command can be repeated.
"""

import argparse
import json
from collections.abc import Callable
from functools import cache
from itertools import product
from pathlib import Path
from typing import TypeVar

import numpy as np
from corpora import TARGETS, dataset, line
from joblib import Parallel, delayed

from lightdal.active import HEURISTICS, Budget, active_learning
from lightdal.active.task import Setup, Task
from lightdal.corpus import Ints
from lightdal.modules.fine_tuning import effort_named
from lightdal.ranker import shipped_ranker
from lightdal.ranker.trial import CostRounds
from lightdal.taggers import good
from lightdal.taggers.text import Effort

T = TypeVar("T")
STRATEGIES = ("ranker", "random")
RULE = good.L2


def bought(task: Task, strategy: str, tokens: int, seed: int) -> Ints:
    learner, expert = task.start(Budget(tokens, "tokens"), np.random.default_rng(seed))
    chooser = shipped_ranker() if strategy == "ranker" else HEURISTICS[strategy]
    for _ in active_learning(learner, CostRounds(chooser, np.arange(1, 11) / 10), expert, tokens):
        pass
    return learner.labelled


def score(task: Task, effort: Effort, ids: Ints, seed: int = 0) -> float:
    if delivered := effort_named(effort):
        return 100 * task.test.scorer(delivered.predictions(task, ids, seed))
    return 100 * task.test.score(task.trained(ids))


def kept(path: Path, measure: Callable[[], T]) -> T:
    if not path.exists():
        value = measure()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(value))
    return json.loads(path.read_text())


def scores(name: str, args: argparse.Namespace) -> list[float]:
    """In the order of strategies, budgets, seeds and efforts."""
    task = cache(lambda: Setup(args.encoder).prepare(dataset(name, args.split))[0])
    purchase = cache(lambda *terms: bought(task(), *terms))
    found, good.L2 = [], RULE * args.penalty
    folder = args.out / f"{args.split}-{args.encoder or 'default'}-{args.penalty:g}" / name
    cells = product(args.strategies, args.tokens, range(args.seeds), ["quick", *args.efforts])
    for strategy, tokens, seed, effort in cells:
        tuning = args.tuning_seed * (effort == "best")
        path = folder / f"{strategy}-{tokens}-{seed}-{effort}-{tuning}"
        terms = strategy, tokens, seed
        found.append(kept(path, lambda: score(task(), effort, purchase(*terms), tuning)))  # noqa: B023
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", default=TARGETS)
    parser.add_argument("--efforts", nargs="+", default=["good"], choices=["good", "best"])
    parser.add_argument("--strategies", nargs="+", default=STRATEGIES, choices=STRATEGIES)
    parser.add_argument("--tokens", nargs="+", type=int, default=[1000, 4000])
    parser.add_argument("--seeds", type=int, default=3, help="of buying")
    parser.add_argument("--tuning-seed", type=int, default=0)
    parser.add_argument("--penalty", type=float, default=1, help="times the rule's L2 weight")
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    parser.add_argument("--encoder")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--out", type=Path, default=Path("runs/efforts"))
    args = parser.parse_args()
    found = Parallel(args.jobs)(delayed(scores)(name, args) for name in args.corpora)
    shape = len(args.corpora), -1, args.seeds, 1 + len(args.efforts)
    table = np.reshape(found, shape).mean(2)  # (corpora, cells, efforts)
    line("corpus", *(f"{s}, {n:,}" for s, n in product(args.strategies, args.tokens)), "gain")
    for name, row in zip([*args.corpora, "mean"], [*table, table.mean(0)], strict=True):
        cells = (" / ".join(f"{x:.1f}" for x in cell) for cell in row)
        line(name, *cells, " / ".join(f"{x:+.1f}" for x in (row[:, 1:] - row[:, :1]).mean(0)))


if __name__ == "__main__":
    main()
