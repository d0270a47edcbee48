"""Text on its way into a project: read, stored, and given its share of the evaluation sample."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from lightdal.corpus import Ints, Sentence
from lightdal.corpus.folders import files_under
from lightdal.corpus.names import on_disk
from lightdal.errors import InputError
from lightdal.project.record.files import digest, name_of
from lightdal.project.record.folder import is_project
from lightdal.project.record.history import add_event
from lightdal.project.record.labelset import Edit
from lightdal.project.record.ledger import Ledger
from lightdal.project.record.pool import distinct, store_sentences
from lightdal.project.record.sample import draw, share_for
from lightdal.project.record.store import Store
from lightdal.screen import counted
from lightdal.storage import PathLike

Given = PathLike | Iterable[PathLike | Sentence]


@dataclass
class Texts:
    sentences: list[Sentence] = field(default_factory=list)
    files: list[tuple[str, str | None]] = field(default_factory=list)  # Names and digests.
    projects: list[Path] = field(default_factory=list)

    @classmethod
    def read(cls, given: Given, read: Callable[[PathLike], Sequence[Sentence]]) -> "Texts":
        texts = cls()
        for text in [given] if isinstance(given, str | os.PathLike) else given:
            if isinstance(text, Sentence):
                texts.sentences.append(text)
            elif not isinstance(text, str | os.PathLike):
                raise InputError(f"a text is a path or a Sentence, not a {type(text).__name__}")
            elif (path := on_disk(os.fspath(text))) and is_project(path):
                texts.projects.append(path)
            else:
                texts.sentences += read(text)
                texts.files += [(name_of(f), digest(f)) for f in files_under(path)] if path else []
        return texts


def add_texts(
    store: Store,
    ledger: Ledger,
    texts: Texts,
    kind: Literal["init", "add"],
    *,
    wait: bool,
    labels: Edit | None = None,
    annotator: str | None = None,
) -> int | None:
    """Within a transaction. The event's number, or None if the project has all the sentences."""
    sentences, old = distinct(texts.sentences), ledger.text
    numbers, new = store_sentences(store, sentences)
    back = int((~old.active[numbers[numbers < new.start]]).sum())
    if not (count := len(new) + back):
        return None
    total, size = int(old.active.sum()) + count, store.setting("sample_size")
    if kind == "init" and (size or 0) >= total:
        raise InputError(
            f"--evaluation {size} would leave none of the {total:,} sentences to learn from: "
            "choose a smaller sample"
        )
    share = min(old.share, share_for(total, size))
    rng = np.random.default_rng([store.setting("seed"), 0, *[new.start] * bool(new.start)])
    store.insert("sample", draw(new, share, rng))
    detail = {"sentences": _ranges(numbers), "share": share, "files": texts.files, "wait": wait}
    summary = counted(count, "sentence")
    if merged := len(texts.sentences) - count:
        summary += f" ({counted(merged, 'duplicate')} merged)"
    if labels:
        detail["labels"] = labels
        summary += f", and the labels {', '.join(labels['add'].values())}"
    return add_event(store, kind, summary, detail, annotator=annotator)


def _ranges(numbers: Ints) -> list[tuple[int, int]]:
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    return [(int(run[0]), int(run[-1]) + 1) for run in runs]
