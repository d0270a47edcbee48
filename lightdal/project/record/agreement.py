"""How well people agree: the F1 of one's entities against another's, which is symmetric."""

from collections import Counter, defaultdict
from itertools import combinations
from typing import Any

from lightdal.corpus.sentence import runs
from lightdal.project.record.answers import EXPERT
from lightdal.project.record.ledger import Ledger

Pair = tuple[str | None, str | None]


class _Tally:
    def __init__(self) -> None:
        self.sentences: set[int] = set()
        self.shared, self.marked = Counter[str](), Counter[str]()

    def summary(self, labels: tuple[str, ...]) -> dict[str, Any]:
        def f1(shared: int, marked: int) -> float | None:
            return 2 * shared / marked if marked else None

        return {
            "f1": f1(self.shared.total(), self.marked.total()),
            "sentences": len(self.sentences),
            "by_type": {label: f1(self.shared[label], self.marked[label]) for label in labels},
        }


def agreement(ledger: Ledger) -> dict[str, Any] | None:
    """Over the sentences that two people labelled in full, before any review, and the labels that
    both looked for.
    """
    everybody, pairs = _Tally(), defaultdict[Pair, _Tally](_Tally)
    for number, standing in ledger.standing.items():
        opinions = standing.opinions if len(standing.answers) > 1 else {}
        names = [name for name, view in opinions.items() if set(view.origins) == {EXPERT}]
        for pair in combinations(sorted(names, key=lambda name: name or ""), 2):
            unchecked = opinions[pair[0]].unchecked | opinions[pair[1]].unchecked
            one, other = (
                {r for r in runs(opinions[x].tags) if r[2] not in unchecked} for x in pair
            )
            for tally in everybody, pairs[pair]:
                tally.sentences.add(number)
                tally.shared.update(label for *_, label in one & other)
                tally.marked.update(label for *_, label in (*one, *other))
    if not pairs:
        return None
    labels = ledger.tagset.labels
    each = [{"annotators": list(pair), **tally.summary(labels)} for pair, tally in pairs.items()]
    return everybody.summary(labels) | {"pairs": each}
