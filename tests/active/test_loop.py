import itertools

import numpy as np
import pytest
from scipy.special import softmax

from lightdal import InputError, Lattice
from lightdal.active import HEURISTICS, Budget, GoldExpert, active_learning, heuristics
from lightdal.corpus import Packed, TagSet


def run(task, strategy, budget, seed=0, size=1):
    learner, expert = task.start(budget, np.random.default_rng(seed))
    return learner, expert, list(active_learning(learner, strategy, expert, size))


@pytest.mark.parametrize("name", HEURISTICS)
def test_every_label_is_charged_and_bought_once(small_task, name):
    learner, expert, batches = run(small_task, HEURISTICS[name], Budget(11), size=4)
    assert [len(batch) for batch in batches] == [4, 4, 3]
    assert len(set(learner.labelled)) == expert.sentences == 11
    gold = small_task.pool.gold.take(learner.labelled).values
    assert expert.tokens == expert.queries == len(gold)
    assert np.array_equal(learner.tags, gold)


@pytest.mark.parametrize("name", HEURISTICS)
def test_a_token_budget_is_used_up_and_never_exceeded(small_task, name):
    _, expert, _ = run(small_task, HEURISTICS[name], Budget(150, "tokens"), size=3)
    assert 150 - np.sort(small_task.pool.gold.lengths)[20] <= expert.tokens <= 150


def test_a_budget_beyond_the_pool_takes_what_there_is(small_task):
    learner, _, _ = run(small_task, HEURISTICS["random"], Budget(10**6), size=150)
    assert sorted(learner.labelled) == list(range(200))


def test_seeds_pair_the_strategies(small_task):
    def first(name, seed):
        return run(small_task, HEURISTICS[name], Budget(1), seed)[0].labelled[0]

    assert first("random", 1) == first("entropy", 1) != first("entropy", 2)


def test_longest_takes_the_longest(small_task):
    _, expert, _ = run(small_task, HEURISTICS["longest"], Budget(5))
    assert expert.tokens == np.sort(small_task.pool.gold.lengths)[-5:].sum()


def test_warm_refits_end_where_one_cold_fit_does(small_task):
    learner, _, _ = run(small_task, HEURISTICS["random"], Budget(40))
    cold = small_task.trained(learner.labelled)
    np.testing.assert_allclose(learner.tagger.model.weights, cold.model.weights, atol=0.05)


@pytest.mark.parametrize("proposal", [[0], [-1], [10**6], [0.5], []])
def test_a_strategy_that_proposes_nonsense_is_named(small_task, proposal):
    class Stubborn:
        def propose(self, learner, size):
            return proposal

    with pytest.raises(InputError, match="Stubborn proposed"):
        run(small_task, Stubborn(), Budget(3))


@pytest.mark.parametrize("total", [0, -3, 2.5, True, "ten"])
def test_a_nonsense_budget_is_refused(total):
    with pytest.raises(InputError, match="budget must be a whole number"):
        Budget(total)


def test_an_expert_counts_a_sentence_once_however_many_tokens_are_asked():
    expert = GoldExpert(Packed.of([np.array([3, 4, 5]), np.array([6])]))
    assert [expert.label_token(0, 2), expert.label_token(0, 0)] == [5, 3]
    assert (expert.sentences, expert.tokens, expert.queries) == (1, 3, 2)


@pytest.mark.parametrize("seed", range(5))
def test_uncertainty_measures_equal_enumeration(seed):
    rng = np.random.default_rng(seed)
    emissions = Packed.of([rng.normal(size=(n, 3)) for n in (3, 1, 4)])
    transitions = rng.normal(size=(3, 3))
    lattice = Lattice(emissions.values, emissions.offsets, transitions)
    for i in range(3):
        n = len(emissions[i])
        paths = np.array(list(itertools.product(range(3), repeat=n)))
        scores = emissions[i][range(n), paths].sum(1)
        chances = softmax(scores + transitions[paths[:, :-1], paths[:, 1:]].sum(1))
        marginals = np.stack([np.bincount(column, chances, 3) for column in paths.T])
        entropy, ranked = -(marginals * np.log(marginals)).sum(), np.sort(marginals)
        assert heuristics.total_entropy(lattice)[i] == pytest.approx(entropy)
        assert heuristics.mean_entropy(lattice)[i] == pytest.approx(entropy / n)
        assert heuristics.mnlp(lattice)[i] == pytest.approx(1 - chances.max() ** (1 / n))
        assert heuristics.margin(lattice)[i] == pytest.approx(1 - min(ranked[:, 2] - ranked[:, 1]))


def test_tags_match_by_name_across_schemes():
    io, iob2 = TagSet(("PER", "LOC"), "io"), TagSet(("ORG", "PER"))
    assert io.matching(iob2).tolist() == [[1, 0, 0, 0, 0], [0, 0, 0, 0.5, 0.5], [0] * 5]
    assert iob2.matching(io).tolist() == [[1, 0, 0], [0] * 3, [0] * 3, [0, 1, 0], [0, 1, 0]]
    assert io.decode(io.encode(["B-PER", "B-PER", "B-LOC"])) == ["B-PER", "I-PER", "B-LOC"]


def test_packed_sentences_index_as_a_list_does():
    packed = Packed.of([np.array([1]), np.array([2, 3])])
    assert [packed[i].tolist() for i in (-1, -2)] == [[2, 3], [1]]
    assert len(list(packed)) == 2
