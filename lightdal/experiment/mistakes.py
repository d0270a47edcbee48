"""An expert who errs. For one seed, every strategy meets the same mistakes."""

import copy
from dataclasses import replace
from functools import partial

import numpy as np

from lightdal.active.results import Run
from lightdal.active.task import Task
from lightdal.corpus import Ints, Packed, TagSet
from lightdal.corpus.sentence import runs
from lightdal.experiment.runner import StrategyRunner


def erring(runner: StrategyRunner, rate: float) -> StrategyRunner:
    if not rate:
        return runner
    identity = None if runner.identity is None else [runner.identity, "mistakes", rate]
    return replace(runner, run=partial(_run, runner, rate), identity=identity)


def note_on(rate: float, tagset: TagSet) -> str:
    what = "tags" if tagset.scheme == "plain" else "entities"
    return (
        f"The expert errs on {100 * rate:g}% of the {what}. The test sentences and the ceiling "
        "have the right labels."
    )


def _run(runner: StrategyRunner, rate: float, task: Task, run: Run) -> None:
    gold = mistaken(task.pool.gold, task.tagset, rate, np.random.default_rng([run.seed, 0, 3]))
    task = copy.copy(task)  # Unlike `replace`, this keeps what the task has worked out.
    vars(task)["splits"] = task.splits | {"pool": replace(task.pool, gold=gold)}
    runner.run(task, run)


def mistaken(gold: Packed, tagset: TagSet, rate: float, rng: np.random.Generator) -> Packed:
    """With probability `rate`, a plain tag becomes another, and an entity meets with a slip."""
    if tagset.scheme == "plain":
        other = gold.values + rng.integers(1, max(len(tagset), 2), len(gold.values))
        wrong = rng.random(len(gold.values)) < rate
        return Packed(np.where(wrong, other % len(tagset), gold.values), gold.offsets)
    answers = Packed(gold.values.copy(), gold.offsets)
    for sentence in range(len(gold)):
        for entity in runs(tagset.decode(gold[sentence])):
            if rng.random() < rate:
                _slip(answers[sentence], entity, tagset, rng)
    return answers


def _slip(
    codes: Ints, entity: tuple[int, int, str], tagset: TagSet, rng: np.random.Generator
) -> None:
    """One of the kinds that are possible here: it is missed, it gets another label, an edge moves
    by a word, or another word of the sentence is taken for one like it.
    """
    start, end, label = entity
    free = np.flatnonzero(codes == 0).tolist()
    edges = [(start + 1, end), (start, end - 1)] * (end - start > 1)
    edges += [(start - 1, end)] * (start - 1 in free) + [(start, end + 1)] * (end in free)
    kinds: list[list[list[tuple[int, int, str]]]] = [
        [[]],
        [[(start, end, other)] for other in tagset.labels if other != label],
        [[(first, last, label)] for first, last in edges],
        [[entity, (word, word + 1, label)] for word in free],
    ]
    possible = [kind for kind in kinds if kind]
    ways = possible[rng.integers(len(possible))]
    codes[start:end] = 0
    for first, last, name in ways[rng.integers(len(ways))]:
        codes[first:last] = tagset.encode([f"B-{name}", *[f"I-{name}"] * (last - first - 1)])
