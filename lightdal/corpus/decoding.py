"""A file's bytes, unpacked, and those bytes as text with line ends untouched."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import chardet

from lightdal.corpus import limits
from lightdal.corpus.notes import Notes
from lightdal.errors import InputError

PACKED_SUFFIXES = (".gz", ".bz2", ".xz")
PACKERS: dict[bytes, Callable[[BinaryIO], Any]] = {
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
EVIDENCE_BYTES, STRETCH_BYTES = 100_000, 1 << 20


def read_bytes(path: Path) -> bytes:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise _unreadable(path, error) from None
    if not any(re.match(magic, data) for magic in PACKERS):
        return data
    with unpacked(path, io.BytesIO(data)) as file:
        data = file.read(limits.UNPACKED_BYTES + 1)
    limits.check_unpacked(path, len(data))
    return data


@contextmanager
def unpacked(path: Path, stored: BinaryIO | None = None) -> Iterator[BinaryIO]:
    """`stored` is the file, if it is open already."""
    with ExitStack() as stack:
        try:
            file = stored or stack.enter_context(path.open("rb"))
            opening = file.read(16)
        except OSError as error:
            raise _unreadable(path, error) from None
        file.seek(0)
        unpack = next((each for magic, each in PACKERS.items() if re.match(magic, opening)), None)
        try:
            yield stack.enter_context(unpack(file)) if unpack else file
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            raise InputError(f"{path} is cut short or damaged ({error}): copy it again") from None


def _unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"cannot read {path}: {error.strerror}")


def detect(data: bytes) -> str:
    """Damage is no sign of the encoding if it lies far into the text, or amid plenty of UTF-8."""
    seen = len(data) - len(data.lstrip(bytes(range(128)))) + EVIDENCE_BYTES
    found = chardet.detect(data, max_bytes=seen, include_encodings=ENCODINGS.split())
    if is_unicode(name := found["encoding"] or "utf-8"):
        return name
    text = data[:seen].decode(errors="replace")
    others = len(text) - len(text.encode("ascii", "ignore"))
    return "utf-8" if others > 5 * text.count("\ufffd") else name


def is_unicode(encoding: str) -> bool:
    return encoding.lower().startswith(("utf", "ascii"))


def encoding_of(file: BinaryIO, path: Path, named: str | None, notes: Notes) -> str:
    """A long file may open with only ASCII, so it is judged by its first stretch that has more."""
    data = file.read(STRETCH_BYTES)
    for magic, advice in NOT_TEXT.items():
        if re.match(magic, data):
            raise InputError(f"{path} is {advice}")
    if named:
        try:
            "".encode(named)
        except (LookupError, UnicodeError):
            raise InputError(f"unknown --encoding {named!r}: try utf-8, utf-16 or cp1252") from None
        return named
    if data.isascii() and detect(data) == "ascii":
        while data.isascii():
            if not (data := file.read(STRETCH_BYTES)):
                return "ascii"
    data += file.read(EVIDENCE_BYTES + 1)
    if not is_unicode(name := detect(data)):
        text = data.decode(name, "replace")
        first = match.start() if (match := re.search(r"[^\0-\x7f]", text)) else 0
        sample = limits.brief(text[max(first - 8, 0) : first + 8])
        notes.add(f"files read as {name}; --encoding chooses another", f"{path}, as in {sample}")
    return name


def decode(data: bytes, path: Path, encoding: str | None, notes: Notes) -> str:
    name = encoding_of(io.BytesIO(data), path, encoding, notes)
    try:
        text = data.decode(name)
    except UnicodeError as error:
        line = getattr(error, "object", data).count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{path}:{line}: these bytes are not {name} text. "
            "Repair the file, or name its encoding with --encoding."
        ) from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}:{line}: a NUL character: not text, or it needs --encoding")
    return text.removeprefix("\ufeff")
