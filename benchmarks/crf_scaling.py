"""How the CRF's time and memory scale with its input, and its speed with threads (Linux).

python benchmarks/crf_scaling.py
"""

import multiprocessing
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lightdal import crf
from lightdal.crf.timing import draw_lengths, seconds_per_call

TAGS = 9
THREAD_ROUNDS = 100


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def job(lengths: NDArray[np.int64], function: Callable[..., Any] = crf.analyse) -> "partial[Any]":
    rng = np.random.default_rng(0)
    offsets = np.concatenate([[0], lengths.cumsum()])
    emissions = rng.standard_normal((offsets[-1], TAGS), np.float32)
    return partial(function, emissions, offsets, rng.standard_normal((TAGS, TAGS)), threads=1)


def peak_growth(lengths: NDArray[np.int64]) -> float:
    call, before = job(lengths), megabytes("VmRSS")
    call()
    return megabytes("VmHWM") - before


def print_threads(pool: NDArray[np.int64]) -> None:
    """Many short rounds, since a virtual machine's second core comes and goes within seconds."""
    calls = [job(pool, f) for f in (crf.marginals, crf.total_token_entropy, crf.viterbi)]
    gains = [
        [seconds_per_call(call) / seconds_per_call(partial(call, threads=2)) for call in calls]
        for _ in range(THREAD_ROUNDS)
    ]
    print("\n| Two threads over one | Median | Quartiles |\n| --- | --: | --: |")
    quartiles = np.quantile(gains, [0.25, 0.5, 0.75], axis=0).T
    for call, (low, middle, high) in zip(calls, quartiles, strict=True):
        print(f"| `{call.func.__name__}` | {middle:.2f} | {low:.2f} to {high:.2f} |")


def main() -> None:
    pool, long = draw_lengths(np.random.default_rng(0)), np.array([100_000])
    cases = {
        "The pool": pool,
        "Ten times the pool": np.tile(pool, 10),
        "One long sentence": long,
        "The pool and the long sentence": np.insert(pool, len(pool) // 2, long),
    }
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as fresh:
        memory = fresh.map(peak_growth, cases.values(), chunksize=1)
    calls = [job(lengths) for lengths in cases.values()]
    rounds = [[seconds_per_call(call) for call in calls] for _ in range(9)]
    print("| Input | Tokens | Time (ms) | Peak memory added (MB) |\n| --- | --: | --: | --: |")
    for case, (name, lengths) in enumerate(cases.items()):
        seconds = median(times[case] for times in rounds)
        print(f"| {name} | {lengths.sum():,} | {1000 * seconds:.1f} | {memory[case]:.0f} |")
    print_threads(pool)


if __name__ == "__main__":
    main()
