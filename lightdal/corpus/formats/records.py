"""The rows of a JSON array or a JSON Lines file, each with its place."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from lightdal.corpus.formats.fields import TEXT_KEYS, TOKEN_KEYS, Record, expect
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
ROW = re.compile(r'.*[\r\n]+\{\s*"')
"""In the second line, where the first is broken."""
SPACE, ANY_SPACE = re.compile(r"[ \t\r\n]*"), re.compile(r"\s*")
DECODER = json.JSONDecoder(strict=False)
Entry = tuple[str, Any]
SURROGATE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][0-9a-f]{2})", re.I)
NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}\n'))


def recognise(source: Source) -> bool:
    """Also when a comment or a Markdown fence comes first: that is broken JSON, not raw text."""
    if source.suffix in SUFFIXES and source.text.lstrip()[:1] in tuple('[{"'):
        return True
    if source.options.raw:
        return False
    return bool(
        OPENING.match(source.text) or (source.suffix in SUFFIXES and ROW.match(source.text))
    )


def read(source: Source) -> Iterator[Entry | InputError]:
    values = _values(source)
    first = list(islice(values, 2))
    alone = first[0] if len(first) == 1 and not source.options.text_field else None
    if isinstance(alone, tuple) and (rows := _wrapped(alone[1])):
        first = [(f"{source.at(1)}, row {n}", row) for n, row in enumerate(rows, 1)]
    for entry in chain(first, values):
        try:
            yield (
                entry if isinstance(entry, InputError) else (entry[0], _record(entry[1], entry[0]))
            )
        except InputError as error:
            yield error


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


def _values(source: Source) -> Iterator[Entry | InputError]:
    """After a bad row of JSON Lines comes the next line that is no part of it."""
    # An array is often one line of any length, so only JSON Lines has a limit on lines.
    if re.match(rf"\s*+(?!{PAIR})\[", source.text):
        yield from _items(_Cursor(source.blocks(), source), source)
        return
    blocks = ("\n" * bool(i) + "\n".join(x) for i, x in enumerate(source.line_blocks()))
    cursor = _Cursor(blocks, source)
    while cursor.peek():
        where = source.at(cursor.line())
        try:
            yield where, (value := cursor.value(where))
            if isinstance(value, int | float):  # No row, nor is the rest of its line.
                cursor.leave_row()
        except InputError as error:
            yield error
            cursor.leave_row()


def _items(cursor: "_Cursor", source: Source) -> Iterator[Entry]:
    cursor.pass_over("[")
    row = 0
    while cursor.peek() != "]":
        where = f"{source.at(cursor.line())}, row {(row := row + 1)}"
        yield where, cursor.value(where)
    cursor.at += 1
    if cursor.pass_over(""):
        raise InputError(
            f"{source.at(cursor.line())}: there is more after the end of the JSON array"
        )


class _Cursor:
    """A place in JSON that arrives in blocks."""

    def __init__(self, blocks: Iterator[str], source: Source) -> None:
        self.blocks, self.source = blocks, source
        self.text, self.at = "", 0
        self._line, self._counted, self._after_value = 1, 0, False

    def line(self) -> int:
        self._line += self.text.count("\n", self._counted, self.at)
        self._counted = self.at
        return self._line

    def peek(self) -> str:
        """The first character of the next value, or none at the end."""
        if self._skip(SPACE) == "," and self._after_value:
            self.at += 1
        self._after_value = False
        return self._skip(SPACE)

    def pass_over(self, mark: str) -> str:
        """White space of any kind, and then `mark`. Gives the character that stood there."""
        found = self._skip(ANY_SPACE)
        self.at += len(mark)
        return found

    def value(self, where: str) -> Any:
        while True:
            try:
                value, end = DECODER.raw_decode(self.text, self.at)
                if end < len(self.text) or not self._more():  # A number may go on.
                    break
            except RecursionError:
                raise _too_deep(where) from None
            except ValueError as error:
                cause = getattr(error, "msg", "a number is too long").removesuffix(" at")
                near_end = getattr(error, "pos", 0) + len("-Infinity\\u0000") > len(self.text)
                if (near_end or cause.startswith("Unterminated")) and self._more():
                    continue
                raise InputError(
                    f"{where}: not valid JSON ({cause.removesuffix(' starting').lower()}). "
                    "Correct it or, if the file was cut short, export or copy it again."
                ) from None
        text = self.text[self.at : end]
        if text.count("[") + text.count("{") > NESTING:
            check_nesting(text, lambda line: self.source.at(self.line() + line - 1))
        self.at, self._after_value = end, True
        mended = whole_characters(text, self.source)
        return value if mended == text else DECODER.decode(mended)

    def leave_row(self) -> None:
        """On to the next line that is not indented further, and closes no bracket."""
        before = self.text[self.text.rfind("\n", 0, self.at) + 1 : self.at]
        following = re.compile(rf"\n[ \t]{{0,{len(before) - len(before.lstrip())}}}[^\s\]}}]")
        while not (match := following.search(self.text, self.at)) and self._more():
            pass
        self.at = match.start() if match else len(self.text)

    def _skip(self, space: re.Pattern[str]) -> str:
        while match := space.match(self.text, self.at):
            self.at = match.end()
            if self.at < len(self.text) or not self._more():
                break
        return self.text[self.at : self.at + 1]

    def _more(self) -> bool:
        """At least as much again, so that a long value is not tried too often."""
        parts, lacking = [], max(len(self.text) - self.at, 1)
        while lacking > 0 and (block := next(self.blocks, None)) is not None:
            parts.append(block)
            lacking -= len(block)
        if not any(parts):
            return False
        self.line()
        self.text, self.at, self._counted = "".join([self.text[self.at :], *parts]), 0, 0
        return True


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
