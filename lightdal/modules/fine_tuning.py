"""The `best` tagger: the encoder is fine-tuned, and a `good` tagger is then trained on it."""

import logging
import signal
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, get_args

import numpy as np
import torch
from lightning import Callback, Trainer
from torch.utils.data import DataLoader

from lightdal.active.task import Task
from lightdal.corpus import UNKNOWN, Ints, Packed, Sentence, offsets_of
from lightdal.encoders import Encoded, Encoder, Projection, cached_views
from lightdal.encoders.detail import sampled
from lightdal.encoders.precision import chosen_precision
from lightdal.errors import require_choice
from lightdal.experiment.effort import Good
from lightdal.modules.tagger import TaggerModule
from lightdal.progress import progress
from lightdal.storage import cache_folder, output_folder
from lightdal.taggers import CRFTagger, TextTagger, load_tagger
from lightdal.taggers.appraisal import Appraisal, Trial, appraised
from lightdal.taggers.course import Course
from lightdal.taggers.lessons import lessons
from lightdal.taggers.text import Effort
from lightdal.takeaway.digest import Digest
from lightdal.takeaway.packaging import obstacle

log = logging.getLogger(__name__)
SETTINGS: dict[str, Any] = {"frozen": 0.5, "learning_rate": 3e-3, "encoder_learning_rate": 1e-4}
UNLABELLED_WORDS, REHEARSED_WORDS = 100_000, 15_000
TRUST_IN_FROZEN = 0.3
HANDICAP = 0.3
"""In log-odds: what the rehearsal loses by lacking a third of the labels."""


@contextmanager
def fine_tuned(
    course: Course, ids: Ints, tags: Ints, seed: int, *, to_keep: bool = True
) -> Iterator[TextTagger]:
    """The tagger's encoder lies in a temporary folder until the block ends: save it or use it.

    The tagger on the frozen encoder is where fine-tuning starts and what the last head is pulled
    towards, so that a few labels cannot undo what it knows. One that is `to_keep` also gets what
    `package` needs to know of its text.
    """
    frozen = course.tagger(ids, tags)
    if not (tags != UNKNOWN).any():
        yield frozen
        return
    others = np.setdiff1d(course.practice(UNLABELLED_WORDS), ids)
    before = course.text.take(np.concatenate([ids, others]))
    with TemporaryDirectory(dir=output_folder(cache_folder() / "tuning")) as name:
        folder = Path(name)
        labelled = [each for each in course.sentences(ids, tags) if any(each.tags or ())]
        encoder = _tuned(frozen, labelled, folder / "tagger", seed)
        text = cached_views(encoder, before.words, "the text anew", folder)
        projection = Projection.fit(text.first, dimensions=frozen.projection.dimensions)
        head = CRFTagger(frozen.head.tagset, projection.dimensions)
        start, unlabelled = TextTagger.of(encoder, projection, head), np.arange(len(ids), len(text))
        after = Course(text, start, unlabelled).following(frozen, before, TRUST_IN_FROZEN)
        tagger = after.tagger(np.arange(len(ids)), tags)
        if to_keep and not obstacle(tagger):
            Digest.fit(tagger, text).save(tagger)
        yield tagger


def appraisal_of(course: Course, ids: Ints, tags: Ints, seed: int) -> Appraisal:
    """For what `fine_tuned` gives. An encoder recalls the labels that tuned it, so none of them
    can judge it. One rehearsal, without a third of the labels and on less text, stands in.
    """
    gold, tagset = course.gold(ids, tags), course.start.head.tagset
    trials, seen = [], ids
    for seen, unseen in islice(course.folds(ids, tags, 3), 1):
        seen, unseen = (x[sampled(gold.lengths[x], REHEARSED_WORDS)] for x in (seen, unseen))
        log.info(
            "Rehearsing on %s sentences, to measure and calibrate the tagger", f"{len(seen):,}"
        )
        others = np.setdiff1d(course.practice(REHEARSED_WORDS), ids[unseen])
        smaller = replace(course, unlabelled=others)
        with fine_tuned(smaller, ids[seen], gold.take(seen).values, seed, to_keep=False) as tagger:
            words = [course.text.words[i] for i in ids[unseen]]
            lattice = tagger.lattice(Encoded.of(tagger.encoder, words))
        trials.append(Trial.of(lattice, gold.take(unseen).values, tagset, is_fold=True))
    on = f"{{}} of its training sentences, by a tagger fine-tuned alike on {len(seen):,} others"
    return appraised(
        course.training(ids, tags), trials, course.habit._replace(handicap=HANDICAP), on
    )


def _tuned(start: TextTagger, sentences: list[Sentence], folder: Path, seed: int) -> Encoder:
    TextTagger.of(start.encoder, start.projection, start.head).save(folder)
    tags = list(start.head.tagset.names)
    module = TaggerModule(fine_tune=True, tags=tags, tagger=str(folder), **SETTINGS)
    batches = list(lessons(sentences, np.random.default_rng(seed)))
    edges = offsets_of([len(batch) for batch in batches])
    loader: DataLoader[Sentence] = DataLoader(
        [sentence for batch in batches for sentence in batch],  # type: ignore[arg-type]
        batch_sampler=[list(range(*edges[i : i + 2])) for i in range(len(batches))],
        collate_fn=list,
    )
    log.info("Fine-tuning the encoder, in %s steps", f"{len(batches):,}")
    with _quietly(), torch.random.fork_rng(), progress("Fine-tuning", len(batches)) as advance:
        torch.manual_seed(seed)
        Trainer(
            max_epochs=1,
            devices=1,
            precision="bf16-mixed" if chosen_precision(int8=False) == "bfloat16" else "32-true",
            callbacks=[_Advancing(advance)],
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        ).fit(module, loader)
    module.network.sample = ()  # Only the encoder is kept, so its statistics need no measuring.
    module.save_tagger(folder)
    return load_tagger(folder).encoder


class _Advancing(Callback):
    def __init__(self, advance: Callable[[int], None]) -> None:
        self.advance = advance

    def on_train_batch_end(self, *_: Any) -> None:
        self.advance(1)


@contextmanager
def _quietly() -> Iterator[None]:
    """The user did not set up this Trainer, so its remarks are not for them."""
    lightning = logging.getLogger("lightning.pytorch")
    level, on_ctrl_c = lightning.level, signal.getsignal(signal.SIGINT)
    lightning.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except SystemExit as stop:  # Lightning's answer to Ctrl-C, after which it ignores the key.
        if not isinstance(stop.__context__, KeyboardInterrupt):
            raise
        signal.signal(signal.SIGINT, on_ctrl_c)
        raise KeyboardInterrupt("Fine-tuning starts again with the same command.") from None
    finally:
        lightning.setLevel(level)


@dataclass(frozen=True)
class Best(Good):
    name: ClassVar[Effort] = "best"

    def predictions(self, task: Task, ids: Ints, seed: int) -> Ints:
        tags = task.pool.gold.take(ids).values
        with fine_tuned(task.course, ids, tags, seed, to_keep=False) as tagger:
            tagged = tagger.tag(task.test.sentences)
        return Packed.of([task.tagset.encode(sentence.tags or ()) for sentence in tagged]).values

    def save(self, task: Task, ids: Ints, folder: Path) -> None:
        lesson = task.course, ids, task.pool.gold.take(ids).values, 0
        appraisal = appraisal_of(*lesson)
        with fine_tuned(*lesson) as tagger:
            tagger.with_appraisal(appraisal).save(folder)


def effort_named(name: Effort) -> Good | None:
    require_choice("effort", name, get_args(Effort))
    return {"good": Good(), "best": Best()}.get(name)
