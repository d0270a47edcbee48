import numpy as np
import pytest

from lightdal.active import Budget, Learner
from lightdal.corpus import Packed, TagSet
from lightdal.ranker import Variance, shipped_ranker
from lightdal.taggers import new_head

TAGSET = TagSet(("LOC", "PER"))


@pytest.fixture(params=[Variance, shipped_ranker], ids=["variance", "ranker"])
def strategy(request):
    return request.param()


@pytest.fixture
def sentences():
    """Makes random sentences: so many, with 3 to 11 tokens each."""

    def make(count, dimensions=16, seed=0):
        rng = np.random.default_rng(seed)
        shapes = [(length, dimensions) for length in rng.integers(3, 12, count)]
        return [rng.normal(0, 0.6, shape).astype(np.float32) for shape in shapes]

    return make


@pytest.fixture
def learner_of():
    """Makes a learner whose first `labelled` sentences are known. Two features decide the tags."""

    def make(sentences, budget=None, labelled=0, tagset=TAGSET, codes=(0, 1, 3), head="crf"):
        tagger = new_head(head, tagset, sentences[0].shape[1])
        rng = np.random.default_rng(0)
        learner = Learner(Packed.of(sentences), tagger, budget or Budget(1000), rng)
        kinds = [(x[:, 0] > 0.3) * (1 + (x[:, 1] > 0)) for x in sentences[:labelled]]
        if labelled:
            learner.teach(np.arange(labelled), [np.take(codes, k) for k in kinds], charge=False)
        return learner

    return make
