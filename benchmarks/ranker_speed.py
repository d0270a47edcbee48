"""Time and memory to choose 50 of 100,000 sentences, and of a million.

    python benchmarks/ranker_speed.py [--corpus uner/da_ddt] [--out DIR]

The pool is a corpus's features, tiled into a mapped float16 file under --out (9.4 GB for the
default corpus), which is kept for the next run. The tagger has learned 100 sentences.
Memory is read from Linux's /proc.
"""

import argparse
import copy
import re
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np

from lightdal import read_corpus
from lightdal.active import Budget, Learner, query
from lightdal.active.dataset import Dataset
from lightdal.active.task import Setup, Task
from lightdal.corpus import Packed, offsets_of
from lightdal.ranker import shipped_ranker
from lightdal.storage import replacing

SIZES = (100_000, 1_000_000)
BUDGETS = (Budget(50), Budget(2000, "tokens"))
BATCH, LABELLED, REPEATS = 50, 100, 2


def tiled(task: Task, sentences: int, out: Path) -> Packed:
    tile = task.pool.features.values.astype(np.float16)
    offsets = offsets_of(np.resize(task.pool.features.lengths, sentences))
    path = out / f"{task.identity}-{sentences}.npy"
    if not path.exists():
        with replacing(path) as temporary:
            shape = (int(offsets[-1]), tile.shape[1])
            rows = np.lib.format.open_memmap(temporary, "w+", np.float16, shape)
            for start in range(0, len(rows), len(tile)):
                rows[start : start + len(tile)] = tile[: len(rows) - start]
    return Packed(np.asarray(np.load(path, mmap_mode="r")), offsets)


def choose(task: Task, pool: Packed, budget: Budget) -> float:
    """Seconds, from making the learner to having the batch."""
    began = time.perf_counter()
    learner = Learner(pool, copy.deepcopy(task.untrained), budget, np.random.default_rng(0))
    learner.teach(np.arange(LABELLED), [task.pool.gold[i] for i in range(LABELLED)], charge=False)
    if len(query(learner, shipped_ranker(), BATCH)) != BATCH:
        raise SystemExit("the batch is not full")
    return time.perf_counter() - began


def own_megabytes() -> int:
    """The whole process's resident memory, less the files that it has mapped."""
    return int(re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[0]) // 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="uner/da_ddt")
    parser.add_argument("--out", type=Path, default=Path("runs/ranker_speed"))
    args = parser.parse_args()
    (task,) = Setup().prepare(Dataset.checked(args.corpus, read_corpus(args.corpus).train))
    whole = tiled(task, max(SIZES), args.out)
    pools = [Packed(whole.values[: whole.offsets[n]], whole.offsets[: n + 1]) for n in SIZES]
    for budget in BUDGETS:
        small, large = (min(choose(task, pool, budget) for _ in range(REPEATS)) for pool in pools)
        print(f"{budget.unit}: {small:.2f} s and {large:.2f} s, {large / small:.1f} times as long")
    with ThreadPoolExecutor(1) as executor:
        choice, most = executor.submit(choose, task, whole, BUDGETS[0]), 0
        while wait([choice], timeout=0.002).not_done:
            most = max(most, own_megabytes())
    choice.result()
    print(f"most memory at a million, the mapped features aside: {most} MB")


if __name__ == "__main__":
    main()
