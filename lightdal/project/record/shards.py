"""The pieces in which a text is encoded. Each is a random sample of the text that it came with."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lightdal.corpus import Ints
from lightdal.encoders import Words
from lightdal.encoders.detail import chunks
from lightdal.project.record.store import Store
from lightdal.storage import fingerprint


class Shard(NamedTuple):
    digest: str
    numbers: Ints


def add_shards(store: Store, first: int, words: Words, *, shuffled: bool = True) -> None:
    """For the sentences from number `first` on. The order rests on no seed, so that projects of
    the same text share the encoder's cache.
    """
    order = np.random.default_rng(0).permutation(len(words)) if shuffled else np.arange(len(words))
    lengths = np.array([len(sentence) for sentence in words], int)
    rows = []
    for turn, places in enumerate(chunks(lengths[order]) if words else ()):
        ids = np.sort(order[places])
        digest = fingerprint([(first + ids).tolist(), [words[i] for i in ids]])
        rows.append((None, turn, digest, (first + ids).astype("<u4").tobytes()))
    store.insert("shards", rows)


def shards_of(store: Store) -> list[Shard]:
    """In the order of encoding, in which text that is added later does not wait for all before."""
    rows = store.sql("SELECT digest, sentences FROM shards ORDER BY turn, number")
    return [Shard(digest, np.frombuffer(blob, "<u4").astype(np.int64)) for digest, blob in rows]


def numbers_in(shards: Sequence[Shard]) -> Ints:
    return np.concatenate([np.empty(0, np.int64), *(shard.numbers for shard in shards)])
