import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from lightdal import InputError
from lightdal.active import Budget, active_learning
from lightdal.corpus import TagSet
from lightdal.pal.dqn import DQN
from lightdal.pal.episode import Episode
from lightdal.pal.network import LABEL
from lightdal.pal.policy import Policy, load_policy
from lightdal.pal.settings import Settings
from lightdal.pal.state import translation


class ByLength:
    """Stands in for a network that wants sentences longer than `least`."""

    def __init__(self, least):
        self.least = least

    def advantages(self, states):
        return states.tokens.lengths - self.least - 0.5


@pytest.fixture
def policy(small_task):
    return Policy.untrained([small_task], Settings(content_dimensions=8, batch_size=4), seed=0)


def transfer(task, policy, budget, size=1, held_out=None):
    stream = policy.strategy(policy.content(task.pool.encoded), task.tagset, held_out)
    learner, expert = task.start(Budget(budget), np.random.default_rng(0))
    list(active_learning(learner, stream, expert, size))
    return learner, stream


def greedy(policy, network):
    return replace(policy, network=network, settings=Settings(selection="greedy"))


def test_best_labels_the_best_of_each_share_of_one_pass(small_task, policy):
    forgetful = replace(policy, network=ByLength(0), settings=Settings(shortlist=0))
    learner, stream = transfer(small_task, forgetful, budget=10)
    lengths = learner.pool.lengths
    assert (
        lengths[learner.labelled].tolist() == lengths[learner.order].reshape(10, 20).max(1).tolist()
    )
    assert stream.read == 200


def test_the_shortlist_gives_the_best_of_all_that_was_read(small_task, policy):
    learner, stream = transfer(small_task, replace(policy, network=ByLength(0)), budget=10)
    read = []
    shares = learner.pool.lengths[learner.order].reshape(10, 20)
    for share, chosen in zip(shares, learner.pool.lengths[learner.labelled], strict=True):
        read = sorted([*read, *share])
        assert chosen == read.pop()
    assert stream.read == 200


def test_one_batch_takes_the_best_of_the_pool(small_task, policy):
    learner, _ = transfer(small_task, replace(policy, network=ByLength(0)), budget=10, size=10)
    lengths = learner.pool.lengths
    assert sorted(lengths[learner.labelled]) == sorted(lengths)[-10:]


def test_a_target_window_limits_what_a_batch_is_chosen_from(small_task, policy):
    narrow = replace(policy, network=ByLength(0), settings=Settings(target_window=3))
    learner, _ = transfer(small_task, narrow, budget=10, size=10)
    lengths = learner.pool.lengths
    assert sorted(lengths[learner.labelled]) == sorted(lengths[learner.order[:30]])[-10:]


@pytest.mark.parametrize("size", [1, 3])
def test_greedy_labels_in_stream_order(small_task, policy, size):
    learner, stream = transfer(small_task, greedy(policy, ByLength(20)), budget=7, size=size)
    wanted = learner.order[learner.pool.lengths[learner.order] > 20]
    assert learner.labelled.tolist() == wanted[:7].tolist()
    assert not stream.report_notes


def test_budget_left_after_the_stream_goes_to_the_best_skipped(small_task, policy):
    learner, stream = transfer(small_task, greedy(policy, ByLength(1000)), budget=4)
    assert sorted(learner.pool.lengths[learner.labelled]) == sorted(learner.pool.lengths)[-4:]
    assert "4 labels went to skipped sentences" in stream.report_notes[0]


def episode(task, policy, budget, number=0, **settings):
    dqn = DQN(policy.network, replace(policy.settings, **settings))
    content = policy.content(task.pool.encoded)
    rng = np.random.default_rng(0)
    played = Episode(dqn, policy.tagset, task, content, Budget(budget), number, rng)
    while not played.done:
        played.step()
    return played, dqn.replay.transitions


@pytest.mark.parametrize("reward", ["f1", "seqeval"])
def test_rewards_add_up_to_the_held_out_gain_and_skips_earn_nothing(small_task, policy, reward):
    played, transitions = episode(small_task, policy, 30, reward=reward, scale_rewards=False)
    labels = [t for t in transitions if t.action == LABEL]
    assert [t.final for t in labels] == [False] * 29 + [True]
    assert {t.reward for t in transitions if t.action != LABEL} == {0}
    final = small_task.held_out.summary(played.learner.tagger).score
    assert final > 0.1
    assert sum(t.reward for t in labels) == pytest.approx(final)
    assert played.agent.read > 200  # The stream started again.


def test_the_log_loss_reward_favours_learning(small_task, policy):
    _, transitions = episode(small_task, policy, 10, reward="log-loss", reward_sentences=20)
    assert sum(t.reward for t in transitions) > 0


def test_an_episode_ends_even_if_the_policy_always_skips(small_task, policy):
    policy.network.output.bias.data = torch.tensor([1.0, 0.0])
    played, _ = episode(small_task, policy, 2, number=1000, selection="greedy", epsilon=0)
    assert played.summary()["acceptance"] < 0.01


def test_fine_tuning_changes_a_copy_only(small_task, policy):
    before = policy.identity()
    _, stream = transfer(small_task, policy, 8, size=2, held_out=small_task.held_out)
    assert policy.identity() == before != replace(policy, network=stream.network).identity()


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
