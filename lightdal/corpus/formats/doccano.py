"""Rows for doccano to import. Its exports are read like any other rows of spans."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from lightdal.corpus.formats import fields
from lightdal.corpus.offsets import ASTRAL
from lightdal.corpus.row import Outgoing, suggestion_mark

ABSENT = {
    "document": "",
    "start": 0,
    "plain": False,
    "origins": [],
    "checksum": "",
    "suggested": "",
}
"""Its importer makes a table of the rows, and cannot store the NaN of a key that one lacks."""


def write(sentences: Iterable[Outgoing]) -> Iterator[str]:
    sentences = list(sentences)
    lacking = {key: type(value)() for *_, about in sentences for key, value in about.items()}
    for sentence, suggested_by, about in sentences:
        text = sentence.layout()[0]
        wide = [match.start() for match in ASTRAL.finditer(text)]
        spans = [
            [start + bisect_left(wide, start), end + bisect_left(wide, end), label]
            for start, end, label in sentence.spans()
        ]
        record = {"text": text, "label": spans, **ABSENT, **fields.carried(sentence)}
        record |= lacking | dict(about)
        record["unlabelled"] = sentence.tags is None
        if sentence.tags is not None and suggested_by:
            record["suggested"] = suggestion_mark(suggested_by, sentence.tags)
        yield fields.as_json(record) + "\n"
