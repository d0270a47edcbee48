"""The rows of a JSON array or a JSON Lines file, each with its place."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from lightdal.corpus.formats.fields import TEXT_KEYS, TOKEN_KEYS, Record, Records, expect
from lightdal.corpus.formats.spellings import roles
from lightdal.corpus.limits import NESTING
from lightdal.corpus.source import Source
from lightdal.errors import InputError

SUFFIXES = {".json", ".jsonl", ".ndjson"}
PAIR = r'\[\s*+"(?:[^"\\]|\\.)*+"\s*+,\s*+[\[{]'
"""A row as spaCy's training data has it: `["Anna left.", {"entities": ...}]`."""
OPENING = re.compile(
    r"\s*+(?:(?://|#|```).*\s*+){0,3}+"
    rf'(?:(?:\[\s*+)?(?:\{{\s*+"[^"\n]*+"\s*+:|{PAIR})|\[\s*+\]\s*+$)'
)
SPACE = re.compile(r"[ \t\r\n]*")
SURROGATE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][0-9a-f]{2})", re.I)
NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}\n'))


def recognise(source: Source) -> bool:
    """Also when a comment or a Markdown fence comes first: that is broken JSON, not raw text."""
    if source.suffix in SUFFIXES and source.text.lstrip()[:1] in tuple('[{"'):
        return True
    return not source.options.raw and OPENING.match(source.text) is not None


def read(source: Source) -> Records:
    # An array is often one line of any length, so only JSON Lines has a limit on lines.
    array = re.match(rf"\s*+(?!{PAIR})\[", source.text) is not None
    text = whole_characters(source.text if array else "\n".join(source.lines), source)
    values = list(_values(text, array, source))
    check_nesting(text, source.at)
    if len(values) == 1 and not source.options.text_field and (rows := _wrapped(values[0][1])):
        values = [(f"{source.at(1)}, row {n}", row) for n, row in enumerate(rows, 1)]
    return [(where, _record(value, where)) for where, value in values]


def _record(value: Any, where: str) -> Record:
    if type(value) is dict:
        return value
    if value is None or isinstance(value, str):
        return {"text": value}
    if _is_pair(value):
        text, rest = value
        return (
            {**rest, "text": text} if isinstance(rest, dict) else {"text": text, "entities": rest}
        )
    return expect(value, dict, "a row", where)


def _is_pair(value: Any) -> bool:
    return type(value) is list and [*map(type, value)] in ([str, dict], [str, list])


def _has_text(value: Any) -> bool:
    keys = (*TEXT_KEYS, *TOKEN_KEYS)
    is_row = type(value) is dict and not (roles(tuple(value)).start and roles(tuple(value)).labels)
    return is_row and any(
        type(value.get(key)) is str or (key in TOKEN_KEYS and key in value) for key in keys
    )


def _wrapped(value: Any) -> list[Any]:
    """The rows inside an object such as `{"classes": [...], "annotations": [rows]}`."""
    if type(value) is list:
        return value if any(_is_pair(row) or _has_text(row) for row in value) else []
    if type(value) is not dict or _has_text(value) or _has_text(value.get("data")):
        return []
    if any(type(x) is str and " " in x.strip() for x in value.values()):  # A text by another name.
        return []
    found = [rows for rows in map(_wrapped, value.values()) if rows]
    return found[0] if len(found) == 1 else []


def _values(text: str, array: bool, source: Source) -> Iterator[tuple[str, Any]]:
    def skip(position: int) -> int:
        match = SPACE.match(text, position)
        return match.end() if match else position

    decode = json.JSONDecoder(strict=False).raw_decode
    position = skip(text.index("[") + 1 if array else 0)
    line, counted, row = 1, 0, 0
    while not text.startswith("]", position) if array else position < len(text):
        line, counted, row = line + text.count("\n", counted, position), position, row + 1
        where = f"{source.at(line)}, row {row}" if array else source.at(line)
        try:
            value, position = decode(text, position)
        except RecursionError:
            raise _too_deep(where) from None
        except ValueError as error:
            cause = getattr(error, "msg", "a number is too long").removesuffix(" at")
            raise InputError(
                f"{where}: not valid JSON ({cause.removesuffix(' starting').lower()}). "
                "Correct it or, if the file was cut short, export or copy it again."
            ) from None
        yield where, value
        position = skip(position)
        position = skip(position + 1) if text.startswith(",", position) else position
    if array and text[position + 1 :].strip():
        line += text.count("\n", counted, skip(position + 1))
        raise InputError(f"{source.at(line)}: there is more after the end of the JSON array")


def whole_characters(text: str, source: Source) -> str:
    """Half of an emoji, left by a program that cut text short, can be neither stored nor shown."""

    def mend(match: re.Match[str]) -> str:
        if match[1]:
            source.notes.add("halves of characters replaced by U+FFFD")
        return r"\ufffd" if match[1] else match[0]

    return SURROGATE.sub(mend, text) if "\\ud" in text or "\\uD" in text else text


def check_nesting(text: str, locate: Callable[[int], str]) -> None:
    plain = text.encode(errors="replace").replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(plain.translate(None, NOT_STRUCTURE).replace(b'""', b""), np.uint8)
    in_string = np.logical_xor.accumulate(marks == ord('"'))
    steps = np.isin(marks, list(b"[{")).astype(np.int8) - np.isin(marks, list(b"]}"))
    if (deep := np.cumsum(steps * ~in_string, dtype=np.int32) > NESTING).any():
        raise _too_deep(locate(int((marks[: deep.argmax()] == ord("\n")).sum()) + 1))


def _too_deep(where: str) -> InputError:
    return InputError(f"{where}: the JSON is nested deeper than the limit of {NESTING} levels")
