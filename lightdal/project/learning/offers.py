"""A sentence as it is put before a person, with whatever suggestion it may have."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lightdal import crf
from lightdal.corpus import Floats, Ints, Packed, Sentence, TagSet
from lightdal.corpus.sentence import Tags, runs
from lightdal.crf.linear import refit
from lightdal.guided.distilling import Distilled
from lightdal.leaqi.guides.advice import alone, covered
from lightdal.project.learning.model import Evidence, Model
from lightdal.project.record.guides import guide_tags
from lightdal.project.record.holds import Hold, Reason
from lightdal.taggers import CRFTagger
from lightdal.taggers.good import SURE_OF_NO_NAME

STIFFNESS, NUDGES = 1.0, 12


@dataclass(frozen=True)
class Offer:
    """`sentence.tags` is a suggestion, if there is one, and `source` says whose: the `tagger`'s,
    the `guide`'s unchanged, or that of `guide and tagger`, if the tagger has corrected the guide.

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
    gazetteer's names where it found none. With guides, the tagger is the one that corrects them.
    """
    if not numbers:
        return []
    ledger, tagset, ids = model.ledger, model.ledger.tagset, np.array(numbers)
    names = guide_tags(model.store, ledger, model.store.words(numbers))
    advice = model.panel.on(ids)
    voted = Packed(alone(advice), advice[0].said.offsets) if advice else None
    advised = covered(advice) if advice else np.zeros(len(ids), bool)
    found = beliefs(model, tagger, Evidence.of(ledger, numbers)) if tagger else None
    result = []
    for i, number in enumerate(numbers):
        theirs = tagset.decode(voted[i]) if voted and advised[i] else None
        if not (found or theirs or names):
            result.append(Suggestion(None))
            continue
        tags = (
            tagset.decode(found[0][i])
            if found
            else list(theirs or ["O"] * ledger.text.lengths[number])
        )
        guessed = names[i] if names and not (found and number in ledger.standing) else ()
        for start, end, _ in runs(guessed):
            if set(tags[start:end]) == {"O"}:
                tags[start:end] = map(str, guessed[start:end])
        source = (
            "guide" if not found or tags == theirs else "guide and tagger" if theirs else "tagger"
        )
        doubts = _doubts(found[1][i], tags, tagset) if found else ()
        result.append(Suggestion(tuple(tags), source, doubts))
    return result


def beliefs(model: Model, tagger: CRFTagger, evidence: Evidence) -> tuple[Packed, Packed]:
    """The best tags and every tag's chance, among the paths that agree with the evidence."""
    fetch = model.features.recent if len(evidence.numbers) == 1 else model.features.delivered
    features = fetch(evidence.numbers)
    if isinstance(tagger, Distilled):
        text = model.text(evidence.numbers, features)
        tags = evidence.within(tagger.teacher.lattice(text)).best_tags()
        marginals = evidence.within(tagger.teacher.beliefs(text)).apply(crf.marginals)
    else:
        found = evidence.within(tagger.predict(features)).apply(crf.analyse)
        tags, marginals = found.tags, found.marginals
    return Packed(tags, features.offsets), Packed(marginals, features.offsets)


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
    evidence, features = Evidence.of(model.ledger, numbers), model.features.recent(numbers)
    moved, data = copy.copy(tagger), (features.values, features.offsets, evidence.codes.values)
    here, allowed = tagger.model, evidence.narrowed
    moved.model = refit(
        *data, here, here, l2=STIFFNESS, iterations=NUDGES, allowed=allowed, threads=1
    )
    if isinstance(moved, Distilled):
        answers = model.text(numbers, features, evidence)
        moved.teacher = moved.teacher.nudged(answers, STIFFNESS, NUDGES)
    return moved


def _doubts(marginals: Floats, tags: list[str], tagset: TagSet) -> tuple[float, ...]:
    chances = marginals[np.arange(len(tags)), tagset.encode(tags)]
    return tuple((1 - chances).clip(0, 1).tolist())
