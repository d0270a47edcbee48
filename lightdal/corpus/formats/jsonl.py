"""Rows of tokens and tags, or of text and spans, under whatever keys."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from lightdal.corpus.formats import fields, spellings
from lightdal.corpus.formats.fields import Record, Records, expect
from lightdal.corpus.formats.keys import TAG_KEYS, Keys, find_keys, tags_in
from lightdal.corpus.formats.passages import Passage
from lightdal.corpus.limits import brief
from lightdal.corpus.offsets import CHARACTERS, TOKENS, UTF_16, Counting
from lightdal.corpus.row import Outgoing, suggestion_mark
from lightdal.corpus.sentence import Tags, whole_runs
from lightdal.corpus.source import Source
from lightdal.corpus.tokens import tokenize
from lightdal.errors import InputError

NUMBER = re.compile("-?[0-9]{1,8}")


def read(records: Records, source: Source) -> list[Passage]:
    options = source.options
    fields.require_key(records, options.text_field, "--text-field", source.keys)
    fields.require_key(records, options.id_field, "--id-field", source.keys)
    _refuse_other_files(records, options.text_only)
    keys = find_keys(records, source)
    passages = [_passage(where, record, keys, source) for where, record in records]
    if not (keys.tags or keys.spans or options.text_field or passages[0].tokens):
        _note_other_texts(passages[0], source)
    return passages


def _refuse_other_files(records: Records, text_only: bool) -> None:
    if where := next((at for at, row in records if "pattern" in row and "text" not in row), ""):
        raise InputError(
            f"{where}: this is a file of match patterns, not a corpus. "
            "Give the annotations instead, as `prodigy db-out` writes them."
        )
    where, record = records[0]
    keys = spellings.roles(tuple(record))
    if not text_only and keys.start and spellings.spans_if_any([record], keyed=False):
        raise InputError(
            f"{where}: each row is one span, from {brief(keys.start)} to {brief(keys.end)}. List "
            "a text's spans together under `spans`, or read the text alone with --tag-field none."
        )


def _note_other_texts(first: Passage, source: Source) -> None:
    options = source.options
    others = [
        key
        for key, value in first.record.items()
        if type(value) is str and value is not first.text and any(map(str.isalpha, value))
        if key not in (*fields.OURS, options.id_field, options.tag_field) and key[:1] != "_"
    ]
    if others:
        source.notes.say(f"{brief(others)} left unread; --text-field chooses which text is read")


def _passage(where: str, record: Record, keys: Keys, source: Source) -> Passage:
    options = source.options
    if key := fields.token_key(record, options.text_field):
        text = record.get(options.text_field or "text", record.get("sentence"))
        text = text if type(text) is str and text else None
        passage = Passage(where, record, text, fields.tokens_of(record[key], text, where))
    else:
        key = fields.text_key(record, where, options.text_field, keys.tags)
        passage = Passage(where, record, fields.text_of(record, key, where))
    spell = fields.spelled_id if options.id_field else fields.name_of
    passage.id = spell(record.get(options.id_field or fields.OUR_ID, record.get("id")))
    if options.id_field:
        passage.record = {**record, "document": passage.id}
    passage.keys = tags, spans = _first_given(record, keys.tags), _first_given(record, keys.spans)
    if tags:
        passage.tags = _tags(passage, record[tags], source)
    elif options.tag_field and keys.spans and (partial := _partial_tags(record)):
        passage.tags = _tags(passage, partial, source)
    if spans:
        _add_mentions(passage, spans, source)
    elif passage.tags is None and isinstance(record.get("suggested"), dict):
        source.notes.add("rows read as unlabelled, without their suggestions", where)
    return passage


def _partial_tags(record: Record) -> list[Any] | None:
    """Spans cannot say which words are unknown, so such tags count even if spans were chosen."""
    lists = (record[key] for key in TAG_KEYS if type(record.get(key)) is list)
    return next((x for x in lists if any(t is None or (type(t) is int and t < 0) for t in x)), None)


def _first_given(record: Record, keys: list[str]) -> str | None:
    for key in keys:
        if record.get(key) not in (None, ""):
            return key
    return None


def _tags(passage: Passage, value: Any, source: Source) -> Tags:
    """In the file's own scheme. A text without tokens is cut in whichever way fits them."""
    where = passage.where
    tags = tags_in(value) if type(value) is str else expect(value, list, "the tags", where)
    if passage.tokens is None:
        text = passage.text or ""
        ways = (cut(text) for cut in (str.split, list, _letters, lambda x: tokenize(x).tokens))
        passage.tokens = list(next((x for x in ways if len(x) == len(tags)), text.split()))
    if len(tags) != len(passage.tokens):
        raise InputError(
            f"{where}: {len(passage.tokens)} tokens but {len(tags)} tags. Correct that, or if "
            "they are the whole text's classes, leave them unread with --tag-field none."
        )
    if set(map(type, tags)) <= {str} and all(map(str.strip, names := set(tags))):
        # Where no numbers have names, 0 may be another spelling of O.
        if not all(map(NUMBER.fullmatch, names)) or (
            names == {"0"} and not source.options.tag_names
        ):
            return tuple(tags)
        tags = map(int, tags)
    return tuple(_tag(tag, where, source) for tag in tags)


def _letters(text: str) -> str:
    return "".join(text.split())


def _tag(value: Any, where: str, source: Source) -> str | None:
    if type(value) is int:
        return source.options.tag_name(value, where)
    if value is None or (isinstance(value, str) and value.strip()):
        return value
    raise InputError(f"{where}: unknown tag {brief(value)}: a tag is a name, a number or null")


def _add_mentions(passage: Passage, key: str, source: Source) -> None:
    record, value = passage.record, passage.record[key]
    try:
        passage.mentions = spellings.mentions_in(value, keyed=True)
    except spellings.NotASpan as error:
        raise spellings.refusal(error, passage.where) from None
    if key != "spans" and not source.options.id_field:  # A tool's own numbers are not kept.
        passage.id = fields.name_of(record.get(fields.OUR_ID))
    passage.annotator = fields.name_of(record.get("annotator", record.get("user")))
    if passage.mentions:
        passage.counting = _usual_counting(passage, key, value[0] if type(value) is list else None)
    elif key != "spans" and passage.tags is None:
        if record.get("unlabelled") and "id" not in record:  # Our batch, which no tool has seen.
            passage.mentions = None
        # An emptied suggestion was read by somebody, and so was a row that we wrote as labelled.
        elif not (record.get("suggested") or record.get("origins")):
            passage.status = "unread"


def _usual_counting(passage: Passage, key: str, span: Any) -> Counting | None:
    """That of the tool that spells its spans in this way."""
    record, is_object = passage.record, type(span) is dict
    if is_object and (keys := spellings.roles(tuple(span))).counts_tokens:
        return TOKENS._replace(inclusive=keys.start == "token_start")  # As Prodigy does.
    if "tokenized_text" in record and not is_object:
        return TOKENS._replace(inclusive=True)  # GLiNER
    if passage.text is None:
        return None if key == "spans" else TOKENS
    if key == "spans":
        return CHARACTERS if passage.tokens else None  # Our own rows.
    # doccano has triples under `entities` only beside `cats`, where spaCy has an object.
    triples = key in ("label", "labels") or type(record.get("cats")) is list
    return UTF_16 if ("start_offset" in span if is_object else span and triples) else None


def write(sentences: Iterable[Outgoing]) -> Iterator[str]:
    for sentence, suggested_by, about in sentences:
        text, bounds = sentence.layout()
        record: dict[str, Any] = {"id": sentence.id, "text": text, "tokens": sentence.tokens}
        if sentence.tags is not None:
            record["tags"] = sentence.tags
        if sentence.tags is None or sentence.is_plain:
            record["text"] = sentence.text or text  # No span needs the tokens to spell it.
        else:
            record["spans"] = [
                {"start": bounds[i][0], "end": bounds[j - 1][1], "label": label}
                for i, j, label in whole_runs(sentence.tags)
            ]
        if sentence.tags is not None and suggested_by:
            record["suggested"] = suggestion_mark(suggested_by, sentence.tags)
        record |= fields.checked_origins(sentence)
        if sentence.document is not None:
            record |= {"document": sentence.document, "start": sentence.start}
        yield fields.as_json(record | dict(about)) + "\n"
