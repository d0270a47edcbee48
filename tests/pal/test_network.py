import numpy as np
import pytest
import torch
from torch.nn import functional

from lightdal.pal.dqn import DQN
from lightdal.pal.network import LABEL, SKIP, QNetwork, WideConvolution
from lightdal.pal.replay import Replay, Transition
from lightdal.pal.settings import Settings
from lightdal.pal.state import SCALARS, State, States


def state(rng, length):
    tokens = rng.normal(size=(length, 4 + 3)).astype(np.float16)
    return State(tokens, rng.normal(size=SCALARS).astype(np.float32))


@pytest.fixture
def network():
    torch.manual_seed(0)
    network = QNetwork(4, 3)
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=0.1)
    return network


@pytest.mark.parametrize("pooling", ["max", "mean"])
@pytest.mark.parametrize("width", [3, 4, 5])
def test_the_packed_convolution_is_a_wide_conv1d(width, pooling):
    rng = np.random.default_rng(width)
    batch = States.of([state(rng, n) for n in (1, 6, 2)]).tokens
    layer = WideConvolution(7, 5, width, pooling)
    kernel = layer.filters.weight.view(5, width, 7).transpose(1, 2)
    for i, found in enumerate(layer(batch.values, batch.offsets)):
        words = torch.from_numpy(batch[i]).T
        maps = functional.conv1d(words, kernel, layer.filters.bias, padding=width - 1).relu()
        torch.testing.assert_close(found, maps.amax(1) if pooling == "max" else maps.mean(1))


def test_values_do_not_depend_on_the_batch(network):
    rng = np.random.default_rng(0)
    states = [state(rng, n) for n in (2, 300, 1)]
    alone = torch.cat([network(States.of([each])) for each in states])
    torch.testing.assert_close(network(States.of(states)), alone)


@pytest.mark.parametrize("final", [False, True])
def test_the_loss_is_the_bellman_error(network, final):
    rng = np.random.default_rng(0)
    now, then = state(rng, 3), state(rng, 5)
    dqn = DQN(network, Settings(gamma=0.9))
    dqn.replay.add(Transition(now, LABEL, 0.25, then, final))
    target = 0.25 + (0 if final else 0.9 * network(States.of([then])).max().item())
    error = network(States.of([now]))[0, LABEL].item() - target
    assert dqn.loss(rng).item() == pytest.approx(error**2 / 2, rel=1e-4)


def test_q_learning_finds_which_sentences_pay():
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    dqn = DQN(QNetwork(4, 3), Settings(learning_rate=3e-3, target_rate=0.1, batch_size=16))
    for _ in range(200):
        now, then = state(rng, 2), state(rng, 2)
        dqn.replay.add(Transition(now, LABEL, float(np.sign(now.scalars[0])), then, False))
        dqn.replay.add(Transition(now, SKIP, 0, then, False))
    optimizer = dqn.optimizer()
    for _ in range(150):
        optimizer.zero_grad()
        dqn.loss(rng).backward()
        optimizer.step()
        dqn.track()
    unseen = States.of([state(rng, 2) for _ in range(200)])
    assert np.mean((dqn.target.advantages(unseen) > 0) == (unseen.scalars[:, 0] > 0)) > 0.8


def test_the_replay_keeps_the_latest_and_survives_saving():
    rng = np.random.default_rng(0)
    replay, copy = Replay(3), Replay(3)
    for i in range(5):
        replay.add(Transition(state(rng, i + 1), i % 2, i / 10, state(rng, 2), i == 4))
    assert sorted(transition.reward for transition in replay.transitions) == [0.2, 0.3, 0.4]
    copy.load_state_dict(replay.state_dict())
    np.testing.assert_equal(copy.transitions, replay.transitions)
    assert copy.added == 5
