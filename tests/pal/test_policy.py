import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from lightdal import InputError, crf, simulate
from lightdal.active import Budget, Learner, active_learning
from lightdal.active.results import Run
from lightdal.corpus import Packed, TagSet
from lightdal.experiment.runner import Plan
from lightdal.experiment.strategies import pal_policy, pal_runner
from lightdal.pal.algorithms import Frozen, cold_start
from lightdal.pal.episode import Episode
from lightdal.pal.network import LABEL
from lightdal.pal.policy import SHIPPED, Policy, load_policy
from lightdal.pal.reward import FIRST_TOKENS
from lightdal.pal.settings import Settings
from lightdal.pal.state import SUMMARY, Observer, translation
from lightdal.ranker import shipped_ranker
from lightdal.ranker.features import FEATURES
from lightdal.ranker.trial import CostRounds


class ByLength:
    """Stands in for a network that wants sentences longer than `least`."""

    def __init__(self, least):
        self.least = least

    def advantages(self, states):
        return states.tokens.lengths - self.least - 0.5


@pytest.fixture
def policy(small_task):
    return Policy.untrained([small_task], Settings(state="both", content_dimensions=8), seed=0)


def transfer(task, policy, budget, size=1):
    stream = policy.stream(policy.words(task.pool.encoded, task.tagset), len(task.pool.gold))
    learner, expert = task.start(Budget(budget), np.random.default_rng(0))
    list(active_learning(learner, Frozen(stream), expert, size))
    return learner, stream


def by_length(policy, least=0, **settings):
    return replace(policy, network=ByLength(least), settings=Settings(state="paper", **settings))


def test_best_labels_the_best_of_each_share_of_one_pass(small_task, policy):
    forgetful = by_length(policy, shortlist=0)
    learner, stream = transfer(small_task, forgetful, budget=10)
    lengths = learner.pool.lengths
    assert (
        lengths[learner.labelled].tolist() == lengths[learner.order].reshape(10, 20).max(1).tolist()
    )
    assert stream.read == 200


def test_the_shortlist_gives_the_best_of_all_that_was_read(small_task, policy):
    learner, stream = transfer(small_task, by_length(policy), budget=10)
    read = []
    shares = learner.pool.lengths[learner.order].reshape(10, 20)
    for share, chosen in zip(shares, learner.pool.lengths[learner.labelled], strict=True):
        read = sorted([*read, *share])
        assert chosen == read.pop()
    assert stream.read == 200


def test_one_batch_takes_the_best_of_the_pool(small_task, policy):
    learner, _ = transfer(small_task, by_length(policy), budget=10, size=10)
    lengths = learner.pool.lengths
    assert sorted(lengths[learner.labelled]) == sorted(lengths)[-10:]


def test_a_target_window_limits_what_a_batch_is_chosen_from(small_task, policy):
    narrow = by_length(policy, target_window=3)
    learner, _ = transfer(small_task, narrow, budget=10, size=10)
    lengths = learner.pool.lengths
    assert sorted(lengths[learner.labelled]) == sorted(lengths[learner.order[:30]])[-10:]


@pytest.mark.parametrize("size", [1, 3])
def test_greedy_labels_in_stream_order(small_task, policy, size):
    learner, stream = transfer(
        small_task, by_length(policy, 20, selection="greedy"), budget=7, size=size
    )
    wanted = learner.order[learner.pool.lengths[learner.order] > 20]
    assert learner.labelled.tolist() == wanted[:7].tolist()
    assert not stream.report_notes


def test_budget_left_after_the_stream_goes_to_the_best_skipped(small_task, policy):
    learner, stream = transfer(small_task, by_length(policy, 1000, selection="greedy"), budget=4)
    assert sorted(learner.pool.lengths[learner.labelled]) == sorted(learner.pool.lengths)[-4:]
    assert "4 labels went to skipped sentences" in stream.report_notes[0]


@pytest.mark.parametrize("budget", [Budget(201), Budget(10**5, "tokens")], ids=lambda b: b.unit)
def test_an_outsized_sentence_comes_last_whatever_the_network_says(small_task, policy, budget):
    pool = small_task.pool.features
    pool = Packed.of([*(pool[i] for i in range(200)), pool.values[:300]])
    learner = Learner(pool, small_task.trained(), budget, np.random.default_rng(0))
    greedy_for_length = replace(policy, network=ByLength(0), settings=Settings())
    batch = cold_start(learner, greedy_for_length.stream(None, 201), 201)
    assert pool.lengths[batch[0]] > np.median(pool.lengths)
    assert len(batch) == 201
    assert 200 in batch[-20:]  # Among the copies.


def test_lengths_are_told_apart_in_a_pool_whose_doubtful_sentences_are_single_words(small_task):
    pool, tagger = small_task.pool.features, small_task.trained(np.arange(30))
    doubt = 1 - tagger.predict(pool).apply(crf.marginals).max(1)
    words = [pool.values[[row]] for row in np.argsort(-doubt)[:200]]
    pool = Packed.of([*(pool[i] for i in range(200)), *words])
    source, budget = tagger.transferred(small_task.tagset), Budget(500, "tokens")
    learner = Learner(pool, source, budget, np.random.default_rng(0))
    states = Observer(None, ranked=True)(learner, np.arange(200))
    measured = states.scalars[:, SUMMARY + 1 + FEATURES.index("length")]
    assert np.corrcoef(measured, np.log(pool.lengths[:200]))[0, 1] > 0.99


def test_a_round_reads_the_stream_at_the_pace_of_the_whole_budget(small_task, policy):
    stream = by_length(policy).stream(None, 200)
    learner, expert = small_task.start(Budget(20), np.random.default_rng(0))
    next(active_learning(learner, CostRounds(Frozen(stream), [0.1, 1]), expert, 20))
    assert (len(learner.labelled), stream.read) == (2, 20)


def episode(task, policy, budget, number=0, unit="sentences", **settings):
    policy = replace(policy, settings=replace(policy.settings, **settings))
    words, rng = policy.words(task.pool.encoded, task.tagset), np.random.default_rng(0)
    played, transitions = Episode(policy, task, words, Budget(budget, unit), number, rng), []
    while not played.done:
        transitions += played.step()
    return played, transitions


@pytest.mark.parametrize("reward", ["f1", "seqeval"])
def test_rewards_add_up_to_the_held_out_gain_and_skips_earn_nothing(small_task, policy, reward):
    played, transitions = episode(small_task, policy, 30, reward=reward, scale_rewards=False)
    labels = [t for t in transitions if t.action == LABEL]
    assert [t.final for t in labels] == [False] * 29 + [True]
    assert {t.reward for t in transitions if t.action != LABEL} == {0}
    final = small_task.held_out.summary(played.learner.tagger).score
    assert final > 0.1
    assert sum(t.reward for t in labels) == pytest.approx(final)
    assert played.stream.read > 200  # The stream started again.


def test_the_log_loss_reward_favours_learning(small_task, policy):
    _, transitions = episode(small_task, policy, 10, reward="log-loss", reward_sentences=20)
    assert sum(t.reward for t in transitions) > 0


def test_on_a_budget_in_tokens_a_reward_is_per_token(small_task, policy):
    def rewards(**settings):
        played, transitions = episode(small_task, policy, 200, unit="tokens", epsilon=1, **settings)
        return played.learner, np.array([t.reward for t in transitions if t.action == LABEL])

    (learner, scaled), (_, plain) = rewards(), rewards(scale_rewards=False)
    costs = learner.pool.lengths[learner.labelled]
    assert np.count_nonzero(plain) > 3
    np.testing.assert_allclose(scaled, 2 * (FIRST_TOKENS + costs.cumsum() - costs) * plain / costs)


def test_the_papers_episode_stores_every_step_in_order(small_task, policy):
    played, steps = episode(small_task, policy, 20, selection="greedy", window=3)
    assert len(steps) == played.stream.read > 25
    order = played.learner.order[: len(steps)]
    assert [t.action == LABEL for t in steps] == np.isin(order, played.learner.labelled).tolist()
    assert [len(t.state.tokens) for t in steps] == played.learner.pool.lengths[order].tolist()
    np.testing.assert_equal([t.following for t in steps[:-1]], [t.state for t in steps[1:]])
    assert [t.final for t in steps] == [False] * (len(steps) - 1) + [True]


def test_an_episode_ends_with_its_stream_if_the_policy_always_skips(small_task, policy):
    policy.network.output.bias.data = torch.tensor([1.0, 0.0])
    played, steps = episode(small_task, policy, 2, number=1000, selection="greedy", epsilon=0)
    assert (played.summary()["acceptance"], len(steps), steps[-1].final) == (0, 200, True)


def test_fine_tuning_changes_the_choices_of_a_copy_only(small_task, policy):
    def chosen(fine_tune):
        run = Run("pal", [], "en", 0, {}, [])
        pal_runner(hasty, Plan(Budget(16), 2), fine_tune=fine_tune).run(small_task, run)
        return run.chosen

    hasty = replace(policy, settings=replace(policy.settings, learning_rate=0.1, target_rate=1))
    before, tuned, frozen = hasty.identity(), chosen(True), chosen(False)
    assert hasty.identity() == before
    assert tuned[:2] == frozen[:2]
    assert tuned != frozen
    assert len(set(tuned)) == 16


def test_a_state_does_not_depend_on_what_is_read_beside_it(small_task, policy):
    learner, stream = transfer(small_task, policy, 5)
    ids = learner.candidates()
    together, alone = (stream.observe(learner, some).scalars[:3] for some in (ids, ids[:3]))
    np.testing.assert_allclose(together, alone, atol=1e-4)


def test_a_batch_knows_what_it_holds_and_so_is_varied(small_task):
    """Each of 20 sentences is in the pool ten times."""
    ids = np.tile(np.arange(20), 10)
    source = small_task.trained(np.arange(100, 130)).transferred(small_task.tagset)
    pool, rng = small_task.pool.features.take(ids), np.random.default_rng(0)
    learner = Learner(pool, source, Budget(10), rng)
    policy = Policy.untrained([small_task], Settings(), 0, shipped_ranker())
    at_once = policy.stream(None, 200).propose(learner, 10)[:10]
    batch = cold_start(learner, policy.stream(None, 200), 10)
    assert len(set(ids[at_once])) == 1
    assert len(set(batch)) == 10
    assert len(set(ids[batch])) >= 4
    assert (learner.left, len(learner.labelled), learner.available.all()) == (10, 0, True)


@pytest.mark.parametrize("unit", ["sentences", "tokens"])
def test_the_shipped_policy_learned_on_open_corpora_and_takes_any_encoder(small_task, unit):
    policy = pal_policy(None, small_task.encoder, unit)
    credits = json.loads((SHIPPED / unit / "policy.json").read_text("utf-8"))["credits"]
    assert list(credits) == policy.sources != []
    assert all("CC BY" in terms for terms in credits.values())
    assert policy.encoder != small_task.encoder.name
    assert len(set(transfer(small_task, policy, 6, size=3)[0].labelled)) == 6


def test_a_policy_that_sees_words_needs_its_encoder(policy, small_task):
    with pytest.raises(InputError, match="the policy"):
        replace(policy, encoder="another").require_encoder(small_task.encoder)


def test_unknown_labels_are_spread_over_the_policys_entities():
    match = translation(TagSet(("DRUG", "PER"), "io"), TagSet(("LOC", "PER"), "io"))
    assert match.tolist() == [[1, 0, 0], [0, 0.5, 0.5], [0, 0, 1]]


def test_a_policy_round_trips(policy, tmp_path):
    policy.save(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["policy.json", "policy.safetensors"]
    assert load_policy(tmp_path).identity() == policy.identity()


@pytest.mark.parametrize("name", ["policy.json", "policy.safetensors"])
def test_a_truncated_policy_is_refused(policy, tmp_path, name):
    policy.save(tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-40])
    with pytest.raises(InputError, match=f"{name} is .*truncated"):
        load_policy(tmp_path)


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"format": 99}, "newer"), ({"tags": {"labels": ["X"], "scheme": "io"}}, "do not fit")],
)
def test_a_newer_or_inconsistent_policy_is_refused(policy, tmp_path, change, reason):
    policy.save(tmp_path)
    settings = tmp_path / "policy.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | change))
    with pytest.raises(InputError, match=reason):
        load_policy(tmp_path)


def test_the_shipped_policy_buys_shorter_sentences_when_tokens_cost(small_corpus):
    def length(**budget):
        corpus, terms = small_corpus("nl"), {"encoder": "hashed", "dimensions": 24, "seeds": 1}
        last = simulate(corpus, corpus, strategies="pal", **terms, **budget).runs[0].curve[-1]
        return last.tokens / last.sentences

    assert length(budget=200, unit="tokens") < length(budget=15)
