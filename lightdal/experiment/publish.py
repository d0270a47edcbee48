"""What an experiment leaves behind."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lightdal.active.results import Results
from lightdal.active.task import Task
from lightdal.experiment.effort import Good
from lightdal.report import print_table, write_report
from lightdal.taggers import TextTagger

log = logging.getLogger(__name__)


def publish(results: Results, out: Path) -> None:
    results.save(out / "results.json")
    write_report(results, out)
    print_table(results)
    log.info("Wrote %s and %s", out / "results.json", out / "report.html")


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
            TextTagger.of(task.encoder, task.projection, task.trained(ids)).save(folder)
        log.info("Saved the tagger for %s in %s", task.name, folder)
