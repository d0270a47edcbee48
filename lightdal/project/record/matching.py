"""Finding a file's rows among the project's sentences, and putting their spans on its tokens."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import regex

from lightdal.corpus import Bools, Sentence, Span, label_spans
from lightdal.corpus.limits import brief
from lightdal.corpus.sentence import Tags
from lightdal.project.record.pool import letters, letters_key
from lightdal.project.record.store import Store

MAY_END = regex.compile(r"[\p{P}\p{Sentence_Terminal}]|\S(?=\s*?[\n\r\f\u2028\u2029])")
OPEN_ENDS = 3


class Match(NamedTuple):
    """A sentence of the project, which starts at `start` in the text of a row."""

    number: int
    sentence: Sentence
    start: int = 0


def matches(store: Store, active: Bools, theirs: Sentence) -> list[Match]:
    """The row's sentence, or all of its several sentences; nothing if any is unknown.

    The text decides. Tools drop ids and make up their own, so an id only breaks a tie.
    """
    text = theirs.layout()[0]
    if whole := _find(store, active, text, theirs):
        return [whole]
    # The project's text may have been split by any rules, so try each place that could be an end.
    reached: dict[int, list[Match]] = {0: []}
    for end in [*(match.end() for match in MAY_END.finditer(text)), len(text.rstrip())]:
        for start in reversed(list(islice(reversed(reached), OPEN_ENDS))):
            if match := _find(store, active, text[start:end], theirs):
                reached[end] = [*reached[start], match._replace(start=start)]
                break
    return reached.get(len(text.rstrip()), [])


def _find(store: Store, active: Bools, text: str, theirs: Sentence) -> Match | None:
    numbers = store.column("SELECT number FROM sentences WHERE letters = ?", letters_key(text))
    found = [Match(number, store.sentence(number)) for number in numbers.tolist() if active[number]]
    return max(
        (match for match in found if letters(match.sentence.text or "") == letters(text)),
        key=lambda m: (
            m.sentence.tokens == theirs.tokens,
            m.sentence.id == theirs.id,
            m.sentence.text == text.strip(),
        ),
        default=None,
    )


class Moved(NamedTuple):
    """A row's word on one of our sentences."""

    tags: Tags
    origins: Tags  # As the row has them.
    changes: list[str]


def moved(theirs: Sentence, found: list[Match]) -> list[Moved]:
    if len(found) == 1 and found[0].sentence.tokens == theirs.tokens:
        return [Moved(theirs.tags or (), theirs.origins or (None,) * len(theirs), [])]
    row_text = _RowText(theirs)
    return [row_text.onto(match) for match in found]


class _RowText:
    """Two texts that differ only in white space have the same letters, in the same order."""

    def __init__(self, theirs: Sentence) -> None:
        self.theirs, self.spans = theirs, theirs.spans()
        self.text, bounds = theirs.layout()
        self.inked, self.starts = _inked(self.text), [start for start, _ in bounds]

    def onto(self, match: Match) -> Moved:
        ours, (text, bounds) = match.sentence, match.sentence.layout()
        here, first = _inked(text), bisect_left(self.inked, match.start)
        there = self.inked[first : first + len(here)]  # The letter here[i] is the row's there[i].
        spans, changes = self._spans(here, there)
        tagged, adjusted = label_spans(replace(ours, where=self.theirs.where), spans)
        changes += [change(text, a.given, a.change, a.result) for a in adjusted]
        first_letters = [there[min(bisect_left(here, a), len(here) - 1)] for a, _ in bounds]
        sources = [bisect_right(self.starts, letter) - 1 for letter in first_letters]
        given = self.theirs.tags or ()
        origins = self.theirs.origins or (None,) * len(given)
        tags = tuple(
            None if tag == "O" and given[k] is None else tag
            for tag, k in zip(tagged.tags or (), sources, strict=True)
        )
        return Moved(tags, tuple(origins[k] for k in sources), changes)

    def _spans(self, here: list[int], there: list[int]) -> tuple[list[Span], list[str]]:
        """Those of the row's that touch our sentence, as offsets into it."""
        spans, changes = [], []
        for span in self.spans:
            i, j = bisect_left(there, span.start), bisect_left(there, span.end)
            if i < j:
                spans.append(Span(here[i], here[j - 1] + 1, span.label))
                if span.start < there[0]:
                    changes.append(change(self.text, span, "parted where a sentence ends"))
        return spans, changes


def _inked(text: str) -> list[int]:
    return [i for i, character in enumerate(text) if not character.isspace()]


def change(text: str, given: Span, what: str, result: Span | None = None) -> str:
    outcome = f": {brief(text[result.start : result.end])}" if result else ""
    return f"{given.label} {brief(text[given.start : given.end])} {what}{outcome}"
