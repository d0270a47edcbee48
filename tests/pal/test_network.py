import copy

import numpy as np
import pytest
import torch
from torch.nn import functional

from lightdal.crf import _native
from lightdal.errors import InputError
from lightdal.pal.convolution import WideConvolution
from lightdal.pal.dqn import DQN
from lightdal.pal.network import LABEL, SKIP, QNetwork
from lightdal.pal.outlook import MEASURES
from lightdal.pal.replay import Replay, Transition
from lightdal.pal.settings import Settings
from lightdal.pal.state import SUMMARY, State, States

BOTH = Settings(state="both")
SCALARS = QNetwork(BOTH, 4, 3).scalars


def state(rng, length):
    tokens = rng.normal(size=(length, 4 + 3)).astype(np.float16)
    return State(tokens, rng.normal(size=SCALARS).astype(np.float32))


def scrambled(network, seed):
    generator = torch.Generator().manual_seed(seed)
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=0.1, generator=generator)
    return network


@pytest.fixture(params=["paper", "ranker", "both"])
def dqn(request):
    """Its two networks differ."""
    settings = Settings(state=request.param, gamma=0.9, target_rate=0.25, updates_per_label=1)
    dqn = DQN(scrambled(QNetwork(settings, 4, 3), 0), settings)
    scrambled(dqn.target, 1)
    return dqn


@pytest.mark.parametrize("pooling", ["max", "mean"])
@pytest.mark.parametrize("width", [3, 4, 5])
def test_the_packed_convolution_is_a_wide_conv1d(isa, width, pooling):
    rng = np.random.default_rng(width)
    batch = States.of([state(rng, n) for n in (1, 26, 2)]).tokens
    layer = scrambled(WideConvolution(7, 45, width, pooling), 0)
    kernel, expected = layer.filters.weight.view(45, width, 7).transpose(1, 2), []
    for i in range(3):
        words = torch.from_numpy(batch[i]).T
        maps = functional.conv1d(words, kernel, layer.filters.bias, padding=width - 1).relu()
        expected.append(maps.amax(1) if pooling == "max" else maps.mean(1))
    both = layer(batch.values, batch.offsets), torch.stack(expected)
    torch.testing.assert_close(*both)
    upstream = torch.tensor(rng.normal(size=(3, 45)), dtype=torch.float32)
    gradients = (torch.autograd.grad(each, list(layer.parameters()), upstream) for each in both)
    torch.testing.assert_close(*gradients)


def test_the_convolution_refuses_windows_beyond_its_rows():
    rows, weights = np.zeros((5, 2)), np.zeros((1, 6))
    for starts in ([0, 4], [0, 0, 3]):
        with pytest.raises(InputError):
            _native.convolve(rows, starts, 3, weights)
    with pytest.raises(InputError, match="numbers of windows"):
        _native.convolve_back(rows, [0, 3], 3, [[3]], [[1.0]])


def test_values_do_not_depend_on_the_batch(dqn):
    rng = np.random.default_rng(0)
    states = [state(rng, n) for n in (2, 300, 1)]
    alone = torch.cat([dqn.network(States.of([each])) for each in states])
    torch.testing.assert_close(dqn.network(States.of(states)), alone)


@pytest.mark.parametrize("final", [False, True])
def test_the_loss_is_the_bellman_error_against_the_target_network(dqn, final):
    rng = np.random.default_rng(0)
    now, then = state(rng, 3), state(rng, 5)
    dqn.replay.add([Transition(now, LABEL, 0.25, then, final)])
    future, wrong = (each(States.of([then])).max().item() for each in (dqn.target, dqn.network))
    assert abs(future - wrong) > 0.05
    error = dqn.network(States.of([now]))[0, LABEL].item() - 0.25 - (0 if final else 0.9 * future)
    assert dqn.loss(rng).item() == pytest.approx(error**2 / 2, rel=1e-4)


def test_an_update_moves_the_target_part_of_the_way(dqn):
    rng = np.random.default_rng(0)
    dqn.replay.add([Transition(state(rng, 3), LABEL, 1.0, state(rng, 5), False)])
    old_network, old_target = (each.output.weight.clone() for each in (dqn.network, dqn.target))
    assert len(dqn.learn(dqn.optimizer(), 1, 1, rng)) == 1
    assert not torch.equal(dqn.network.output.weight, old_network)
    expected = 0.75 * old_target + 0.25 * dqn.network.output.weight
    torch.testing.assert_close(dqn.target.output.weight, expected)


def test_q_learning_finds_which_sentences_pay():
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    settings = Settings(state="paper", learning_rate=3e-3, target_rate=0.1, batch_size=16)
    dqn = DQN(QNetwork(settings, 4, 3), settings)
    for _ in range(200):
        now, then = state(rng, 2), state(rng, 2)
        paid = Transition(now, LABEL, float(np.sign(now.scalars[0])), then, False)
        dqn.replay.add([paid, Transition(now, SKIP, 0, then, False)])
    assert len(dqn.learn(dqn.optimizer(), 300, 300, rng)) == 150
    unseen = States.of([state(rng, 2) for _ in range(200)])
    assert np.mean((dqn.target.advantages(unseen) > 0) == (unseen.scalars[:, 0] > 0)) > 0.8


def test_the_replay_keeps_the_latest_and_survives_saving():
    rng = np.random.default_rng(0)
    replay, copy = Replay(3), Replay(3)
    for i in range(5):
        replay.add([Transition(state(rng, i + 1), i % 2, i / 10, state(rng, 2), i == 4)])
    assert sorted(transition.reward for transition in replay.transitions) == [0.2, 0.3, 0.4]
    copy.load_state_dict(replay.state_dict())
    np.testing.assert_equal(copy.transitions, replay.transitions)
    assert copy.added == 5


def test_the_bonus_sways_choices_but_is_neither_a_value_nor_learned():
    rng, settings = np.random.default_rng(0), Settings(updates_per_label=1, learning_rate=0.1)
    plain = scrambled(QNetwork(settings), 0)
    swayed = copy.deepcopy(plain)
    swayed.bonus[2, 3] = 0.5
    states = [state(rng, 1) for _ in range(5)]
    batch = States.of(states)
    measure, context = batch.scalars[:, SUMMARY + 3], batch.scalars[:, SUMMARY + MEASURES + 2]
    gap = swayed.advantages(batch) - plain.advantages(batch)
    np.testing.assert_allclose(gap, 0.5 * measure * context, atol=1e-6)
    assert torch.equal(swayed(batch), plain(batch))

    dqn = DQN(swayed, settings)
    dqn.replay.add(Transition(each, LABEL, 1.0, each, True) for each in states)
    dqn.learn(dqn.optimizer(), 5, 5, rng)
    assert not torch.equal(swayed(batch), plain(batch))
    assert swayed.bonus.sum() == dqn.target.bonus.sum() == 0.5
