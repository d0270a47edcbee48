"""The tables of docs/results/leaqi.md. Finished runs are kept, so it can be interrupted.

    python benchmarks/leaqi_figures.py [EXPERIMENT ...] [--out runs/leaqi-figures] [--jobs N]

Needs the corpora and heuristics that the page names, under LIGHTDAL_DATA. Settings were chosen on
the authors' validation file for entities, and on the last 15% of train for the other tasks.
"""

import argparse
import contextlib
import sys
from importlib.resources import files
from pathlib import Path
from statistics import fmean
from typing import Any

import yaml

from lightdal.active.results import Results, Run
from lightdal.leaqi.imitation import ImitationSettings
from lightdal.modules.stream_data import StreamDataModule
from lightdal.report.comparison import describe, grouped
from lightdal.report.statistics import cost_to_reach, estimate, final_score

PAPER = ("ner", "keyphrase", "pos", "sweep")
BASELINES = ["active-dagger", "frugal"]
OWN_GUIDES: dict[str, dict[str, Any]] = {
    "gazetteer": {"pool": "conll2003/en", "guide": "gazetteer:heuristics/gazetteer_annie"},
    "keyphrases": {
        "pool": "scienceie",
        "guide": "keyphrases",
        "encoder": "google-bert/bert-base-uncased",
    },
    "dictionary": {
        "pool": "ud/el_gdt",
        "guide": "dictionary:heuristics/wiktionary_li2012/el-wik-20120320.dic",
    },
}


def paper_data(name: str) -> dict[str, Any]:
    config = files("lightdal.configs") / "paper" / f"leaqi_{name}.yaml"
    return yaml.safe_load(config.read_text("utf-8"))["data"]["init_args"]


def table(results: Results) -> str:
    arms = grouped(results.runs, lambda run: f"`{run.strategy}` {describe(run.settings, [])}")
    dagger = [run for run in results.runs if run.strategy == "dagger"]
    goal = 0.99 * fmean(map(final_score, dagger)) if dagger else 2
    lines = [
        "| Learner | Score | Queries | Words asked | Tokens read | Queries to 99% "
        "| Guide labels | Of them wrong | Type II error |",
        "|---|" + "--:|" * 8,
    ]
    for name, runs in arms.items():
        score, ends = estimate(map(final_score, runs)), [run.curve[-1] for run in runs]
        queries, reached = fmean(end.queries for end in ends), cost_to_reach(runs, goal, "queries")
        taken = fmean(end.extra["guide_labels"] for end in ends)
        cells = [
            name.strip(),
            f"{100 * score.mean:.1f} ± {100 * score.margin:.1f}",
            f"{queries:,.0f}",
            f"{queries / ends[0].extra['seen']:.1%}",
            f"{fmean(end.tokens for end in ends):,.0f}",
            f"{reached:,}" if reached else "",
            f"{taken:,.0f}" if taken else "",
            share(runs, "wrong_guide_labels"),
            share(runs, "type_ii_error"),
        ]
        lines.append(f"| {' | '.join(cells)} |")
    ceilings = [f"CRF on all labels: {100 * score:.1f}." for score in results.ceilings.values()]
    return "\n".join([*lines, "", *ceilings, results.notes[-1]])


def share(runs: list[Run], name: str) -> str:
    values = [run.curve[-1].extra[name] for run in runs if name in run.curve[-1].extra]
    return f"{fmean(values):.1%}" if values else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", default=[*PAPER, *OWN_GUIDES, "untyped"])
    parser.add_argument("--out", type=Path, default=Path("runs/leaqi-figures"))
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    options: dict[str, Any]
    for name in args.experiments:
        if name == "untyped":  # Our extractor in place of the authors', on their files.
            options = paper_data("keyphrase") | {"guide": "keyphrases", "baselines": BASELINES}
        elif name in OWN_GUIDES:
            options = OWN_GUIDES[name] | {"baselines": BASELINES}
        else:
            options = paper_data(name)
        options["jobs"], out = args.jobs, args.out / name
        with contextlib.redirect_stdout(sys.stderr):
            results = StreamDataModule(**options).compare(ImitationSettings(), out)
        print(f"## {name}\n\n{table(results)}\n", flush=True)


if __name__ == "__main__":
    main()
