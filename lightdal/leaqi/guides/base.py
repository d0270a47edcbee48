"""What every guide offers, and the one door through which its tags reach a learner."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar, runtime_checkable

from lightdal.corpus import Packed, TagSet
from lightdal.encoders import Words
from lightdal.errors import InputError

T = TypeVar("T")
Suggestion = Sequence[str | None]
"""A tag for each word of a sentence, or None where the guide abstains."""


@runtime_checkable
class Guide(Protocol):
    def suggest(self, sentences: Words) -> Sequence[Suggestion]: ...


class Foreign(Guide):
    """A guide with labels of its own. `renames` says what some of them are called here."""

    def __init__(self, tagset: TagSet, renames: Mapping[str, str]) -> None:
        self.tagset, self.renames = tagset, renames


@dataclass(frozen=True)
class FunctionGuide:
    """`function(words)` gives a sentence's tags, or None to abstain from all of it."""

    function: Callable[[Sequence[str]], Suggestion | None]

    def suggest(self, sentences: Words) -> list[Suggestion]:
        return [self._tags(list(words)) for words in sentences]

    def _tags(self, words: list[str]) -> Suggestion:
        tags = self.function(words)
        return [None] * len(words) if tags is None else tags


def suggestions(guide: Guide | None, sentences: Words, tagset: TagSet) -> Packed:
    """The guide's tags as codes; -1 where it abstains, which no guide at all does everywhere."""
    given = (FunctionGuide(lambda _: None) if guide is None else guide).suggest(sentences)
    answers = [_listed(tags, "tags, one per word") for tags in _listed(given, "sentences' tags")]
    if len(answers) != len(sentences):
        raise InputError(f"the guide answered for {len(answers)} of {len(sentences)} sentences")
    for number, (words, tags) in enumerate(zip(sentences, answers, strict=True), 1):
        if len(tags) != len(words):
            raise InputError(
                f"the guide gave {len(tags)} tags for the {len(words)} words of sentence {number}"
            )
        for word, tag in zip(words, tags, strict=True):
            if not isinstance(tag, str | None) or tag not in tagset.codes:
                raise InputError(
                    f"the guide gave {word!r} in sentence {number} the tag {tag!r}, which is not "
                    f"among {', '.join(tagset.names)}. Have it give one of these, or abstain."
                )
    return Packed.of([tagset.encode(tags) for tags in answers])


def _listed(answer: Iterable[T], what: str) -> list[T]:
    if isinstance(answer, str) or not isinstance(answer, Iterable):
        raise InputError(f"the guide must return a list of {what}, not {answer!r}")
    return list(answer)
