"""Reading a file, a folder or a named corpus."""

import gc
import logging
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from lightdal.corpus import names
from lightdal.corpus.corpus import Corpus, FileCorpus, SplitCorpus
from lightdal.corpus.folders import SPLITS, check_parts, files_under, find_splits
from lightdal.corpus.limits import LONG_SENTENCE
from lightdal.corpus.notes import Notes
from lightdal.corpus.numbering import TagNames
from lightdal.corpus.options import Options
from lightdal.corpus.recognition import rows_of
from lightdal.corpus.row import Row
from lightdal.corpus.sentence import Sentence
from lightdal.corpus.source import Source
from lightdal.corpus.splitting import split_document
from lightdal.errors import InputError

log = logging.getLogger(__name__)
GENERATED = "the sample is generated and model-labelled, not real text"
STATUS_NOTES = {
    "skipped": "skipped or ignored answers left out",
    "rejected": "rejected answers left out",
    "unread": 'rows without spans, read as "no entities" though they may be unread',
    "blank": "rows read as unlabelled, since nothing shows that anybody looked for entities "
    '(--confirmed takes them as "no entities")',
    "suggested": "rows whose tags are suggestions that nobody changed",
}


def read_corpus(
    path_or_name: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    tag_field: str | int | None = None,
    text_field: str | int | None = None,
    tag_names: str | TagNames | None = None,
    read_as: str | None = None,
    language: str | None = None,
    id_field: str | int | None = None,
    offsets: str | None = None,
) -> Corpus:
    """Read a file in any supported format, a folder, or a corpus such as `uner/da_ddt`.

    Names are looked up under `LIGHTDAL_DATA`, then among bundled and downloadable corpora.

    Args:
        path_or_name: A folder's files are joined, unless they are named train, dev and test.
        encoding: Detected if not given.
        tag_field: Where the tags are: a key, a header, or a column counted from 1 or from -1.
            "none" reads the text alone.
        text_field: Where the text or the tokens are, in the same way.
        tag_names: What the integer tags 0, 1, ... mean, or entries such as "7=PER". It may be a
            `label2id` or `id2label` mapping.
        read_as: "lines" (an item a line), "prose" (running text) or "columns" (a token a row).
        language: A code such as "de": whose abbreviations and sentence ends apply.
        id_field: The key or column that names each document.
        offsets: What spans count: "characters", "utf-16", "bytes" or "tokens", and after a
            comma "inclusive" or "from-1".
    """
    options = Options.of(
        encoding, tag_field, text_field, tag_names, read_as, language, id_field, offsets
    )
    return open_corpus(os.fspath(path_or_name), options)


def open_corpus(name: str, options: Options) -> Corpus:
    name = name.rstrip("/") or name
    if (path := names.find(name)) is None:
        return SplitCorpus(name, {split: partial(_sample, name, split) for split in SPLITS})
    if not path.is_dir() or not (splits := find_splits(path)):
        return _corpus(name, [path], options)
    readers = {s: partial(_corpus, f"{name}/{s}", p, options) for s, p in splits.items()}
    return SplitCorpus(name, readers)


def read_rows(
    path: str | os.PathLike[str], options: Options | None = None, **reading: Any
) -> tuple[list[Row], tuple[str, ...]]:
    """Everything that a file or folder says, as `Row`s, and notes on what was changed.

    `read_corpus` makes its sentences of these rows. Here nothing is decided yet: each annotation
    of a task is a row of its own, skips are kept, and a row's text is not split. Nothing is logged.
    In place of `options`, it takes `read_corpus`'s keywords.
    """
    notes = Notes()
    rows = _rows([Path(path)], options or Options.of(**reading), notes)
    return rows, tuple(notes)


@contextmanager
def _no_collection() -> Iterator[None]:
    """Reading makes millions of objects and no cycles; looking for cycles would double its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def documents_in(paths: list[Path], notes: Notes) -> list[tuple[Path, Path]]:
    """Each file, and its name below the folder that was named."""
    return [
        (file, Path(_as_text(file.relative_to(root))))
        for path in paths
        for root in [path if path.is_dir() else path.parent]
        for file in files_under(path, notes)
    ]


def with_text(rows: list[Row], notes: Notes) -> Iterator[Row]:
    for row in rows:
        sentence = row.sentence
        for adjustment in row.adjusted:
            notes.add(f"spans {adjustment.change}", sentence.where)
        if sentence.tokens or (sentence.text or "").strip():
            yield row
        else:
            notes.add("rows without text left out", sentence.where)


@_no_collection()
def _rows(paths: list[Path], options: Options, notes: Notes) -> list[Row]:
    rows: list[Row] = []
    for file, document in documents_in(paths, notes):
        for batch in rows_of(Source(file, options, notes, document)):
            rows += with_text(batch, notes)
    if not rows:
        raise InputError(f"{paths[0]} is empty: it holds no sentences")
    return rows


@_no_collection()
def _corpus(name: str, paths: list[Path], options: Options) -> Corpus:
    check_parts(paths)
    notes = Notes()
    if not (sentences := list(sentences_of(_rows(paths, options, notes), options, notes))):
        raise InputError(f"{name} holds no sentences: every row was skipped or rejected")
    if len(unlabelled := [s for s in sentences if s.tags is None]) < len(sentences) and unlabelled:
        notes.add("sentences without tags", unlabelled[0].where, len(unlabelled))
    # Each file's tags are in order, but the files of a folder may not agree with each other.
    several = options.repair and (len(paths) > 1 or paths[0].is_dir())
    return _logged((Corpus if several else FileCorpus)(sentences, name, notes=notes))


def file_and_line(where: str) -> str:
    """The name of a row that has no id."""
    return _as_text(os.path.basename(where))  # noqa: PTH119  For speed.


def sentences_of(
    rows: Iterable[Row],
    options: Options,
    notes: Notes,
    on_bad_row: Callable[[InputError], None] | None = None,
    name_at: Callable[[str], str] = file_and_line,
) -> Iterator[Sentence]:
    """Without `on_bad_row`, the error of a row that cannot be split is raised."""
    latest: list[Sentence] = []  # Held back, since the next row may answer the same task.
    task = None
    trusted = ["suggested", "blank"] if options.predictions else []
    trusted += [] if options.repair else ["blank"]  # Scoring takes a file at its word.
    for row in rows:
        sentence, status = row.sentence, "labelled" if row.status in trusted else row.status
        if status in STATUS_NOTES:
            notes.add(STATUS_NOTES[status], sentence.where)
        if status in ("skipped", "rejected"):
            continue
        sentence = replace(sentence, tags=None, origins=None) if status == "blank" else sentence
        if row.task is not None and row.task == task and latest:
            notes.add("earlier annotations of a task left out", sentence.where)
            latest[-1] = sentence if sentence.tags else latest[-1]
            continue
        yield from latest
        task, latest = row.task, []
        try:
            latest = _split(sentence, name_at, options, notes) if row.raw else [sentence]
        except InputError as error:
            if not on_bad_row:
                raise
            on_bad_row(error)
        for each in latest:
            if len(each.tokens) > LONG_SENTENCE:
                notes.add(f"sentences of more than {LONG_SENTENCE} tokens", each.where)
    yield from latest


def _split(
    whole: Sentence, name_at: Callable[[str], str], options: Options, notes: Notes
) -> list[Sentence]:
    """A row of raw text is a document. Its id names it, and numbers its sentences."""
    document = whole.id or name_at(whole.where)
    text, where = whole.text or "", whole.where
    return split_document(text, document, lambda _: where, options, notes, name=whole.id)


def _as_text(name: str | Path) -> str:
    """A file's name may hold bytes that are not UTF-8, which no output could hold."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _sample(name: str, split: str) -> Corpus:
    corpus = _generated(name, split)
    log.info("Note: %s", GENERATED, extra={"once": True})
    return FileCorpus(list(corpus), corpus.name, notes=corpus.notes)


@cache
def _generated(name: str, split: str) -> Corpus:
    from lightdal.corpus.sample import generate

    rows = generate(name.removeprefix("sample/"), split)
    sentences = (Sentence(tuple(tokens), tuple(tags)) for tokens, tags in rows)
    return Corpus(sentences, f"{name}/{split}", notes=[GENERATED])


def _logged(corpus: Corpus) -> Corpus:
    for note in corpus.notes:
        log.info("%s: %s", corpus.name, note)
    return corpus
