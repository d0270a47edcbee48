"""Source and target corpora, and the terms on which strategies are compared on the targets."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from lightdal import crf
from lightdal.active import Budget, Unit
from lightdal.active.dataset import Dataset, as_corpus, sentences_of
from lightdal.active.results import Results
from lightdal.active.task import Setup, Task
from lightdal.corpus import Corpus, Scheme
from lightdal.corpus.read import GENERATED
from lightdal.errors import InputError, require_count
from lightdal.experiment import strategies
from lightdal.experiment.compare import compare
from lightdal.experiment.publish import publish, save_taggers
from lightdal.experiment.runner import Plan, StrategyRunner
from lightdal.experiment.workers import require_jobs
from lightdal.metrics import metric_name
from lightdal.modules.copying import DataModule
from lightdal.modules.fine_tuning import effort_named
from lightdal.taggers import TextTagger
from lightdal.taggers.own_encoder import require_tunable
from lightdal.taggers.pretrained import RichRNN
from lightdal.taggers.text import Effort, load_source, require_shared_labels
from lightdal.threads import one_thread

log = logging.getLogger(__name__)
SplitName = Literal["dev", "test"]
MOST_STEPS = 10**6
SAMPLE_NOTE = (
    "The bundled sample's figures say nothing about real text. "
    "For real corpora, add: --data.sources '[uner/da_ddt]' --data.targets '[uner/pt_bosque]'"
)


class TransferDataModule(DataModule):
    """Corpora to learn a strategy on, and corpora to try it on.

    Args:
        sources: Corpus names or folders to train on. Each needs a train and a reward split.
        targets: Corpora to compare on. Each needs a train and a report split.
        encoder: A Hugging Face id or folder, `vectors:FILE` or `hashed`. By default multilingual
            BERT, or the source tagger's.
        dimensions: How many principal components of the encoder's output the tagger sees: by
            default 256.
        head: The tagger: a linear-chain CRF (the default), or an RNN with 128 hidden units.
        pretrain: A corpus that the tagger is trained on before any episode or comparison.
        source_tagger: A saved tagger to start from instead, or `shipped`.
        scheme: The tags that the tagger learns and is scored against.
        labels: The label set, if the train splits lack some of it.
        reward_split: The held-out split that gives rewards.
        report_split: The split that targets are scored on.
        budget: How much is labelled in an episode and on a target.
        unit: What the budget counts.
        query_size: Sentences labelled between updates on a target.
        baselines: Strategies that run beside the learned one, with the same tagger and seeds.
        seeds: Runs per strategy and target.
        jobs: Processes for those runs; -1 for every core.
        effort: The tagger that is scored and saved. By default the `quick` one that chooses is
            scored, and a `good` one is saved, unless the head is an RNN.
        encoding: The files' text encoding, if it is ambiguous.
        tag_field: The column or key that holds the tags, if it is ambiguous.
        text_field: The column or key that holds the words, if it is ambiguous.
        tag_names: Names for integer tags: a list, `label2id` or `id2label`.
        read_as: The files' layout, if it is ambiguous: lines, prose or columns.
        language: The code of the language whose abbreviations apply to raw text.
        id_field: The column or key that names each document.
        offsets: What the offsets of spans count, if it is ambiguous.
    """

    def __init__(
        self,
        sources: Sequence[str | Path | Corpus] = ("sample/en",),
        targets: Sequence[str | Path | Corpus] = (),
        *,
        encoder: str | None = None,
        dimensions: int | None = None,
        head: Literal["crf", "rnn"] | None = None,
        pretrain: str | None = None,
        source_tagger: str | None = None,
        scheme: Scheme = "iob2",
        labels: list[str] | None = None,
        reward_split: SplitName = "dev",
        report_split: SplitName = "test",
        budget: int = 200,
        unit: Unit = "sentences",
        query_size: int = 1,
        baselines: Sequence[str] = ("random", "longest", "entropy"),
        seeds: int = 10,
        jobs: int = 1,
        effort: Effort | None = None,
        encoding: str | None = None,
        tag_field: str | int | None = None,
        text_field: str | int | None = None,
        tag_names: str | list[str] | dict[Any, Any] | None = None,
        read_as: str | None = None,
        language: str | None = None,
        id_field: str | int | None = None,
        offsets: str | None = None,
    ) -> None:
        super().__init__()
        require_count("seeds", seeds)
        require_jobs(jobs)
        if isinstance(sources, str | Corpus) or isinstance(targets, str | Corpus):
            raise InputError("sources and targets are lists of corpora, even of one")
        source = load_source(source_tagger, encoder)
        if pretrain and source:
            raise InputError("give pretrain or source_tagger, not both")
        if reward_split == report_split:
            raise InputError(f"rewards and reported scores cannot both come from {reward_split}")
        self.plan = Plan(Budget(budget, unit), query_size, effort_named(effort or "quick"))
        self.baselines = [strategies.runner(name, self.plan) for name in dict.fromkeys(baselines)]
        self.seeds, self.jobs = seeds, jobs
        self._setup = Setup(encoder, dimensions, head, source)
        recurrent = (source.head.kind if source else head) == "rnn"
        self._saved = effort_named(effort or ("quick" if recurrent else "good"))
        self.encoder = self._setup.open_encoder()
        if effort == "best":
            require_tunable(self.encoder)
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

        def dataset(text: str | Path | Corpus, *, target: bool) -> Dataset:
            corpus = as_corpus(text, **reading)
            return Dataset.checked(
                os.fspath(text) if isinstance(text, str | os.PathLike) else corpus.name,
                corpus.train,
                corpus.split(reward_split) if not target or reward_split in corpus.splits else None,
                corpus.split(report_split) if target else None,
                scheme=scheme,
                labels=labels,
            )

        # Everything is read here, so that a bad file stops the run before any long work.
        self.sources = [dataset(text, target=False) for text in sources]
        self.targets = [dataset(text, target=True) for text in targets]
        self.pretraining = None
        if pretrain:
            pool = sentences_of(pretrain, "train", **reading)
            self.pretraining = Dataset.checked(pretrain, pool, scheme=scheme)
        self._require_comparable()
        names = [dataset.name for dataset in (*self.sources, *self.targets)]
        self.notes = [SAMPLE_NOTE] if any(name.startswith("sample/") for name in names) else []

    def _require_comparable(self) -> None:
        names = [target.name for target in self.targets]
        if len(set(names)) < len(names):
            raise InputError("two targets have the same name")
        if len({metric_name(target.tagset) for target in self.targets}) > 1:
            raise InputError(
                "some targets are scored by entity F1 and some by accuracy: run them apart"
            )
        if self.pretraining and self.pretraining.name in names:
            raise InputError(
                f"{self.pretraining.name} is a target, so pretraining on it would leak its labels"
            )
        start = self.pretraining.tagset if self.pretraining else self._setup.source
        for dataset in (*self.sources, *self.targets):
            dataset.require_affordable(self.plan.budget)
            if start is not None:
                require_shared_labels(start.labels, dataset.tagset, dataset.name)

    def setup(self, stage: str) -> None:
        log.info("CRF kernels: %s", crf.isa())

    def train_dataloader(self) -> range:
        """A step may buy nothing, so the budget is no bound on them: the module ends the epoch."""
        return range(MOST_STEPS)

    def test_dataloader(self) -> range:
        return range(1)

    @cached_property
    def source_tasks(self) -> list[Task]:
        return self.prepared_sources(self.sources)

    def prepared_sources(self, sources: Sequence[Dataset]) -> list[Task]:
        if not sources:
            raise InputError("there is nothing to train on: name a corpus in data.sources")
        return self.task_setup.prepare(*sources)

    @cached_property
    def task_setup(self) -> Setup:
        """With the tagger pretrained, if it is to be."""
        if self.pretraining is None:
            return self._setup
        (task,) = self._setup.prepare(self.pretraining)
        log.info("Pretraining the tagger on %s", task.name)
        with one_thread():
            source = TextTagger.of(task.encoder, task.projection, task.trained())
            if source.head.kind == "rnn" and self._saved:
                source = RichRNN.beside(source, task.pool.text, task.pool.gold.values)
        return replace(self._setup, source=source)

    def compare(
        self,
        learned: StrategyRunner,
        out: Path,
        *,
        rewards: bool = False,
        notes: Sequence[str] = (),
        training: Sequence[dict[str, Any]] = (),
    ) -> Results:
        """Run `learned` and the baselines on the targets; write the report and the taggers."""
        if not self.targets:
            raise InputError("there is nothing to test on: name a corpus in data.targets")
        targets = [t if rewards else replace(t, held_out=None) for t in self.targets]
        tasks = self.task_setup.prepare(*targets)
        runners = [learned, *self.baselines]
        results = compare(
            tasks, runners, seeds=self.seeds, jobs=self.jobs, out=out, effort=self.plan.effort
        )
        self.plan.describe(results, tasks[0])
        others = [note for note in results.notes if not note.endswith(GENERATED)]
        results.notes = [*self.notes, *notes, *others]
        results.training = list(training)
        save_taggers(results, tasks, learned.name, self._saved, out)
        publish(results, out)
        return results
