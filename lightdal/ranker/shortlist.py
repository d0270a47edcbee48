"""One cheap pass over the pool leaves the few hundred sentences that deserve a closer look."""

import numpy as np
from scipy.sparse import csr_array

from lightdal import crf
from lightdal.active import Learner
from lightdal.active.heuristics import best_first
from lightdal.corpus import Floats, Ints, Packed
from lightdal.ranker.beliefs import TokenSample, beliefs

TOKENS = 8000
FEWEST_SENTENCES = 100
SENTENCES_PER_PASS = 20_000
SENTENCES_PER_COMPARISON = 64
MOST_EXAMINED = 8000
LATEST_KNOWN = 2000
NEAR_IDENTICAL = 0.95
"""The cosine between two sentences' summed features."""


def screened(learner: Learner, sharpness: float) -> tuple[Ints, TokenSample]:
    """The candidates by doubt per unit of cost, and a sample that stands for the whole pool.

    While the tagger knows nothing, they come in the seed's random order.
    """
    ids, pool = learner.candidates(), learner.pool
    phase = (learner.order[0] + 0.5) / len(pool)  # So the seed also decides the sample.
    doubts, samples = [], []
    for start in range(0, len(pool), SENTENCES_PER_PASS):
        offsets = pool.offsets[start : start + SENTENCES_PER_PASS + 1]
        part = Packed(pool.values[offsets[0] : offsets[-1]], offsets - offsets[0])
        tokens = TokenSample.of(part.values, beliefs(learner, part, sharpness).apply(crf.marginals))
        doubts.append(_members(part) @ tokens.doubt)
        samples.append(tokens.thinned(phase))
    if learner.informed:
        ids = best_first(ids, np.concatenate(doubts)[ids] / learner.costs[ids])
    return ids, TokenSample(*map(np.concatenate, zip(*samples, strict=True))).thinned(phase)


def shortlist(pool: Packed, queue: Ints, known: Ints) -> tuple[Ints, Ints]:
    """The head of the queue, and the sentences passed over on the way.

    Those are near-identical to a known sentence or to one ahead of them.
    """
    seen = _directions(pool.take(known[-LATEST_KNOWN:]))
    distinct = np.zeros(len(queue), bool)
    stop = count = length = 0
    while stop < len(queue) and (length < TOKENS or count < FEWEST_SENTENCES):
        start, stop = stop, stop + SENTENCES_PER_COMPARISON
        part = pool.take(queue[start:stop])
        new = _directions(part)
        nearest = np.maximum((new @ seen.T).max(1, initial=0), np.tril(new @ new.T, -1).max(1))
        distinct[start:stop] = kept = nearest < NEAR_IDENTICAL
        seen = np.concatenate([seen, new[kept]])
        count, length = count + kept.sum(), length + part.lengths[kept].sum()
        if count and stop > MOST_EXAMINED:
            break
    return queue[distinct], queue[:stop][~distinct[:stop]]


def _members(sentences: Packed) -> csr_array:
    """(sentences, tokens): a product with this sums over each sentence."""
    tokens = len(sentences.values)
    ones = (np.ones(tokens, np.float32), np.arange(tokens), sentences.offsets)
    return csr_array(ones, (len(sentences), tokens))


def _directions(sentences: Packed) -> Floats:
    sums = _members(sentences) @ np.asarray(sentences.values, np.float32)
    return sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-12)
