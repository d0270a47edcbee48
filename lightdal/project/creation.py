"""From raw text to a new project's folder."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lightdal.active.task import Setup
from lightdal.corpus import TagSet
from lightdal.corpus.limits import brief, check_labels
from lightdal.corpus.options import listed
from lightdal.encoders import cached_views
from lightdal.errors import InputError
from lightdal.leaqi import Guide, suggestions
from lightdal.project import evaluation
from lightdal.project.folder import require_free, unmake, write_lock
from lightdal.project.model import Model, starting_point
from lightdal.project.pool import gather
from lightdal.project.store import create_store, open_store
from lightdal.project.texts import Texts
from lightdal.taggers import CRFTagger, TextTagger
from lightdal.taggers.course import Course
from lightdal.taggers.text import SHIPPED, load_tagger, shared_labels

log = logging.getLogger(__name__)


def checked_labels(labels: str | Sequence[str]) -> TagSet:
    names = tuple(name for label in listed(labels) if (name := " ".join(label.split())))
    if not names:
        raise InputError("a project needs at least one label, as in --labels PER,LOC")
    for name in names:
        if name == "O" or name[:2] in ("B-", "I-") or not name.isprintable():
            raise InputError(
                f"{brief(name)} cannot be a label: give the entity types alone, as in PER,LOC"
            )
    check_labels("--labels", len(names), "Merge the rare ones, or leave them out.")
    return TagSet(names)


def with_shipped_start(setup: Setup, tagset: TagSet) -> Setup:
    """The shipped tagger is the source if it knows a label, and has the project's encoder."""
    shipped = load_tagger(SHIPPED)
    known = shared_labels(shipped.labels, tagset)
    if not known or setup.open_encoder().name != shipped.encoder.name:
        return setup
    log.info(
        "Starting from the shipped tagger, which knows %s; --source-tagger none turns that off. "
        "It learned on Universal NER (Mayhew et al. 2024), and is under CC BY-SA 4.0.",
        ", ".join(known),
    )
    return Setup(source=shipped)


def create(
    folder: Path,
    texts: Texts,
    tagset: TagSet,
    setup: Setup,
    guide: Guide | None,
    sample_size: int | None,
    seed: int,
) -> None:
    if setup.source:
        setup.source.require_shared_labels(tagset)
        if not isinstance(setup.source.head, CRFTagger):
            raise InputError("a project starts from a CRF tagger, such as `lightdal train` saves")
    earlier = texts.earlier
    sentences = earlier.sentences + texts.sentences
    if not (pool := gather(sentences, len(earlier.sentences))):
        raise InputError("the texts hold no sentences")
    if (sample_size or 0) >= len(pool):
        raise InputError(
            f"--evaluation {sample_size} would leave none of the {len(pool):,} sentences to learn "
            "from: choose a smaller sample"
        )
    encoder, words = setup.open_encoder(), [entry.sentence.tokens for entry in pool]
    with write_lock(folder):  # Also finds out, before the long work, whether we can write there.
        require_free(folder)
        encoded = cached_views(encoder, words, "the text")
        sample = evaluation.draw(len(pool), sample_size, np.random.default_rng([seed, 0]), earlier)
        start = TextTagger.of(encoder, *setup.fit_to(encoded.first, tagset))
        course = Course(encoded, start, np.empty(0, int), sample).enriched(setup.source)
        settings = starting_point(course.start) | {
            "labels": tagset.labels,
            "seed": seed,
            "texts": texts.files,
            "evaluation": sample,
            "guide": guide and suggestions(guide, words, tagset).values.astype("<i2").tobytes(),
        }
        create_store(folder, settings, pool, earlier.history)
        try:
            with open_store(folder) as store:
                model = Model(store)
                model.save_features(encoded)
                model.current()
        except KeyboardInterrupt:
            raise KeyboardInterrupt("The project is made: go on with select or annotate.") from None
        except OSError as error:
            unmake(folder)
            raise OSError(f"{error}. No project was made: make room, and run this again.") from None
    log.info(
        "%s has %s sentences and %s tokens; %s duplicates were merged. "
        "%s sentences are set aside for evaluation.\nIts labels are %s.",
        folder,
        *(f"{n:,}" for n in (len(pool), encoded.offsets[-1], len(sentences) - len(pool))),
        len(sample),
        ", ".join(map(repr, tagset.labels)),
    )
    if earlier.history.get("answers"):
        log.info("The earlier project's answers were carried over.")
        if added := [label for label in tagset.labels if label not in earlier.labels]:
            log.info(
                "They mark no %s. If their sentences have any, export them, correct them and "
                "teach that file, or the tagger learns to miss them.",
                " or ".join(added),
            )
    if any(sentence.tags for sentence in sentences):
        log.info("The labels in the texts were not imported: `lightdal teach` does that.")
