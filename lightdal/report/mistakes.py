"""Where a tagger errs, as one page whose size does not grow with the text."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lightdal.corpus import Corpus, Sentence
from lightdal.metrics import Summary, TypeScore
from lightdal.metrics.names import name_key
from lightdal.metrics.outcomes import Kind, Mention, Outcome, mentions, outcomes
from lightdal.metrics.summary import type_score
from lightdal.report.comparison import printable
from lightdal.report.page import write_page
from lightdal.report.seen import Seen

MOST_LABELS, MOST_IN_MATRIX, MOST_PAIRS, MOST_EXAMPLES = 200, 20, 8, 100
CONTEXT_WORDS, CONTEXT_CHARACTERS, NAME_CHARACTERS = 20, 48, 120
KINDS: dict[Kind, tuple[str, str]] = {
    "type": ("Wrong type", "the right words, with another label"),
    "edges": ("Wrong edges", "the right label, on too many or too few words"),
    "both": ("Wrong type and edges", "another label, on other words that overlap"),
    "missed": ("Missed", "nothing was predicted there"),
    "spurious": ("Spurious", "a prediction where there is no entity"),
}


class Example(NamedTuple):
    times: int
    where: str
    unseen: bool
    gold: list[tuple[str, str]]  # Stretches of text, each with its label or none.
    found: list[tuple[str, str]]


def write_mistakes(
    path: Path, gold: Corpus, predicted: Corpus, summary: Summary, seen: Seen | None, strict: bool
) -> None:
    mistakes = Mistakes(gold, predicted, summary, seen, strict)
    write_page(path, "mistakes.html", page=mistakes, shown=shown)


class Mistakes:
    """What the page shows."""

    def __init__(
        self, gold: Corpus, predicted: Corpus, summary: Summary, seen: Seen | None, strict: bool
    ) -> None:
        self.gold, self.predicted, self.summary = gold, predicted, summary
        self.seen, self.strict = seen, strict
        self.plain = summary.metric == "accuracy"
        self.kinds = {"type": ("Wrong tag", "")} if self.plain else KINDS
        self.sides = mentions(gold, predicted, plain=self.plain, strict=strict)
        self.counts = Counter[Kind]()
        self.by_label = Counter[tuple[str, Kind]]()
        self.pairs = Counter[tuple[str | None, str | None]]()  # Gold label, predicted label.
        self.wrong = defaultdict[Kind, list[Outcome]](list)
        for outcome in outcomes(gold, *self.sides):
            kind, first = outcome.kind, outcome.found[0] if outcome.found else None
            self.counts[kind] += 1
            self.by_label[_subject(outcome).label, kind] += 1
            self.pairs[outcome.gold and outcome.gold.label, first and first.label] += 1
            if kind != "right":
                self.wrong[kind].append(outcome)
        self.support = self.counts.total() - self.counts["spurious"]
        self.errors = self.counts.total() - self.counts["right"]

    @cached_property
    def labels(self) -> list[str]:
        """The commonest first."""
        scores = self.summary.by_type
        return sorted(scores, key=lambda label: -scores[label].support)[:MOST_LABELS]

    @cached_property
    def confusions(self) -> list[tuple[str, str, int]]:
        pairs = self.pairs.most_common()
        return [(a, b, n) for (a, b), n in pairs if a and b and a != b][:MOST_PAIRS]

    @cached_property
    def matrix(self) -> list[str]:
        """The labels with most mistakes, in the order of `labels`."""
        blame = Counter[str | None]()
        for pair, count in self.pairs.items():
            blame.update(dict.fromkeys(pair, count * (pair[0] != pair[1])))
        worst = sorted(self.labels, key=lambda label: -blame[label])[:MOST_IN_MATRIX]
        return [label for label in self.labels if label in worst]

    @cached_property
    def darkest(self) -> int:
        return max([n for (a, b), n in self.pairs.items() if a != b], default=1)

    def novelty(self) -> dict[tuple[bool, str | None], TypeScore]:
        """The scores of unseen names and of seen ones: by label, and under None of all."""
        right, found, gold = (Counter[tuple[bool, str | None]]() for _ in range(3))
        for sentence, ours, theirs in zip(self.gold, *self.sides, strict=True):
            for counts, side in ((right, {*ours} & {*theirs}), (found, theirs), (gold, ours)):
                for mention in side:
                    unseen = self._unseen(sentence, mention)
                    counts.update([(unseen, mention.label), (unseen, None)])
        keys = ((unseen, label) for unseen in (False, True) for label in (None, *self.labels))
        return {key: type_score(right[key], found[key], gold[key]) for key in keys}

    def _unseen(self, sentence: Sentence, mention: Mention) -> bool:
        words = sentence.tokens[mention.start : mention.stop]
        return self.seen is not None and name_key(words) not in self.seen.keys

    def examples(self, kind: Kind) -> list[Example]:
        """The same mistake is shown once, and the commonest come first."""
        alike = defaultdict(list)
        for outcome in self.wrong[kind]:
            words, involved = outcome.sentence.tokens, filter(None, (outcome.gold, *outcome.found))
            alike[tuple((words[i:j], label) for i, j, label in involved)].append(outcome)
        groups = sorted(alike.values(), key=len, reverse=True)[:MOST_EXAMPLES]
        return [self._example(group[0], len(group)) for group in groups]

    def _example(self, outcome: Outcome, times: int) -> Example:
        sentence = outcome.sentence
        gold, found = [outcome.gold] if outcome.gold else [], sorted(outcome.found[:5])
        context = _Context.around(sentence, [*gold, *found])
        return Example(
            times,
            Path(sentence.where).name,
            self._unseen(sentence, _subject(outcome)),
            list(context.pieces(gold)),
            list(context.pieces(found)),
        )


def _subject(outcome: Outcome) -> Mention:
    return outcome.gold or outcome.found[0]


@dataclass(frozen=True)
class _Context:
    """The part of a sentence's own text that is shown around a mistake."""

    text: str
    bounds: Sequence[tuple[int, int]]
    start: int
    end: int

    @classmethod
    def around(cls, sentence: Sentence, marked: list[Mention]) -> "_Context":
        text, bounds = sentence.layout()
        first, last = min(x.start for x in marked), max(x.stop for x in marked) - 1
        before = (a for a, _ in bounds[max(first - CONTEXT_WORDS, 0) : first + 1])
        after = (b for _, b in bounds[last : last + 1 + CONTEXT_WORDS])
        start = min(a for a in before if a >= bounds[first][0] - CONTEXT_CHARACTERS)
        end = max(b for b in after if b <= bounds[last][1] + CONTEXT_CHARACTERS)
        return cls(text, bounds, start, end)

    def pieces(self, marked: list[Mention]) -> Iterator[tuple[str, str]]:
        yield "… " * (self.start > self.bounds[0][0]), ""
        done = self.start
        for first, stop, label in marked:
            start, end = self.bounds[first][0], self.bounds[stop - 1][1]
            yield shown(self.text[done:start], 2 * NAME_CHARACTERS), ""
            yield shown(self.text[start:end], NAME_CHARACTERS), label
            done = end
        yield shown(self.text[done : self.end], 2 * NAME_CHARACTERS), ""
        yield " …" * (self.end < self.bounds[-1][1]), ""


def shown(text: str, most: int = 40) -> str:
    """Without its middle if it is long, and with control characters spelled out."""
    if len(text) > most:
        text = f"{text[: most // 2]}…{text[-most // 2 :]}"
    return printable(text.translate(str.maketrans("\t\r\n", "   ")))
