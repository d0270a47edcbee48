"""From the answers about one sentence, oldest first, to what stands."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

from lightdal.corpus.sentence import Tags, runs

EXPERT = "expert"
GUIDE = "guide"
Names = frozenset[str]


class Answer(NamedTuple):
    """What one person said about one sentence at one time. No tags is a skip.

    An `O` means "no entity, unless it has one of the `unchecked` labels", which were added later.
    An answer that `settles` takes the place of everybody's earlier ones, and one that `checks` is
    that of a reviewer who looked for mistakes. A file may have `spelled` the tags by former names.
    """

    sentence: int
    tags: Tags | None = None
    origins: Tags | None = None
    annotator: str | None = None
    unchecked: Names = frozenset()
    settles: bool = False
    checks: bool = False
    seconds: float | None = None
    event: int = 0
    spelled: Tags | None = None


class Tagging(NamedTuple):
    """For each token: its tag, who gave it, and the labels that its `O` leaves open."""

    tags: Tags
    origins: Tags
    open: tuple[Names, ...]

    @property
    def complete(self) -> bool:
        return None not in self.tags

    @property
    def unchecked(self) -> Names:
        return frozenset().union(*self.open)

    def admits(self, position: int, tag: str | None) -> bool:
        own = self.tags[position]
        return own in (None, tag) or tag is None or tag[2:] in self.open[position]


def overlaid(answers: Iterable[Answer]) -> Tagging | None:
    """A later tag replaces an earlier one, except that the guide never overrules the expert, nor
    an `O` an entity that was not looked for.
    """
    given = [(a.tags, a.origins, a.unchecked) for a in answers if a.tags and a.origins]
    if not given:
        return None
    tags: list[str | None] = [None] * len(given[0][0])
    origins, unchecked = tags.copy(), [Names()] * len(tags)
    for said, by, unseen in given:
        for i, (tag, origin, old) in enumerate(zip(said, by, tags, strict=True)):
            if tag is None or (origin != EXPERT == origins[i]):
                continue
            if tag != "O":
                unchecked[i] = Names()
            elif old and old[2:] in unseen:
                continue
            else:
                unchecked[i] = unchecked[i] & unseen if old == "O" else unseen
            tags[i], origins[i] = tag, origin
    # Answers about single tokens can leave an entity without its start, which has no likelihood.
    for i, (before, tag) in enumerate(zip(["O", *tags], tags, strict=False)):
        if tag and before and tag[:2] == "I-" and before[2:] != tag[2:]:
            tags[i] = f"B-{tag[2:]}"
    return Tagging(tuple(tags), tuple(origins), tuple(unchecked))


def disagreement(views: Sequence[Tagging]) -> set[int]:
    """The tokens to which two people gave tags that cannot both be right."""
    return {
        i
        for one, other in combinations(views, 2)
        for i in range(len(one.tags))
        if one.origins[i] == other.origins[i] == EXPERT
        and not (one.admits(i, other.tags[i]) or other.admits(i, one.tags[i]))
    }


class Tally(NamedTuple):
    origins: Counter[str | None]
    entities: list[str]
    unchecked: Names
    seconds: dict[str | None, float]  # By person.


@dataclass(frozen=True, eq=False)
class Standing:
    """The answers in force about one sentence. There is at least one."""

    answers: tuple[Answer, ...]

    @cached_property
    def now(self) -> Tagging | None:
        """None if the sentence was only skipped. In a dispute it has the latest tags."""
        return overlaid(self.answers)

    @property
    def finished(self) -> bool:
        """Whether it is fully labelled, or was skipped."""
        return bool(self.now and self.now.complete) or self.answers[-1].tags is None

    @property
    def annotator(self) -> str | None:
        """Who gave tags last."""
        return next((a.annotator for a in reversed(self.answers) if a.tags), None)

    @cached_property
    def tally(self) -> Tally:
        now, seconds = self.now or Tagging((), (), ()), dict[str | None, float]()
        for answer in self.answers:
            seconds[answer.annotator] = seconds.get(answer.annotator, 0) + (answer.seconds or 0)
        entities = [label for *_, label in runs(now.tags)]
        return Tally(Counter(now.origins), entities, now.unchecked, seconds)

    def said_by(self, name: str | None) -> list[Answer]:
        return [answer for answer in self.answers if answer.annotator == name]

    @property
    def views(self) -> dict[str | None, Tagging]:
        """Each person's tags, as far as no reviewer has overruled them."""
        return _taggings(self._heard[0])

    @property
    def opinions(self) -> dict[str | None, Tagging]:
        """Each person's own tags, by which agreement is measured."""
        return _taggings(self._heard[1])

    @cached_property
    def disputed(self) -> set[int]:
        return disagreement(list(self.views.values())) if len(self.answers) > 1 else set()

    @cached_property
    def _heard(self) -> tuple[dict[str | None, list[Answer]], dict[str | None, list[Answer]]]:
        views: dict[str | None, list[Answer]] = {}
        opinions: dict[str | None, list[Answer]] = {}
        for answer in (answer for answer in self.answers if answer.tags):
            name = answer.annotator
            if answer.settles:
                for heard in views.values():
                    heard.append(answer)
                views.setdefault(name, [answer])
            else:
                views.setdefault(name, []).append(answer)
                opinions.setdefault(name, []).append(answer)
        return views, opinions


def _taggings(heard: dict[str | None, list[Answer]]) -> dict[str | None, Tagging]:
    return {name: view for name, answers in heard.items() if (view := overlaid(answers))}
