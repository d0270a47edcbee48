"""Every runner on every task with the same seeds. Finished runs are kept and never repeated."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from itertools import product
from pathlib import Path

import numpy as np

from lightdal.active.results import FORMAT, Results, Run
from lightdal.active.task import Task
from lightdal.errors import InputError, require_count
from lightdal.experiment.effort import Good
from lightdal.experiment.runner import StrategyRunner
from lightdal.experiment.workers import in_parallel
from lightdal.metrics import metric_name
from lightdal.progress import progress
from lightdal.storage import fingerprint, read_json, write_json
from lightdal.threads import one_thread

log = logging.getLogger(__name__)


def compare(
    tasks: Sequence[Task],
    runners: Sequence[StrategyRunner],
    *,
    seeds: int,
    jobs: int = 1,
    out: Path | None = None,
    effort: Good | None = None,
) -> Results:
    require_count("seeds", seeds)
    leaks = [note for task in tasks for note in _leaks(task)]
    for note in leaks:
        log.warning(note)
    trials = [
        (task, runner, seed, _record(out, task, runner, seed))
        for task, runner, seed in product(tasks, runners, range(seeds))
    ]
    runs = [_finished(path) for *_, path in trials]
    missing = [i for i, run in enumerate(runs) if run is None]
    if len(missing) < len(runs):
        log.info("%d of %d runs are already done", len(runs) - len(missing), len(runs))
    if effort and missing:
        for task in tasks:
            effort.prepare(task)
    with progress("Comparing strategies, runs", len(missing)) as advance:
        done = in_parallel(_run, [trials[i] for i in missing], jobs)
        for i, run in zip(missing, done, strict=True):
            runs[i] = run
            advance(1)
    log.info("Training on all labels, for the ceiling")
    return Results(
        metric=metric_name(tasks[0].tagset),
        ceilings={task.name: _ceiling(task, effort, out) for task in tasks},
        runs=[run for run in runs if run is not None],
        notes=leaks + _notes(tasks),
        zero_label={t.name: _score(t, effort, 0) for t in tasks if t.untrained.pretrained},
        setup={
            "version": version("lightdal"),
            # Results are shared, so a local encoder's folders are left out.
            "encoder": re.sub(r"^(vectors:)?/.*/", r"\1", tasks[0].encoder.name),
            "dimensions": tasks[0].projection.dimensions,
            "scheme": tasks[0].tagset.scheme,
        },
    )


def finished_run(task: Task, runner: StrategyRunner, seed: int, out: Path) -> Run:
    """One run: as it was kept under `out`, or else made now."""
    path = _record(out, task, runner, seed)
    return _finished(path) or _run(task, runner, seed, path)


def _run(task: Task, runner: StrategyRunner, seed: int, path: Path | None) -> Run:
    run = Run(runner.name, runner.sources, task.name, seed, runner.settings, curve=[])
    with one_thread():
        runner.run(task, run)
    if path:
        write_json(path, {"format": FORMAT, "run": run.to_json()})
    return run


def _record(out: Path | None, task: Task, runner: StrategyRunner, seed: int) -> Path | None:
    if out is None or runner.identity is None or task.identity is None:
        return None
    key = [task.identity, runner.name, runner.settings, runner.sources, runner.identity]
    return _kept(out, [*key, seed])


def _kept(out: Path, key: object) -> Path:
    return out / "finished" / f"{fingerprint([version('lightdal'), key])}.json"


def _finished(path: Path | None) -> Run | None:
    with suppress(InputError, KeyError, TypeError):  # Absent or damaged: it is run again.
        return Run.from_json(read_json(path, FORMAT)["run"]) if path else None
    return None


def _score(task: Task, effort: Good | None, sentences: int) -> float:
    """After so many of the pool's sentences."""
    ids = np.arange(sentences)
    if effort:
        return task.test.summary_of(effort.predictions(task, ids, 0)).score
    with one_thread():
        return task.test.summary(task.trained(ids) if sentences else task.untrained).score


def _ceiling(task: Task, effort: Good | None, out: Path | None) -> float:
    path = _kept(out, [task.identity, repr(effort)]) if out and task.identity else None
    if path:
        with suppress(InputError, KeyError):
            return read_json(path, FORMAT)["ceiling"]
    ceiling = _score(task, effort, len(task.pool.gold))
    if path:
        write_json(path, {"format": FORMAT, "ceiling": ceiling})
    return ceiling


def _leaks(task: Task) -> Iterator[str]:
    """Real corpora repeat a few sentences between splits. Half of them is a mistake."""
    test = [sentence.tokens for sentence in task.test.sentences]
    for name, what in (("pool", "the pool"), ("held_out", "those that give rewards")):
        if name in task.splits:
            seen = {sentence.tokens for sentence in task.splits[name].sentences}
            if (share := sum(words in seen for words in test) / len(test)) >= 0.5:
                yield (
                    f"{share:.0%} of the test sentences of {task.name} are also among {what}, "
                    "so its scores are too high."
                )


def _notes(tasks: Sequence[Task]) -> list[str]:
    """What reading had to change, each once, with the targets that it concerns."""
    targets: dict[str, dict[str, None]] = {}
    for task in tasks:
        for note in (note for split in task.splits.values() for note in split.sentences.notes):
            targets.setdefault(note, {})[task.name] = None
    notes = [f"{', '.join(names)}: {note}" for note, names in targets.items()]
    if any(task.tagset.scheme == "io" for task in tasks):
        notes.append("Scores are against IO gold, in which adjacent entities of one type merge.")
    return notes
