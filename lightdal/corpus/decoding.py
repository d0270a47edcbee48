"""A file's bytes as text, with line ends untouched."""

import codecs
import re
from pathlib import Path

from lightdal.corpus.notes import Notes
from lightdal.errors import InputError

MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Office file: unpack it, or save it as CSV or plain text",
    b"\xd0\xcf\x11\xe0": "an Office file: save it as CSV or plain text",
    b"\x1f\x8b": "compressed: unpack it first",
    b"PAR1\x15": "a Parquet file: save it as JSON Lines",
    b"<?xml ": "XML: extract its text first",
    b"%PDF-": "a PDF: extract its text first",
}


def read_text(path: Path, encoding: str | None, notes: Notes) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    for magic, advice in NOT_TEXT.items():
        if data.startswith(magic):
            raise InputError(f"{path} is {advice}")
    try:
        text = data.decode(encoding or _guess(data, path, notes))
    except LookupError:
        raise InputError(f"unknown --encoding {encoding!r}: try utf-8, utf-16 or cp1252") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        name = encoding or getattr(error, "encoding", "utf-8")
        raise InputError(
            f"{path}:{line}: these bytes are not {name} text. "
            "Repair the file, or name its encoding with --encoding."
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}:{line}: a NUL character: not text, or it needs --encoding")
    return text.removeprefix("\ufeff")


def is_unicode(path: Path) -> bool:
    """Whether the file has a byte-order mark, or is valid UTF-8. A pipe is left unread."""
    data = path.read_bytes() if path.is_file() else b"\xff"
    return data.startswith(tuple(MARKS)) or data.decode(errors="ignore").encode() == data


def _guess(data: bytes, path: Path, notes: Notes) -> str:
    for mark, name in MARKS.items():
        if data.startswith(mark):
            return name
    even, odd = data[0:4096:2].count(0), data[1:4096:2].count(0)
    if abs(even - odd) > min(len(data), 4096) / 20:
        return "utf-16-be" if even > odd else "utf-16-le"
    if data.isascii():
        return "utf-8"
    lenient = data.decode("utf-8", "ignore")
    invalid = len(data) - len(lenient.encode())
    # Legacy text is almost never valid UTF-8 by chance, so this is UTF-8, perhaps with a fault.
    if len(lenient) - len(lenient.encode("ascii", "ignore")) >= invalid:
        return "utf-8"
    # Western languages have accented letters here and there; other scripts have runs of them.
    if 2 * sum(map(len, re.findall(rb"[\x80-\xff]{4,}", data))) > invalid:
        return "utf-8"
    name = "latin-1" if re.search(rb"[\x81\x8d\x8f\x90\x9d]", data) else "cp1252"
    notes.say(f"text that is not UTF-8 was read as {name}; --encoding chooses another")
    return name
