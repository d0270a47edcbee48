from functools import partial

import pytest

from lightdal import simulate
from lightdal.corpus import Sentence
from lightdal.errors import InputError
from lightdal.report.comparison import compare


@pytest.fixture
def run(texts):
    return partial(simulate, *texts, encoder="hashed", dimensions=48, seeds=1)


def test_without_a_budget_the_pass_is_whole(run, texts):
    results = run(strategies="dagger,frugal", threshold=[0.2, 0.6])
    dagger, thrifty, eager = (each.curve[-1] for each in results.runs)
    assert (results.unit, results.budget) == ("queries", None)
    assert dagger.queries == sum(map(len, texts[0])) == thrifty.extra["seen"]
    assert thrifty.queries < eager.queries


def test_both_kinds_share_a_budget_in_tokens(run):
    results = run(strategies="random,leaqi-noisy", budget=200, unit="tokens")
    sentences, words = (each.curve[-1].queries for each in results.runs)
    assert 190 < sentences <= words == 200
    kinds = [(each.unit, [arm.strategy for arm in each.arms]) for each in compare(results)]
    assert kinds == [("tokens", ["random"]), ("queries", ["leaqi-noisy"])]


def test_plain_tags_are_scored_by_accuracy():
    words = [Sentence(["dogs", "bark", "."], ["NOUN", "VERB", "PUNCT"])] * 40
    results = simulate(
        words,
        words[:2],
        strategies="leaqi,frugal",
        guide=lambda words: [None, "NOUN", "PUNCT"],
        encoder="hashed",
        seeds=1,
    )
    assert results.metric == "accuracy"
    assert [each.curve[-1].score for each in results.runs] == [1, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategies": "leaqi"}, "leaqi needs a guide"),
        ({"strategies": "random,frugal", "budget": 50}, "--unit tokens"),
        ({"strategies": "frugal", "unit": "sentences"}, "single tokens"),
        ({"strategies": "frugal,frugal"}, "2 times"),
        ({"strategies": "frugal", "budget": 0}, "budget"),
        ({"strategies": "dagger", "head": "rnn"}, "own linear tagger"),
        ({"strategies": "active-dagger", "b": -1}, "b must"),
        ({"strategies": "active-dagger", "b": "0.1,x"}, "expected a number"),
        ({"strategies": "frugal", "b": [0.1, 0.9]}, "b is for active-dagger"),
        ({"strategies": "dagger", "threshold": 0.5}, "threshold is for margin-threshold"),
        ({"strategies": "random", "guide": "keyphrases"}, "--guide"),
        ({"strategies": "leaqi", "guide": "column:2"}, "read from files"),
    ],
)
def test_mistakes_are_explained(options, message, run):
    with pytest.raises(InputError, match=message):
        run(**options)
