"""A sentence as it is put before a person, with whatever suggestion it may have."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lightdal import crf
from lightdal.corpus import Floats, Ints, Packed, Sentence, TagSet
from lightdal.corpus.sentence import Tags, runs
from lightdal.crf.linear import refit
from lightdal.project.guides import guide_tags
from lightdal.project.holds import Hold, Reason
from lightdal.project.model import Evidence, Model
from lightdal.taggers import CRFTagger
from lightdal.taggers.good import SURE_OF_NO_NAME

STIFFNESS, NUDGES = 1.0, 12


class Offer(NamedTuple):
    """`sentence.tags` is a suggestion, if there is one, and `source` says whose.

    Attributes:
        reason: `chosen` by the strategy; of the `evaluation` sample; an `overlap` with another
            person; or a `recheck` of an old answer for a label that was added since.
        doubts: For each token, the tagger's chance that its suggested tag is wrong.
    """

    number: int
    sentence: Sentence
    reason: Reason
    source: str | None = None
    doubts: tuple[float, ...] = ()


def offers(model: Model, tagger: CRFTagger | None, holds: Sequence[Hold]) -> list[Offer]:
    """A suggestion would pull the sample towards the tagger that it is to judge, and a second
    person towards the first, whose answer the tagger has learned. So those come without.
    """
    ledger = model.ledger
    numbers = [hold.number for hold in holds]
    sentences = dict(zip(numbers, model.store.sentences(numbers), strict=True))
    blind = ledger.sampled | {hold.number for hold in holds if hold.reason == "overlap"}
    shown = [number for number in numbers if number not in blind]
    found = dict(zip(shown, suggestions(model, tagger, shown), strict=True))
    result = []
    for number, _, reason in holds:
        now = ledger.standing[number].now if reason == "recheck" else None
        tags, source, doubts = found.get(number) or Suggestion(now and now.tags)
        result.append(Offer(number, replace(sentences[number], tags=tags), reason, source, doubts))
    return result


class Suggestion(NamedTuple):
    tags: Tags | None
    source: str | None = None
    doubts: tuple[float, ...] = ()


def suggestions(model: Model, tagger: CRFTagger | None, numbers: list[int]) -> list[Suggestion]:
    """The tagger's entities, as far as the answers so far leave room for them, and the
    gazetteer's names where it found none.
    """
    if not numbers:
        return []
    ledger, tagset = model.ledger, model.ledger.tagset
    names = guide_tags(model.store, ledger, model.store.words(numbers))
    if not tagger and not names:
        return [Suggestion(None)] * len(numbers)
    if not tagger:
        return [Suggestion(tuple(tag or "O" for tag in tags), "guide") for tags in names or ()]
    best, marginals = beliefs(model, tagger, Evidence.of(ledger, numbers))
    result = []
    for i, number in enumerate(numbers):
        tags = tagset.decode(best[i])
        guessed = names[i] if names and number not in ledger.standing else ()
        for start, end, _ in runs(guessed):
            if set(tags[start:end]) == {"O"}:
                tags[start:end] = map(str, guessed[start:end])
        result.append(Suggestion(tuple(tags), "tagger", _doubts(marginals[i], tags, tagset)))
    return result


def beliefs(model: Model, tagger: CRFTagger, evidence: Evidence) -> tuple[Packed, Packed]:
    """The best tags and every tag's chance, among the paths that agree with the evidence."""
    lattice = tagger.predict(model.features.delivered(evidence.numbers))
    found = evidence.within(lattice).apply(crf.analyse)
    return Packed(found.tags, lattice.offsets), Packed(found.marginals, lattice.offsets)


def settled_tags(model: Model, tagger: CRFTagger) -> Packed:
    """The examples' codes, for training that knows only a tag or none. An `O` that leaves a newer
    label open stays `O` where the tagger is sure of that.
    """
    examples = model.examples
    if examples.narrowed is None:
        return examples.codes
    tagset, now = model.ledger.tagset, model.ledger.labelled
    given = np.concatenate([tagset.encode(now[n].tags) for n in examples.numbers.tolist()])
    sure = beliefs(model, tagger, examples)[1].values[:, 0] > SURE_OF_NO_NAME
    return Packed(np.where((given == 0) & sure, 0, examples.codes.values), examples.codes.offsets)


def nudged(model: Model, tagger: CRFTagger, numbers: Ints) -> CRFTagger:
    """The tagger after a few steps towards these sentences' answers, held near where it was."""
    if not len(numbers):
        return tagger
    evidence, features = Evidence.of(model.ledger, numbers), model.features.delivered(numbers)
    moved, data = copy.copy(tagger), (features.values, features.offsets, evidence.codes.values)
    here, allowed = tagger.model, evidence.narrowed
    moved.model = refit(
        *data, here, here, l2=STIFFNESS, iterations=NUDGES, allowed=allowed, threads=1
    )
    return moved


def _doubts(marginals: Floats, tags: list[str], tagset: TagSet) -> tuple[float, ...]:
    chances = marginals[np.arange(len(tags)), tagset.encode(tags)]
    return tuple((1 - chances).clip(0, 1).tolist())
