"""The sentences that `read_corpus` would give, a few at a time and without the bad rows."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from lightdal.corpus import names
from lightdal.corpus.corpus import missing_split
from lightdal.corpus.flow import DAMAGE, Flow
from lightdal.corpus.folders import SPLITS, check_parts, find_splits
from lightdal.corpus.notes import Notes
from lightdal.corpus.options import Options
from lightdal.corpus.read import documents_in, file_and_line, open_corpus, sentences_of, with_text
from lightdal.corpus.recognition import rows_of
from lightdal.corpus.row import Row
from lightdal.corpus.sentence import Sentence
from lightdal.errors import InputError

log = logging.getLogger(__name__)
TRIAL_ROWS = 100


class Stream:
    """Of `size` bytes in `files`, about `done` have been given out. `bad` rows were left out.

    If most of the first rows are bad, the fault lies with the file or the options, and is raised.
    """

    def __init__(self, name: str, paths: list[Path], options: Options) -> None:
        """Without `paths`, the name is that of a bundled sample and its split."""
        self.name, self.options, self._notes = name, options, Notes()
        self._documents = documents_in(paths, self._notes)
        self.files = [file for file, _ in self._documents]
        self.names = [document for _, document in self._documents]
        self._folders = {
            str(file.parent): f"{document.parent.as_posix()}/"
            for file, document in self._documents
            if document.parent.name
        }
        self.size = sum(map(_size, self.files))
        self.done = self.bad = self._good = 0
        self._is_sample = not paths
        self._on_trial: list[tuple[str, InputError]] | None = []

    def __iter__(self) -> Iterator[Sentence]:
        if self._is_sample:
            sample, _, split = self.name.rpartition("/")
            yield from open_corpus(sample, self.options).split(split)
            return
        count, rows = 0, self._rows()
        for sentence in sentences_of(rows, self.options, self._notes, self.leave_out, self.name_at):
            count += 1
            yield sentence
        self._good = min(self._good, count)
        self._judge()
        if not count:
            raise InputError(f"{self.name} is empty: it holds no sentences")
        for note in self._notes:
            log.info("%s: %s", self.name, note)

    def name_at(self, where: str) -> str:
        """Of a row that has no id. Files in different subfolders may be namesakes."""
        return self._folders.get(os.path.dirname(where), "") + file_and_line(where)  # noqa: PTH120

    def leave_out(self, error: InputError, extent: str = "") -> None:
        """`extent` says what is lost, if that is more than the row which the error names."""
        self.bad += 1
        if self._on_trial is None:
            log.warning("Left out %s%s", extent, error)
        else:
            self._on_trial.append((extent, error))

    def _judge(self) -> None:
        errors, self._on_trial = self._on_trial or [], None
        if len(errors) > self._good:
            raise errors[0][1]
        for extent, error in errors:
            log.warning("Left out %s%s", extent, error)

    def _rows(self) -> Iterator[Row]:
        before = 0
        for file, document in self._documents:
            flow, size = (
                Flow(file, self.options, self._notes, document, self.leave_out),
                _size(file),
            )
            for batch in self._batches(flow):
                rows = [row for row in with_text(batch, self._notes) if self._is_intact(row)]
                self._good += len(rows)
                if self._good + self.bad >= TRIAL_ROWS:
                    self._judge()
                start, end = self.done, before + int(size * flow.position.delivered)
                for number, row in enumerate(rows, 1):
                    self.done = start + (end - start) * number // len(rows)
                    yield row
            before += size

    def _batches(self, flow: Flow) -> Iterator[list[Row]]:
        """Among several files, one that cannot be read is a bad row."""
        lost = f"all of {flow.path}"
        try:
            for batch in rows_of(flow):
                lost = f"all that follows {batch[-1].sentence.where}" if batch else lost
                yield batch
        except InputError as error:
            if len(self.files) == 1:
                raise
            self.leave_out(error, f"{lost}: ")

    def _is_intact(self, row: Row) -> bool:
        each = row.sentence
        if DAMAGE not in f"{each.text}{each.id}{each.document}{''.join(each.tokens)}":
            return True
        cause = "a NUL, or bytes that are not text. Repair them, or name the right --encoding."
        self.leave_out(InputError(f"{each.where}: {cause}"))
        return False


@contextmanager
def open_stream(name: str, options: Options, split: str | None) -> Iterator[Stream]:
    """Of a corpus with splits, the default is `test`, or else all."""
    name = name.rstrip("/") or name
    path = names.find(name)
    splits: dict[str, list[Path]] = {each: [] for each in SPLITS} if path is None else {}
    splits |= find_splits(path) if path and path.is_dir() else {}
    if not split and "test" in splits:
        log.info("Tagging the test split of %s; --split chooses another", name)
        split = "test"
    if split and split not in splits:
        raise missing_split(name, split, tuple(splits))
    if chosen := [splits[split]] if split else list(splits.values()):
        for parts in chosen:
            check_parts(parts)
        paths = [part for parts in chosen for part in parts]
        yield Stream(f"{name}/{split}" if split else name, paths, options)
    elif path and (path.is_file() or path.is_dir()):
        yield Stream(name, [path], options)
    elif path:  # A pipe can be read only once, and the readers look ahead.
        with TemporaryDirectory() as folder:
            with path.open("rb") as pipe, (copy := Path(folder, path.name)).open("wb") as file:
                shutil.copyfileobj(pipe, file)
            yield Stream(name, [copy], options)


def _size(file: Path) -> int:
    return file.stat().st_size if file.is_file() else 0
