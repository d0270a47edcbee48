"""The SQLite file that is a project's source of truth. Rows are only ever added."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

import numpy as np

from lightdal.corpus import Ints, Packed, Sentence, TagSet, offsets_of
from lightdal.errors import InputError
from lightdal.project.files import name_of
from lightdal.project.folder import STORE, require_project
from lightdal.project.labels import Answer, Labels
from lightdal.project.pool import Entry
from lightdal.storage import replacing

FORMAT = 1
APPLICATION = int.from_bytes(b"LDAL")
SECONDS_TO_WAIT = 600
HISTORY = ("events", "sent", "answers")
TABLES = ("settings", "sentences", *HISTORY)
Tables = Mapping[str, Sequence[tuple[Any, ...]]]
Kind = Literal["select", "release", "teach", "annotate", "export"]


class Store:
    """A sentence's number is its row here and its position in the features, for ever."""

    def __init__(self, folder: Path, connection: sqlite3.Connection) -> None:
        self.folder = folder
        self.sql = connection.execute
        self._connection = connection

    @contextmanager
    def transaction(self, mode: Literal["IMMEDIATE", "DEFERRED"] = "IMMEDIATE") -> Iterator[None]:
        """On disk when the block ends, and taken back if it fails. `DEFERRED` is for reading."""
        with self._connection:
            self.sql(f"BEGIN {mode}")
            yield

    def setting(self, name: str) -> Any:
        """None if the version that made the project had no such setting."""
        row = self.sql("SELECT value FROM settings WHERE name = ?", [name]).fetchone()
        (value,) = row or ["null"]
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

    def history(self) -> Tables:
        return {table: self.sql(f"SELECT * FROM {table}").fetchall() for table in HISTORY}

    def events(self, kind: Kind) -> list[int]:
        return self.column("SELECT number FROM events WHERE kind = ?", kind).tolist()

    def kinds_of(self, digest: str | None) -> set[Kind]:
        """The commands that have written or read a file with this content."""
        return {kind for (kind,) in self.sql("SELECT kind FROM events WHERE digest = ?", [digest])}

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

    def add_event(self, kind: Kind, file: Path | None = None, digest: str | None = None) -> int:
        row = [kind, file and name_of(file), digest]
        added = self.sql("INSERT INTO events (kind, file, digest) VALUES (?, ?, ?)", row)
        return added.lastrowid or 0

    def add_sent(self, event: int, numbers: Iterable[int]) -> None:
        _insert(self._connection, "sent", [(event, int(n)) for n in numbers])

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
    require_project(folder)
    path = folder / STORE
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


def create_store(
    folder: Path, settings: Mapping[str, object], pool: Sequence[Entry], history: Tables
) -> None:
    """The file appears whole or not at all."""
    schema = (files(__package__) / "schema.txt").read_text("utf-8")
    guards = [
        f"CREATE TRIGGER no_{change.lower()}_of_{table} BEFORE {change} ON {table} "
        "BEGIN SELECT raise(ABORT, 'rows are only ever added'); END;"
        for table in TABLES
        for change in ("UPDATE", "DELETE")
    ]
    tables: Tables = {
        "settings": [(key, x if isinstance(x, bytes) else _json(x)) for key, x in settings.items()],
        "sentences": [
            (number, s.id, len(s), letters, sketch, s.document, s.start, s.text, _json(s.bounds))
            for number, (s, letters, sketch) in enumerate(pool)
        ],
        **history,
    }
    with replacing(folder / STORE) as draft, _connected(draft) as connection:
        connection.executescript(
            f"PRAGMA journal_mode = OFF; PRAGMA application_id = {APPLICATION}; "
            f"PRAGMA user_version = {FORMAT}; BEGIN; {schema} {''.join(guards)}"
        )
        for table, rows in tables.items():
            _insert(connection, table, rows)
        connection.execute("COMMIT")


def _insert(connection: sqlite3.Connection, table: str, rows: Sequence[tuple[Any, ...]]) -> None:
    if rows:
        places = ",".join("?" * len(rows[0]))
        connection.executemany(f"INSERT INTO {table} VALUES ({places})", rows)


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
