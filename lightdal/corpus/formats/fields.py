"""Text, tokens and spans as the JSON formats spell them, checked as they are read."""

from collections.abc import Mapping, Sequence
from typing import Any

from lightdal.corpus.limits import brief, check_sentence
from lightdal.corpus.row import Row, checksum, row_of
from lightdal.corpus.schemes import tidy
from lightdal.corpus.sentence import Bounds, Sentence, Span, Tags, align
from lightdal.corpus.source import Source
from lightdal.corpus.spans import tags_of
from lightdal.corpus.tokens import CUT, cut, token_bounds
from lightdal.errors import InputError

Record = Mapping[str, Any]
OUR_ID = "lightdal_id"
"""Labelling tools keep `id` for themselves."""
TEXT_KEYS = ("text", "sentence", "content", "body", "data")


def expect(value: Any, kind: type, what: str, where: str) -> Any:
    if not isinstance(value, kind):
        name = {"list": "a list", "dict": "an object", "str": "a string"}[kind.__name__]
        raise InputError(f"{where}: {what} should be {name}, not {brief(value)}")
    return value


def name_of(value: object) -> str | None:
    """An id or a person's name, which may be a number."""
    return str(value) if isinstance(value, str | int) and value != "" else None


def text_of(record: Record, where: str, source: Source, keys: Sequence[str] = TEXT_KEYS) -> str:
    if (key := source.options.text_field) is None:
        ours = (OUR_ID, "id", "suggested", "checksum", "document", "answer")
        strings = [key for key, value in record.items() if type(value) is str and key not in ours]
        known = [key for key in keys if key in record] or [k for k in strings if k.lower() in keys]
        if not known and len(strings) != 1:
            raise InputError(
                f"{where}: which of the keys {brief(list(record))} holds the text? "
                "Say so with --text-field."
            )
        key = (known or strings)[0]
    elif key not in record:
        raise InputError(f"{where}: no key {brief(key)} (--text-field) in {brief(list(record))}")
    return "" if record[key] is None else expect(record[key], str, brief(key), where)


def span_of(value: Any, where: str) -> Span:
    """From `[start, end, label]`, or from an object with such keys."""
    start: Any
    end: Any
    if isinstance(value, dict):
        start, end = (
            value.get("start", value.get("start_offset")),
            value.get("end", value.get("end_offset")),
        )
        label = value.get("label") or value.get("labels") or value.get("type")
        label = label[0] if isinstance(label, list) and len(label) == 1 else label
    else:
        start, end, label = value if isinstance(value, list) and len(value) == 3 else [None] * 3
    numbers = {type(start), type(end)} <= {int, float}
    if numbers and start % 1 == end % 1 == 0 and isinstance(label, str) and label.strip():
        return Span(int(start), int(end), tidy(label))
    raise InputError(f"{where}: {brief(value)} is not a span with a start, an end and a label")


def tokens_of(value: Any, where: str) -> list[str]:
    tokens = expect(value, list, "the tokens", where)
    check_sentence(where, len(tokens))
    if set(map(type, tokens)) <= {str}:
        return tokens
    tokens = [token.get("text") if isinstance(token, dict) else token for token in tokens]
    return [expect(token, str, "a token", where) for token in tokens]


def origins_of(record: Record, tags: Tags | None, where: str) -> Tags | None:
    """Origins that we wrote hold only if the tags came back unchanged."""
    if (origins := record.get("origins")) is None:
        return None
    if record.get("checksum") not in (None, checksum(tags or ())):
        return None
    origins = expect(origins, list, "origins", where)
    return tuple(
        name if name is None else expect(name, str, "an origin", where) for name in origins
    )


def sentence_of(
    record: Record,
    id_key: str,
    where: str,
    tokens: tuple[str, ...],
    text: str | None,
    bounds: Bounds | None,
    tags: Tags | None = None,
    origins: Tags | None = None,
) -> Sentence:
    """With the id and the place in a document that a record gives."""
    name, document = name_of(record.get(id_key)), name_of(record.get("document"))
    start = record["start"] if document and type(record.get("start")) is int else 0
    return Sentence(
        tokens,
        tags,
        text=text,
        bounds=bounds,
        id=name,
        origins=origins,
        where=where,
        document=document,
        start=start,
    )


def spans_row(
    record: Record,
    text: str,
    spans: Sequence[Span] | None,
    where: str,
    source: Source,
    id_key: str = OUR_ID,
    rest: str | None = "O",
) -> Row:
    """A text and its spans, on the record's own tokens if they fit the text."""
    check_sentence(where, 0, len(text))
    given = record.get("tokens")
    tokens = tuple(filter(str.strip, tokens_of(given, where))) if isinstance(given, list) else ()
    if raw := not (bounds := align(tokens, text)):
        source.notes.add("texts tokenized anew, since their tokens differ", where, bool(tokens))
        whole = token_bounds(text, where)
        bounds = tuple(cut(text, whole, (edge for span in spans or () for edge in span[:2])))
        source.notes.add(CUT, where, len(bounds) - len(whole))
        tokens = tuple([text[start:end] for start, end in bounds])
    if spans is None:
        return Row(sentence_of(record, id_key, where, tokens, text, bounds), "unlabelled", raw=raw)
    tags, adjusted = tags_of(spans, bounds or (), len(text), where, rest)
    if record.get("plain") is True:
        tags = tuple(None if tag in (None, "O") else str(tag)[2:] for tag in tags)
    origins = None if raw else origins_of(record, tags, where)
    sentence = sentence_of(record, id_key, where, tokens, text, bounds, tags, origins)
    return row_of(sentence, record.get("suggested"), tuple(spans), adjusted)


def carried(sentence: Sentence) -> dict[str, Any]:
    """What a labelling tool must hand back, beside the text, for nothing to be lost."""
    fields: dict[str, Any] = {OUR_ID: sentence.id, "tokens": sentence.tokens}
    if sentence.document is not None:
        fields |= {"document": sentence.document, "start": sentence.start}
    if sentence.is_plain:
        fields["plain"] = True
    return fields | checked_origins(sentence)


def checked_origins(sentence: Sentence) -> dict[str, Any]:
    if not (sentence.origins and sentence.tags):
        return {}
    return {"origins": sentence.origins, "checksum": checksum(sentence.tags)}
