"""An output file that is written in parts, survives a kill, and appears only when it is whole."""

import fcntl
import glob
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from lightdal.errors import InputError
from lightdal.storage import read_json, write_json

FORMAT = 1
BLOCK_BYTES = 1 << 20


class Draft:
    """The mark says for which `job` the file is, and that its first `size` bytes hold `parts`
    parts. It is written after them, so whatever lies beyond is an unfinished part.
    """

    def __init__(self, file: BinaryIO, mark: Path, job: str) -> None:
        self._file, self._mark, self._job = file, mark, job
        self.parts = self._checksum = 0
        self.was_outdated = mark.exists() and not self._resume()
        if not self.parts:
            file.seek(0)

    def _resume(self) -> bool:
        with suppress(InputError, KeyError, TypeError):
            mark, checksum = read_json(self._mark, FORMAT), 0
            left = mark["size"] if mark["job"] == self._job else -1
            while left > 0 and (block := self._file.read(min(left, BLOCK_BYTES))):
                left, checksum = left - len(block), zlib.crc32(block, checksum)
            if (left, checksum) == (0, mark["checksum"]):
                self.parts, self._checksum = int(mark["parts"]), checksum
                return True
        return False

    def add(self, text: str) -> None:
        """Another job's draft lasts until now, so that a mistyped option does not cost it.

        No flush to the disk is awaited: after a power cut, the checksum tells.
        """
        self._file.truncate()
        self._file.write(data := text.encode())
        self._file.flush()
        self.parts, self._checksum = self.parts + 1, zlib.crc32(data, self._checksum)
        state = {"parts": self.parts, "size": self._file.tell(), "checksum": self._checksum}
        write_json(self._mark, {"format": FORMAT, "job": self._job, **state})


@contextmanager
def drafting(out: Path, job: str) -> Iterator[Draft]:
    """Its files lie hidden beside `out`, which stays as it is until the block has succeeded."""
    out = out.resolve()
    path, mark = (out.with_name(f".{out.name}.{ending}") for ending in ("part", "done"))
    with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o666), "r+b") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.path.samestat(os.fstat(file.fileno()), path.stat()):
                raise FileNotFoundError  # The other has just finished, and this is its output.
        except (BlockingIOError, FileNotFoundError):
            raise InputError(f"another command is writing {out}: wait for it, or stop it") from None
        with suppress(OSError):  # It may be new, or on a file system without permissions.
            path.chmod(out.stat().st_mode | 0o600)
        draft = Draft(file, mark, job)
        try:
            yield draft
            file.truncate()
            os.fsync(file.fileno())
        except BaseException as error:
            if not mark.exists():
                path.unlink()
            if isinstance(error, OSError) and error.errno and error.filename is None:
                error.filename = str(out)
            raise
        with suppress(OSError):
            shutil.copymode(out, path)
        path.replace(out)
        for each in [mark, *out.parent.glob(f".????????.{glob.escape(mark.name)}")]:
            each.unlink(missing_ok=True)  # A kill may have left a draft of the mark.
