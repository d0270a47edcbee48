"""doccano's JSON Lines, and Label Studio's JSON-MIN, which has nearly the same shape."""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace

from lightdal.corpus.formats import fields
from lightdal.corpus.formats.fields import Record
from lightdal.corpus.row import Outgoing, Row, suggestion_mark
from lightdal.corpus.sentence import Span
from lightdal.corpus.source import Source
from lightdal.corpus.spans import check_span

ASTRAL = re.compile("[\U00010000-\U0010ffff]")
"""Characters that take two of the UTF-16 units in which doccano counts."""


def span_key(record: Record, source: Source) -> str | None:
    chosen = source.options.tag_field
    for key in [chosen] if chosen else ["entities", "label", "labels"]:
        value = record.get(key)
        if (
            key != "spans"
            and isinstance(value, list)
            and all(isinstance(v, list | dict) for v in value)
        ):
            return key
    return None


def is_submitted(record: Record) -> bool:
    """JSON-MIN numbers each annotation, and has no key for the spans of an empty one."""
    return bool(record.get("annotation_id")) and "annotator" in record


def read(record: Record, key: str, where: str, source: Source) -> Row:
    text, spans = fields.text_of(record, where, source), []
    units = [match.start() + i for i, match in enumerate(ASTRAL.finditer(text))]
    for value in record.get(key) or []:
        span = fields.span_of(value, where)
        # Objects with `start` and `end`, and triples under `entities`, come from other tools.
        if "start_offset" in value if isinstance(value, dict) else key != "entities":
            check_span(span, len(text) + len(units), where)
            start = span.start - bisect_left(units, span.start)
            span = Span(start, span.end - bisect_right(units, span.end - 2), span.label)
        spans.append(span)
    if not spans and record.get("unlabelled") and "id" not in record:  # It never reached doccano.
        return fields.spans_row(record, text, None, where, source)
    row = fields.spans_row(record, text, spans, where, source)
    # An emptied suggestion was read by somebody, and so was a row that we wrote as labelled.
    read = spans or record.get("suggested") or row.sentence.origins or is_submitted(record)
    person = fields.name_of(record.get("annotator", record.get("user")))
    return replace(row, status=row.status if read else "unread", annotator=person)


def write(sentences: Iterable[Outgoing]) -> Iterator[str]:
    for sentence, suggested_by in sentences:
        text = sentence.layout()[0]
        wide = [match.start() for match in ASTRAL.finditer(text)]
        spans = [
            [start + bisect_left(wide, start), end + bisect_left(wide, end), label]
            for start, end, label in sentence.spans()
        ]
        record = {"text": text, "label": spans, **fields.carried(sentence)}
        if sentence.tags is None:
            record["unlabelled"] = True
        elif suggested_by:
            record["suggested"] = suggestion_mark(suggested_by, sentence.tags)
        yield json.dumps(record, ensure_ascii=False) + "\n"
