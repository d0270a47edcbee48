"""A `best` tagger as a circuit: pieces are pooled into words, scored, and decoded by Viterbi."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from lightdal.corpus import Floats, TagSet, tokenize
from lightdal.crf.linear import Linear
from lightdal.encoders.backend import LOWER, UPPER, layers_at
from lightdal.takeaway.circuit import Circuit, Value, stacked
from lightdal.takeaway.digest import Digest, piece_texts

MOST_POOLED = 10
RULED_OUT = 200
DECISIVE = 1e4
"""Times a shortfall, it shuts every gate but the largest number's."""


def label_names(tagset: TagSet) -> tuple[str, ...]:
    """The order of the logits."""
    return tagset.names if tagset.scheme == "plain" else TagSet(tagset.labels).names


def logits(
    circuit: Circuit, digest: Digest, chain: Linear, tagset: TagSet, tokenizer: Any, head_size: int
) -> Value:
    """A word's first piece gets its tag, and the others go on with that entity."""
    words = _Words.of(circuit, tokenizer)
    emissions = _emissions(words, digest, min(MOST_POOLED, head_size))
    if tagset.scheme == "plain":
        return circuit.latest(emissions, words.later)
    opening, continuing = _decoded(words, emissions, chain, tagset, int(digest.steps))
    opening, continuing = (circuit.latest(x, words.later) for x in (opening, continuing))
    outside = circuit.larger(opening[0], continuing[0])
    begins = opening[1:] - words.later * RULED_OUT
    inside = circuit.larger(continuing[1:], opening[1:] + (words.later - 1) * RULED_OUT)
    in_pairs = np.arange(2 * len(begins)).reshape(2, -1).T.ravel()
    return stacked(outside, stacked(begins, inside)[in_pairs])


@dataclass(frozen=True)
class _Words:
    circuit: Circuit
    special: Value  # 1 for the pieces that open and close the input.
    later: Value  # 1 for a word's pieces after its first.

    @classmethod
    def of(cls, circuit: Circuit, tokenizer: Any) -> "_Words":
        kinds = circuit.looked_up(_piece_kinds(tokenizer))
        # Norms have rescaled these flags, hence the wide margins.
        later = circuit.relu(kinds[1] - circuit.at(-1, kinds[2], layer=0) * 10 - 0.01, layer=0)
        return cls(circuit, circuit.positive(kinds[0]) * -1 + 1, circuit.positive(later))

    def neighbour(self, side: int, value: Value) -> Value:
        """At the first piece of the word before (-1) or after (1), or else of this word."""
        return self.circuit.nearest(side, value, self.later + self.special)

    def edge(self, side: int) -> Value:
        """1 if there is no such word."""
        return self.circuit.nearest(side, self.special, self.later)

    def mean(self, value: Value, most: int) -> Value:
        """Over the first pieces of the word that starts here."""
        ahead = stacked(*(self.circuit.at(offset, self.later) for offset in range(1, most)))
        unbroken = self.circuit.relu(np.tri(most - 1) @ (ahead - 1) + 1)
        return self.circuit.mean_ahead(value, unbroken)


def _piece_kinds(tokenizer: Any) -> Floats:
    """(pieces, 3): whether it is text, may go on with a word, and keeps the next from doing so."""
    pieces = piece_texts(tokenizer)
    kinds = np.zeros((len(pieces), 3))
    if prefix := getattr(tokenizer.backend_tokenizer.model, "continuing_subword_prefix", None):
        kinds[:, 1] = [piece.startswith(prefix) for piece, _ in pieces]
    else:  # Only spaces are marked, but in raw text punctuation parts words too.
        kinds[:, 1] = [piece[:1] not in "▁Ġ" and _joins(text[:1]) for piece, text in pieces]
        kinds[:, 2] = [not _joins(text[-1:]) for _, text in pieces]
    kinds[:, 0] = 1
    kinds[tokenizer.all_special_ids] = 0, 0, 1
    kinds[tokenizer.unk_token_id or []] = 1, 0, 0
    return kinds


@cache
def _joins(character: str) -> bool:
    """A part of a character, as a byte's piece has, is decoded as U+FFFD."""
    whole = character not in ("", "\ufffd")
    return not whole or tokenize(f"a{character}").tokens == (f"a{character}",)


def _emissions(words: _Words, digest: Digest, most: int) -> Value:
    circuit = words.circuit
    first, upper, lower, before, after, if_known = digest.weights.swapaxes(1, 2)
    by_layer = np.zeros((circuit.depth + 1, *first.shape))
    for quarters, weights in ((UPPER, upper), (LOWER, lower)):
        np.add.at(by_layer, layers_at(quarters, circuit.depth), weights)
    table = np.zeros((len(digest.traits), len(first) + 1), np.float32)
    table[digest.pieces, :-1], table[:, -1] = digest.table, 1

    # The encoder's norms rescale whatever passes through them. A 1 goes along, to show how much.
    carried = [circuit.looked_up(table)] + [
        circuit.at(0, stacked(weights @ circuit.state, Value.of(1)), layer)
        for layer, weights in enumerate(by_layer[:-1])
        if weights.any()
    ]
    below = circuit.sum_of_products([(x[:-1], circuit.inverse(x[-1])) for x in carried])
    traits = circuit.positive(circuit.looked_up(digest.traits.astype(np.float32)))
    own, behind, ahead = (weights.T @ traits for weights in digest.trait_weights)
    top = circuit.state + below[0] * 0  # Read no sooner, it can use the room that `carried` frees.
    return (
        words.mean(below + by_layer[-1] @ circuit.state, most)
        + (first + upper) @ circuit.state
        + circuit.sum_of_products([(if_known @ circuit.state, traits[-1])])
        + own
        + words.neighbour(-1, before @ top + behind)
        + words.neighbour(1, after @ top + ahead)
        + digest.biases.T @ stacked(Value.of(1), words.edge(-1), words.edge(1))
    )


def _decoded(
    words: _Words, emissions: Value, chain: Linear, tagset: TagSet, steps: int
) -> tuple[Value, Value]:
    """The scores of the best paths on which a word opens, and continues, a run of each label.

    `O` is label 0. `scores[i][j]` is a word's score for each label, where i and j say whether its
    run goes on to the left and to the right. They are relative to its best score as a run of one.
    """
    circuit, edges = words.circuit, (words.edge(-1), words.edge(1))
    scores = _run_scores(emissions, edges, chain, tagset)
    alone = scores[0][0] - scores[0][0][0]
    best = scores[0][0][0] + _peak(circuit, alone, circuit.shortfalls(alone))
    mirrored = [list(row) for row in zip(*scores, strict=True)]
    left = _passed(words, -1, edges[0], scores, best, steps)
    right = _passed(words, 1, edges[1], mirrored, best, steps)
    opening, continuing = (circuit.larger(ends, goes_on + right) for ends, goes_on in scores)
    return opening - best, left + continuing - best


def _run_scores(
    emissions: Value, edges: tuple[Value, Value], chain: Linear, tagset: TagSet
) -> list[list[Value]]:
    """Between two runs, a transition is taken as a score for leaving plus one for entering.

    That is exact but where one entity directly follows another, for which it is right on average.
    """
    opens, continues = (
        np.array([0, *(tagset.codes[f"{mark}-{label}"] for label in tagset.labels)])
        for mark in "BI"
    )
    transitions, start, end = (np.nan_to_num(x, neginf=0) for x in chain[2:])
    leaving, entering = transitions[:, 0].copy(), transitions[0, opens]
    adjacent = (transitions[1:, opens[1:]] - leaving[1:, None] - entering[1:]).mean()
    leaving[0] = min(-adjacent, transitions[0, 0])
    entering[0], entering[1:] = 0, entering[1:] - leaving[0]

    opened = emissions[opens] + entering + (start[opens] - entering)[:, None] @ edges[0]
    return [
        [
            score + leaving[tags] + (end - leaving)[tags, None] @ edges[1],
            score + transitions[tags, continues],
        ]
        for score, tags in ((opened, opens), (emissions[continues], continues))
    ]


def _passed(
    words: _Words, side: int, edge: Value, scores: list[list[Value]], best: Value, steps: int
) -> Value:
    """By how much the best path on that side gains if its run of each label goes on into this word.

    Each step is one layer, and sees one word further. A maximum over labels would take two, so a
    step takes the label that won in the one before.
    """
    circuit, ((_, opens), (closes, goes_on)) = words.circuit, scores
    offered, shortfalls = opens - best, circuit.shortfalls(closes)
    for step in range(1, steps + 1):
        gain = words.neighbour(side, offered) - edge * RULED_OUT
        if step < steps:
            closed = _peak(circuit, gain + closes - best, shortfalls)
            offered = circuit.larger(opens, gain + goes_on) - best - closed
        if step < steps - 1:
            shortfalls = circuit.shortfalls(gain + closes)
    return gain


def _peak(circuit: Circuit, x: Value, shortfalls: Value) -> Value:
    """The number that has no shortfall, or 0 if that is more."""
    return circuit.relu(x - shortfalls * DECISIVE, np.ones((1, len(x))))
