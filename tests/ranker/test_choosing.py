import numpy as np
import pytest

from lightdal import simulate
from lightdal.active import Budget, GoldExpert, Learner, active_learning, query
from lightdal.corpus import Packed, TagSet
from lightdal.ranker import Ranker, Variance, shipped_ranker, shortlist
from lightdal.ranker.beliefs import COMPONENTS
from lightdal.ranker.features import CONTEXTS, Yardstick, context
from lightdal.ranker.gains import Gains
from lightdal.ranker.posterior import Posterior
from lightdal.ranker.scorer import COLUMNS, SHAPE
from lightdal.report.statistics import paired_difference


def features(learner):
    ids, pool = shortlist.screened(learner, 1.0)
    return Yardstick(
        Gains(learner, np.sort(ids), Posterior(learner, learner.labelled, pool))
    ).shortlist


def ranker_with(row, column, weight):
    weights = np.zeros(SHAPE)
    weights[CONTEXTS.index(row), COLUMNS.index(column)] = weight
    return Ranker(weights)


def test_names_and_order_of_labels_do_not_matter(learner_of, sentences):
    pool = sentences(80, COMPONENTS + 8)
    one = learner_of(pool, labelled=30)
    other = learner_of(pool, labelled=30, tagset=TagSet(("gene", "drug")), codes=(0, 3, 1))
    assert (features(one).std(0) > 0.05).all()
    np.testing.assert_allclose(features(one), features(other), atol=0.02)
    assert query(one, shipped_ranker(), 5).tolist() == query(other, shipped_ranker(), 5).tolist()


@pytest.mark.parametrize(
    ("tagset", "codes", "head"),
    [
        (TagSet(("X",), "io"), (0, 1, 1), "crf"),
        (TagSet(("NOUN",), "plain"), (0, 0, 0), "crf"),
        (TagSet(tuple("abcdefghijklmnopq"), "plain"), (0, 5, 16), "crf"),
        (TagSet(tuple(map(str, range(30)))), (0, 1, 59), "crf"),
        (TagSet(("X",)), (0, 0, 0), "crf"),
        (TagSet(("X", "Y")), (0, 1, 3), "rnn"),
    ],
    ids=["io", "one tag", "parts of speech", "thirty types", "no entity yet", "rnn"],
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_tags_and_tagger_will_do(learner_of, sentences, strategy, tagset, codes, head):
    learner = learner_of(sentences(40), labelled=6, tagset=tagset, codes=codes, head=head)
    assert np.isfinite(features(learner)).all()
    assert len(query(learner, strategy, 10)) == 10


@pytest.mark.parametrize("labelled", [0, 10])
def test_zero_weights_choose_as_variance_does(learner_of, sentences, labelled):
    learner = learner_of(sentences(60), labelled=labelled)
    chosen = query(learner, Variance(), 12).tolist()
    assert query(learner, Ranker(np.zeros(SHAPE)), 12).tolist() == chosen
    assert query(learner, shipped_ranker(), 12).tolist() != chosen


@pytest.mark.parametrize("column", COLUMNS)
def test_every_weight_changes_the_choice(learner_of, sentences, column):
    learner = learner_of(sentences(80, COMPONENTS + 8), labelled=30)
    up, down = (query(learner, ranker_with("any labels", column, w), 15) for w in (2, -2))
    assert up.tolist() != down.tolist()


def test_weights_follow_the_cost_unit_and_the_budget_left(learner_of, sentences):
    def mean_length(row, budget):
        learner = learner_of(sentences(100), budget, labelled=20)
        return learner.pool.lengths[query(learner, ranker_with(row, "length", 9), 5)].mean()

    assert mean_length("token budget", Budget(99, "tokens")) > 9
    assert mean_length("token budget", Budget(99)) < 5
    assert mean_length("budget spent", Budget(5)) > 9
    assert mean_length("budget spent", Budget(5000)) < 5


@pytest.mark.parametrize("labelled", [0, 10])
def test_near_copies_come_last(learner_of, sentences, strategy, labelled):
    pool, rng = sentences(labelled + 10), np.random.default_rng(0)
    tempting = np.concatenate(sentences(6, seed=1))
    pool += [tempting + rng.normal(0, 0.01, tempting.shape).astype(np.float32) for _ in range(200)]
    chosen = query(learner_of(pool, labelled=labelled), strategy, 15)
    assert len(chosen) == 15
    assert (chosen[:11] >= labelled + 10).sum() == 1


def test_a_first_batch_covers_every_topic_though_one_is_commonest(learner_of, sentences, strategy):
    """No two sentences are near copies, so only the update within the batch can do this."""
    topics = np.repeat([0, 1, 2, 3], [45, 15, 15, 15])
    pool = [
        np.resize(x, (8, 32)) * (np.arange(32) // 8 == topic)
        for x, topic in zip(sentences(90, 32), topics, strict=True)
    ]
    assert set(topics[query(learner_of(pool), strategy, 8)]) == {0, 1, 2, 3}
    blind = ranker_with("no labels", "variety", -5)
    assert set(topics[query(learner_of(pool), blind, 8)]) == {0}


def test_without_labels_the_tagger_is_not_asked_and_outliers_lose(learner_of, sentences, strategy):
    common = np.arange(32) < 8
    pool = [np.resize(x, (6, 32)) * common for x in sentences(60, 32)]
    pool[:3] = [np.resize(x, (6, 32)) * ~common / 2 for x in sentences(3, 32)]
    learner = learner_of(pool)
    learner.tagger.predict = None
    assert context(learner).tolist() == [name == "no labels" for name in CONTEXTS]
    assert query(learner, strategy, 3).min() >= 3


@pytest.mark.parametrize("query_size", [1, 7, 1000])
def test_a_budget_in_tokens_is_spent_and_never_passed(small_task, strategy, query_size):
    learner, expert = small_task.start(Budget(150, "tokens"), np.random.default_rng(0))
    sizes = list(map(len, active_learning(learner, strategy, expert, query_size)))
    assert 0 <= 150 - expert.tokens < learner.pool.lengths[learner.available].min()
    assert max(sizes) <= query_size


def test_paying_by_the_token_buys_shorter_sentences(learner_of, sentences, strategy):
    def mean_length(unit):
        learner = learner_of(sentences(100), Budget(999, unit), labelled=20)
        return learner.pool.lengths[query(learner, strategy, 10)].mean()

    assert mean_length("tokens") < mean_length("sentences") - 1


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_an_awkward_pool_is_labelled_to_the_end(learner_of, sentences, strategy):
    empty, blank = np.empty((0, 16), np.float32), np.zeros((1, 16), np.float32)
    pool = [empty, *sentences(5) * 3, blank, blank, np.concatenate(sentences(400)), empty]
    learner = learner_of(pool)
    gold = Packed.of([np.arange(len(x)) % 2 for x in pool])
    sizes = list(map(len, active_learning(learner, strategy, GoldExpert(gold), 4)))
    assert sizes == [4, 4, 4, 4, 2]


def test_a_large_batch_comes_from_several_shortlists_of_a_mapped_pool(
    learner_of, sentences, strategy, tmp_path, monkeypatch
):
    monkeypatch.setattr(shortlist, "TOKENS", 100)
    taught = learner_of(sentences(400), labelled=10)
    np.save(tmp_path / "pool.npy", taught.pool.values.astype(np.float16))
    pool = Packed(np.load(tmp_path / "pool.npy", mmap_mode="r"), taught.pool.offsets)
    learner = Learner(pool, taught.tagger, Budget(300), np.random.default_rng(0))
    learner.teach(taught.labelled, [taught.tags], charge=False)
    assert len(query(learner, strategy, 300)) == 300


def test_the_shipped_ranker_beats_random_for_the_same_reading(small_corpus):
    corpus = small_corpus("en", train=1000)
    terms = {"budget": 600, "unit": "tokens", "query_size": 10, "seeds": 4, "encoder": "hashed"}
    runs = simulate(corpus, corpus, strategies="ranker,random", **terms).runs
    assert paired_difference(runs[:4], runs[4:]).mean > 0.04
