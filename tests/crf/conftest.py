import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import entr, logsumexp

from lightdal.crf import Analysis


@pytest.fixture
def draw():
    """Makes keyword arguments for the functions of lightdal.crf. Tag 0 is never forbidden."""

    def draw(seed, lengths, k, *, dtype=np.float32, scale=1.0, forbid=0.0):
        rng = np.random.default_rng(seed)
        shapes = {"emissions": (sum(lengths), k), "transitions": (k, k), "start": k, "end": k}
        batch = {"offsets": np.cumsum([0, *lengths])}
        for name, shape in shapes.items():
            batch[name] = (scale * rng.standard_normal(shape)).astype(dtype)
            batch[name][..., 1:][rng.random(shape)[..., 1:] < forbid] = -np.inf
        return batch

    return draw


def by_enumeration(x, transitions, start, end):
    n, k = x.shape
    # Reversed, so that of equal paths argmax finds the one that is lowest from its end backwards.
    paths = np.array(list(itertools.product(range(k), repeat=n)))[:, ::-1]
    scores = start[paths[:, 0]] + end[paths[:, -1]] + x[np.arange(n), paths].sum(1)
    scores += transitions[paths[:, :-1], paths[:, 1:]].sum(1)
    log_z = logsumexp(scores)
    marginals = np.tensordot(np.exp(scores - log_z), np.eye(k)[paths], 1)
    return log_z, marginals, paths[scores.argmax()], scores.max()


def in_log_space(x, transitions, start, end):
    alpha, beta, best, back = [start + x[0]], [end], start + x[0], []
    for t in range(1, len(x)):
        alpha.append(np.logaddexp.reduce(alpha[-1][:, None] + transitions, 0) + x[t])
        beta.append(np.logaddexp.reduce(transitions + x[-t] + beta[-1], 1))
        back.append((best[:, None] + transitions).argmax(0))
        best = (best[:, None] + transitions).max(0) + x[t]
    path = [(best + end).argmax()]
    for pointers in reversed(back):
        path.append(pointers[path[-1]])
    log_z = logsumexp(alpha[-1] + end)
    return log_z, np.exp(np.add(alpha, beta[::-1]) - log_z), path[::-1], (best + end).max()


def oracle(solve):
    def analyse(emissions, offsets, transitions, start, end):
        chain = [np.float64(scores) for scores in (transitions, start, end)]
        rows = []
        for x in np.split(np.float64(emissions), offsets[1:-1]):
            log_z, p, path, score = solve(x, *chain) if len(x) else (0, x, [], 0)
            confidence = np.exp((score - log_z) / max(len(x), 1))
            rows.append(([log_z], p, path, [score], [entr(p).sum()], [confidence]))
        return Analysis(*map(np.concatenate, zip(*rows, strict=True)))

    return analyse


@pytest.fixture
def oracles():
    """Two float64 versions of `analyse` that share nothing with the kernels."""
    return SimpleNamespace(enumerate=oracle(by_enumeration), log_space=oracle(in_log_space))
