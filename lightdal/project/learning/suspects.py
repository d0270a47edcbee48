"""How likely each labelled sentence is to hold a mistake, and where."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from lightdal.corpus import Sentence, TagSet
from lightdal.corpus.sentence import Tags, runs
from lightdal.progress import track
from lightdal.project.learning.model import Evidence, Model
from lightdal.project.record.wording import quoted
from lightdal.taggers import Lattice

FOLDS = 5
LONGEST_NAME = 6
"""In tokens, of a name that may have been missed."""
HOPELESS = 4.0
"""A word whose every other tag scores so far below `O` is taken for no edge of a missed name."""
CHANCES = {"missed": 0.5, "spurious": 0.02, "mistyped": 0.5, "edge": 0.25}
"""How often people make each slip, roughly and relative to the others."""
Run = tuple[int, int, str]


class Suspicion(NamedTuple):
    score: float  # Log odds, up to a constant.
    reason: str


class Repair(NamedTuple):
    """One entity of the answer, or none, and what it may have been meant to be."""

    slip: str
    given: Run | None
    meant: Run | None


def suspicions(model: Model) -> dict[int, Suspicion]:
    """Each repair of one entity is weighed by a tagger that never saw the sentence, and by how the
    same words are labelled elsewhere. The odds of all repairs add up.
    """
    ledger = model.ledger
    numbers = list(ledger.labelled)
    if not numbers:
        return {}
    evidence, sentences = Evidence.of(ledger, numbers), model.store.sentences(numbers)
    words = [sentence.tokens for sentence in sentences]
    names = _Names(words, [ledger.labelled[n].tags for n in numbers])
    found, rivals = {}, len(ledger.tagset.labels) - 1
    for i, lattice in _unseen_opinions(model, evidence):
        now, latest = ledger.labelled[numbers[i]], ledger.standing[numbers[i]].answers[-1]
        if latest.checks:
            continue
        judge = _Judge(ledger.tagset, lattice, now.tags)
        repairs = [r for r in _repairs(now.tags, judge) if not _is_unchecked(r, now.unchecked)]
        if repairs:
            odds = [
                judge.gain(repair)
                + names.gain(words[i], repair)
                + np.log(CHANCES[repair.slip] / (rivals if repair.slip == "mistyped" else 1))
                for repair in repairs
            ]
            reason = names.explained(sentences[i], repairs[int(np.argmax(odds))])
            found[numbers[i]] = Suspicion(float(logsumexp(odds)), reason)
        else:
            found[numbers[i]] = Suspicion(-np.inf, "")
    return found


def _unseen_opinions(model: Model, evidence: Evidence) -> Iterator[tuple[int, Lattice]]:
    features = model.features.delivered(evidence.numbers)
    folds = np.random.default_rng(0).permutation(len(features)) % FOLDS
    for fold in track(range(min(FOLDS, len(features))), "Judging the answers"):
        seen, unseen = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        tagger = model.delivered_after(evidence.take(seen), features.take(seen), practising=False)
        for i in unseen.tolist():
            yield i, tagger.predict(features.take(np.array([i])))


class _Judge:
    """Scores of paths through one sentence, in which an unknown token counts as `O`."""

    def __init__(self, tagset: TagSet, lattice: Lattice, tags: Tags) -> None:
        self.tagset, self.codes = tagset, tagset.encode(tags).clip(0).tolist()
        self.emissions = lattice.emissions.tolist()
        self.transitions = np.nan_to_num(lattice.transitions, neginf=0).tolist()
        self.hopeful = lattice.emissions[:, 1:].max(1) > lattice.emissions[:, 0] - HOPELESS
        self.resembles = lattice.emissions[:, 1:].argmax(1) // 2

    def gain(self, repair: Repair) -> float:
        codes, spans = self.codes.copy(), [run for run in (repair.given, repair.meant) if run]
        if repair.given:
            start, end, _ = repair.given
            codes[start:end] = [0] * (end - start)
        if repair.meant:
            start, end, label = repair.meant
            codes[start:end] = [self.tagset.codes[f"I-{label}"]] * (end - start)
            codes[start] = self.tagset.codes[f"B-{label}"]
        changed = range(
            min(run[0] for run in spans), min(max(run[1] for run in spans) + 1, len(codes))
        )
        return self._score(codes, changed) - self._score(self.codes, changed)

    def _score(self, codes: list[int], tokens: range) -> float:
        emitted = sum(self.emissions[t][codes[t]] for t in tokens)
        return float(emitted + sum(self.transitions[codes[t - 1]][codes[t]] for t in tokens if t))


def _repairs(tags: Tags, judge: _Judge) -> Iterator[Repair]:
    def free(start: int, end: int) -> bool:
        return start >= 0 and end <= len(tags) and all(tag == "O" for tag in tags[start:end])

    for given in runs(tags):
        start, end, label = given
        yield Repair("spurious", given, None)
        others = (other for other in judge.tagset.labels if other != label)
        yield from (Repair("mistyped", given, (start, end, other)) for other in others)
        edges = [(start + 1, end), (start, end - 1)] * (end - start > 1)
        edges += [(start - 1, end)] * free(start - 1, start) + [(start, end + 1)] * free(
            end, end + 1
        )
        yield from (Repair("edge", given, (*edge, label)) for edge in edges)
    for start in np.flatnonzero(judge.hopeful).tolist():
        for end in range(start + 1, start + LONGEST_NAME + 1):
            if free(start, end) and judge.hopeful[end - 1]:
                for kind in {judge.resembles[start], judge.resembles[end - 1]}:
                    yield Repair("missed", None, (start, end, judge.tagset.labels[kind]))


def _is_unchecked(repair: Repair, unchecked: frozenset[str]) -> bool:
    return bool(repair.meant and repair.meant[2] in unchecked)


class _Names:
    """How often each name has each label, and how often its words stand outside any entity."""

    def __init__(self, words: Sequence[tuple[str, ...]], tags: Sequence[Tags]) -> None:
        self.uses: defaultdict[tuple[str, ...], Counter[str | None]] = defaultdict(Counter)
        for sentence, given in zip(words, tags, strict=True):
            for start, end, label in runs(given):
                self.uses[sentence[start:end]][label] += 1
        for sentence, given in zip(words, tags, strict=True):
            for start in range(len(sentence)):
                for end in range(start + 1, min(start + LONGEST_NAME, len(sentence)) + 1):
                    if given[end - 1] != "O":
                        break
                    if sentence[start:end] in self.uses:
                        self.uses[sentence[start:end]][None] += 1

    def elsewhere(self, words: tuple[str, ...], repair: Repair) -> tuple[int, int]:
        """How many other places side with the repair, and how many with the answer."""

        def count(run: Run, label: str | None) -> int:
            return self.uses.get(words[run[0] : run[1]], Counter())[label]

        given, meant = repair.given, repair.meant
        sides = count(meant, meant[2]) if meant else count(given, None) if given else 0
        others = count(given, given[2]) if given else count(meant, None) if meant else 0
        return sides, max(others - 1, 0)

    def gain(self, words: tuple[str, ...], repair: Repair) -> float:
        sides, others = self.elsewhere(words, repair)
        return float(np.log((sides + 0.3) / (others + 0.3)))

    def explained(self, sentence: Sentence, repair: Repair) -> str:
        def shown(run: Run | None) -> str:
            return f"{run[2]} {quoted(sentence, *run[:2])}" if run else "no entity"

        if repair.given:
            said = f"{shown(repair.given)} may be {shown(repair.meant)}"
        else:
            said = f"{shown(repair.meant)} may have been missed"
        sides = self.elsewhere(sentence.tokens, repair)[0]
        times = "once" if sides == 1 else f"{sides:,} times"
        return f"{said}; it is labelled so {times} elsewhere" if sides else said
