"""JSON rows of tokens and tags, or of text and spans."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from lightdal.corpus.formats import fields
from lightdal.corpus.formats.fields import Record, expect
from lightdal.corpus.limits import brief
from lightdal.corpus.row import (
    Outgoing,
    Row,
    is_suggestion,
    row_of,
    suggestion_mark,
    without_blanks,
)
from lightdal.corpus.schemes import mostly_entity_tags
from lightdal.corpus.sentence import Sentence, Span, Tags, align
from lightdal.corpus.source import Source
from lightdal.errors import InputError

TAG_KEYS = ("ner_tags", "ner", "labels")


def token_key(record: Record, source: Source) -> str | None:
    keys = [source.options.text_field or "tokens", "tokens", "words", "text", "sentence"]
    for key in keys:
        if isinstance(record.get(key), list):
            return key
    return None


def raw_tags(record: Record, where: str, source: Source) -> Tags | None:
    """A row's tags in the file's own scheme, or None if it has none."""
    if (tokens := token_key(record, source)) is None:
        return None
    key = source.options.tag_field or (
        "tags" if "tags" in record else _tag_key(record, tokens, where)
    )
    if key is None or key == "spans" or record.get(key) is None:
        return None
    tags = expect(record[key], list, brief(key), where)
    if len(tags) != len(record[tokens]):
        raise InputError(f"{where}: {len(record[tokens])} tokens but {len(tags)} tags")
    if set(map(type, tags)) <= {str} and all(map(str.strip, set(tags))):
        return tuple(tags)
    return tuple(_tag(tag, where, source) for tag in tags)


def _tag_key(record: Record, tokens: str, where: str) -> str | None:
    lists = [
        key
        for key, value in record.items()
        if isinstance(value, list) and value and type(value[0]) not in (list, dict, bool)
    ]
    known = [key for key in TAG_KEYS if key in lists]
    others = [
        k for k in lists if k not in (tokens, "origins") and len(record[k]) == len(record[tokens])
    ]
    if not known and len(others) > 1:
        raise InputError(
            f"{where}: which of {brief(others)} holds the tags? Say so with --tag-field."
        )
    return next(iter(known or others), None)


def _tag(value: Any, where: str, source: Source) -> str | None:
    if type(value) is int:
        return source.options.tag_name(value, where)
    if value is None or (isinstance(value, str) and value.strip()):
        return value
    raise InputError(f"{where}: unknown tag {brief(value)}: a tag is a name, a number or null")


def read(record: Record, tags: Tags | None, where: str, source: Source) -> Row:
    """`tags` are this row's `raw_tags`, in IOB2."""
    key = fields.OUR_ID if fields.OUR_ID in record else "id"
    spans = None
    if record.get("spans") is not None and source.options.tag_field in (None, "spans"):
        spans = [fields.span_of(v, where) for v in expect(record["spans"], list, "spans", where)]
    if isinstance(record.get("suggested"), dict) and tags is None and spans is None:
        source.notes.add("rows read as unlabelled, without their suggestions", where)
    if (found := token_key(record, source)) is None:
        if spans is None and record.get("tokens") is not None:
            expect(record["tokens"], list, "the tokens", where)
        tagged = record.get(source.options.tag_field or "tags") or record.get("ner_tags")
        # Without tokens, `tags` is as often a document's keywords.
        if spans is None and isinstance(tagged, list) and mostly_entity_tags(map(str, tagged)):
            raise InputError(f"{where}: there are tags but no list of tokens for them")
        return fields.spans_row(
            record, fields.text_of(record, where, source), spans, where, source, key
        )
    tokens = fields.tokens_of(record[found], where)
    text = record.get(source.options.text_field or "text")
    text = text if isinstance(text, str) else None
    if tags is None and spans is not None:
        text = " ".join(tokens) if text is None else text
        return fields.spans_row({**record, "tokens": tokens}, text, spans, where, source, key)
    words, origins = tuple(tokens), fields.origins_of(record, tags, where)
    if not all(map(str.strip, words)):
        whole = without_blanks(Sentence(words, tags, origins=origins, where=where), source.notes)
        words, tags, origins = whole.tokens, whole.tags, whole.origins
    if not (bounds := align(words, text) if text else None) and text:
        source.notes.add("texts left out, since their tokens differ", where)
    sentence = fields.sentence_of(
        record, key, where, words, text if bounds else None, bounds, tags, origins
    )
    if spans is not None and sorted(spans) != sentence.spans():
        return _edited(sentence, spans, record, source)
    return row_of(sentence, record.get("suggested"))


def _edited(sentence: Sentence, spans: list[Span], record: Record, source: Source) -> Row:
    """Tags and spans differ. That is fine if one is our suggestion and the other an answer."""
    mark, where = record.get("suggested"), sentence.where
    record = {**record, "tokens": list(sentence.tokens), "origins": None}
    other = fields.spans_row(record, sentence.layout()[0], spans, where, source)
    theirs, ours = other.sentence.spans(), sentence.spans()
    if theirs == ours:
        return row_of(sentence, mark, other.spans, other.adjusted)
    if other.status == "suggested":
        source.notes.add(
            "rows whose tags were edited but not their spans; the tags were read", where
        )
        return row_of(sentence)
    if is_suggestion(mark, sentence.tags):
        source.notes.add(
            "rows whose spans were edited but not their tags; the spans were read", where
        )
        return replace(other, sentence=replace(sentence, tags=other.sentence.tags))
    span = min(set(theirs) ^ set(ours))
    raise InputError(
        f"{where}: tags and spans disagree: only the {'spans' if span in theirs else 'tags'} have "
        f"{brief(span.label)} from {span.start} to {span.end}. "
        "Choose with --tag-field tags or --tag-field spans."
    )


def write(sentences: Iterable[Outgoing]) -> Iterator[str]:
    for sentence, suggested_by in sentences:
        record: dict[str, Any] = {
            "id": sentence.id,
            "text": sentence.layout()[0],
            "tokens": sentence.tokens,
        }
        if sentence.tags is not None:
            record["tags"] = sentence.tags
            if not sentence.is_plain:
                record["spans"] = [span._asdict() for span in sentence.spans()]
            if suggested_by:
                record["suggested"] = suggestion_mark(suggested_by, sentence.tags)
        record |= fields.checked_origins(sentence)
        if sentence.document is not None:
            record |= {"document": sentence.document, "start": sentence.start}
        yield json.dumps(record, ensure_ascii=False) + "\n"
