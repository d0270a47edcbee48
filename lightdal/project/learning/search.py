"""Finding a term in a project's text, and words that are used like it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lightdal.corpus import Sentence
from lightdal.errors import InputError
from lightdal.project.learning.model import Model
from lightdal.project.record.pool import letters
from lightdal.project.record.store import Numbers, Store

COMPARED_WORDS = 300_000
OCCURRENCES = 50


@dataclass(frozen=True)
class Hit:
    """`sentence.tokens[start:end]` spell the term. The sentence has its present tags, if any."""

    sentence: Sentence
    start: int
    end: int


def places(store: Store, term: str, among: Numbers) -> Iterator[tuple[int, int, int]]:
    """Each occurrence as whole tokens, whatever its case and spaces: sentence, start and end."""
    if not (wanted := letters(term).casefold()):
        raise InputError("there is nothing to search for")
    for number, text, bounds in store.cells("number, text, bounds", among):
        if wanted in letters(text).casefold():
            tokens = [letters(text[a:b]).casefold() for a, b in json.loads(bounds)]
            yield from ((number, *edges) for edges in _spelled(tokens, wanted))


def _spelled(tokens: list[str], wanted: str) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(tokens):
        end, so_far = start, ""
        while end < len(tokens) and so_far != wanted and wanted.startswith(so_far + tokens[end]):
            so_far, end = so_far + tokens[end], end + 1
        if so_far == wanted:
            yield start, end
        start = end if so_far == wanted else start + 1


def similar(model: Model, term: str, count: int) -> list[str]:
    """The words whose features are nearest to the mean of the term's."""
    features, wanted = model.features, letters(term).casefold()
    found = places(model.store, term, features.numbers)
    rows = [
        features.pool[features.places[number]][start:end].mean(0, np.float32)
        for _, (number, start, end) in zip(range(OCCURRENCES), found, strict=False)
    ]
    if not rows:
        return []
    vectors = features.pool.values[:COMPARED_WORDS].astype(np.float32)
    cosines = vectors @ np.mean(rows, 0) / (np.linalg.norm(vectors, axis=1) + 1e-6)
    nearest = np.argsort(-cosines)[: 200 * count]
    ids = np.searchsorted(features.pool.offsets, nearest, "right") - 1
    numbers, positions = features.numbers[ids], nearest - features.pool.offsets[ids]
    words: dict[str, str] = {}
    for number, sentence, i in zip(numbers, model.store.words(numbers), positions, strict=True):
        if model.ledger.text.active[number] and sentence[i].casefold() != wanted:
            words.setdefault(sentence[i].casefold(), sentence[i])
    return list(words.values())[:count]
