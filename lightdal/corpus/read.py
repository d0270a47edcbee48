"""Reading a file, a folder or a named corpus."""

import logging
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from lightdal.corpus.corpus import Corpus, SplitCorpus
from lightdal.corpus.folders import SPLITS, files_under, find_splits
from lightdal.corpus.formats import conll, conllu
from lightdal.corpus.formats.layout import find_layout
from lightdal.corpus.notes import Notes
from lightdal.corpus.sentence import Sentence
from lightdal.corpus.source import Options, Source
from lightdal.errors import InputError

log = logging.getLogger(__name__)


def read_corpus(
    path_or_name: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    tag_field: str | int | None = None,
    text_field: str | int | None = None,
    tag_names: str | Sequence[str] | None = None,
) -> Corpus:
    options = Options.of(encoding, tag_field, text_field, tag_names)
    name = os.fspath(path_or_name)
    path = Path(name)
    if not path.exists():
        path = Path(os.environ.get("LIGHTDAL_DATA", "."), name)
    if not path.exists():
        if name.startswith("sample/"):
            return SplitCorpus(name, {split: partial(_sample, name, split) for split in SPLITS})
        raise InputError(f"no such file, folder or corpus: {name}")
    if path.is_dir() and (splits := find_splits(path)):
        return SplitCorpus(
            name, {s: partial(_read, f"{name}/{s}", p, options) for s, p in splits.items()}
        )
    return _read(name, [path], options)


def _sample(name: str, split: str) -> Corpus:
    from lightdal.corpus.sample import generate

    rows = generate(name.removeprefix("sample/"), split)
    return Corpus(
        (Sentence(tuple(a), tuple(b)) for a, b in rows),
        f"{name}/{split}",
        ["generated and model-labelled, not real text"],
    )


def _read(name: str, paths: list[Path], options: Options) -> Corpus:
    notes, sentences = Notes(), []
    for file in (file for path in paths for file in files_under(path)):
        source = Source(file, options, notes)
        if conllu.recognise(source):
            sentences += conllu.read(source)
        elif layout := find_layout(source):
            sentences += conll.read(source, layout)
    if not sentences:
        raise InputError(f"{name} holds no sentences")
    for note in notes:
        log.info("%s: %s", name, note)
    return Corpus(sentences, name, notes)
