"""Time the CRF kernels on this machine, for each instruction set, on one core and on all.

The input is a drawn pool of float32 emissions with the sentence lengths of news text.
"""

import argparse
import json

EXAMPLE = "lightdal bench --json"
HEADINGS = ("ISA", "Tags", "Threads", "Marginals", "Entropy", "Viterbi", "Analyse", "Copy")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from lightdal.crf import isa, timing

    lengths = timing.draw_lengths(np.random.default_rng(0))
    facts = {
        "format": 1,
        "processor": timing.processor(),
        "isa": isa(),
        "sentences": len(lengths),
        "tokens": int(lengths.sum()),
    }
    timings = timing.time_kernels(lengths)
    if args.json:
        print(json.dumps(facts | {"timings": [row._asdict() for row in timings]}, indent=2))
        return
    print("{processor}; lightdal uses {isa} here.".format_map(facts))
    print(
        "Million tokens a second on {sentences:,} sentences, {tokens:,} tokens.".format_map(facts)
    )
    print("Copy is a one-thread copy of the emissions: the limit that memory sets.\n")
    line = "{:<8}{:>5}{:>8}" + "{:>11}" * 5
    print(line.format(*HEADINGS))
    for *setting, rates in timings:
        print(line.format(*setting, *(f"{rate / 1e6:,.1f}" for rate in rates.values())))
