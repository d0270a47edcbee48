"""Looking back at the answers."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from lightdal.corpus import Sentence
from lightdal.corpus.sentence import Tags
from lightdal.project.learning.model import Evidence, Model
from lightdal.project.learning.offers import beliefs
from lightdal.project.learning.search import places
from lightdal.project.record.answers import Standing
from lightdal.project.record.labelset import tidy
from lightdal.project.record.ledger import Ledger
from lightdal.project.record.store import Store
from lightdal.project.record.wording import dispute_in_words
from lightdal.taggers import CRFTagger


class Record(NamedTuple):
    """All that is known of a sentence, which has its present tags if any.

    Attributes:
        answers: Each person's tags, as far as no reviewer has overruled them.
        unchecked: The labels that were added after it was answered.
        reason: Why a review lists it.
        suggestion: The tagger's tags, where the answers leave room for them.
    """

    number: int
    sentence: Sentence
    annotator: str | None
    answers: dict[str | None, Tags]
    disputed: bool
    note: str | None
    unchecked: tuple[str, ...]
    for_evaluation: bool
    reason: str = ""
    suggestion: Tags | None = None


def records(store: Store, ledger: Ledger, numbers: Iterable[int]) -> list[Record]:
    def record(number: int, sentence: Sentence) -> Record:
        note, sampled = ledger.notes.get(number), number in ledger.sampled
        if not ((standing := ledger.standing.get(number)) and (now := standing.now)):
            return Record(number, sentence, None, {}, False, note, (), sampled)
        views = {name: view.tags for name, view in standing.views.items()}
        return Record(
            number,
            replace(sentence, tags=now.tags, origins=now.origins),
            standing.annotator,
            views,
            bool(standing.disputed),
            note,
            tuple(label for label in ledger.tagset.labels if label in now.unchecked),
            sampled,
            dispute_in_words(sentence, views) if standing.disputed else "",
        )

    numbers = list(numbers)
    return list(map(record, numbers, store.sentences(numbers)))


class Query(NamedTuple):
    disputed: bool
    label: str | None
    search: str | None
    annotator: str | None
    flagged: bool

    def reasons(
        self, store: Store, ledger: Ledger, holders: Callable[[], dict[int, float]]
    ) -> dict[int, str]:
        """The sentences that pass, in order, with what there is to say of each."""
        found = dict.fromkeys(sorted(ledger.notes if self.flagged else ledger.labelled), "")
        if self.label is not None:
            found = {n: why for n, why in self._about_label(ledger, holders).items() if n in found}
        if self.search is not None:
            hits = {number for number, *_ in places(store, self.search, list(found))}
            found = {n: why for n, why in found.items() if n in hits}
        return {n: why for n, why in found.items() if self._fits(ledger.standing.get(n))}

    def _fits(self, standing: Standing | None) -> bool:
        by_them = self.annotator is None or (standing and standing.said_by(self.annotator))
        return bool(by_them and (not self.disputed or (standing and standing.disputed)))

    def _about_label(
        self, ledger: Ledger, holders: Callable[[], dict[int, float]]
    ) -> dict[int, str]:
        label = ledger.labels.require(tidy(str(self.label)))
        tallies = {n: ledger.standing[n].tally for n in sorted(ledger.labelled)}
        is_new = any(label in tally.unchecked for tally in tallies.values())
        old = _interleaved(list(holders()), unchecked_sample(ledger, [label])) if is_new else []
        marked = [n for n, tally in tallies.items() if label in tally.entities]
        return dict.fromkeys([*old, *marked], "") | dict.fromkeys(
            old, f"answered before {label} was added"
        )


def unchecked_sample(ledger: Ledger, labels: Collection[str]) -> list[int]:
    """In the sample's own order: the tagger must not choose what judges it."""
    sample = (n for n in ledger.text.sample.tolist() if n in ledger.standing)
    return [n for n in sample if (now := ledger.standing[n].now) and now.unchecked & set(labels)]


def likely_holders(model: Model, tagger: CRFTagger, labels: Collection[str]) -> dict[int, float]:
    """The sentences that were answered before these labels were added, with the tagger's chance
    that they hold one, likeliest first.
    """
    ledger, tagset = model.ledger, model.ledger.tagset
    old = {
        number: missing
        for number, now in ledger.labelled.items()
        if number not in ledger.sampled and (missing := now.unchecked & set(labels))
    }
    if not old:
        return {}
    marginals, chances = beliefs(model, tagger, Evidence.of(ledger, old))[1], {}
    for i, (number, missing) in enumerate(old.items()):
        is_open = np.array([tag == "O" for tag in ledger.labelled[number].tags])
        starts = marginals[i][is_open][:, [tagset.codes[f"B-{label}"] for label in missing]]
        chances[number] = float(1 - np.prod(1 - starts.sum(1).clip(0, 1)))
    return dict(sorted(chances.items(), key=lambda pair: -pair[1]))


def _interleaved(likely: list[int], sample: list[int]) -> list[int]:
    """Every tenth is of the sample."""
    groups = zip_longest(*(likely[i::9] for i in range(9)), sample)
    return [number for group in groups for number in group if number is not None]
