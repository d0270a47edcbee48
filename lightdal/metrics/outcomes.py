"""What became of each gold entity, and which predicted ones answer to none."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter
from typing import Literal, NamedTuple

from lightdal.corpus import Corpus, Sentence
from lightdal.metrics.corpora import scored_tags
from lightdal.metrics.summary import Entities, entity_tag, find_entities

Kind = Literal["right", "type", "edges", "both", "missed", "spurious"]


class Mention(NamedTuple):
    """`tokens[start:stop]` is a `label`."""

    start: int
    stop: int
    label: str


class Outcome(NamedTuple):
    """`found` are the predictions that overlap `gold`, the one most like it first."""

    sentence: Sentence
    gold: Mention | None
    found: tuple[Mention, ...]

    @property
    def kind(self) -> Kind:
        if self.gold is None:
            return "spurious"
        if not self.found:
            return "missed"
        if self.found[0].label == self.gold.label:
            return "right" if self.found[0] == self.gold else "edges"
        return "type" if self.found[0][:2] == self.gold[:2] else "both"


Mentions = list[list[Mention]]
"""Each sentence's, in order."""


def mentions(
    gold: Corpus, predicted: Corpus, *, plain: bool, strict: bool
) -> tuple[Mentions, Mentions]:
    """The very entities that `score_corpus` counts. A `plain` tag is one of a single word."""
    sides = scored_tags(gold, predicted)
    # Tokens without a gold tag are left out of the tags, and so must be counted back in.
    places = [[i for i, tag in enumerate(s.tags or ()) if tag is not None] for s in gold]
    if plain:
        ours, theirs = (
            {(tag, n, i, i + 1) for n, tags in enumerate(side) for i, tag in enumerate(tags)}
            for side in sides
        )
    else:
        names = {tag: entity_tag(tag) for tag in {t for x in sides for tags in x for t in tags}}
        spelled = ([[names[tag] for tag in tags] for tags in side] for side in sides)
        ours, theirs = find_entities(*spelled, strict=strict)
    return _placed(ours, places), _placed(theirs, places)


def _placed(entities: Entities, places: list[list[int]]) -> Mentions:
    found = defaultdict(list)
    for label, n, start, stop in entities:
        found[n].append(Mention(places[n][start], places[n][stop - 1] + 1, label))
    return [sorted(found[n]) for n in range(len(places))]


def outcomes(text: Corpus, gold: Mentions, predicted: Mentions) -> Iterator[Outcome]:
    """One for each gold entity, and one for each prediction that overlaps none."""
    for sentence, ours, theirs in zip(text, gold, predicted, strict=True):
        for mention in ours:
            yield Outcome(sentence, mention, _overlapping(mention, theirs))
        for mention in theirs:
            if not _overlapping(mention, ours):
                yield Outcome(sentence, None, (mention,))


def _overlapping(mention: Mention, others: list[Mention]) -> tuple[Mention, ...]:
    """First those of its label, and then those that share most words with it."""
    first = bisect_right(others, mention.start, key=attrgetter("stop"))
    last = bisect_left(others, mention.stop, key=attrgetter("start"))

    def unlikeness(other: Mention) -> tuple[bool, int]:
        shared = min(mention.stop, other.stop) - max(mention.start, other.start)
        return other.label != mention.label, -shared

    return tuple(sorted(others[first:last], key=unlikeness))
