"""A new project's store."""

import hashlib
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from lightdal.active.task import Setup
from lightdal.corpus import TagSet
from lightdal.corpus.sentence import runs
from lightdal.errors import InputError
from lightdal.project.learning.saved import STAMP
from lightdal.project.learning.start import encoder_settings
from lightdal.project.migration import open_store
from lightdal.project.record.folder import LOCK, STORE, TAGGER, is_project, require_free, write_lock
from lightdal.project.record.guides import add_gazetteer
from lightdal.project.record.history import add_event
from lightdal.project.record.labelset import fresh_keys
from lightdal.project.record.ledger import Ledger
from lightdal.project.record.store import HISTORY, Store
from lightdal.project.record.texts import Texts, add_texts
from lightdal.storage import PathLike, fingerprint, replacing
from lightdal.taggers import CRFTagger
from lightdal.taggers.text import SHIPPED, load_source, load_tagger, shared_labels

log = logging.getLogger(__name__)


def setup_for(
    encoder: str | None, source_tagger: PathLike | None, tagset: TagSet, earlier: Path | None
) -> Setup:
    """Unless told otherwise, the shipped tagger is the source if it knows a label."""
    if source := load_source(source_tagger, encoder):
        source.require_shared_labels(tagset)
        if not isinstance(source.head, CRFTagger):
            raise InputError("a project starts from a CRF tagger, such as `lightdal train` saves")
    elif earlier and not encoder:
        with closing(open_store(earlier)) as store:
            encoder = store.setting("encoder")
    setup = Setup(encoder, source=source)
    if source_tagger is not None:
        return setup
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


def earlier_project(texts: Texts) -> Path | None:
    if len(texts.projects) > 1:
        raise InputError(
            f"{texts.projects[1]} is a second project among the texts, and only one can be built "
            "on: export its labels, list that file in its place, and then teach it"
        )
    return next(iter(texts.projects), None)


def create(
    folder: Path,
    texts: Texts,
    tagset: TagSet,
    setup: Setup,
    names: Mapping[str, Sequence[str]] | None,
    settings: Mapping[str, object],
    *,
    wait: bool,
) -> bool:
    """False if this very project was begun there before. Nothing is encoded yet."""
    words = hashlib.sha256(ascii([sentence.tokens for sentence in texts.sentences]).encode())
    about = [words.hexdigest(), list(map(str, texts.projects)), tagset.labels, names, settings]
    order = fingerprint([*about, setup.open_encoder().name, setup.source and setup.source.labels])
    # The lock also finds out, before the long work, whether we can write there.
    with _gone_on_failure(folder), write_lock(folder):
        if is_unfinished(folder):
            with closing(open_store(folder)) as store:
                if store.setting("order") == order:
                    return False
        require_free(folder)
        _write(folder, texts, tagset, setup, names, {**settings, "order": order}, wait)
    return True


@contextmanager
def _gone_on_failure(folder: Path) -> Iterator[None]:
    """If it is made here, and holds nothing but the lock."""
    is_new = not folder.exists()
    try:
        yield
    except InputError:
        if is_new and not is_project(folder):
            with suppress(OSError):
                (folder / LOCK).unlink(missing_ok=True)
                folder.rmdir()
        raise


def is_unfinished(folder: Path) -> bool:
    """Whether `init` stopped before there was a tagger."""
    return is_project(folder) and not (folder / TAGGER / STAMP).exists()


def _write(
    folder: Path,
    texts: Texts,
    tagset: TagSet,
    setup: Setup,
    names: Mapping[str, Sequence[str]] | None,
    settings: Mapping[str, object],
    wait: bool,
) -> None:
    """The file appears whole or not at all."""
    for stale in folder.glob(f".????????.{STORE}"):  # What killed commands left.
        stale.unlink()
    with replacing(folder / STORE) as draft, closing(Store(folder, draft)) as store:
        store.sql("PRAGMA journal_mode = MEMORY")
        with store.transaction():
            store.create_tables()
            store.add_settings(**settings, **encoder_settings(setup.open_encoder(), setup.source))
            if not (earlier := earlier_project(texts)):
                labels = {"add": fresh_keys(tagset.labels, ())}
                add_texts(store, Ledger(), texts, "init", wait=wait, labels=labels)
            else:
                _carry_over(earlier, store, tagset)
                if texts.sentences:
                    add_texts(store, Ledger().updated(store), texts, "add", wait=wait)
            if names is not None:
                add_gazetteer(store, Ledger().updated(store).labels, names)


def _carry_over(earlier: Path, store: Store, tagset: TagSet) -> None:
    """All its history, followed by the change to the labels that are asked for."""
    with closing(open_store(earlier)) as old, old.transaction("DEFERRED"):
        for table in HISTORY:
            store.insert(table, old.sql(f"SELECT * FROM {table}"))
    ledger = Ledger().updated(store)
    given = (answer for standing in ledger.standing.values() for answer in standing.answers)
    used = {label for answer in given for *_, label in runs(answer.tags or ())}
    if missing := sorted(used - set(tagset.labels)):
        raise InputError(
            f"{earlier} has answers with {', '.join(missing)}, which --labels must list too"
        )
    before = ledger.tagset.labels
    if tagset.labels != before:
        add = [label for label in tagset.labels if label not in before]
        drop = [label for label in before if label not in tagset.labels]
        edit, summary = ledger.labels.edit(ledger.used_keys, add, drop=drop)
        keys = ledger.labels.after(edit, 0).keys
        edit = {**edit, "order": [keys[label] for label in tagset.labels]}
        add_event(store, "labels", summary or "reordered", {"labels": edit})
    if ledger.standing:
        log.info("The earlier project's answers were carried over.")
