"""What an experiment leaves behind."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lightdal.active.results import Results
from lightdal.active.task import Task
from lightdal.experiment.effort import Good, quick_course
from lightdal.report import curve_area, final_score, print_table, write_report

log = logging.getLogger(__name__)
PUBLISHED = ("results.json", "report.html", "plots", "taggers")
"""What `publish` and `save_taggers` may replace."""


def publish(results: Results, out: Path) -> None:
    results.save(out / "results.json")
    write_report(results, out)
    print_table(results)
    log.info("Wrote %s and %s", out / "results.json", out / "report.html")


def mean_scores(results: Results) -> dict[str, float]:
    """The first strategy's `score` and `area`, and `score/NAME` and `area/NAME` for each one.

    They are means over seeds and targets. With several targets, `score/NAME/TARGET` is each's own.
    """
    assert results.budget is not None
    values: dict[str, list[float]] = {}
    for run in results.runs:
        start = results.zero_label.get(run.target, 0.0)
        area = curve_area(run, results.budget, results.unit, start=start)
        endings = [f"/{run.strategy}"]
        endings += [""] * (run.strategy == results.runs[0].strategy)
        endings += [f"/{run.strategy}/{run.target}"] * (len(results.ceilings) > 1)
        for ending in endings:
            values.setdefault(f"score{ending}", []).append(final_score(run))
            values.setdefault(f"area{ending}", []).append(area)
    return {name: float(np.mean(each)) for name, each in sorted(values.items())}


def save_taggers(
    results: Results, tasks: Sequence[Task], strategy: str, effort: Good | None, out: Path
) -> None:
    """For each target, the tagger that the strategy's labels give with the first seed."""
    for task in tasks:
        run = next(r for r in results.runs if (r.strategy, r.target) == (strategy, task.name))
        folder = out / "taggers" / re.sub(r"\W+", "-", task.name).strip("-")[-100:]
        ids = np.array(run.chosen, int)
        if effort:
            effort.save(task, ids, folder)
        else:
            quick_course(task).appraised_tagger(ids, task.pool.gold.take(ids).values).save(folder)
        log.info("Saved the tagger for %s in %s", task.name, folder)
