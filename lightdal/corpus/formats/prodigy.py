"""Prodigy's JSON Lines."""

from dataclasses import replace

from lightdal.corpus.formats import fields
from lightdal.corpus.formats.fields import Record
from lightdal.corpus.limits import brief
from lightdal.corpus.row import Row
from lightdal.corpus.source import Source
from lightdal.errors import InputError

ANSWERS = ("accept", "reject", "ignore")


def recognise(record: Record) -> bool:
    return record.get("answer") in ANSWERS or "_task_hash" in record or "_view_id" in record


def read(record: Record, where: str, source: Source) -> Row:
    answer, text = record.get("answer"), fields.text_of(record, where, source)
    if answer is not None and answer not in ANSWERS:
        raise InputError(f"{where}: the answer {brief(answer)} is none of {', '.join(ANSWERS)}")
    given = fields.expect(record.get("spans") or [], list, "spans", where)
    kept = [
        span
        for span in given
        if not isinstance(span, dict) or span.get("answer", "accept") == "accept"
    ]
    source.notes.add("spans that were not accepted left out", where, len(given) - len(kept))
    # Binary teaching asks about one span, and says nothing of the other tokens.
    binary = bool(record.get("_is_binary", record.get("_view_id") == "ner"))
    spans = [fields.span_of(span, where) for span in kept] if answer == "accept" else None
    key = fields.OUR_ID if fields.OUR_ID in record else "id"
    row = fields.spans_row(
        {**record, "suggested": None}, text, spans, where, source, key, None if binary else "O"
    )
    if answer in ("reject", "ignore"):
        row = replace(row, status="rejected" if answer == "reject" else "skipped")
    elif binary and spans:
        source.notes.add("binary answers, whose other tokens are unknown", where)
    person = record.get("_annotator_id") or record.get("_session_id")
    return replace(row, annotator=fields.name_of(person))
