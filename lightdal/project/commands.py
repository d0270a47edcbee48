"""`Project`, with a method for each labelling command."""

import logging
import sqlite3
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from lightdal.active import Budget, Unit
from lightdal.active.task import Setup
from lightdal.corpus import Sentence, read_corpus, read_rows, write_corpus
from lightdal.corpus.limits import LONG_SENTENCE
from lightdal.corpus.options import Options
from lightdal.corpus.write import format_for
from lightdal.errors import InputError, require_count
from lightdal.leaqi import open_gazetteer
from lightdal.project import creation, outputs
from lightdal.project.files import digest
from lightdal.project.folder import require_free, write_lock
from lightdal.project.model import Model
from lightdal.project.selection import choose, strategy_for
from lightdal.project.session import Session
from lightdal.project.status import status_of
from lightdal.project.store import open_store
from lightdal.project.teaching import Import, Lesson, report
from lightdal.project.texts import read_texts
from lightdal.storage import PathLike
from lightdal.taggers.text import load_source

log = logging.getLogger(__name__)


class Project:
    """The project in `folder`, which `Project.init` made. Its tagger is at `folder/tagger`.

    Nothing is held between calls, so other processes may work on the same folder. The keywords
    from `encoding` on mean what they do in `read_corpus`.
    """

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder).absolute()
        with open_store(Path(folder)):
            pass

    def __repr__(self) -> str:
        return f"Project({str(self.folder)!r})"

    def __fspath__(self) -> str:
        return str(self.folder)

    @classmethod
    def init(
        cls,
        folder: PathLike,
        texts: PathLike | Iterable[PathLike | Sentence],
        labels: str | Sequence[str],
        *,
        encoder: str | None = None,
        source_tagger: PathLike | None = None,
        gazetteer: PathLike | None = None,
        evaluation: int | None = None,
        seed: int = 0,
        encoding: str | None = None,
        tag_field: str | int | None = None,
        text_field: str | int | None = None,
        tag_names: str | Sequence[str] | None = None,
        read_as: str | None = None,
        language: str | None = None,
        id_field: str | int | None = None,
        offsets: str | None = None,
    ) -> Self:
        """Split and encode the texts, and set `evaluation` random sentences aside.

        One of the texts may be a project, whose sentences, answers and sample are carried over.
        Labels for people, places or organisations start from the shipped tagger, unless
        `source_tagger` is "none" or another one.
        """
        tagset = creation.checked_labels(labels)
        require_count("the seed", seed, least=0)
        require_count("the evaluation sample", evaluation or 0, least=0)
        require_free(Path(folder))
        source = load_source(source_tagger, encoder)
        guide = open_gazetteer(gazetteer, tagset.labels, encoding) if gazetteer else None
        read = partial(
            read_corpus,
            encoding=encoding,
            tag_field=tag_field,
            text_field=text_field,
            tag_names=tag_names,
            read_as=read_as,
            language=language,
            id_field=id_field,
            offsets=offsets,
        )
        given = read_texts(texts, read, tagset)
        setup = Setup(encoder if encoder or source else given.earlier.encoder, source=source)
        if source_tagger is None:
            setup = creation.with_shipped_start(setup, tagset)
        creation.create(Path(folder), given, tagset, setup, guide, evaluation, seed)
        return cls(folder)

    def select(
        self,
        budget: int,
        out: PathLike,
        *,
        unit: Unit = "sentences",
        strategy: str | None = None,
        policy: PathLike | None = None,
        format: str | None = None,
        release: bool = False,
    ) -> list[Sentence]:
        """Write the next batch, and return its sentences with their suggested tags, if any.

        They are not chosen again while they are out. `release` first puts back all that are out.
        """
        out, limit = Path(out), Budget(budget, unit)
        format = format_for(out, format)
        with self._model() as model, write_lock(self.folder):
            store, labels = model.store, model.store.labels()
            outputs.require_writable(store, out)
            busy = np.empty(0, np.int64) if release else store.out(labels)
            batch = choose(
                model, labels, busy, limit, strategy_for(strategy, policy, model, limit.unit)
            )
            if not batch.numbers and outputs.is_still_out(store, out):
                raise InputError(
                    f"no sentence is left for this budget, and {out} is a batch that is still out: "
                    "label and teach it, or give --release to choose from its sentences again"
                )
            if format == "label-studio":
                config = outputs.write_config(store.tagset.labels, out)
                log.info("Label Studio's labelling config is in %s", config)
            outputs.back_up(store, out)
            # The file comes first: one that is not recorded can still be labelled and taught.
            outputs.write_batch(batch, format, out)
            with store.transaction():
                if release:
                    store.add_event("release")
                store.add_sent(store.add_event("select", out, digest(out)), batch.numbers)
        tokens = sum(map(len, batch.sentences))
        log.info(
            "Wrote %s sentences (%s tokens) to %s as %s; %s are from the evaluation sample",
            *(f"{len(batch.numbers):,}", f"{tokens:,}", out, format, batch.from_sample),
        )
        if len(longest := max(batch.sentences, key=len, default=())) > LONG_SENTENCE:
            log.warning(
                "One of them has %s tokens. A budget in tokens (--unit tokens) passes over such.",
                f"{len(longest):,}",
            )
        if spare := budget - (tokens if unit == "tokens" else len(batch.numbers)):
            log.info("No other sentence is left that fits the last %s %s.", f"{spare:,}", unit)
        if len(busy):
            log.info(
                "Still out from earlier batches: %s. --release puts them back.", f"{len(busy):,}"
            )
        return batch.sentences

    def teach(
        self,
        file: PathLike,
        *,
        confirmed: bool = False,
        skip_unknown: bool = False,
        encoding: str | None = None,
        tag_field: str | int | None = None,
        text_field: str | int | None = None,
        tag_names: str | Sequence[str] | None = None,
        read_as: str | None = None,
        language: str | None = None,
        id_field: str | int | None = None,
        offsets: str | None = None,
    ) -> Lesson:
        """Import all of an export or none of it, and retrain.

        Args:
            confirmed: Somebody read every row, so unchanged suggestions and empty rows count.
            skip_unknown: Leave out rows whose text is not in the project, and do not refuse them.
        """
        with open_store(self.folder) as store:
            labels = store.tagset.labels
        options = Options.of(
            encoding, tag_field, text_field, tag_names, read_as, language, id_field, offsets
        )
        rows, notes = read_rows(file, replace(options, labels=labels))
        with self._model() as model, write_lock(self.folder):
            lesson = Import(model.store, Path(file), confirmed, skip_unknown).run(rows, notes)
            report(lesson)
            _retrain(model)
        return lesson

    def annotate(self) -> None:
        """Ask about single tokens in the terminal, until the person quits."""
        from rich.console import Console

        from lightdal.project.keyboard import keys
        from lightdal.project.terminal import converse

        if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout)):
            raise InputError("annotate needs a terminal; elsewhere, use select and teach")
        with self._model() as model:
            try:
                with keys() as pressed, ThreadPoolExecutor(1) as worker:
                    session = Session(model, worker)
                    converse(session, pressed, Console(highlight=False))
            except KeyboardInterrupt:
                _retrain(model)
                raise
            if session.prompt is None:
                log.info("Nothing is left in doubt. select can still choose any unread sentence.")
            log.info("Saved %s answers", f"{session.answered:,}")
            _retrain(model)

    def status(self) -> dict[str, Any]:
        """What `lightdal status --json` prints."""
        with self._model() as model:
            return status_of(model)

    def export(self, out: PathLike, *, format: str | None = None) -> int:
        """Write the labelled sentences in the order of the texts, and return how many."""
        out = Path(out)
        format = format_for(out, format)
        with self._model() as model:
            store = model.store
            outputs.require_writable(store, out)
            sentences = [
                replace(store.sentence(number), tags=now.tags, origins=now.origins)
                for number, now in sorted(store.labels().current.items())
            ]
            outputs.back_up(store, out)
            count = write_corpus(sentences, format, out)
            log.info("Wrote %s sentences to %s as %s", f"{count:,}", out, format)
            # Labels get out even of a read-only folder.
            with suppress(sqlite3.OperationalError):
                store.add_event("export", out, digest(out))
            try:
                model.current()
            except (InputError, OSError) as error:
                log.warning("The tagger is behind the labels, and cannot be renewed: %s", error)
        return count

    @contextmanager
    def _model(self) -> Iterator[Model]:
        with open_store(self.folder) as store:
            yield Model(store)


def _retrain(model: Model) -> None:
    try:
        model.current()
    except OSError as error:
        raise OSError(
            f"the labels are saved, but the tagger could not be ({error}). "
            "The next command will try again."
        ) from None
