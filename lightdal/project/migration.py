"""Opening a project's store, and bringing one of format 1 up to date."""

import logging
import os
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from lightdal.corpus import Packed, TagSet, offsets_of
from lightdal.corpus.sentence import runs
from lightdal.errors import InputError
from lightdal.project.learning.features import Files
from lightdal.project.learning.start import Start
from lightdal.project.record.folder import BACKUP, STORE, require_project, write_lock
from lightdal.project.record.sample import SIZE
from lightdal.project.record.shards import add_shards, shards_of
from lightdal.project.record.store import APPLICATION, FORMAT, Store, as_json
from lightdal.screen import counted
from lightdal.storage import replacing

log = logging.getLogger(__name__)
OLD_FEATURES = {"small": "features.npy", "rich": "detail.npy"}
OLD_HISTORY = ("answers", "sent", "events")
NEVER_REFITTED = 10**15


def open_store(folder: Path) -> Store:
    require_project(folder)
    store = Store(folder)
    try:
        if _format(store) == FORMAT:
            return store
        if not (os.access(folder, os.W_OK) and os.access(folder / STORE, os.W_OK)):
            with closing(store):
                return _read_only_copy(store)
        with write_lock(folder):
            if _format(store) < FORMAT:
                _upgrade(store)
        return store
    except BaseException:
        store.close()
        raise


def _format(store: Store) -> int:
    path, version = store.folder / STORE, int(store.value("PRAGMA user_version"))
    if store.value("PRAGMA application_id") != APPLICATION:
        raise InputError(f"{path} is damaged, or was not written by lightdal")
    if version > FORMAT:
        raise InputError(
            f"{path} has format {version}, newer than the {FORMAT} that this lightdal reads: "
            "upgrade lightdal"
        )
    return version


def _read_only_copy(store: Store) -> Store:
    copy = Store(store.folder, ":memory:")
    store.copy_to(copy)
    _migrate(copy)
    copy.sql("PRAGMA query_only = ON")
    return copy


def _upgrade(store: Store) -> None:
    """The store changes in one transaction, so a kill leaves it in one format or the other."""
    with replacing(store.folder / BACKUP) as draft, closing(Store(store.folder, draft)) as backup:
        store.copy_to(backup)
    _migrate(store)
    log.info("%s now has format %s. Its old store is kept as %s.", store.folder, FORMAT, BACKUP)
    _adopt_features(store)


def _migrate(store: Store) -> None:
    with store.transaction():
        old = {table: store.sql(f"SELECT * FROM {table} ORDER BY rowid") for table in OLD_HISTORY}
        for table in OLD_HISTORY:
            store.sql(f"DROP TABLE {table}")
        store.create_tables()
        words = store.words(range(store.value("SELECT count(*) FROM sentences")))
        add_shards(store, 0, words, shuffled=False)
        labels, sample, count = store.setting("labels"), store.setting("evaluation"), len(words)
        store.insert("sample", [(n, place / count) for place, n in enumerate(sample, 1)])
        usual = len(sample) == min(SIZE, count // 10)
        store.add_settings(sample_size=None if usual else len(sample))
        settings = {"keys": labels, "head": store.setting("head"), "words": NEVER_REFITTED}
        Start(settings, store.setting("weights"), store.setting("rich weights")).add_to(store)

        history = _History(store, old["events"][0][2] if old["events"] else None)
        detail = {"sentences": [[0, count]], "share": len(sample) / count, "wait": True}
        detail |= {"files": store.setting("texts"), "labels": {"add": {x: x for x in labels}}}
        summary = f"{counted(count, 'sentence')}, and the labels {', '.join(labels)}"
        history.add("init", summary, detail)
        if (codes := store.setting("guide")) is not None:
            content = as_json({"names": _names(codes, words, TagSet(tuple(labels)))})
            store.insert("guides", [(history.add("guide", "a gazetteer"), content)])
        history.carry_over(old, as_json(labels))


class _History:
    """Format 1 has one event for a sitting of `annotate`. Now each answer and undo is one."""

    def __init__(self, store: Store, time: str | None) -> None:
        self.store, self.time = store, time or store.value("SELECT CURRENT_TIMESTAMP")
        self.count = 0

    def add(self, kind: str, summary: str, detail: object = None, *rest: object) -> int:
        """`rest` is what it undoes, its file and that file's digest."""
        self.count += 1
        head = self.count, kind, self.time, None, summary, detail and as_json(detail)
        self.store.insert("events", [(*head, *rest, *[None] * (4 - len(rest)))])
        return self.count

    def carry_over(self, old: dict[str, list[Any]], labels: str) -> None:
        answers, sent = defaultdict(list), defaultdict(list)
        for row in old["answers"]:
            answers[row[1]].append(row)
        for event, sentence in old["sent"]:
            sent[event].append(sentence)
        # A sitting's answers may have come after events that began later, and keep their order.
        steps: list[tuple[int, int, Any]] = []
        latest = 0
        for row in old["answers"]:
            steps.append((latest := max(latest, row[1]), 1, row))
        steps += [(row[0], 0, row) for row in old["events"]]
        renumbered: dict[int, int] = {}
        event_of: dict[int, int] = {}
        people = defaultdict[int, set[str]](set)
        for _, is_answer, row in sorted(steps, key=lambda step: step[:2]):
            if not is_answer:
                number, kind, self.time, file, digest = row
                if kind != "annotate":
                    summary = _summary(kind, len(answers[number] or sent[number]), file)
                    new = renumbered[number] = self.add(kind, summary, None, None, file, digest)
                    self.store.insert("sent", [(new, sentence) for sentence in sent[number]])
                continue
            number, event, sentence, tags, origins, annotator, undoes = row
            name = self.store.sentence(sentence).id
            if undoes is not None:
                self.add("undo", f"undid change {event_of[undoes]}", None, event_of[undoes])
                continue
            event_of[number] = renumbered.get(event) or self.add(
                "answer",
                f"{'answered' if tags else 'skipped'} sentence {name}",
                {"numbers": [sentence], "ids": [name]},
            )
            # Only two named people could dispute then, and an answer without a name corrected.
            corrects = annotator is None and len(people[sentence]) == 1
            people[sentence] |= {annotator} if annotator and tags else set()
            said = tags, origins, annotator, labels, corrects, False, None
            self.store.insert("answers", [(None, event_of[number], sentence, *said)])


def _summary(kind: str, count: int, file: str | None) -> str:
    name = unquote(file or "")
    return {
        "select": f"{counted(count, 'sentence')} to {name}",
        "teach": f"{counted(count, 'answer')} from {name}",
        "release": "put back the sentences that were out",
    }.get(kind, name)


def _names(codes: bytes, words: list[tuple[str, ...]], tagset: TagSet) -> dict[str, list[str]]:
    """Format 1 has only the gazetteer's tags, from which the names that it found are read off."""
    tags = Packed(np.frombuffer(codes, "<i2").clip(0), offsets_of([*map(len, words)]))
    names: dict[str, dict[str, None]] = {label: {} for label in tagset.labels}
    for number, sentence in enumerate(words):
        for start, end, label in runs(tagset.decode(tags[number])) if tags[number].any() else ():
            names[label][" ".join(sentence[start:end])] = None
    return {label: list(found) for label, found in names.items()}


def _adopt_features(store: Store) -> None:
    """This spares encoding the text again, which is what happens if they are lost."""
    start = Start.latest(store)
    assert start
    files = Files(store.folder, start)
    paths = {kind: store.folder / OLD_FEATURES[kind] for kind in files.widths}
    offsets = offsets_of(store.column("SELECT length FROM sentences ORDER BY number"))
    with suppress(OSError, ValueError, EOFError):
        old = {kind: np.load(path, mmap_mode="r") for kind, path in paths.items()}
        if all(old[kind].shape == (offsets[-1], width) for kind, width in files.widths.items()):
            for count, (digest, numbers) in enumerate(shards_of(store)):
                first, stop = int(offsets[numbers[0]]), int(offsets[numbers[-1] + 1])
                files.append(count, first, digest, {k: x[first:stop] for k, x in old.items()})
        for path in paths.values():
            path.unlink()
