"""Random tagged sentences from a grammar. `common.txt` explains the notation."""

import re
from bisect import bisect
from itertools import accumulate
from random import Random

Sentence = tuple[tuple[str, ...], tuple[str, ...]]

INNERMOST = re.compile(r"\{([^{}]*)\}")
WEIGHTED = re.compile(r"(\d+)\* (.*)")
CAPITALS = re.compile(r"\^(.*?)\^")
PIECE = re.compile(r"<(\w+) ([^>]*)>|([^\s<]+)")
LONG_LIST = 10
HELD_OUT_EVERY = 5


def read_sections(text: str) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    entries: list[str] = []
    for line in text.splitlines():
        if line.startswith("["):
            name, _, line = line[1:].partition("]")
            entries = sections.setdefault(name, [])
        if not line.startswith("#"):
            entries += filter(None, map(str.strip, line.split(";")))
    return sections


class Grammar:
    """With `hold_out`, part of every long list is never drawn, and so is new in other splits."""

    def __init__(self, sections: dict[str, list[str]], random: Random, hold_out: bool) -> None:
        # Only `random()` is promised to give the same numbers in every version of Python.
        self._draw = random.random
        self._rules = {name: _rule(entries, hold_out) for name, entries in sections.items()}

    def sentence(self) -> Sentence:
        text, choices = "{sentence}", 1
        while choices:
            text, choices = INNERMOST.subn(self._choose, text)
        text = CAPITALS.sub(lambda match: match[1].upper(), text)

        tokens: list[str] = []
        tags: list[str] = []
        for label, name, word in PIECE.findall(text):
            for position, token in enumerate((name or word).split()):
                tokens.append(token)
                tags.append(f"{'I' if position else 'B'}-{label}" if label else "O")
        first = int(not tokens[0][0].isalnum())  # Past an opening quotation mark.
        tokens[first] = tokens[first][0].upper() + tokens[first][1:]
        return tuple(tokens), tuple(tags)

    def _choose(self, match: re.Match[str]) -> str:
        if "|" in match[1]:
            options = match[1].split("|")
            return options[int(self._draw() * len(options))]
        options, totals = self._rules[match[1]]
        return options[bisect(totals, self._draw() * totals[-1])]


def _rule(entries: list[str], hold_out: bool) -> tuple[list[str], list[float]]:
    """A rule's options and the running total of their weights."""
    weighted = [WEIGHTED.fullmatch(entry) for entry in entries]
    if any(weighted) or len(entries) < LONG_LIST:
        pairs = [
            (m[2], float(m[1])) if m else (e, 1.0) for e, m in zip(entries, weighted, strict=True)
        ]
    else:
        pairs = [
            (entry, 1 / (rank + len(entries) / 3))
            for rank, entry in enumerate(entries, 1)
            if not (hold_out and rank % HELD_OUT_EVERY == 0)
        ]
    return [entry for entry, _ in pairs], list(accumulate(weight for _, weight in pairs))
