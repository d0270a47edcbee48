"""The SQLite file that is a project's source of truth. `schema.txt` describes its tables."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

import numpy as np

from lightdal.corpus import Ints, Sentence
from lightdal.errors import InputError
from lightdal.project.record.folder import STORE

FORMAT = 2
APPLICATION = int.from_bytes(b"LDAL")
SECONDS_TO_WAIT = 600
ROWS_PER_QUERY = 2000
"""Longer reads are cut up, so that they keep no writer waiting."""
HISTORY = ("sentences", "shards", "sample", "events", "sent", "answers", "guides", "advice")
Numbers = Sequence[int] | Ints


class Store:
    """One connection, which threads take turns at."""

    def __init__(self, folder: Path, path: Path | str | None = None) -> None:
        self.folder = folder
        self.turn, self._written = threading.RLock(), 0
        with self._using():
            self._connection = sqlite3.connect(
                path or folder / STORE,
                SECONDS_TO_WAIT,
                isolation_level=None,
                check_same_thread=False,
            )
        self.sql("PRAGMA synchronous = EXTRA")  # A commit outlives a power cut.

    @property
    def uncommitted(self) -> bool:
        """Whether a transaction has written what may yet be taken back."""
        return self._connection.in_transaction and self._connection.total_changes > self._written

    def close(self) -> None:
        with self.turn:
            self._connection.close()

    def sql(self, query: str, *parameters: object) -> list[Any]:
        with self._using():
            return self._connection.execute(query, parameters).fetchall()

    def value(self, query: str, *parameters: object) -> Any:
        """The first cell, or None."""
        return next((row[0] for row in self.sql(query, *parameters)), None)

    def column(self, query: str, *parameters: object) -> Ints:
        return np.array([value for (value,) in self.sql(query, *parameters)], np.int64)

    def insert(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        places = ",".join("?" * len(self.sql(f"PRAGMA table_info({table})")))
        with self._using():
            self._connection.executemany(f"INSERT INTO {table} VALUES ({places})", rows)

    @contextmanager
    def transaction(self, mode: Literal["IMMEDIATE", "DEFERRED"] = "IMMEDIATE") -> Iterator[None]:
        """On disk when the outermost block ends, or else taken back. `DEFERRED` is for reading."""
        with self._using():
            if self._connection.in_transaction:
                yield
                return
            with self._connection:
                self.sql(f"BEGIN {mode}")
                self._written = self._connection.total_changes
                yield

    def create_tables(self) -> None:
        """Statement by statement, since a script would end the transaction that this is in."""
        statement = ""
        for line in (files(__package__) / "schema.txt").read_text("utf-8").splitlines(True):
            if sqlite3.complete_statement(statement := statement + line):
                self.sql(statement)
                statement = ""
        for table in ("settings", "starts", *HISTORY):
            for change in ("update", "delete"):
                self.sql(
                    f"CREATE TRIGGER IF NOT EXISTS no_{change}_of_{table} BEFORE {change} "
                    f"ON {table} BEGIN SELECT raise(ABORT, 'rows are only ever added'); END"
                )
        self.sql(f"PRAGMA application_id = {APPLICATION}")
        self.sql(f"PRAGMA user_version = {FORMAT}")

    def copy_to(self, other: "Store") -> None:
        with self._using():
            self._connection.backup(other._connection)

    def setting(self, name: str) -> Any:
        """None if there is no such setting."""
        value = self.value("SELECT value FROM settings WHERE name = ?", name)
        return value if isinstance(value, bytes) else json.loads(value or "null")

    def add_settings(self, **settings: object) -> None:
        rows = ((name, x if isinstance(x, bytes) else as_json(x)) for name, x in settings.items())
        self.insert("settings", rows)

    def cells(self, columns: str, numbers: Numbers) -> Iterator[Any]:
        """Those columns of these sentences, in this order."""
        query = (
            f"SELECT {columns} FROM (SELECT key AS place, value FROM json_each(?)) "
            "CROSS JOIN sentences ON number = value ORDER BY place"
        )
        for first in range(0, len(numbers), ROWS_PER_QUERY):
            yield from self.sql(
                query, as_json([*map(int, numbers[first : first + ROWS_PER_QUERY])])
            )

    def words(self, numbers: Numbers) -> list[tuple[str, ...]]:
        rows = self.cells("text, bounds", numbers)
        return [tuple([text[a:b] for a, b in json.loads(edges)]) for text, edges in rows]

    def sentences(self, numbers: Numbers) -> list[Sentence]:
        return [_sentence(*row) for row in self.cells("id, text, bounds, document, start", numbers)]

    def sentence(self, number: int) -> Sentence:
        return self.sentences([number])[0]

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self.turn:
                yield
        except sqlite3.OperationalError as error:
            raise OSError(
                f"cannot use {self.folder / STORE}: {error}. What was saved before is safe; "
                "if the disk is full, make room and run the command again."
            ) from None
        except sqlite3.ProgrammingError:
            raise
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.folder / STORE} is damaged: {error}") from None


def _sentence(name: str, text: str, edges: str, document: str | None, start: int) -> Sentence:
    bounds = tuple(map(tuple, json.loads(edges)))
    tokens, where = tuple([text[a:b] for a, b in bounds]), f"sentence {name}"
    return Sentence(
        tokens, text=text, bounds=bounds, id=name, where=where, document=document, start=start
    )


def as_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def storable(text: str | None) -> str | None:
    """A file's or a person's name may hold half a character, which SQLite refuses."""
    return text and text.encode(errors="replace").decode()
