import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import f1_score
from seqeval.metrics.sequence_labeling import get_entities

from lightdal.corpus.packed import Packed
from lightdal.corpus.tagset import TagSet
from lightdal.errors import InputError
from lightdal.metrics import Scorer, metric_name

LABELS = ("LOC", "PER", "creative-work")


@st.composite
def tagged(draw, schemes=("iob2", "io")):
    """A tag set, and gold and predicted sentences of any tags, often the same ones."""
    tagset = TagSet(LABELS, draw(st.sampled_from(schemes)))
    tag = st.sampled_from(tagset.names)
    pair = st.one_of(tag.map(lambda t: (t, t)), st.tuples(tag, tag))
    rows = draw(st.lists(st.lists(pair, max_size=7), min_size=1, max_size=5))
    return tagset, [[g for g, _ in row] for row in rows], [[p for _, p in row] for row in rows]


def pack(tagset, sentences):
    return Packed.of([tagset.encode(tags) for tags in sentences])


@given(tagged())
def test_f1_equals_seqeval(case):
    tagset, gold, predicted = case
    scorer, codes = Scorer(pack(tagset, gold), tagset), pack(tagset, predicted).values
    expected = f1_score(gold, predicted, zero_division=0)
    assert scorer(codes) == pytest.approx(expected)
    assert scorer.counts(codes).f1 == pytest.approx(expected)


@given(tagged())
def test_counts_equal_seqevals_entities(case):
    tagset, gold, predicted = case
    scorer, codes = Scorer(pack(tagset, gold), tagset), pack(tagset, predicted).values
    counts = scorer.counts(codes, per_sentence=True)
    for row, tags in enumerate(zip(gold, predicted, strict=True)):
        ours, theirs = (set(get_entities(side)) for side in tags)
        for count, entities in zip(counts, (ours & theirs, theirs, ours), strict=True):
            assert list(count[row]) == [sum(e[0] == label for e in entities) for label in LABELS]
    assert np.array_equal(np.sum(counts, axis=1), scorer.counts(codes))


@given(tagged(["plain"]))
def test_plain_tags_are_scored_by_accuracy(case):
    tagset, gold, predicted = case
    gold, codes = pack(tagset, gold), pack(tagset, predicted).values
    expected = np.mean(gold.values == codes) if len(codes) else 0
    assert Scorer(gold, tagset)(codes) == pytest.approx(expected)
    assert Scorer(gold, tagset).counts(codes).f1 == pytest.approx(expected)
    assert metric_name(tagset) == "accuracy"


def test_tokens_of_unknown_gold_are_skipped():
    tagset = TagSet(LABELS)
    gold = pack(tagset, [[None, "B-PER"], ["I-PER", None, "B-LOC"]])
    predicted = tagset.encode(["B-LOC", "B-PER", "I-PER", "B-PER", "O"])
    assert Scorer(gold, tagset)(predicted) == pytest.approx(0.8)


def test_a_prediction_of_another_length_is_refused():
    tagset = TagSet(LABELS)
    with pytest.raises(InputError, match="expected 2 predicted tags"):
        Scorer(pack(tagset, [["O", "O"]]), tagset)(np.zeros(3, int))


def test_importing_loads_nothing_heavy():
    code = "import sys, lightdal.metrics; print({'torch', 'seqeval', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
