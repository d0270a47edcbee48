"""A named sequence of sentences."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import overload

from lightdal.corpus.limits import brief
from lightdal.corpus.notes import Notes
from lightdal.corpus.schemes import to_iob2
from lightdal.corpus.sentence import Sentence
from lightdal.errors import InputError


class Corpus(Sequence[Sentence]):
    """Sentences whose entity tags, in whatever scheme they are given, are well-formed IOB2.

    `notes` says what was repaired, adjusted or left out on the way in.
    """

    def __init__(
        self, sentences: Iterable[Sentence], name: str = "corpus", *, notes: Iterable[str] = ()
    ) -> None:
        given, changes = list(sentences), Notes()
        if not all(isinstance(sentence, Sentence) for sentence in given):
            raise InputError("a Corpus is made of Sentence(tokens, tags) objects")
        _require_strings(given)
        tags = to_iob2(
            [sentence.tags or () for sentence in given],
            changes,
            lambda i, _: given[i].where or f"{name}, sentence {i + 1}",
        )
        self.name = name
        self._notes = (*notes, *changes)
        self._sentences = [
            replace(sentence, tags=new) if new and new != sentence.tags else sentence
            for sentence, new in zip(given, tags, strict=True)
        ]

    @property
    def notes(self) -> tuple[str, ...]:
        return self._notes

    @property
    def splits(self) -> tuple[str, ...]:
        """Which of `train`, `dev` and `test` it has. A single file has none."""
        return ()

    def split(self, name: str) -> "Corpus":
        raise missing_split(self.name, name, self.splits)

    @property
    def train(self) -> "Corpus":
        return self.split("train")

    @property
    def dev(self) -> "Corpus":
        return self.split("dev")

    @property
    def test(self) -> "Corpus":
        return self.split("test")

    def __len__(self) -> int:
        return len(self._sentences)

    def __iter__(self) -> Iterator[Sentence]:
        return iter(self._sentences)

    @overload
    def __getitem__(self, index: int) -> Sentence: ...
    @overload
    def __getitem__(self, index: slice) -> list[Sentence]: ...
    def __getitem__(self, index: int | slice) -> Sentence | list[Sentence]:
        return self._sentences[index]

    def __repr__(self) -> str:
        content = ", ".join(self.splits) or f"{len(self):,} sentences"
        return f"<Corpus {self.name}: {content}>"


def missing_split(name: str, split: str, splits: Sequence[str]) -> InputError:
    has = f"only {', '.join(splits)}" if splits else "no splits"
    return InputError(
        f"{name} has no {split} split (it has {has}). A corpus with splits is a folder "
        "whose files or subfolders have train, dev and test in their names."
    )


def _require_strings(sentences: list[Sentence]) -> None:
    tags = {tag for sentence in sentences for tag in sentence.tags or ()} - {None}
    tokens = chain.from_iterable(sentence.tokens for sentence in sentences)
    for value in chain(tags, tokens):
        if not isinstance(value, str):
            raise InputError(f"tokens and tags must be strings, not {brief(value)}")


class FileCorpus(Corpus):
    """Sentences from a reader, which has dealt with their tags."""

    def __init__(self, sentences: list[Sentence], name: str, *, notes: Iterable[str]) -> None:
        self._sentences, self.name, self._notes = sentences, name, tuple(notes)


class SplitCorpus(Corpus):
    """Each split is read when first asked for. As a sequence, it is all of them in order."""

    def __init__(self, name: str, readers: Mapping[str, Callable[[], Corpus]]) -> None:
        self.name = name
        self._readers = readers
        self._read: dict[str, Corpus] = {}

    @property
    def splits(self) -> tuple[str, ...]:
        return tuple(self._readers)

    def split(self, name: str) -> Corpus:
        if name not in self._readers:
            return super().split(name)
        if name not in self._read:
            self._read[name] = self._readers[name]()
        return self._read[name]

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(note for name in self.splits for note in self.split(name).notes))

    @cached_property
    def _sentences(self) -> list[Sentence]:  # type: ignore[override]
        return [sentence for name in self.splits for sentence in self.split(name)]
