"""A project's guides, and what they have said of its sentences so far."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from lightdal.corpus import UNKNOWN, Bools, Ints, Packed, TagSet, offsets_of
from lightdal.leaqi.guides.advice import Advice
from lightdal.project.record.history import Event
from lightdal.project.record.labelset import LabelSet
from lightdal.project.record.ledger import Ledger
from lightdal.project.record.store import Store, as_json


class Row(NamedTuple):
    """Of the table `advice`."""

    number: int
    event: int
    sentences: bytes
    tags: str
    codes: bytes
    counts: str

    @property
    def numbers(self) -> Ints:
        return np.frombuffer(self.sentences, "<i4")


@dataclass(frozen=True, eq=False)
class Member:
    """One guide. `advice` and `asked` go by sentence number."""

    event: Event
    advice: Advice
    asked: Bools
    counts: Counter[str]  # Of a chat model's requests and their outcomes.

    @property
    def name(self) -> str:
        return self.advice.name

    @property
    def about(self) -> Mapping[str, Any]:
        """`table` maps its labels to keys. `spec` opens it again, if that can be done safely. A
        `slow` one may be asked a little at a time. `chat` has a chat model's settings. One that
        speaks in the project's labels has `keys`: those of the names at the time.
        """
        return self.event.detail["guide"]

    def spellings(self, labels: LabelSet) -> dict[str, str]:
        """The key for each name that it may use, if it has no labels of its own. A file goes on
        using the names from before a rename, and a chat model is told today's.
        """
        if "chat" in self.about:
            return labels.keys
        then = self.about.get("keys", {})
        return {labels.names[key]: key for key in then.values() if key in labels.names} | then

    def descriptions(self, labels: LabelSet) -> dict[str, str]:
        """What a chat model is told of the labels."""
        if "chat" not in self.about:
            return {}
        by_key = {**self.about["chat"]["descriptions"], **labels.descriptions}
        return {name: by_key[key] for name, key in labels.keys.items() if key in by_key}

    @property
    def requests_left(self) -> int:
        return max(self.about["chat"]["requests"] - self.counts["requests"], 0)


@dataclass(frozen=True, eq=False)
class Panel:
    """It never changes. A guide that is given again takes the place of its namesake."""

    members: Sequence[Member] = ()
    _rows: Sequence[Row] = ()
    _key: object = field(default=None, repr=False)

    def updated(self, store: Store, ledger: Ledger) -> Self:
        if not (events := {_name(e): e for e in ledger.in_force("guide") if _name(e)}):
            return type(self)() if self else self
        last = self._rows[-1].number if self._rows else 0
        query = "SELECT * FROM advice WHERE number > ? ORDER BY number"
        news = [Row(*row) for row in store.sql(query, last)]
        key = list(events.values()), list(ledger.labels.names.items()), len(ledger.text.lengths)
        if key == self._key and not news:
            return self
        rows = [*self._rows, *news]
        return type(self)([_member(event, rows, ledger) for event in events.values()], rows, key)

    def __bool__(self) -> bool:
        return bool(self.members)

    @cached_property
    def basis(self) -> list[object]:
        """Stands for who the guides are. With `progress`, it stands for all that they said."""
        return [[each.event.number, dict(each.advice.table)] for each in self.members]

    @property
    def progress(self) -> list[int]:
        return [int(each.asked.sum()) for each in self.members]

    def named(self, name: str) -> Member | None:
        return next((each for each in self.members if each.name == name), None)

    @property
    def advice(self) -> list[Advice]:
        return [each.advice for each in self.members]

    def on(self, numbers: Ints) -> list[Advice]:
        return [each.advice.take(numbers) for each in self.members]


def add_advice(
    store: Store,
    event: int,
    numbers: Ints,
    said: Packed,
    tags: Sequence[str | None],
    counts: Mapping[str, int] | None = None,
) -> None:
    blobs = numbers.astype("<i4").tobytes(), said.values.astype("<i2").tobytes()
    store.insert(
        "advice", [(None, event, blobs[0], as_json(tags), blobs[1], as_json(counts or {}))]
    )


def _name(event: Event) -> str | None:
    """A gazetteer from `--gazetteer` has none: see guides.py."""
    return event.detail.get("guide", {}).get("name")


def _member(event: Event, rows: Sequence[Row], ledger: Ledger) -> Member:
    """Where it says nothing, the tags of its earlier namesakes stand. A chat model has whatever
    labels the project has, and is never asked what one of them was, even one that was undone.

    But it lacks a label that was added after some of its replies. Once it is given again, those
    replies are set aside and their sentences are unasked.
    """
    about, labels, lengths = event.detail["guide"], ledger.labels, ledger.text.lengths
    is_chat = "chat" in about
    events = ledger.events.values() if is_chat else ledger.in_force("guide")
    own = {each.number for each in events if _name(each) == about["name"]}
    keys = {key: key for key in labels.names} if is_chat else about["table"]
    theirs = TagSet(tuple(keys))
    table = {old: key if key == "O" else labels.names.get(key) for old, key in keys.items()}
    said = Packed(np.full(lengths.sum(), UNKNOWN, np.int16), offsets_of(lengths))
    asked, counts = np.zeros(len(lengths), bool), Counter[str]()
    wanted = (
        {labels.names[key] for key in about["table"] if key in labels.names} if is_chat else set()
    )
    for row in (row for row in rows if row.event in own):
        counts.update(json.loads(row.counts))
        # Another process may have added text since the ledger was read.
        if not len(row.numbers) or row.numbers.max() >= len(lengths):
            continue
        tags = json.loads(row.tags)
        if is_chat:
            told = {labels.names.get(tag[2:]) for tag in tags}
            if not wanted <= told:
                continue
            table = {key: name if name in told else None for key, name in table.items()}
        recoding = [theirs.codes.get(tag, UNKNOWN) for tag in (*tags, None)]
        codes = np.array(recoding)[np.frombuffer(row.codes, "<i2")]
        said.values[said.rows(row.numbers)[codes != UNKNOWN]] = codes[codes != UNKNOWN]
        asked[row.numbers] |= is_chat or row.event == event.number
    return Member(event, Advice(about["name"], said, theirs, ledger.tagset, table), asked, counts)
