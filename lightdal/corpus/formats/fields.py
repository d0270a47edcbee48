"""The plain fields of a row in JSON or a table, checked as they are read."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from lightdal.corpus.limits import brief, check_sentence
from lightdal.corpus.row import checksum
from lightdal.corpus.sentence import Sentence, Tags
from lightdal.errors import InputError
from lightdal.screen import STEERING

Record = Mapping[str, Any]
Records = Sequence[tuple[str, Record]]
"""Rows, each after its place in the file."""

OUR_ID = "lightdal_id"
"""Labelling tools keep `id` for themselves."""
ABOUT = ("review", "unchecked", "ground_truth", "disputed", "checksum")
OURS = {
    OUR_ID,
    "id",
    "suggested",
    "origins",
    "document",
    "start",
    "plain",
    "unlabelled",
    *ABOUT,
    "annotator",
    "answers",
    "reason",
}
TEXT_KEYS = ("text", "sentence", "content", "body", "data")
TOKEN_KEYS = ("tokens", "words", "tokenized_text", "token", "text", "sentence")


def expect(value: Any, kind: type, what: str, where: str) -> Any:
    if not isinstance(value, kind):
        name = {"list": "a list", "dict": "an object", "str": "a string"}[kind.__name__]
        raise InputError(f"{where}: {what} should be {name}, not {brief(value)}")
    return value


def name_of(value: object) -> str | None:
    """An id or a person's name, which may be a number."""
    return str(value) if isinstance(value, str | int) and value != "" else None


def spelled_id(value: object) -> str | None:
    """Of a column that the user chose: it may hold dates, UUIDs, or numbers that became floats."""
    if isinstance(value, float):
        return None if value != value else str(value).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode() if re.fullmatch(rb"[ -~]+", value) else value.hex() or None
    return None if value is None or isinstance(value, list | dict) else str(value) or None


def require_key(records: Records, key: str | None, flag: str, met: set[str] | None = None) -> None:
    """Some row must have it, unless it was `met` in earlier rows of the file."""
    met = set() if met is None else met
    if key is None or key in met:
        return
    if not any(key in record for _, record in records):
        where, record = records[0]
        raise InputError(f"{where}: no key {brief(key)} ({flag}) in {brief(list(record))}")
    met.add(key)


def text_key(record: Record, where: str, chosen: str | None, taken: Collection[str] = ()) -> str:
    """`taken` are keys that hold something else."""
    if chosen is not None:
        require_key([(where, record)], chosen, "--text-field")
        return chosen
    if type(record.get("text")) is str:
        return "text"
    others = (*OURS, *taken, "answer")
    strings = [key for key, value in record.items() if type(value) is str and key not in others]
    known = [key for key in TEXT_KEYS if key in record]
    known = known or [key for key in strings if key.lower() in TEXT_KEYS]
    if not known and len(strings) != 1:
        raise InputError(
            f"{where}: which of the keys {brief(list(record))} holds the text? "
            "Say so with --text-field."
        )
    return (known or strings)[0]


def text_of(record: Record, key: str, where: str) -> str:
    return "" if record[key] is None else expect(record[key], str, brief(key), where)


def token_key(record: Record, chosen: str | None) -> str | None:
    for key in (chosen, *TOKEN_KEYS) if chosen else TOKEN_KEYS:
        if type(record.get(key)) is list:
            return key
    return None


def tokens_of(tokens: list[Any], text: str | None, where: str) -> list[str]:
    """A token may be an object, with its text or its offsets."""
    check_sentence(where, len(tokens))
    if set(map(type, tokens)) <= {str}:
        return tokens

    def spelled(token: Record) -> object:
        start, end = token.get("start"), token.get("end")
        placed = text[start:end] if text and type(start) is type(end) is int else token
        return token.get("text", token.get("token", token.get("word", placed)))

    tokens = [spelled(token) if isinstance(token, dict) else token for token in tokens]
    return [expect(token, str, "a token", where) for token in tokens]


def origins_of(record: Record, tags: Tags | None, where: str) -> Tags | None:
    """Origins that we wrote hold only if the tags came back unchanged."""
    if not (origins := record.get("origins")):
        return None
    if record.get("checksum") not in (None, checksum(tags or ())):
        return None
    origins = expect(origins, list, "origins", where)
    return tuple(
        name if name is None else expect(name, str, "an origin", where) for name in origins
    )


def about(record: Record) -> Record | None:
    """Others' rows may have a `review` too, which is no number."""
    kinds = zip(ABOUT, (int, list, bool, bool, str), strict=True)
    return {key: x for key, kind in kinds if (x := record.get(key)) and type(x) is kind} or None


def as_json(record: Record) -> str:
    """Escapes keep the text whole, and harmless on any screen."""
    return STEERING.sub(lambda x: f"\\u{ord(x[0]):04x}", json.dumps(record, ensure_ascii=False))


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
