"""Scoring the tagger that would be delivered, which is not the one that chose the sentences."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from lightdal.active.task import Task
from lightdal.corpus import Ints
from lightdal.taggers.text import Effort


@dataclass(frozen=True)
class Good:
    name: ClassVar[Effort] = "good"

    def prepare(self, task: Task) -> None:
        """Work out what all runs share, before each process gets a copy of the task."""
        _ = task.course.schooling, task.rich_test

    def predictions(self, task: Task, ids: Ints, seed: int) -> Ints:
        """The test tags, after these sentences of the pool."""
        head = task.course.good_head(ids, task.pool.gold.take(ids).values)
        return head.predict(task.rich_test).best_tags()

    def save(self, task: Task, ids: Ints, folder: Path) -> None:
        task.course.appraised_tagger(ids, task.pool.gold.take(ids).values).save(folder)
