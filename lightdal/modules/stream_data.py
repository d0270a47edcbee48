"""A stream of sentences with its guide, and the terms on which learners are compared on it."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lightdal import crf
from lightdal.active import Budget
from lightdal.active.dataset import Dataset, as_corpus, sentences_of
from lightdal.active.results import Results
from lightdal.active.task import DIMENSIONS, Setup, Task
from lightdal.corpus import Corpus, Scheme
from lightdal.corpus.names import SAMPLES
from lightdal.errors import InputError, require_count, require_range
from lightdal.experiment.compare import compare
from lightdal.experiment.guidance import Guidance
from lightdal.experiment.guided import NAME as GUIDED
from lightdal.experiment.guided import guided_runner, save_outcomes
from lightdal.experiment.mistakes import erring, note_on
from lightdal.experiment.publish import publish
from lightdal.experiment.runner import Plan
from lightdal.experiment.strategies import HAND_MADE, runner
from lightdal.experiment.token_level import learner_plans, require_gates, sweep
from lightdal.experiment.workers import require_jobs
from lightdal.leaqi.guides import Guide
from lightdal.leaqi.imitation import ImitationSettings
from lightdal.modules.copying import DataModule
from lightdal.ranker import shipped_ranker
from lightdal.storage import fingerprint

log = logging.getLogger(__name__)
SENTENCE_LEVEL = (*HAND_MADE, "ranker", GUIDED)
QUERY_SIZE = 5


class StreamDataModule(DataModule):
    """Labelled text whose gold tags stand in for the expert, and a guide.

    Args:
        pool: A file, or a corpus (its train split): the stream.
        test: A file, or a corpus (its test split), to score on. By default the pool's corpus.
        guide: `file:PATH`, `hf:MODEL`, `llm:MODEL@URL`, `gazetteer:PATH`, `tagger:DIR`,
            `dictionary:FILE[,MAPPING]`, `keyphrases[:LABEL]`, `column:FIELD[,ABSTENTION...]`, a
            function from words to tags, or a list of several.
            Only the bundled sample brings one of its own, a gazetteer.
        encoder: A Hugging Face id or folder, `vectors:FILE` or `hashed`. By default multilingual
            BERT.
        dimensions: How many principal components of the encoder's output the learners see.
        scheme: The tags that are learned and scored against.
        labels: The label set, if the pool lacks some of it.
        budget: A cap on the expert's answers. Without one, a run is a whole pass.
        baselines: Token-level learners that run beside `leaqi`, with the same seeds. With a
            budget, also `guided` and other strategies that label whole sentences.
        b: One value or several to compare at, in place of the model's.
        threshold: Likewise for `margin-threshold` and `frugal`, in place of their own.
        seeds: Runs per learner.
        jobs: Processes for those runs; -1 for every core.
        encoding: The files' text encoding, if it is ambiguous.
        tag_field: The column or key that holds the gold tags, if it is ambiguous.
        text_field: The column or key that holds the words, if it is ambiguous.
        tag_names: Names for integer tags: a list, `label2id` or `id2label`.
        read_as: The files' layout, if it is ambiguous: lines, prose or columns.
        language: The code of the language whose abbreviations apply to raw text.
        id_field: The column or key that names each document.
        offsets: What the offsets of spans count, if it is ambiguous.
        mistakes: The share of entities that the expert gets wrong in the comparison.
    """

    def __init__(
        self,
        pool: str | Path | Corpus = "sample/en",
        test: str | Path | Corpus | None = None,
        *,
        guide: str | Path | Guide | Callable[..., Any] | list[str] | None = None,
        encoder: str | None = None,
        dimensions: int = DIMENSIONS,
        scheme: Scheme = "iob2",
        labels: list[str] | None = None,
        budget: int | None = None,
        baselines: Sequence[str] = ("dagger", "active-dagger", "margin-threshold", "frugal"),
        b: float | Sequence[float] = (),
        threshold: float | Sequence[float] = (),
        seeds: int = 5,
        jobs: int = 1,
        encoding: str | None = None,
        tag_field: str | int | None = None,
        text_field: str | int | None = None,
        tag_names: str | list[str] | dict[Any, Any] | None = None,
        read_as: str | None = None,
        language: str | None = None,
        id_field: str | int | None = None,
        offsets: str | None = None,
        mistakes: float = 0.0,
    ) -> None:
        super().__init__()
        require_count("seeds", seeds)
        require_jobs(jobs)
        require_range("the rate of mistakes", mistakes, 0, 1)
        names = list(dict.fromkeys(["leaqi", *baselines]))
        self.strategies = [name for name in names if name in SENTENCE_LEVEL]
        self.learners = [name for name in names if name not in SENTENCE_LEVEL]
        if self.strategies and budget is None:
            raise InputError(f"{self.strategies[0]} needs a budget of tokens: give --data.budget N")
        self.budget, self.b, self.threshold = budget, sweep(b), sweep(threshold)
        for name in self.learners:
            learner_plans(name, budget, self.b, self.threshold)
        require_gates(self.learners, self.b, self.threshold)
        if guide is None and not (isinstance(pool, str) and pool in SAMPLES):
            raise InputError("this pool needs a guide, such as --data.guide gazetteer:PATH")
        guide = f"gazetteer:{pool}" if guide is None else guide
        self.seeds, self.jobs, self.mistakes = seeds, jobs, mistakes
        self._setup = Setup(encoder, dimensions)

        # Everything is read here, so that a bad file or guide stops the run before any long work.
        reading: dict[str, Any] = {
            "encoding": encoding,
            "tag_field": tag_field,
            "text_field": text_field,
            "tag_names": tag_names,
            "read_as": read_as,
            "language": language,
            "id_field": id_field,
            "offsets": offsets,
        }
        corpus = as_corpus(pool, **reading)
        if test is None and "test" not in corpus.splits:
            raise InputError(f"{corpus.name} has no test split: name one with --data.test")
        self.dataset = Dataset.checked(
            corpus.name if isinstance(pool, Corpus) else os.fspath(pool),
            sentences_of(corpus, "train"),
            test=corpus.test if test is None else sentences_of(test, "test", **reading),
            scheme=scheme,
            labels=labels,
        )
        self.guidance = Guidance.of(
            guide, self.dataset, pool, test or pool, lambda: self.task, **reading
        )

    def setup(self, stage: str) -> None:
        log.info("CRF kernels: %s", crf.isa())

    def train_dataloader(self) -> "_Steps":
        return _Steps(len(self.dataset.pool))

    def test_dataloader(self) -> range:
        return range(1)

    @cached_property
    def task(self) -> Task:
        return self._setup.prepare(self.dataset)[0]

    def identity(self) -> str:
        """Stands for what a pass depends on. Nothing in it is rounded, so machines agree on it."""
        task, parts = self.task, self.task.splits.values()
        text = [[(s.tokens, s.tags) for s in part.sentences] for part in parts]
        features = [task.encoder.name, task.projection.basis.shape]
        return fingerprint(
            [text, features, task.tagset.names, self.guidance.identity(), self.budget]
        )

    def compare(self, settings: ImitationSettings, out: Path) -> Results:
        """Run `leaqi` with these settings, and the baselines at its `b`; write the report."""
        b = self.b or [settings.b]
        runners = [
            entry.runner(self.guidance)
            for name in self.learners
            for entry in learner_plans(name, self.budget, b, self.threshold, settings)
        ]
        plan = Plan(Budget(self.budget or 1, "tokens"), QUERY_SIZE)
        runners += [
            guided_runner(self.guidance, plan, shipped_ranker())
            if name == GUIDED
            else runner(name, plan)
            for name in self.strategies
        ]
        runners = [erring(each, self.mistakes) for each in runners]
        results = compare([self.task], runners, seeds=self.seeds, jobs=self.jobs, out=out)
        results.unit, results.budget = "tokens" if self.strategies else "queries", self.budget
        results.notes += self.guidance.notes
        results.notes += [note_on(self.mistakes, self.dataset.tagset)] * bool(self.mistakes)
        if run := next((run for run in results.runs if run.strategy == GUIDED), None):
            save_outcomes(self.task, self.guidance, np.array(run.chosen, int), out / GUIDED)
            log.info("Saved the taggers of %s in %s", GUIDED, out / GUIDED)
        publish(results, out)
        return results


class _Steps:
    """A step per sentence. The learner keeps its own place in the stream, so there is no state
    to save here; having the methods tells Lightning that resuming within the epoch is safe.
    """

    def __init__(self, count: int) -> None:
        self.count = count

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.count))

    def state_dict(self) -> dict[str, int]:
        return {}

    def load_state_dict(self, state: dict[str, int]) -> None:
        pass
