"""A project's sentences: one of each, with an id that never changes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from lightdal.corpus import Ints, Sentence
from lightdal.errors import InputError
from lightdal.progress import track
from lightdal.project.record.shards import add_shards
from lightdal.project.record.sketches import sketch
from lightdal.project.record.store import ROWS_PER_QUERY, Store, as_json, storable


class Stored(NamedTuple):
    numbers: Ints  # Of all the distinct sentences that were given, rising.
    new: range  # Those that the store lacked.


def letters(text: str) -> str:
    """What stays of a text whatever a tool does to its line ends, spaces and tokens."""
    return "".join(text.split())


def letters_key(text: str) -> int:
    digest = sha256(letters(text).encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:8], signed=True)


def distinct(sentences: Iterable[Sentence]) -> list[Sentence]:
    """Sentences with the same tokens are merged into the first of them."""
    first: dict[tuple[str, ...], Sentence] = {}
    for sentence in sentences:
        if letters("".join(sentence.tokens)):
            first.setdefault(sentence.tokens, sentence)
    if not first:
        raise InputError("the texts hold no sentences")
    return list(first.values())


def store_sentences(store: Store, sentences: Sequence[Sentence]) -> Stored:
    """An id from the input is kept if no other sentence has it. The rest are made from the tokens,
    so that a sentence has the same id in every project.
    """
    first = store.value("SELECT coalesce(max(number) + 1, 0) FROM sentences")
    known, made = [], [_made_id(sentence) for sentence in sentences]
    claims, reserved = Counter(sentence.id for sentence in sentences), set(made)
    words: list[tuple[str, ...]] = []
    for start in track(range(0, len(sentences), ROWS_PER_QUERY), "Storing the text"):
        part, rows = sentences[start : start + ROWS_PER_QUERY], []
        keys = [letters_key("".join(sentence.tokens)) for sentence in part]
        alike = store.column(f"SELECT number FROM sentences WHERE letters {_AMONG}", as_json(keys))
        stored = dict(zip(store.words(alike), alike.tolist(), strict=True))
        ids = as_json([storable(sentence.id) for sentence in part if sentence.id])
        reserved |= {
            name for (name,) in store.sql(f"SELECT id FROM sentences WHERE id {_AMONG}", ids)
        }
        for s, key, fallback in zip(part, keys, made[start : start + len(part)], strict=True):
            if s.tokens in stored:
                known.append(stored[s.tokens])
                continue
            text, bounds = s.layout()
            own = s.id and s.id.isprintable() and s.id not in reserved and claims[s.id] == 1
            place = storable(s.document), s.start if 0 <= s.start < 2**63 else 0
            head = first + len(words), s.id if own else fallback, len(s), key, sketch(s.tokens)
            rows.append((*head, *place, text, as_json(bounds)))
            words.append(s.tokens)
        store.insert("sentences", rows)
    add_shards(store, first, words)
    new = range(first, first + len(words))
    return Stored(np.concatenate([np.sort(np.array(known, np.int64)), new]).astype(np.int64), new)


_AMONG = "IN (SELECT value FROM json_each(?))"


def _made_id(sentence: Sentence) -> str:
    """It opens with a letter, so that no spreadsheet takes it for a number."""
    try:
        return "s" + sha256("\0".join(sentence.tokens).encode()).hexdigest()[:15]
    except UnicodeEncodeError as error:
        raise InputError(
            f"{sentence.where or 'a sentence'}: the text holds {error.object[error.start]!r}, "
            "which is half of a character. Was it cut in the middle of an emoji?"
        ) from None
