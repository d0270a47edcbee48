"""What a new project is made of: files, sentences, and perhaps an earlier project."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from lightdal.corpus import Sentence, TagSet
from lightdal.corpus.folders import files_under
from lightdal.corpus.names import on_disk
from lightdal.corpus.sentence import runs
from lightdal.errors import InputError
from lightdal.project.files import digest, name_of
from lightdal.project.folder import is_project
from lightdal.project.store import Tables, open_store
from lightdal.storage import PathLike


@dataclass
class Earlier:
    """The project that a new one builds on. Its sentences come first, and so keep their numbers."""

    sentences: list[Sentence] = field(default_factory=list)
    sample: list[int] = field(default_factory=list)
    untouched: list[int] = field(default_factory=list)  # Never sampled, sent out or answered.
    history: Tables = field(default_factory=dict)
    labels: tuple[str, ...] = ()
    encoder: str | None = None


@dataclass
class Texts:
    sentences: list[Sentence] = field(default_factory=list)
    files: list[tuple[str, str | None]] = field(default_factory=list)  # Names and digests.
    earlier: Earlier = field(default_factory=Earlier)


def read_texts(
    given: PathLike | Iterable[PathLike | Sentence],
    read: Callable[[PathLike], Sequence[Sentence]],
    tagset: TagSet,
) -> Texts:
    texts = Texts()
    for text in [given] if isinstance(given, str | os.PathLike) else given:
        if isinstance(text, Sentence):
            texts.sentences.append(text)
        elif (path := on_disk(os.fspath(text))) and is_project(path):
            _build_on(path, texts, tagset)
        else:
            texts.sentences += read(text)
            texts.files += [(name_of(f), digest(f)) for f in files_under(path)] if path else []
    return texts


def _build_on(folder: Path, texts: Texts, tagset: TagSet) -> None:
    if texts.earlier.sentences:
        raise InputError(
            f"{folder} is a second project among the texts, and only one can be built on: "
            "export its labels, list that file in its place, and then teach it"
        )
    with open_store(folder) as store, store.transaction("DEFERRED"):
        answers = store.labels().answers
        used = {
            kind for given in answers.values() for a in given for *_, kind in runs(a.tags or ())
        }
        if missing := sorted(used - set(tagset.labels)):
            raise InputError(
                f"{folder} has answers with {', '.join(missing)}, which --labels must list too"
            )
        numbers, sample = range(len(store.lengths)), store.sample.tolist()
        touched = {*sample, *answers, *store.column("SELECT sentence FROM sent").tolist()}
        texts.files += store.setting("texts")
        texts.earlier = Earlier(
            [store.sentence(number) for number in numbers],
            sample,
            [number for number in numbers if number not in touched],
            store.history(),
            store.tagset.labels,
            store.setting("encoder"),
        )
