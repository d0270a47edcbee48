"""Finding a file's rows among the project's sentences, and putting their spans on its tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import regex

from lightdal.corpus import Row, Sentence, Span, label_spans
from lightdal.corpus.limits import brief
from lightdal.corpus.sentence import Tags
from lightdal.project.pool import letters, letters_key
from lightdal.project.store import Store

MAY_END = regex.compile(r"[\p{P}\p{Sentence_Terminal}]|\S(?=\s*?[\n\r\f\u2028\u2029])")
OPEN_ENDS = 3


class Match(NamedTuple):
    """A sentence of the project, which starts at `start` in the text of a row."""

    number: int
    sentence: Sentence
    start: int = 0


def matches(store: Store, theirs: Sentence) -> list[Match]:
    """The row's sentence, or all of its several sentences; nothing if any is unknown.

    The text decides. Tools drop ids and make up their own, so an id only breaks a tie.
    """
    text = theirs.layout()[0]
    if whole := _find(store, text, theirs):
        return [whole]
    # The project's text may have been split by any rules, so try each place that could be an end.
    reached: dict[int, list[Match]] = {0: []}
    for end in [*(match.end() for match in MAY_END.finditer(text)), len(text.rstrip())]:
        for start in reversed(list(islice(reversed(reached), OPEN_ENDS))):
            if match := _find(store, text[start:end], theirs):
                reached[end] = [*reached[start], match._replace(start=start)]
                break
    return reached.get(len(text.rstrip()), [])


def _find(store: Store, text: str, theirs: Sentence) -> Match | None:
    numbers = store.column("SELECT number FROM sentences WHERE letters = ?", letters_key(text))
    found = [Match(number, store.sentence(number)) for number in numbers.tolist()]
    return max(
        (match for match in found if letters(match.sentence.text or "") == letters(text)),
        key=lambda m: (
            m.sentence.tokens == theirs.tokens,
            m.sentence.id == theirs.id,
            m.sentence.text == text.strip(),
        ),
        default=None,
    )


def moved(row: Row, found: list[Match]) -> Iterator[tuple[Tags, Tags, list[str]]]:
    """For each match: its tokens' tags, their origins as the row has them, and what was changed."""
    theirs = row.sentence
    tags, origins = theirs.tags or (), theirs.origins or (None,) * len(theirs)
    if len(found) == 1 and found[0].sentence.tokens == theirs.tokens:
        yield tags, origins, []
        return
    text, bounds = theirs.layout()
    inked, starts, given = _inked(text), [start for start, _ in bounds], theirs.spans()
    for _, ours, start in found:
        our_text, our_bounds = ours.layout()
        here = _inked(our_text)
        first = bisect_left(inked, start)
        there = inked[first : first + len(here)]  # The letter here[i] is the row's there[i].
        spans, changes = [], []
        for span in given:
            i, j = bisect_left(there, span.start), bisect_left(there, span.end)
            if i < j:
                spans.append(Span(here[i], here[j - 1] + 1, span.label))
                if span.start < there[0]:
                    changes.append(change(text, span, "parted where a sentence ends"))
        tagged, adjusted = label_spans(replace(ours, where=theirs.where), spans)
        changes += [change(our_text, a.given, a.change, a.result) for a in adjusted]
        places = [there[min(bisect_left(here, a), len(here) - 1)] for a, _ in our_bounds]
        sources = [bisect_right(starts, place) - 1 for place in places]
        yield (
            tuple(
                None if tag == "O" and tags[k] is None else tag
                for tag, k in zip(tagged.tags or (), sources, strict=True)
            ),
            tuple(origins[k] for k in sources),
            changes,
        )


def _inked(text: str) -> list[int]:
    return [i for i, character in enumerate(text) if not character.isspace()]


def change(text: str, given: Span, what: str, result: Span | None = None) -> str:
    outcome = f": {brief(text[result.start : result.end])}" if result else ""
    return f"{given.label} {brief(text[given.start : given.end])} {what}{outcome}"
