"""Static word vectors from a word2vec, fastText or GloVe text file."""

import codecs
import gzip
import logging
import os
import re
import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from lightdal.corpus.packed import Floats
from lightdal.encoders.base import OneView, Words
from lightdal.errors import InputError

log = logging.getLogger(__name__)
LANGUAGE_PREFIX = re.compile(r"^[a-z]{2,3}:(?=.)")
LARGEST = 1e30  # Sums of such numbers are still finite in float32.
HEADER = re.compile(r"\d{1,12} \d{1,12}")


class VectorEncoder(OneView):
    """A word is looked up as it is, then in lower case; an unknown word is all zeros.

    Language prefixes such as `en:` are dropped, and a word listed more than once gets the mean.
    """

    def __init__(self, path: Path) -> None:
        path = Path(os.path.expanduser(path))  # noqa: PTH111  No shell does so in vectors:~/file.
        if not path.is_file():
            problem = "are a folder: write vectors:FILE" if path.is_dir() else "do not exist"
            raise InputError(f"the word vectors {path} {problem}")
        self.path = path.resolve()
        self.name = f"vectors:{self.path}"
        self._warned = False

    def __reduce__(self) -> tuple[object, ...]:
        """A copy, such as each parallel run gets, comes without the loaded table."""
        return type(self), (self.path,)

    def identity(self) -> object:
        status = self.path.stat()
        return [self.name, status.st_size, status.st_mtime_ns, 1]

    def encode(self, sentences: Words) -> Floats:
        index, table = self._table
        words = (word for sentence in sentences for word in sentence)
        rows = [index.get(word, index.get(word.lower(), -1)) for word in words]
        if not self._warned and (unknown := rows.count(-1)) > max(len(rows) / 2, 50):
            self._warned = True
            log.warning(
                "%s lacks %d of %d words: is it for this language?", self.path, unknown, len(rows)
            )
        return table[rows]

    @cached_property
    def _table(self) -> tuple[dict[str, int], Floats]:
        log.info("Reading word vectors from %s", self.path)
        entries = list(self._entries())
        if not entries:
            raise InputError(f"{self.path} holds no word vectors")
        if sum(bool(LANGUAGE_PREFIX.match(word)) for word, _ in entries) > len(entries) / 2:
            entries = [(LANGUAGE_PREFIX.sub("", word), vector) for word, vector in entries]
        index: dict[str, int] = {}
        rows = [index.setdefault(word, len(index)) for word, _ in entries]
        table = np.zeros((len(index) + 1, len(entries[0][1])), np.float32)
        for row, (_, vector) in zip(rows, entries, strict=True):
            table[row] += vector
        table[:-1] /= np.bincount(rows)[:, None]
        return index, table

    def _entries(self) -> Iterator[tuple[str, Floats]]:
        width, promised, found = 0, None, 0
        for number, line in enumerate(self._lines(), 1):
            fields = [field for field in line.rstrip("\n").replace("\t", " ").split(" ") if field]
            if not fields:
                continue
            if not width and HEADER.fullmatch(" ".join(fields)):
                promised, width = map(int, fields)
                continue
            width = width or max(len(fields) - 1, 1)
            try:
                with np.errstate(over="ignore"):
                    vector = np.array(fields[-width:], np.float32)
            except ValueError:
                vector = np.empty(0, np.float32)
            # A word may hold spaces, but one that ends in a decimal is a row that is too long.
            spills = len(fields) > width + 1 and re.fullmatch(r"-?\d+\.\d+", fields[-width - 1])
            if len(fields) <= width or spills or (abs(vector) < LARGEST).sum() != width:
                raise InputError(f"{self.path}:{number}: expected a word and {width} numbers")
            found += 1
            yield " ".join(fields[:-width]), vector
        if promised is not None and found < promised:
            raise InputError(
                f"{self.path} is truncated: its header promises {promised} words, it has {found}"
            )

    def _lines(self) -> Iterator[str]:
        with self.path.open("rb") as file:
            opener = gzip.open if file.read(2) == b"\x1f\x8b" else open
        try:
            with opener(self.path, "rb") as file:
                wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            with opener(self.path, "rt", encoding="utf-16" if wide else "utf-8-sig") as text:
                yield from text
        except UnicodeError:
            raise InputError(
                f"{self.path} is not UTF-8 text: unpack it if it is an archive, or save the "
                "vectors in the text format, as UTF-8"
            ) from None
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{self.path} is truncated or damaged: {error}") from None
