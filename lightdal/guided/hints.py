"""Guides' tags as features, and what those are expected to mean before any weight is fitted."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lightdal.corpus import UNKNOWN, Floats, Ints
from lightdal.leaqi.guides.advice import Advice

SHAPES = 6
FAITH = 4.0
"""The score that a faultless guide's tag starts with."""
FREEDOM = 1.5
"""The scale of a faultless guide's features, which is their say under the L2 penalty."""
FIRST_SKILL, FIRST_WORDS = 0.8, 4
"""Before any answer, a guide counts as having shown this skill on so many words."""
AGAINST_NOTHING = 3.0
"""F1 gains from any name that is right more than F1 / 2 of the time, far below even odds. So
where a guide sees a name, `O` loses this much when tags are delivered."""


def hints(advice: Sequence[Advice]) -> Floats:
    """(tokens, H): for each guide its own tag, one-hot, and the word's place in or by a name."""
    return np.hstack([_hints(each) for each in advice], dtype=np.float32)


def _hints(advice: Advice) -> Floats:
    said, theirs = advice.said.values, advice.theirs
    named = (said != UNKNOWN) & (theirs.kinds[said] >= 0)
    inside = named & ~theirs.begins[said]
    joined = np.ones(len(said) + 1, bool)  # joined[i]: words i - 1 and i share a sentence.
    joined[advice.said.offsets] = False
    goes_on, before = (np.roll(x, -1) & joined[1:] for x in (inside, named))
    after = np.roll(named, 1) & joined[:-1]
    edges = np.column_stack([named & goes_on, named & ~goes_on, after & ~named, before & ~named])
    tags = said[:, None] == np.arange(len(theirs))
    return np.column_stack([tags, named & ~inside, inside, edges * np.float32(0.5)])


class Trust(NamedTuple):
    """What counting the answers says of the guides. Each has a row for each hint."""

    prior: Floats  # (H, K): the weights that the penalty pulls towards.
    scale: Floats  # (H,)
    recall: Floats  # (H, K): added when tags are delivered.
    deference: Floats  # (H, K): the way from a fitted tagger to the guides alone.

    @classmethod
    def of(cls, advice: Sequence[Advice], tags: Ints, *, sourced: bool) -> "Trust":
        """Guides often err together, so several count for less than their number. And a source
        tagger, if there is one, knows much of what they say already.
        """
        prior, scale, recall, deference = map(
            np.concatenate, zip(*(_trust(each, tags) for each in advice), strict=True)
        )
        return cls(
            prior / len(advice) ** 0.5 / (1 + sourced), scale, recall / len(advice), deference
        )


def votes(advice: Sequence[Advice]) -> Floats:
    """(H, K): the weights under which the guides simply vote, as in `alone`."""
    blocks = []
    for place, each in enumerate(advice):
        block = _meant(each) * (1 + 0.5 ** (place + 1))
        block[each.theirs.kinds < 0] *= not each.lacking
        blocks.append(_padded(block))
    return np.concatenate(blocks)


def _trust(advice: Advice, tags: Ints) -> Trust:
    theirs, ours, said = advice.theirs, advice.ours, advice.said.values
    both = (said != UNKNOWN) & (tags != UNKNOWN)
    counts = np.zeros((len(theirs), len(ours)))
    np.add.at(counts, (said[both], tags[both]), 1)

    # A tag means what its table says, until most answers give it another entity tag.
    borne_out = (2 * counts > counts.sum(1, keepdims=True) + FIRST_WORDS) & (ours.kinds >= 0)
    borne_out[theirs.kinds < 0] = False
    meant = np.where(borne_out.any(1, keepdims=True), borne_out, _meant(advice))
    names = (theirs.kinds >= 0) & ~meant[:, ours.kinds < 0].any(1)

    # A guide's `O` leaves open the labels that it lacks, and its names may be of those too.
    lacked = np.isin(ours.kinds, [ours.labels.index(label) for label in advice.lacking])
    open_ = np.outer(~names, lacked)
    unmatched = np.outer(~meant.any(1), ours.kinds >= 0) & (not advice.lacking)
    placed = (theirs.begins[:, None] == ours.begins) | (ours.scheme == "io")
    possible = (lacked | unmatched) & placed & names[:, None]

    # Cohen's kappa on the words that it names, less what luck could give: 0 for a random guide.
    fine, found = np.maximum(meant, possible)[names], counts[names]
    chance = found.sum(1) @ fine @ (counts.sum(0) + 0.1) / (counts.sum() + 0.1 * len(ours))
    shown = (found * fine).sum() - chance - 2 * chance**0.5 + FIRST_SKILL * FIRST_WORDS
    skill = float(np.clip(shown / (found.sum() - chance + FIRST_WORDS), 0, 1))

    # Its `O` speaks against a label by -log(the share of that label's words that it misses).
    known = (ours.kinds >= 0) & ~lacked
    missed = (counts[~names][:, known].sum() + FIRST_WORDS / 2) / (
        counts[:, known].sum() + FIRST_WORDS
    )
    faith = np.where(names, FAITH, -np.log(missed)) * skill**0.5
    expected = faith[:, None] * (meant + open_ + possible * (1 - meant) / 2)
    precision = ((counts * meant).sum(1) + 2 * skill) / (counts.sum(1) + 2)
    # One that lacks the labels of most names is little to fall back on.
    by_tag = counts.sum(0)
    reach = (by_tag @ known + FIRST_WORDS) / (by_tag @ (known | lacked) + FIRST_WORDS)
    nothing = np.outer(names, ours.kinds < 0)
    return Trust(
        _padded(expected - expected.mean(1, keepdims=True)),
        np.full(len(theirs) + SHAPES, FREEDOM * max(skill, 0.01) ** 0.5, np.float32),
        _padded(-AGAINST_NOTHING * skill * nothing),
        _padded(meant * precision[:, None] + open_) * (skill > 0) * reach**2,
    )


def _meant(advice: Advice) -> Floats:
    """(their K, our K): 1 at what each of their tags means."""
    return (advice.meaning[:-1, None] == np.arange(len(advice.ours))).astype(np.float32)


def _padded(by_tag: Floats) -> Floats:
    return np.pad(by_tag, ((0, SHAPES), (0, 0))).astype(np.float32)
