"""How one strategy of a comparison is run, and the run that a sentence-level one makes."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from lightdal.active import Budget, GoldExpert, Learner, Strategy, active_learning
from lightdal.active.results import Point, Results, Run
from lightdal.active.task import Task
from lightdal.corpus import Ints
from lightdal.errors import require_count
from lightdal.experiment.effort import Good
from lightdal.metrics import Summary

EXAMPLES = 5
Labelling = Callable[[Task, Learner, GoldExpert, int, list[str]], Iterator[Ints]]
"""Spends a learner's budget in batches of a size, yields each, and may add to the run's notes."""


@dataclass(frozen=True)
class StrategyRunner:
    """`run(task, record)` fills in the record, which comes with its names and its seed.

    `identity` is a JSON value that stands for all else that the outcome depends on. Without one,
    finished runs are not kept.
    """

    name: str
    run: Callable[[Task, Run], None]
    identity: object = None
    sources: list[str] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    budget: Budget
    query_size: int = 1
    effort: Good | None = None  # Without one, the tagger that chooses is the one that is scored.

    def __post_init__(self) -> None:
        require_count("the query size", self.query_size)

    def runner(
        self,
        name: str,
        labelling: Labelling,
        identity: object = None,
        sources: list[str] | None = None,
    ) -> StrategyRunner:
        identity = None if identity is None else [identity, repr(self)]
        return StrategyRunner(name, partial(self._run, labelling), identity, sources or [])

    def describe(self, results: Results, task: Task) -> None:
        results.unit, results.budget = self.budget.unit, self.budget.total
        head = task.head.kind if task.head else type(task.untrained).__name__
        results.setup |= {"head": head, "query_size": self.query_size}
        results.setup["effort"] = self.effort.name if self.effort else "quick"

    def _run(self, labelling: Labelling, task: Task, run: Run) -> None:
        learner, expert = task.start(self.budget, np.random.default_rng(run.seed))
        rescore = task.test.rescorer()
        for _ in labelling(task, learner, expert, self.query_size, run.notes):
            score = np.nan if self.effort else rescore(learner.tagger)
            run.curve.append(Point(expert.sentences, expert.tokens, expert.queries, score))
        if not run.curve:
            run.curve.append(Point(0, 0, 0, 0.0))
        if self.effort:
            self._score_tenths(self.effort, task, run, learner.labelled)
        else:
            finish(run, task.test.summary(learner.tagger))
        record_choices(task, run, learner)

    def _score_tenths(self, effort: Good, task: Task, run: Run, chosen: Ints) -> None:
        """The curve keeps the last point that each tenth of the budget pays for."""
        costs = [getattr(point, self.budget.unit) for point in run.curve]
        paid = np.searchsorted(costs, self.budget.total * np.arange(1, 11) / 10, side="right")
        run.curve = [run.curve[count - 1] for count in np.unique(paid) if count]
        for point in run.curve:
            predicted = effort.predictions(task, chosen[: point.sentences], run.seed)
            point.score = task.test.scorer(predicted)
        finish(run, task.test.summary_of(predicted))


def following(strategy: Strategy) -> Labelling:
    """Each run gets a fresh copy of the strategy."""
    return partial(_following, strategy)


def _following(
    original: Strategy,
    task: Task,
    learner: Learner,
    expert: GoldExpert,
    size: int,
    notes: list[str],
) -> Iterator[Ints]:
    yield from active_learning(learner, strategy := copy.deepcopy(original), expert, size)
    notes += getattr(strategy, "report_notes", [])


def record_choices(task: Task, run: Run, learner: Learner) -> None:
    run.chosen = learner.labelled.tolist()
    if learner.left and not learner.available.any():
        run.notes.append("The pool ran out before the budget: all of it was labelled.")
    if run.seed == 0 and run.chosen:
        for place in np.unique(np.linspace(0, len(run.chosen) - 1, EXAMPLES, dtype=int)):
            sentence = task.pool.sentences[run.chosen[place]]
            tokens, tags = list(sentence.tokens), list(sentence.tags or ())
            run.examples.append({"query": int(place) + 1, "tokens": tokens, "tags": tags})


def finish(run: Run, summary: Summary) -> None:
    """The score that is reported, the last, is seqeval's own."""
    run.curve[-1].score = summary.score
    by_type = {label: scores._asdict() for label, scores in summary.by_type.items()}
    run.final |= {"token_f1": summary.token_f1, "by_type": by_type}
