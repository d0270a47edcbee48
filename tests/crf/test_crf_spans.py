import itertools
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from seqeval.metrics.sequence_labeling import get_entities

from lightdal import InputError, crf
from lightdal.corpus import TagSet
from lightdal.crf.constraints import allowed
from lightdal.crf.inference import best_spans

BIOES = ["O", "B-a", "I-a", "E-a", "S-a"]
SCHEMES = {
    "iob2": (TagSet(("a", "b")).names, TagSet(("a", "b")).joins),
    "io": (TagSet(("a", "b"), "io").names, TagSet(("a", "b"), "io").joins),
    "plain": (("S-a", "S-b", "S-c"), TagSet(("a", "b", "c"), "plain").joins),
    "bioes": (BIOES, np.outer([0, 1, 1, 0, 0], [0, 0, 1, 1, 0])),
}
CHAIN = ("transitions", "start", "end")


@pytest.fixture(scope="module", params=SCHEMES)
def scheme(request):
    """With every path of up to four tokens, and the entities that seqeval finds on it."""
    names, joins = SCHEMES[request.param]
    paths = {n: list(itertools.product(range(len(names)), repeat=n)) for n in range(1, 5)}
    spans = {p: get_entities([names[tag] for tag in p]) for each in paths.values() for p in each}
    masks = allowed(names, request.param) if request.param in ("iob2", "bioes") else [True] * 3
    return joins, masks, paths, spans


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("offset", [0, 1e11], ids=["scaled", "in log space"])
def test_a_span_has_the_probability_of_the_paths_that_hold_it(isa, draw, scheme, dtype, offset):
    joins, masks, paths, spans = scheme
    batch = draw(7, [4, 0, 1, 2, 3, *[4] * 16], len(joins), dtype=dtype, scale=1.5)
    if offset:  # All paths share it, but a total so large is beyond the scaled kernels.
        batch["end"][:] = offset
    for name, mask in zip(CHAIN, masks, strict=True):
        batch[name] = np.where(mask, batch[name], -np.inf).astype(dtype)
    transitions, start, end = (np.float64(batch[name]) for name in CHAIN)
    end -= end.max()
    tags, found = best_spans(**batch, joins=joins)
    assert_array_equal(tags, crf.viterbi(**batch)[0])
    checked = 0
    for first, last in itertools.pairwise(batch["offsets"]):
        if not (n := last - first):
            continue
        y, x = np.array(paths[n]), np.float64(batch["emissions"][first:last])
        scores = x[np.arange(n), y].sum(1) + transitions[y[:, :-1], y[:, 1:]].sum(1)
        mass = Counter()
        for path, p in zip(paths[n], softmax(scores + start[y[:, 0]] + end[y[:, -1]]), strict=True):
            mass.update(dict.fromkeys(spans[path], p))
        for span in spans[tuple(tags[first:last])]:
            assert_allclose(found[first + span[1] : first + span[2] + 1], mass[span], atol=2e-5)
            checked += 1
    assert checked > 15


def test_a_sentence_gets_the_same_bits_alone_and_in_a_batch(isa, draw):
    joins = TagSet(("a", "b", "c", "d")).joins
    batch = draw(1, [30] * 40, len(joins), scale=3)
    together = best_spans(**batch, joins=joins)[1]
    first = batch | {"emissions": batch["emissions"][:30], "offsets": [0, 30]}
    assert_array_equal(best_spans(**first, joins=joins)[1], together[:30])
    assert 0 < together.min() < 0.2 < 0.9 < together.max() <= 1


def test_joins_of_another_shape_are_refused(draw):
    with pytest.raises(InputError, match="joins must have shape"):
        best_spans(**draw(0, [3], 4), joins=np.ones((3, 3)))
