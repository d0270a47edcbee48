"""The name lists of `--gazetteer`, which only suggest. The guides of `--guide` are in panel.py."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache

from lightdal.corpus.sentence import Tags
from lightdal.encoders import Words
from lightdal.leaqi.guides.gazetteer import Gazetteer
from lightdal.project.record.history import add_event
from lightdal.project.record.labelset import LabelSet, respelled
from lightdal.project.record.ledger import Ledger
from lightdal.project.record.store import Store, as_json
from lightdal.screen import counted


def add_gazetteer(store: Store, labels: LabelSet, names: Mapping[str, Sequence[str]]) -> int:
    with store.transaction():
        count = sum(map(len, names.values()))
        event = add_event(store, "guide", f"a gazetteer of {counted(count, 'name')}")
        content = {"names": {labels.keys[label]: some for label, some in names.items()}}
        store.insert("guides", [(event, as_json(content))])
    return event


def guide_tags(store: Store, ledger: Ledger, sentences: Words) -> list[Tags] | None:
    """None if the project has no gazetteer."""
    if not (events := tuple(e.number for e in ledger.in_force("guide") if not e.detail)):
        return None
    suggested = _gazetteer(store, events).suggest(sentences)
    return [respelled(tuple(tags), ledger.labels.names) for tags in suggested]


@lru_cache(maxsize=1)
def _gazetteer(store: Store, events: tuple[int, ...]) -> Gazetteer:
    names: dict[str, list[str]] = {}
    for event in events:
        content = json.loads(store.value("SELECT content FROM guides WHERE event = ?", event))
        for key, some in content["names"].items():
            names.setdefault(key, []).extend(some)
    return Gazetteer(names)
