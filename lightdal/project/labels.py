"""From answers, oldest first, to each sentence's present tags."""

from collections.abc import Iterable
from typing import NamedTuple

from lightdal.corpus.sentence import Tags

EXPERT = "expert"
GUIDE = "guide"


class Answer(NamedTuple):
    """What one person said about one sentence at one time. No tags is a skip."""

    sentence: int
    tags: Tags | None = None
    origins: Tags | None = None
    annotator: str | None = None
    event: int = 0
    number: int = 0


class Tagging(NamedTuple):
    tags: Tags
    origins: Tags

    @property
    def complete(self) -> bool:
        return None not in self.tags


def overlaid(answers: Iterable[Answer]) -> Tagging | None:
    """A later tag replaces an earlier one, except that the guide never overrules the expert."""
    tags: list[str | None] = []
    origins: list[str | None] = []
    for answer in answers:
        if answer.tags is None or answer.origins is None:
            continue
        if not tags:
            tags, origins = list(answer.tags), list(answer.origins)
            continue
        for i, (tag, origin) in enumerate(zip(answer.tags, answer.origins, strict=True)):
            if tag is not None and (origin == EXPERT or origins[i] != EXPERT):
                tags[i], origins[i] = tag, origin
    # Answers about single tokens can leave an entity without its start, which has no likelihood.
    for i, (before, tag) in enumerate(zip(["O", *tags], tags, strict=False)):
        if tag and before and tag[:2] == "I-" and before[2:] != tag[2:]:
            tags[i] = f"B-{tag[2:]}"
    return Tagging(tuple(tags), tuple(origins)) if tags else None


class Labels:
    """Both mappings are by sentence number, in the order in which sentences were first answered."""

    def __init__(self, answers: Iterable[Answer]) -> None:
        self.answers: dict[int, list[Answer]] = {}
        for answer in answers:
            self.answers.setdefault(answer.sentence, []).append(answer)
        self.current = {n: now for n, given in self.answers.items() if (now := overlaid(given))}

    def add(self, answer: Answer) -> None:
        self.answers.setdefault(answer.sentence, []).append(answer)
        self._refresh(answer.sentence)

    def take_back(self, answer: Answer) -> None:
        self.answers[answer.sentence].remove(answer)
        self._refresh(answer.sentence)
        if not self.answers[answer.sentence]:
            del self.answers[answer.sentence]

    def settled(self, sentence: int) -> bool:
        """Whether it is fully labelled, or was skipped."""
        if (now := self.current.get(sentence)) and now.complete:
            return True
        return sentence in self.answers and self.answers[sentence][-1].tags is None

    def _refresh(self, sentence: int) -> None:
        if now := overlaid(self.answers[sentence]):
            self.current[sentence] = now
        else:
            self.current.pop(sentence, None)

    def by_annotator(self, sentence: int) -> dict[str | None, Tags]:
        given = self.answers.get(sentence, [])
        views = {
            name: overlaid(answer for answer in given if answer.annotator == name)
            for name in dict.fromkeys(answer.annotator for answer in given)
        }
        return {name: view.tags for name, view in views.items() if view}

    def disputed(self, sentence: int) -> bool:
        """Whether the latest tags of two named annotators differ anywhere."""
        if len(self.answers.get(sentence, [])) < 2:
            return False
        return conflict(tags for name, tags in self.by_annotator(sentence).items() if name)


def conflict(views: Iterable[Tags]) -> bool:
    return any(len(set(column) - {None}) > 1 for column in zip(*views, strict=True))
