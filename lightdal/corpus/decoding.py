"""A file's bytes, unpacked, and those bytes as text with line ends untouched."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import chardet

from lightdal.corpus import limits
from lightdal.corpus.notes import Notes
from lightdal.errors import InputError

PACKED_SUFFIXES = (".gz", ".bz2", ".xz")
PACKERS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY|\x17rE)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
NOT_TEXT = {
    rb"PK\x03\x04": "a zip archive or an Office file: unpack it, or save it as plain text",
    rb"\xd0\xcf\x11\xe0": "an old or a locked Office file: save it as .xlsx, CSV or plain text",
    rb"(?s).{257}ustar[\0 ][0 ]|7z\xbc\xaf|\(\xb5/\xfd|Rar!\x1a": "an archive: unpack it first",
    rb"%PDF-": "a PDF: extract its text first",
}
ENCODINGS = """
    ascii utf-8 utf-8-sig utf-16 utf-16-be utf-16-le utf-32 utf-32-be utf-32-le cp1250 cp1251
    cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 cp874 iso8859-1 iso8859-2 iso8859-5 iso8859-6
    iso8859-7 koi8-r koi8-u big5hkscs gb18030 cp932 euc_jis_2004 iso2022_jp_2 cp949
"""
"""Those that are detected. Rarer ones would often win on a short Western file."""
EVIDENCE_BYTES = 100_000


def read_bytes(path: Path) -> bytes:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    unpack = next((opener for magic, opener in PACKERS.items() if re.match(magic, data)), None)
    if unpack is None:
        return data
    try:
        with unpack(io.BytesIO(data)) as file:
            data = file.read(limits.UNPACKED_BYTES + 1)
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path} is cut short or damaged ({error}): copy it again") from None
    limits.check_unpacked(path, len(data))
    return data


def detect(data: bytes) -> str:
    """A long file may open with only ASCII, and damage far into it is no sign of its encoding."""
    seen = len(data) - len(data.lstrip(bytes(range(128)))) + EVIDENCE_BYTES
    found = chardet.detect(data, max_bytes=seen, include_encodings=ENCODINGS.split())
    return found["encoding"] or "utf-8"


def is_unicode(encoding: str) -> bool:
    return encoding.lower().startswith(("utf", "ascii"))


def decode(data: bytes, path: Path, encoding: str | None, notes: Notes) -> str:
    for magic, advice in NOT_TEXT.items():
        if re.match(magic, data):
            raise InputError(f"{path} is {advice}")
    name = encoding or detect(data)
    try:
        text = data.decode(name)
    except LookupError:
        raise InputError(f"unknown --encoding {encoding!r}: try utf-8, utf-16 or cp1252") from None
    except UnicodeError as error:
        line = getattr(error, "object", data).count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{path}:{line}: these bytes are not {name} text. "
            "Repair the file, or name its encoding with --encoding."
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}:{line}: a NUL character: not text, or it needs --encoding")
    if not encoding and not is_unicode(name):
        first = match.start() if (match := re.search(r"[^\0-\x7f]", text)) else 0
        sample = limits.brief(text[max(first - 8, 0) : first + 8])
        notes.add(f"files read as {name}; --encoding chooses another", f"{path}, as in {sample}")
    return text.removeprefix("\ufeff")
