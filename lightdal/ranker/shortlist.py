"""One cheap pass over the pool leaves the few hundred sentences that deserve a closer look."""

import numpy as np
from scipy.sparse import csr_array

from lightdal.active import Learner
from lightdal.active.heuristics import best_first, total_entropy
from lightdal.corpus import Floats, Ints, Packed

TOKENS = 12_000
FEWEST_SENTENCES = 100
SENTENCES_PER_PASS = 20_000
SENTENCES_PER_COMPARISON = 128
MOST_EXAMINED = 8000
LATEST_KNOWN = 2000
NEAR_IDENTICAL = 0.95
"""The cosine between two sentences' summed features."""


def screened(learner: Learner) -> Ints:
    """The candidates by entropy per unit of cost, or at random while the tagger knows nothing."""
    ids, pool = learner.candidates(), learner.pool
    if not learner.informed:
        return ids
    entropies = []
    for start in range(0, len(pool), SENTENCES_PER_PASS):
        offsets = pool.offsets[start : start + SENTENCES_PER_PASS + 1]
        part = Packed(pool.values[offsets[0] : offsets[-1]], offsets - offsets[0])
        entropies.append(total_entropy(learner.tagger.predict(part)))
    return best_first(ids, np.concatenate(entropies)[ids] / learner.costs[ids])


def shortlist(pool: Packed, queue: Ints, known: Ints, tokens: int) -> tuple[Ints, Ints]:
    """The head of the queue, and the sentences passed over on the way.

    Those are near-identical to a known sentence or to one ahead of them.
    """
    seen = _directions(pool.take(known[-LATEST_KNOWN:]))
    distinct = np.zeros(len(queue), bool)
    stop = count = length = 0
    while stop < len(queue) and (length < tokens or count < FEWEST_SENTENCES):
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


def _directions(sentences: Packed) -> Floats:
    tokens = len(sentences.values)
    members = (np.ones(tokens, np.float32), np.arange(tokens), sentences.offsets)
    sums = csr_array(members, (len(sentences), tokens)) @ np.asarray(sentences.values, np.float32)
    return sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-12)
