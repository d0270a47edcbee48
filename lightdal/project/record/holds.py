"""Sentences that somebody is about to label. Nobody else gets them until the hold lapses."""

import time
from collections.abc import Iterable
from typing import Literal, NamedTuple

from lightdal.project.record.store import Store

SECONDS = 30 * 60
Reason = Literal["chosen", "evaluation", "overlap", "recheck"]


class Hold(NamedTuple):
    number: int
    annotator: str | None
    reason: Reason


def holds_in(store: Store) -> list[Hold]:
    query = "SELECT sentence, annotator, reason FROM holds WHERE until > ? ORDER BY rowid"
    return [Hold(*row) for row in store.sql(query, time.time())]


def hold(store: Store, holds: Iterable[Hold]) -> None:
    with store.transaction():
        store.sql("DELETE FROM holds WHERE until <= ?", time.time())
        event = store.value("SELECT max(number) FROM events")
        store.insert("holds", [(*each, event, time.time() + SECONDS) for each in holds])


def handed_out(store: Store, annotator: str | None) -> dict[int, int]:
    """For each of this person's sentences, the latest event at that time."""
    return dict(store.sql("SELECT sentence, event FROM holds WHERE annotator IS ?", annotator))


def let_go(store: Store, annotator: str | None, numbers: Iterable[int]) -> None:
    with store.transaction():
        for number in numbers:
            store.sql("DELETE FROM holds WHERE sentence = ? AND annotator IS ?", number, annotator)
