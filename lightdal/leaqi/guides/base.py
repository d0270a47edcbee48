"""What every guide offers, and the one door through which its tags reach a learner."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from lightdal.corpus import Packed, TagSet
from lightdal.encoders import Words
from lightdal.errors import InputError

Suggestion = Sequence[str | None]
"""A tag for each word of a sentence, or None where the guide abstains."""


@runtime_checkable
class Guide(Protocol):
    def suggest(self, sentences: Words) -> Sequence[Suggestion]: ...


@dataclass(frozen=True)
class FunctionGuide:
    """`function(words)` gives a sentence's tags, or None to abstain from all of it."""

    function: Callable[[Sequence[str]], Suggestion | None]

    def suggest(self, sentences: Words) -> list[Suggestion]:
        return [self._tags(list(words)) for words in sentences]

    def _tags(self, words: list[str]) -> Suggestion:
        if (tags := self.function(words)) is None:
            return [None] * len(words)
        if isinstance(tags, str) or not isinstance(tags, Iterable):
            raise InputError(f"the guide must return a list of tags, one per word, not {tags!r}")
        return list(tags)


def suggestions(guide: Guide | None, sentences: Words, tagset: TagSet) -> Packed:
    """The guide's tags as codes; -1 where it abstains, which no guide at all does everywhere."""
    answers = (guide or FunctionGuide(lambda _: None)).suggest(sentences)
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
