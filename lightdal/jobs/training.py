"""Train the tagger that is delivered, from a file or a project."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import numpy as np

from lightdal.active.dataset import Text, as_corpus, sentences_of
from lightdal.active.task import Setup
from lightdal.corpus import UNKNOWN, Ints, Sentence, TagSet
from lightdal.corpus.names import on_disk
from lightdal.corpus.synonyms import renamed
from lightdal.encoders import Encoded, Encoder, cached_views
from lightdal.encoders.detail import sampled
from lightdal.errors import InputError, require_choice, require_count, require_range
from lightdal.project.evaluation import BootstrapScore, Sample, judges
from lightdal.project.folder import belongs_to_a_project, is_project
from lightdal.project.model import Model
from lightdal.project.store import open_store
from lightdal.storage import PathLike, output_folder
from lightdal.taggers import TextTagger, load_tagger
from lightdal.taggers.course import Course
from lightdal.taggers.own_encoder import require_tunable
from lightdal.taggers.supervision import codes_of, labelled, tagset_of
from lightdal.taggers.text import Effort, load_source

log = logging.getLogger(__name__)
MOST_UNLABELLED_WORDS = 300_000


def train(
    file: Text,
    out: PathLike,
    *,
    texts: PathLike | Iterable[PathLike | Sentence] = (),
    effort: Effort | None = None,
    encoder: str | None = None,
    dimensions: int | None = None,
    source_tagger: PathLike | None = None,
    labels: str | Sequence[str] = (),
    seed: int = 0,
    encoding: str | None = None,
    tag_field: str | int | None = None,
    text_field: str | int | None = None,
    tag_names: str | Sequence[str] | None = None,
    read_as: str | None = None,
    language: str | None = None,
    id_field: str | int | None = None,
    offsets: str | None = None,
) -> TextTagger:
    """Save a tagger in `out` and return it; the arguments are `lightdal train`'s.

    `file` is labelled text, a corpus (its train split), sentences, or a project. `texts` is
    unlabelled text of the same kind. The effort is `good`, or `quick` with `dimensions` or a
    source tagger that has an RNN head.
    """
    require_choice("effort", effort or "good", get_args(Effort))
    require_count("the seed", seed, least=0)
    require_range("the seed", seed, 0, 2**32 - 1)
    if belongs_to_a_project(Path(out).absolute()):
        raise InputError(f"{out} is a project's own, and would be replaced: name another folder")
    reading: dict[str, Any] = {
        "encoding": encoding,
        "tag_field": tag_field,
        "text_field": text_field,
        "tag_names": tag_names,
        "language": language,
        "id_field": id_field,
        "offsets": offsets,
    }
    setup = Setup(encoder, dimensions, source=load_source(source_tagger, encoder))
    recurrent = setup.source and setup.source.head.kind == "rnn"
    effort = effort or ("quick" if dimensions or recurrent else "good")
    # Labelled text is never raw, so lines and prose describe the texts, and columns the file.
    ours, theirs = (None, read_as) if read_as in ("lines", "prose") else (read_as, None)
    job = _Job(Path(out), effort, seed, _read(texts, reading | {"read_as": theirs}))
    path = on_disk(os.fspath(file)) if isinstance(file, str | os.PathLike) else None
    if path and is_project(path):
        if labels:
            raise InputError(f"{path} is a project, which brings its own labels: name no others")
        with open_store(path) as store:
            return job.on_project(Model(store), setup, own_start=source_tagger is None)
    corpus = sentences_of(file, "train", **reading | {"read_as": ours})
    known = labelled(corpus, corpus.name, left_out=effort == "quick")
    others = [sentence for sentence in corpus if not any(sentence.tags or ())]
    return job.on_sentences(known, others, tagset_of(known, corpus.name, labels), setup)


def _read(
    texts: PathLike | Iterable[PathLike | Sentence], reading: dict[str, Any]
) -> list[Sentence]:
    sentences: list[Sentence] = []
    for text in [texts] if isinstance(texts, str | os.PathLike) else texts:
        sentences += [text] if isinstance(text, Sentence) else as_corpus(text, **reading)
    return sentences


@dataclass(frozen=True)
class _Job:
    out: Path
    effort: Effort
    seed: int
    texts: list[Sentence]

    def on_sentences(
        self, known: list[Sentence], others: list[Sentence], tagset: TagSet, setup: Setup
    ) -> TextTagger:
        tags, source = codes_of(known, tagset), setup.source
        if source:
            source.require_shared_labels(tagset)
            theirs = renamed(source.labels, tagset.labels)
            if dropped := [label for label in theirs if label not in tagset.labels]:
                log.info("Dropping the source's %s; --labels keeps labels", ", ".join(dropped))
        encoder = setup.open_encoder()
        self._check(encoder)
        parts = [
            cached_views(encoder, [sentence.tokens for sentence in known], "the labelled text")
        ]
        if words := self._unlabelled([*others, *self.texts]):
            parts.append(cached_views(encoder, words, "the unlabelled text"))
        text = Encoded.joined(parts)
        start = TextTagger.of(encoder, *setup.fit_to(text.first, tagset))
        course = Course(text, start, np.arange(len(known), len(text)))
        course = course if self.effort == "quick" else course.enriched(source)
        return self._deliver(course, np.arange(len(known)), tags)

    def on_project(self, model: Model, setup: Setup, *, own_start: bool) -> TextTagger:
        """With no other wishes, the project's own features serve, and nothing is encoded again."""
        store, labels = model.store, model.store.labels()
        if not (examples := model.examples(labels)):
            raise InputError(
                f"{store.folder} has no labels to learn from yet: select a batch and teach it"
            )
        if own_start and setup == Setup() and model.is_good and not self.texts:
            self._check(model.encoder)
            course = model.course(rich=self.effort != "quick")
            tags = np.concatenate(list(examples.values()))
            tagger = self._deliver(course, np.array(list(examples)), tags)
        else:
            setup = setup if setup.source else _inherited(setup, model, own_start)
            words = store.words()
            known = [Sentence(words[n], labels.current[n].tags) for n in examples]
            others = [Sentence(words[n]) for n in model.unlabelled.tolist() if n not in examples]
            tagger = self.on_sentences(known, others, store.tagset, setup)
        _report(tagger, model)
        return tagger

    def _check(self, encoder: Encoder) -> None:
        if self.effort == "best":
            require_tunable(encoder)
        output_folder(self.out)

    def _unlabelled(self, sentences: list[Sentence]) -> list[tuple[str, ...]]:
        if self.effort == "quick":
            if self.texts:
                log.info("A quick tagger learns from labels alone, so --texts is not used")
            return []
        lengths = np.array([len(sentence) for sentence in sentences], int)
        if lengths.sum() > MOST_UNLABELLED_WORDS:
            counts = f"{MOST_UNLABELLED_WORDS:,}", f"{lengths.sum():,}"
            log.info("Using a random %s of the %s unlabelled words", *counts)
        return [sentences[i].tokens for i in sampled(lengths, MOST_UNLABELLED_WORDS)]

    def _deliver(self, course: Course, ids: Ints, tags: Ints) -> TextTagger:
        labels = course.start.labels
        counts = (f"{n:,}" for n in (len(ids), (tags != UNKNOWN).sum(), len(labels)))
        log.info("Training on %s sentences, with %s tagged words and %s labels", *counts)
        if self.effort == "best":
            from lightdal.modules.fine_tuning import fine_tuned  # Loads Lightning.

            with fine_tuned(course, ids, tags, self.seed) as tagger:
                tagger.save(self.out)
        else:
            course.tagger(ids, tags).save(self.out)
        log.info("Saved a %s tagger for %s in %s", self.effort, ", ".join(labels), self.out)
        return load_tagger(self.out)


def _inherited(setup: Setup, model: Model, own_start: bool) -> Setup:
    """The project's encoder and source tagger, as far as the options leave room for them."""
    if setup.encoder in (None, model.store.setting("encoder")):
        setup = replace(setup, encoder=model.encoder.name, pins=model.encoder.pins())
    if not (own_start and model.untrained.pretrained):
        return setup
    if setup.pins is not None and setup.dimensions in (None, model.projection.dimensions):
        return Setup(source=model.start(rich=False))
    log.info("The project's source tagger has another encoder or dimensions, so it is not used")
    return setup


def _report(tagger: TextTagger, model: Model) -> None:
    """Its score on the evaluation sample, beside that of the project's own tagger."""
    gold = judges(model.store, model.store.labels())
    if not any(codes.any() for codes in gold.values()):
        log.info("There is no score: the evaluation sample has no labelled entity yet.")
        return
    numbers, sample = np.array(list(gold)), Sample(list(gold.values()), model.store.tagset)
    words = [model.store.sentence(number).tokens for number in numbers]
    ours = sample.f1(tagger.lattice(Encoded.of(tagger.encoder, words)))[:, -1]
    theirs = sample.f1(model.current().predict(model.delivered_features(numbers)))[:, -1]
    score, lead = (100 * np.array(BootstrapScore.of(draws)) for draws in (ours, ours - theirs))
    log.info(
        "F1 on the evaluation sample (%s sentences): %.1f (%.1f to %.1f), "
        "which is %+.1f (%+.1f to %+.1f) against the project's own tagger.",
        *(f"{len(numbers):,}", *score, *lead),
    )
