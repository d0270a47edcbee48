"""Scoring the tagger that would be delivered, which is not the one that chose the sentences."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from lightdal.active.task import Task
from lightdal.corpus import Ints
from lightdal.taggers import CRFTagger, TextTagger
from lightdal.taggers.course import Course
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


def quick_course(task: Task) -> Course:
    start = TextTagger.of(task.encoder, task.projection, task.untrained)
    ancestor = task.source.training if task.source else None
    return Course(task.pool.text, start, np.empty(0, int), ancestor=ancestor)


def uncalibrated(task: Task, head: CRFTagger, ids: Ints, tags: Ints) -> TextTagger:
    """For a head that learned a guide's tags too: folds of those would not show its mistakes."""
    tagger = TextTagger.of(task.encoder, task.projection, head)
    return replace(tagger, training=quick_course(task).training(ids, tags))
