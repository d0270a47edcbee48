"""The SQLite file that is a project's source of truth. Rows are only ever added."""

import json
import logging
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cache, cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from filelock import BaseFileLock, FileLock, Timeout

from lightdal.corpus import Ints, Packed, Sentence, TagSet, offsets_of
from lightdal.errors import InputError
from lightdal.project.labels import Answer, Labels
from lightdal.project.pool import Entry
from lightdal.storage import replacing

log = logging.getLogger(__name__)
FILE = "project.db"
FORMAT = 1
APPLICATION = int.from_bytes(b"LDAL")
SECONDS_TO_WAIT = 600
TABLES = ("settings", "sentences", "events", "sent", "answers")


class Store:
    """A sentence's number is its row here and its position in the features, for ever."""

    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder = folder
        self.sql = connection.execute
        self._many = connection.executemany

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """On disk when the block ends. After an error, closing the store takes it all back."""
        self.sql("BEGIN IMMEDIATE")
        yield
        self.sql("COMMIT")

    def setting(self, name: str) -> Any:
        (value,) = self.sql("SELECT value FROM settings WHERE name = ?", [name]).fetchone()
        return value if isinstance(value, bytes) else json.loads(value)

    def column(self, query: str, *parameters: object) -> Ints:
        return np.array([value for (value,) in self.sql(query, parameters)], np.int64)

    @cached_property
    def tagset(self) -> TagSet:
        return TagSet(tuple(self.setting("labels")))

    @cached_property
    def lengths(self) -> Ints:
        return self.column("SELECT length FROM sentences ORDER BY number")

    @cached_property
    def sample(self) -> Ints:
        """The evaluation sample, in the random order in which it goes to the annotator."""
        return np.array(self.setting("evaluation"), np.int64)

    @cached_property
    def guide(self) -> Packed | None:
        """The gazetteer's tag codes for every sentence, if there was one."""
        if (codes := self.setting("guide")) is None:
            return None
        return Packed(np.frombuffer(codes, "<i2").astype(np.int32), offsets_of(self.lengths))

    def sentence(self, number: int) -> Sentence:
        name, text, edges, document, start = self.sql(
            "SELECT id, text, bounds, document, start FROM sentences WHERE number = ?",
            [int(number)],
        ).fetchone()
        bounds = tuple(map(tuple, json.loads(edges)))
        tokens = tuple([text[a:b] for a, b in bounds])
        where = f"sentence {name}"
        return Sentence(
            tokens, text=text, bounds=bounds, id=name, where=where, document=document, start=start
        )

    def words(self) -> list[tuple[str, ...]]:
        rows = self.sql("SELECT text, bounds FROM sentences ORDER BY number")
        return [tuple([text[a:b] for a, b in json.loads(edges)]) for text, edges in rows]

    def labels(self) -> Labels:
        rows = self.sql(
            "SELECT number, sentence, tags, origins, annotator, event, undoes FROM answers "
            "ORDER BY number"
        ).fetchall()
        undone = {row[-1] for row in rows}
        return Labels(
            Answer(sentence, _tuple(tags), _tuple(origins), annotator, event, number)
            for number, sentence, tags, origins, annotator, event, undoes in rows
            if undoes is None and number not in undone
        )

    def revision(self) -> int:
        """Grows with every answer."""
        return self.sql("SELECT coalesce(max(number), 0) FROM answers").fetchone()[0]

    def out(self, labels: Labels) -> Ints:
        """Sentences sent since the last `release` that have not come back."""
        sent = self.sql(
            "SELECT sentence, max(event) FROM sent WHERE event > "
            "(SELECT coalesce(max(number), 0) FROM events WHERE kind = 'release') GROUP BY sentence"
        )
        out = [
            number
            for number, event in sent
            if not labels.settled(number)
            and all(answer.event < event for answer in labels.answers.get(number, []))
        ]
        return np.array(out, np.int64)

    def add_event(self, kind: str, file: Path | None = None, digest: str | None = None) -> int:
        row = [kind, file and file.resolve().as_uri(), digest]
        added = self.sql("INSERT INTO events (kind, file, digest) VALUES (?, ?, ?)", row)
        return added.lastrowid or 0

    def add_sent(self, event: int, numbers: Iterable[int]) -> None:
        self._many("INSERT INTO sent VALUES (?, ?)", [(event, int(n)) for n in numbers])

    def add_answer(self, answer: Answer, event: int) -> Answer:
        tags, origins = (x and _json(x) for x in (answer.tags, answer.origins))
        added = self.sql(
            "INSERT INTO answers (event, sentence, tags, origins, annotator) VALUES (?,?,?,?,?)",
            [event, answer.sentence, tags, origins, answer.annotator],
        )
        return answer._replace(event=event, number=added.lastrowid or 0)

    def add_undo(self, answer: Answer, event: int) -> None:
        self.sql(
            "INSERT INTO answers (event, sentence, undoes) VALUES (?, ?, ?)",
            [event, answer.sentence, answer.number],
        )


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    path = folder / FILE
    if not path.is_file():
        raise InputError(f"{folder} is not a project: it has no {FILE}. `lightdal init` makes one.")
    with _connected(path) as connection:
        (application,) = connection.execute("PRAGMA application_id").fetchone()
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if application != APPLICATION:
            raise InputError(f"{path} is damaged, or was not written by lightdal")
        if version > FORMAT:
            raise InputError(
                f"{path} has format {version}, newer than the {FORMAT} that this lightdal reads: "
                "upgrade lightdal"
            )
        yield Store(folder, connection)


@contextmanager
def taking_turns(folder: Path) -> Iterator[None]:
    """For work that goes beyond one transaction. The lock can be nested, and dies with us."""
    lock = _lock(folder.resolve())
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another command on %s", folder)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@cache
def _lock(folder: Path) -> BaseFileLock:
    return FileLock(folder / ".lock")


def create_store(folder: Path, settings: Mapping[str, object], pool: Sequence[Entry]) -> None:
    """The file appears whole or not at all."""
    schema = (files(__package__) / "schema.txt").read_text("utf-8")
    guards = [
        f"CREATE TRIGGER no_{change.lower()}_of_{table} BEFORE {change} ON {table} "
        "BEGIN SELECT raise(ABORT, 'rows are only ever added'); END;"
        for table in TABLES
        for change in ("UPDATE", "DELETE")
    ]
    with replacing(folder / FILE) as draft, _connected(draft) as connection:
        connection.executescript(
            f"PRAGMA journal_mode = OFF; PRAGMA application_id = {APPLICATION}; "
            f"PRAGMA user_version = {FORMAT}; BEGIN; {schema} {''.join(guards)}"
        )
        connection.executemany(
            "INSERT INTO settings VALUES (?, ?)",
            [(name, x if isinstance(x, bytes) else _json(x)) for name, x in settings.items()],
        )
        connection.executemany(
            "INSERT INTO sentences VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (number, s.id, len(s), letters, sketch, copies, s.document, s.start, s.text, edges)
                for number, (s, letters, sketch, copies) in enumerate(pool)
                for edges in [_json(s.bounds)]
            ),
        )
        connection.execute("COMMIT")


@contextmanager
def _connected(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path, SECONDS_TO_WAIT, isolation_level=None)) as connection:
            connection.execute("PRAGMA synchronous = EXTRA")  # A commit outlives a power cut.
            yield connection
    except sqlite3.OperationalError as error:
        raise OSError(
            f"cannot use {path}: {error}. What was saved before is safe; "
            "if the disk is full, make room and run the command again."
        ) from None
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path} is damaged: {error}") from None


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _tuple(text: str | None) -> tuple[Any, ...] | None:
    return None if text is None else tuple(json.loads(text))
