"""Everything that happens to a project is an event, and so is taking one back."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from lightdal.project.record.files import digest, name_of
from lightdal.project.record.store import Store, as_json, storable

Kind = Literal[
    "init",
    "add",
    "labels",
    "guide",
    "select",
    "release",
    "teach",
    "answer",
    "flag",
    "undo",
    "review",
    "export",
]
NO_CHANGES = ("review", "export")
"""They only record which file was written."""


class Event(NamedTuple):
    number: int
    kind: Kind
    time: str
    annotator: str | None
    summary: str
    detail: Mapping[str, Any]
    undoes: int | None
    file: str | None
    digest: str | None


@dataclass(frozen=True)
class Change:
    """A line of the history. `sentences` has the ids of those that a person answered directly."""

    id: int
    kind: Kind
    time: str
    annotator: str | None
    summary: str
    undone: bool
    sentences: tuple[str, ...]

    @classmethod
    def of(cls, event: Event, *, undone: bool) -> "Change":
        time, ids = f"{event.time.replace(' ', 'T')}Z", tuple(event.detail.get("ids", ()))
        return cls(event.number, event.kind, time, event.annotator, event.summary, undone, ids)


def add_event(
    store: Store,
    kind: Kind,
    summary: str,
    detail: Mapping[str, Any] | None = None,
    *,
    annotator: str | None = None,
    undoes: int | None = None,
    file: Path | None = None,
    key: str | None = None,
) -> int:
    with store.transaction():
        store.sql(
            "INSERT INTO events (kind, summary, detail, annotator, undoes, file, digest, key) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(kind, storable(summary), as_json(detail) if detail else None, annotator, undoes),
            *(file and name_of(file), file and digest(file), storable(key)),
        )
        return int(store.value("SELECT last_insert_rowid()"))


def events_after(store: Store, number: int) -> dict[int, Event]:
    query = f"SELECT {', '.join(Event._fields)} FROM events WHERE number > ? ORDER BY number"
    events = (Event(*row) for row in store.sql(query, number))
    return {e.number: e._replace(detail=json.loads(str(e.detail or "{}"))) for e in events}


def undone_among(events: Mapping[int, Event]) -> dict[int, int]:
    """Each event that is not in force, with the undo that took it back."""
    undone: dict[int, int] = {}
    for event in reversed(list(events.values())):
        if event.undoes is not None and event.number not in undone:
            undone[event.undoes] = event.number
    return undone


def root_of(event: Event, events: Mapping[int, Event]) -> Event:
    """What a chain of undos is about."""
    while event.undoes is not None:
        event = events[event.undoes]
    return event
