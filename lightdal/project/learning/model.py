"""The taggers that a project's labels give at one moment."""

import copy
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from lightdal.corpus import UNKNOWN, Bools, Ints, Packed, offsets_of
from lightdal.encoders.detail import sampled
from lightdal.guided import Corrector, Examples
from lightdal.guided.distilling import distilled, practice
from lightdal.project.learning.features import Features
from lightdal.project.record.ledger import Ledger
from lightdal.project.record.panel import Panel
from lightdal.project.record.store import Store
from lightdal.storage import fingerprint
from lightdal.taggers import CRFTagger, Lattice, TextTagger
from lightdal.taggers.good import UNLABELLED_WORDS, Schooling
from lightdal.taggers.training import Training


class Evidence(NamedTuple):
    """What the answers say of some sentences' tokens. `allowed` has the tags that each may have:
    several where people disagree, or where an `O` is older than a label. Its code is then unknown.
    """

    numbers: Ints
    codes: Packed
    allowed: Packed

    @classmethod
    def of(cls, ledger: Ledger, numbers: Iterable[int]) -> Self:
        numbers, tagset = np.fromiter(numbers, np.int64), ledger.tagset
        offsets = offsets_of(ledger.text.lengths[numbers])
        codes = np.full(offsets[-1], UNKNOWN, np.int32)
        allowed = np.zeros((len(codes), len(tagset)), bool)
        labels = np.array([*tagset.labels, "O"], object)[tagset.kinds]
        opened: dict[frozenset[str], Bools] = {}
        for number, first in zip(numbers.tolist(), offsets.tolist(), strict=False):
            standing = ledger.standing.get(number)
            if not (standing and (now := standing.now)):
                continue
            codes[first : first + len(now.tags)] = tagset.encode(now.tags)
            for i, names in enumerate(now.open) if now.unchecked else ():
                if names not in opened:
                    opened[names] = np.array([label in names for label in labels])
                allowed[first + i] = opened[names]
            for view in standing.views.values() if standing.disputed else ():
                for i in (i for i in standing.disputed if view.tags[i]):
                    allowed[first + i, tagset.codes[view.tags[i]]] = True
        allowed[codes == UNKNOWN] = True
        allowed[np.flatnonzero(codes != UNKNOWN), codes[codes != UNKNOWN]] = True
        codes[allowed.sum(1) > 1] = UNKNOWN
        return cls(numbers, Packed(codes, offsets), Packed(allowed, offsets))

    def take(self, ids: Ints) -> "Evidence":
        return Evidence(self.numbers[ids], self.codes.take(ids), self.allowed.take(ids))

    @property
    def narrowed(self) -> Bools | None:
        """`allowed`, unless the codes say as much."""
        unknown = self.allowed.values[self.codes.values == UNKNOWN]
        return None if unknown.all() else self.allowed.values

    def within(self, lattice: Lattice) -> Lattice:
        """Only the paths that agree with it."""
        emissions = np.where(self.allowed.values, lattice.emissions, -np.inf)
        return Lattice(emissions, lattice.offsets, lattice.transitions, lattice.start, lattice.end)


class Heads(NamedTuple):
    """Sentences are chosen by the quick tagger. A project from version 0.1 has no good one."""

    quick: CRFTagger
    good: CRFTagger | None

    @property
    def delivered(self) -> CRFTagger:
        return self.good or self.quick


@dataclass
class Practice:
    """The unlabelled sentences that good taggers learn from, kept from one model to the next."""

    key: object = None
    features: Packed | None = None
    turn: threading.Lock = field(default_factory=threading.Lock)


@dataclass(frozen=True, eq=False)
class Model:
    ledger: Ledger
    features: Features
    practice: Practice = field(default_factory=Practice)
    panel: Panel = field(default_factory=Panel)

    @property
    def store(self) -> Store:
        return self.features.store

    def has(self, number: int) -> bool:
        return number < len(self.ledger.text.active) and bool(self.ledger.text.active[number])

    @cached_property
    def examples(self) -> Evidence:
        """What the taggers learn from, oldest first: never the evaluation sample."""
        ledger = self.ledger
        return Evidence.of(ledger, (n for n in ledger.labelled if n not in ledger.sampled))

    @cached_property
    def untrained(self) -> Heads:
        start, labels = self.features.start, self.ledger.labels
        return Heads(start.quick(labels), start.good(labels) if start.detail else None)

    @property
    def informed(self) -> bool:
        """Whether the taggers' predictions mean anything yet."""
        learned = any(
            x.now for n, x in self.ledger.standing.items() if n not in self.ledger.sampled
        )
        return learned or self.untrained.quick.pretrained

    @cached_property
    def unlabelled(self) -> Ints:
        """What a tagger may practise on: all that is encoded but the sample."""
        usable = self.ledger.text.active & (self.features.places >= 0)
        usable[self.ledger.text.sample] = False
        return np.flatnonzero(usable)

    @cached_property
    def basis(self) -> str:
        """Stands for all that the taggers rest on but the answers."""
        text, labels = self.ledger.text, self.ledger.labels
        rest = [self.features.start.name, list(labels.names.items()), text.sample.tolist()]
        return fingerprint([*rest, int(text.active.sum()), *self.panel.basis])

    @cached_property
    def identity(self) -> str:
        """Models with the same identity give the same taggers."""
        numbers, _, allowed = self.examples
        return fingerprint(
            [
                self.basis,
                numbers.tolist(),
                np.packbits(allowed.values).tobytes().hex(),
                *self.panel.progress,
            ]
        )

    def trained(self) -> Heads:
        """From scratch, so that the same labels always give the same taggers."""
        examples, quick = self.examples, self.quick_after(self.examples)
        if not (self.untrained.good or self.panel):
            return Heads(quick, None)
        delivered = self.delivered_after(examples, self.features.delivered(examples.numbers))
        return Heads(quick, delivered) if self.untrained.good else Heads(delivered, None)

    def quick_after(self, evidence: Evidence, start: CRFTagger | None = None) -> CRFTagger:
        tagger = copy.copy(start or self.untrained.quick)
        if not len(evidence.numbers):
            return copy.copy(self.untrained.quick)
        features = self.features.small(evidence.numbers)
        tagger.update(features, evidence.codes.values, evidence.narrowed)
        return tagger

    def delivered_after(
        self, evidence: Evidence, features: Packed, *, practising: bool = True
    ) -> CRFTagger:
        """`features` are the evidence's, as the delivered tagger sees them."""
        if self.panel and practising:
            text = self.text(self._practised, self._practice())
            answers = self.text(evidence.numbers, features, evidence)
            return distilled(self.corrector_after(evidence), answers, text, self.untrained.good)
        if not (good := self.untrained.good):
            return self.quick_after(evidence)
        if not len(evidence.numbers):
            return good
        unlabelled = self._practice() if practising else features.take(np.arange(0))
        return Schooling(good, unlabelled).trained(
            features, evidence.codes.values, evidence.narrowed
        )

    def corrector_after(self, evidence: Evidence, start: Corrector | None = None) -> Corrector:
        """The model of the guides' mistakes, on the small features."""
        answers = self.text(evidence.numbers, self.features.small(evidence.numbers), evidence)
        return (start or Corrector.untaught(self.untrained.quick, answers.advice)).taught(answers)

    def text(self, numbers: Ints, features: Packed, evidence: Evidence | None = None) -> Examples:
        """These sentences with what the guides said of them."""
        answers = (evidence.codes.values, evidence.narrowed) if evidence else ()
        return Examples(features, self.panel.on(numbers), *answers)

    def for_text(self, heads: Heads) -> TextTagger:
        return TextTagger(self.features.start.recipe(self.features.encoder()), *heads)

    @cached_property
    def ancestor(self) -> Training | None:
        """What the source tagger, if the project starts from one, says of its training."""
        saved = self.untrained.quick.pretrained and self.store.setting("source")
        return Training.restored(saved, {"training.names": np.empty(0, int)}) if saved else None

    @property
    def practised_words(self) -> int:
        return int(self.ledger.text.lengths[self._practised].sum())

    @cached_property
    def _practised(self) -> Ints:
        if self.panel:
            return practice(self.panel.advice, self.unlabelled)
        return self.unlabelled[sampled(self.ledger.text.lengths[self.unlabelled], UNLABELLED_WORDS)]

    def _practice(self) -> Packed:
        ids = self._practised
        key, kept = (self.features.start.name, ids.tobytes()), self.practice
        with kept.turn:
            if kept.features is None or kept.key != key:
                kept.key, kept.features = key, self.features.delivered(ids)
            return kept.features
