"""Differences between answers, in words."""

from collections.abc import Mapping

from lightdal.corpus import Sentence
from lightdal.corpus.limits import brief
from lightdal.corpus.sentence import Tags, runs


def quoted(sentence: Sentence, start: int, end: int) -> str:
    text, bounds = sentence.layout()
    return brief(text[bounds[start][0] : bounds[end - 1][1]])


def differences(sentence: Sentence, views: list[Tags]) -> list[str]:
    """Each view's entities, without those that all have."""
    shared = set.intersection(*(set(runs(tags)) for tags in views))

    def own(tags: Tags) -> str:
        found = [run for run in runs(tags) if run not in shared]
        named = [f"{kind} {quoted(sentence, i, j)}" for i, j, kind in found]
        return ", ".join(named) or "nothing there"

    return [own(tags) for tags in views]


def dispute_in_words(sentence: Sentence, views: Mapping[str | None, Tags]) -> str:
    people = [f"annotator {name}" if name else "an unnamed annotator" for name in views]
    said = differences(sentence, list(views.values()))
    return "; ".join(f"{who} has {what}" for who, what in zip(people, said, strict=True))
