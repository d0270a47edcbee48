"""Timing the kernels on drawn sentences, for `lightdal bench` and the benchmarks."""

import os
import platform
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lightdal import crf
from lightdal.crf import _native
from lightdal.progress import track

POOL_SENTENCES = 14_041
TAG_COUNTS = (5, 9, 17, 64)
FUNCTIONS = ("marginals", "total_token_entropy", "viterbi", "analyse")
# The shape of the sentence lengths in CoNLL-2003 English: share of sentences -> length.
LENGTH_QUANTILES = {0: 1, 0.1: 3, 0.25: 6, 0.5: 10, 0.75: 22, 0.9: 32, 0.99: 46, 0.999: 56, 1: 113}


class Timing(NamedTuple):
    """Tokens per second by function. "copy" is one thread copying the emissions."""

    isa: str
    tags: int
    threads: int
    tokens_per_second: dict[str, float]


def draw_lengths(rng: np.random.Generator) -> NDArray[np.int64]:
    shares, lengths = zip(*LENGTH_QUANTILES.items(), strict=True)
    return np.interp(rng.random(POOL_SENTENCES), shares, lengths).round().astype(np.int64)


def seconds_per_call(call: Callable[[], object], least: float = 0.04) -> float:
    """The mean over as many calls as fill `least` seconds."""
    calls, start = 0, time.perf_counter()
    while True:
        call()
        calls += 1
        if (elapsed := time.perf_counter() - start) >= least:
            return elapsed / calls


@contextmanager
def forced_isa(name: str) -> Iterator[None]:
    before = os.environ.get("LIGHTDAL_ISA", "")
    os.environ["LIGHTDAL_ISA"] = name
    try:
        yield
    finally:
        os.environ["LIGHTDAL_ISA"] = before


def processor() -> str:
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return found[1]
    return platform.processor() or platform.machine()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def time_kernels(lengths: NDArray[np.int64]) -> list[Timing]:
    """Every ISA of this CPU, or the one that LIGHTDAL_ISA names, on one core and on all."""
    rng = np.random.default_rng(0)
    offsets = np.concatenate([[0], lengths.cumsum()])
    isas = [crf.isa()] if os.environ.get("LIGHTDAL_ISA") else _native.supported_isas()[::-1]
    timings = []
    for tags, isa in track([(tags, isa) for tags in TAG_COUNTS for isa in isas], "Timing"):
        emissions = rng.standard_normal((offsets[-1], tags), np.float32)
        batch = emissions, offsets, rng.standard_normal((tags, tags), np.float32)
        for threads in sorted({1, cores()}):
            calls = {f: partial(getattr(crf, f), *batch, threads=threads) for f in FUNCTIONS}
            calls["copy"] = partial(np.ndarray.copy, emissions)
            with forced_isa(isa):
                # The better of two, since the first pays for touching fresh memory.
                rates = {
                    name: len(emissions) / min(seconds_per_call(call, 0.02) for _ in range(2))
                    for name, call in calls.items()
                }
            timings.append(Timing(isa, tags, threads, rates))
    return timings
