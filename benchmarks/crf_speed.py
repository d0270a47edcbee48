"""Compare lightdal's CRF with its peers in one run, for docs/results/crf.md.

    pip install -e '.[dev]' && pip install --no-deps linear-crf-torch
    python benchmarks/crf_speed.py --out runs/speed

linear-crf-torch pins an old torch that it does not need, hence --no-deps. The exit status is 1 if
a target is missed. The run takes about four minutes.

Emissions are random. Sentence lengths are those of --corpus, or else are drawn to resemble CoNLL
English; with more than 9 tags the pool is cut in proportion. Rivals take turns, since a machine's
speed drifts, and a rate is the median of three rounds.

Each torch peer gets the pool sorted and padded beforehand, at the best of three batch sizes.
lightdal gets it unsorted, and its sorting is timed. pytorch-crf and linear-crf-torch give marginals
by autograd, and CRFsuite's cost a Python call each. `copy` is a one-thread copy of the emissions:
the limit that memory sets. Results are compared on the small batches, where linear-crf-torch's
Viterbi differs in up to 0.5% of the tags of a padded batch.
"""

import argparse
import json
import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import torch
from crf_peers import Array, Kernels, lightdal_module, peers
from crf_tables import Cell, chart, tables, targets

from lightdal.corpus import read_corpus
from lightdal.crf import _native, timing

log = logging.getLogger("crf_speed")
OPERATIONS = ("marginals", "entropy", "viterbi")
WORKLOADS = {"one sentence": (1, 32), "32 sentences": (32, 6)}  # Batch size, number of batches.
ISAS = _native.supported_isas()[::-1]


@dataclass
class Entry:
    """One implementation at work on one cell."""

    name: str
    run: Callable[[], list[Any]]
    isa: str = ISAS[0]
    threads: int = 1
    seconds: list[float] = field(default_factory=list)

    def time(self) -> float:
        torch.set_num_threads(self.threads)
        with timing.forced_isa(self.isa):
            self.seconds.append(timing.seconds_per_call(self.run))
        return self.seconds[-1]


class Job:
    """A library and batches that are ready for it."""

    def __init__(self, library: Any, batches: Sequence[Sequence[Array]]) -> None:
        self.library, self.batches = library, [library.prepare(batch) for batch in batches]

    def entry(self, name: str, operation: str, **settings: Any) -> Entry:
        method = getattr(self.library, operation)
        return Entry(name, lambda: [method(batch) for batch in self.batches], **settings)

    def rows(self, operation: str) -> Array:
        method = getattr(self.library, operation)
        return np.concatenate([self.library.rows(method(x), x) for x in self.batches])


def cut(sentences: Sequence[Array], size: int) -> list[Sequence[Array]]:
    return [sentences[start : start + size] for start in range(0, len(sentences), size)]


def race(entries: list[Entry], tokens: int, rounds: int) -> dict[str, float]:
    """Tokens per second. Entries take turns, so that a slow spell of the machine hits them all."""
    for turn in range(rounds):
        for entry in entries:
            if len(entry.seconds) <= turn:
                entry.time()
    return {entry.name: tokens / median(entry.seconds) for entry in entries}


def wrong_share(found: Array, expected: Array) -> float:
    return float(1 - np.isclose(found, expected, atol=1e-3, rtol=1e-3).mean())


def small_cells(
    sentences: list[Array], transitions: Array, others: dict[str, Any], rounds: int
) -> Iterator[Cell]:
    for workload, (size, count) in WORKLOADS.items():
        batches = cut(sentences[: size * count], size)
        tokens = sum(map(len, sentences[: size * count]))
        jobs = {name: Job(library, batches) for name, library in others.items()}
        for operation in (*OPERATIONS, "step"):
            ours = Job((lightdal_module if operation == "step" else Kernels)(transitions), batches)
            able = {name: job for name, job in jobs.items() if hasattr(job.library, operation)}
            expected = ours.rows(operation)
            wrong = {name: wrong_share(job.rows(operation), expected) for name, job in able.items()}
            entries = [ours.entry(isa, operation, isa=isa) for isa in ISAS]
            entries += [job.entry(name, operation) for name, job in able.items()]
            for isa in ISAS:
                with timing.forced_isa(isa):
                    wrong[isa] = wrong_share(ours.rows(operation), expected)
            yield Cell(len(transitions), workload, operation, race(entries, tokens, rounds), wrong)


def pool_cells(
    sentences: list[Array], transitions: Array, others: dict[str, Any], rounds: int
) -> Iterator[Cell]:
    ours = {threads: Job(Kernels(transitions, threads), [sentences]) for threads in (1, 2)}
    emissions, by_length = ours[1].batches[0][0], sorted(sentences, key=len)
    jobs = {
        name: [Job(library, cut(by_length, size)) for size in library.batch_sizes]
        for name, library in others.items()
    }
    for operation in OPERATIONS:
        entries = [Entry("copy", lambda: [emissions.copy()])]
        entries += [
            job.entry(isa + " x2" * (threads - 1), operation, isa=isa, threads=threads)
            for isa in ISAS
            for threads, job in ours.items()
        ]
        for entry in entries:
            entry.run()  # The first call pays for fresh memory, as the peers' do in the search.
        sizes = {}
        for name, choices in jobs.items():
            if not hasattr(choices[0].library, operation):
                continue
            tried = [job.entry(name, operation) for job in choices]
            best = int(np.argmin([entry.time() for entry in tried]))
            entries.append(tried[best])
            if len(choices) > 1:  # CRFsuite has neither batches nor threads.
                sizes[name] = choices[best].library.batch_sizes[best]
                entries.append(choices[best].entry(f"{name} x2", operation, threads=2))
        rates = race(entries, len(emissions), rounds)
        # One thread against two is a close call, and cheap to repeat.
        rates |= race(
            [x for x in entries if x.name.startswith(ISAS[0])], len(emissions), 5 * rounds
        )
        yield Cell(len(transitions), "pool", operation, rates, batch_sizes=sizes)


def main() -> int:
    parser = argparse.ArgumentParser(description=(__doc__ or "").splitlines()[0])
    parser.add_argument("--corpus", help="take sentence lengths from its train split; else drawn")
    parser.add_argument("--tags", type=int, nargs="+", default=timing.TAG_COUNTS)
    parser.add_argument("--rounds", type=int, default=3, help="a figure is the median of so many")
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    logging.basicConfig(level=logging.INFO, format="%(message)s")

    rng = np.random.default_rng(0)
    lengths = timing.draw_lengths(rng)
    if args.corpus:
        lengths = rng.permutation([len(sentence) for sentence in read_corpus(args.corpus).train])
    cells: list[Cell] = []
    for k in args.tags:
        log.info("Timing %d tags", k)
        # With many tags, one pass of a peer over the whole pool would take several seconds.
        chosen = lengths if k <= 9 else lengths[: len(lengths) * 9 // k]
        sentences = [rng.standard_normal((n, k), np.float32) for n in chosen]
        for measure in (small_cells, pool_cells):
            cells += measure(sentences, *peers(k, np.random.default_rng(k)), args.rounds)

    facts = {"processor": timing.processor(), "torch": torch.__version__, "corpus": args.corpus}
    record = {"format": 1, **facts, "cells": [cell._asdict() for cell in cells]}
    (args.out / "speed.json").write_text(json.dumps(record, indent=1))
    (args.out / "speed.md").write_text(text := tables(cells, ISAS))
    chart(cells, ISAS[0], args.out / "speed.png")
    print(text)
    return int(not all(target.met for target in targets(cells, ISAS[0])))


if __name__ == "__main__":
    sys.exit(main())
