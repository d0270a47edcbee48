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
from lightdal.project.learning.appraising import appraisals
from lightdal.project.learning.evaluation import BootstrapScore, Sample, judges
from lightdal.project.learning.model import Heads, Model
from lightdal.project.learning.offers import settled_tags
from lightdal.project.record.folder import belongs_to_a_project, is_project
from lightdal.project.workspace import Workspace
from lightdal.storage import PathLike, output_folder
from lightdal.taggers import TextTagger, load_tagger
from lightdal.taggers.appraisal import sentences_with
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
        with Workspace(path) as space:
            return job.on_project(space, setup, own_start=source_tagger is None)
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
        ancestor = source.training if source else None
        course = Course(text, start, np.arange(len(known), len(text)), ancestor=ancestor)
        course = course if self.effort == "quick" else course.enriched(source)
        return self._deliver(course, np.arange(len(known)), tags)

    def on_project(self, space: Workspace, setup: Setup, *, own_start: bool) -> TextTagger:
        """With no other wishes, the project's own features serve, and nothing is encoded again."""
        if not space.ledger.labelled.keys() - space.ledger.sampled:
            raise InputError(
                f"{space.folder} has no labels to learn from yet: select a batch and teach it"
            )
        model = space.model()
        heads, numbers = space.heads(model), model.examples.numbers
        others = np.setdiff1d(model.unlabelled, numbers)
        others = others[sampled(model.ledger.text.lengths[others], MOST_UNLABELLED_WORDS)]
        if own_start and setup == Setup() and heads.good and not self.texts:
            tagger = self._as_the_project(model, heads, others)
        else:
            setup = setup if setup.source else _inherited(setup, model, own_start)
            codes = settled_tags(model, heads.delivered)
            known = sentences_with(space.store.words(numbers), codes, model.ledger.tagset)
            unknown = list(map(Sentence, space.store.words(others)))
            tagger = self.on_sentences(known, unknown, model.ledger.tagset, setup)
        _report(tagger, model, heads)
        return tagger

    def _as_the_project(self, model: Model, heads: Heads, others: Ints) -> TextTagger:
        self._check(model.features.encoder())
        if self.effort != "best":
            heads = heads if self.effort == "good" else heads._replace(good=None)
            tagger = model.for_text(heads) if heads.good else _small(model.for_text(heads))
            appraisal = appraisals(model, heads, thorough=True).standalone
            return self._saved(tagger.with_appraisal(appraisal))
        count = len(numbers := model.examples.numbers)
        text, start = model.features.raw(np.concatenate([numbers, others])), model.untrained
        course = Course(
            text, model.for_text(start), np.arange(count, len(text)), (), model.ancestor
        )
        return self._deliver(course, np.arange(count), settled_tags(model, heads.delivered).values)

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
            from lightdal.modules.fine_tuning import appraisal_of, fine_tuned  # Loads Lightning.

            appraisal = appraisal_of(course, ids, tags, self.seed)
            with fine_tuned(course, ids, tags, self.seed) as tagger:
                return self._saved(tagger.with_appraisal(appraisal))
        return self._saved(course.appraised_tagger(ids, tags))

    def _saved(self, tagger: TextTagger) -> TextTagger:
        tagger.save(self.out)
        log.info("Saved a %s tagger for %s in %s", self.effort, ", ".join(tagger.labels), self.out)
        if (training := tagger.training) and training.score is not None:
            metric = "Accuracy" if tagger.head.tagset.scheme == "plain" else "F1"
            log.info("%s is %.1f on %s.", metric, 100 * training.score, training.scored_on)
        return load_tagger(self.out)


def _small(tagger: TextTagger) -> TextTagger:
    return TextTagger.of(tagger.encoder, tagger.projection, tagger.head)


def _inherited(setup: Setup, model: Model, own_start: bool) -> Setup:
    """The project's encoder and source tagger, as far as the options leave room for them."""
    if setup.encoder in (None, model.store.setting("encoder")):
        encoder = model.features.encoder()
        setup = replace(setup, encoder=encoder.name, pins=encoder.pins())
    if not (own_start and model.untrained.quick.pretrained):
        return setup
    dimensions = model.features.start.projection.dimensions
    if setup.pins is not None and setup.dimensions in (None, dimensions):
        return Setup(
            source=replace(_small(model.for_text(model.untrained)), training=model.ancestor)
        )
    log.info("The project's source tagger has another encoder or dimensions, so it is not used")
    return setup


def _report(tagger: TextTagger, model: Model, own: Heads) -> None:
    """Its score on the evaluation sample, beside that of the project's own tagger."""
    if not (sample := Sample.of(model.ledger)):
        log.info("There is no score: the evaluation sample has no labelled entity yet.")
        return
    numbers = judges(model.ledger)
    ours = sample.f1(tagger.lattice(Encoded.of(tagger.encoder, model.store.words(numbers))))[:, -1]
    theirs = sample.f1(own.delivered.predict(model.features.delivered(numbers)))[:, -1]
    score, lead = (100 * np.array(BootstrapScore.of(draws)) for draws in (ours, ours - theirs))
    log.info(
        "F1 on the evaluation sample (%s sentences): %.1f (%.1f to %.1f), "
        "which is %+.1f (%+.1f to %+.1f) against the project's own tagger.",
        *(f"{len(numbers):,}", *score, *lead),
    )
