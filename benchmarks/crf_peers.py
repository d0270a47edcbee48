"""Other CRFs behind one interface, each used as fast as it allows.

`prepare` is never timed: it pads, converts or builds whatever the library wants. The other methods
are timed, and `rows` turns a result into packed rows so that it can be checked.
"""

import tempfile
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pycrfsuite
import torch
import torchcrf
from linear_crf import LinearCRF
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from lightdal import crf
from lightdal.crf.module import CRF

Array = NDArray[Any]


class Padded(NamedTuple):
    emissions: Tensor  # (positions, sentences, K)
    tags: Tensor
    mask: Tensor


class TorchPeer:
    """Marginals are the gradient of log Z, by autograd."""

    batch_sizes: Sequence[int] = (64, 256, 1024)

    def __init__(self, module: Any, transitions: Array) -> None:
        self.module = module
        for scores in module.parameters():
            scores.data = torch.tensor(transitions) if scores.dim() == 2 else 0 * scores.data

    def prepare(self, sentences: Sequence[Array]) -> Padded:
        emissions = pad_sequence([torch.from_numpy(x) for x in sentences])
        mask = torch.arange(len(emissions))[:, None] < torch.tensor([len(x) for x in sentences])
        return Padded(emissions.requires_grad_(), emissions.argmin(2), mask)

    def rows(self, result: Any, batch: Padded) -> Array:
        if isinstance(result, list):
            return np.concatenate(result)
        return (result.transpose(0, 1)[batch.mask.T] if result.dim() > 1 else result).numpy()

    def loss(self, batch: Padded) -> Tensor:
        return -self.module(*batch)

    def step(self, batch: Padded) -> Tensor:
        batch.emissions.grad = None
        self.module.zero_grad()
        self.loss(batch).backward()
        assert batch.emissions.grad is not None
        return batch.emissions.grad

    def marginals(self, batch: Padded) -> Tensor:
        log_z = self.module._compute_normalizer(batch.emissions, batch.mask)
        return torch.autograd.grad(log_z.sum(), batch.emissions)[0]

    def entropy(self, batch: Padded) -> Tensor:
        p = self.marginals(batch)
        return -(p * p.clamp(min=1e-30).log()).sum((0, 2))

    @torch.no_grad()
    def viterbi(self, batch: Padded) -> Any:
        return self.module.decode(batch.emissions, batch.mask)


class LinearCrfTorch(TorchPeer):
    """It offers only the mean loss, whose gradient is the marginals less the tags."""

    def loss(self, batch: Padded) -> Tensor:
        return self.module(*batch) * batch.mask.sum()

    def marginals(self, batch: Padded) -> Tensor:
        gradient = torch.autograd.grad(self.loss(batch), batch.emissions)[0]
        return gradient.scatter_add_(2, batch.tags[..., None], batch.mask[..., None].float())


class MatmulLoop(TorchPeer):
    """Scaled forward-backward, exponentiated once, with no masking in the forward loop.

    It borrows pytorch-crf's parameters. The training step goes through autograd.
    """

    def forward(self, batch: Padded) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        top = batch.emissions.detach().amax(2, keepdim=True)
        e, m = (batch.emissions - top).exp(), self.module.transitions.exp()
        alphas: list[Tensor] = []
        sums = []
        for row in e.unbind():
            alpha = row * (alphas[-1] @ m if alphas else self.module.start_transitions.exp())
            sums.append(alpha.sum(1, keepdim=True))
            alphas.append(alpha / sums[-1])
        return e, torch.stack(alphas), torch.stack(sums), top

    def loss(self, batch: Padded) -> Tensor:
        (x, tags, mask), chain = batch, self.module
        _, alpha, sums, top = self.forward(batch)
        last = mask.sum(0) - 1, torch.arange(mask.shape[1])
        steps = ((sums.log() + top - x.gather(2, tags[..., None]))[..., 0] * mask).sum()
        moves = (chain.transitions[tags[:-1], tags[1:]] * mask[1:]).sum()
        edges = chain.start_transitions[tags[0]] + chain.end_transitions[tags[last]]
        return steps - moves + ((alpha[last] @ chain.end_transitions.exp()).log() - edges).sum()

    @torch.no_grad()
    def marginals(self, batch: Padded) -> Tensor:
        e, alpha, sums, _ = self.forward(batch)
        end, reverse = self.module.end_transitions.exp(), self.module.transitions.exp().T
        live = batch.mask[..., None]
        betas = [end.expand_as(e[0])]
        for row, inside in zip((e / sums).unbind()[:0:-1], live.unbind()[:0:-1], strict=True):
            betas.append(((row * betas[-1]) @ reverse).where(inside, end))
        p = alpha * torch.stack(betas[::-1])
        return p * (live / p.sum(2, keepdim=True))

    @torch.no_grad()
    def viterbi(self, batch: Padded) -> Tensor:
        """Keeps only the maxima, and finds each back pointer on the way back."""
        chain, steps = self.module, batch.emissions.unbind()
        best, into = [chain.start_transitions + steps[0]], chain.transitions.T.contiguous()
        for row in steps[1:]:
            best.append((best[-1][:, :, None] + chain.transitions).amax(1) + row)
        finals = (torch.stack(best) + chain.end_transitions).argmax(2).unbind()
        path, live = [finals[-1]], batch.mask.unbind()
        for t in range(len(steps) - 2, -1, -1):
            path.append((best[t] + into[path[-1]]).argmax(1).where(live[t + 1], finals[t]))
        return torch.stack(path[::-1])


class Crfsuite:
    """Its weights cannot be set. So a model is trained in which tag k has the one feature k, that
    feature's value is the emission over the weight, and everyone uses the model's transitions.
    """

    batch_sizes: Sequence[int] = (256,)

    def __init__(self, k: int, rng: np.random.Generator) -> None:
        self.names = [str(tag) for tag in range(k)]
        options = {"feature.possible_transitions": True, "max_iterations": 3}
        trainer, self.tagger = (
            pycrfsuite.Trainer(params=options, verbose=False),
            pycrfsuite.Tagger(),
        )
        tags = [*self.names, *map(str, rng.integers(0, k, 20 * k))]
        trainer.append([[tag] for tag in tags], tags)
        with tempfile.TemporaryDirectory() as folder:
            trainer.train(f"{folder}/model")
            self.tagger.open(f"{folder}/model")
            info = self.tagger.info()
        self.weights = np.array([info.state_features[tag, tag] for tag in self.names])
        moves = [[info.transitions.get((i, j), 0) for j in self.names] for i in self.names]
        self.transitions = np.array(moves, np.float32)

    def prepare(self, sentences: Sequence[Array]) -> list[Any]:
        def items(x: Array) -> list[dict[str, float]]:
            return [dict(zip(self.names, row, strict=True)) for row in (x / self.weights).tolist()]

        return [pycrfsuite.ItemSequence(items(x)) for x in sentences]

    def rows(self, result: list[Any], batch: list[Any]) -> Array:
        return np.concatenate(result).astype(np.float64)

    def viterbi(self, batch: list[Any]) -> list[Any]:
        return [self.tagger.tag(items) for items in batch]

    def marginals(self, batch: list[Any]) -> list[Any]:
        found, marginal = [], self.tagger.marginal
        for items in batch:
            self.tagger.set(items)
            found.append([[marginal(tag, t) for tag in self.names] for t in range(len(items))])
        return found


class Kernels:
    """lightdal.crf, which takes a pool as it comes: the sorting is part of the time."""

    batch_sizes: Sequence[int] = ()

    def __init__(self, transitions: Array, threads: int = 1) -> None:
        self.transitions, self.threads = transitions, threads

    def prepare(self, sentences: Sequence[Array]) -> tuple[Array, Array, Array]:
        return np.concatenate(sentences), np.cumsum([0, *map(len, sentences)]), self.transitions

    def rows(self, result: Array, batch: Any) -> Array:
        return result

    def marginals(self, batch: tuple[Array, Array, Array]) -> Array:
        return crf.marginals(*batch, threads=self.threads)

    def entropy(self, batch: tuple[Array, Array, Array]) -> Array:
        return crf.total_token_entropy(*batch, threads=self.threads)

    def viterbi(self, batch: tuple[Array, Array, Array]) -> Array:
        return crf.viterbi(*batch, threads=self.threads)[0]


def lightdal_module(transitions: Array) -> TorchPeer:
    return TorchPeer(CRF(len(transitions)), transitions)


def peers(k: int, rng: np.random.Generator) -> tuple[Array, dict[str, Any]]:
    """The transitions that all share, and each peer by name."""
    suite = Crfsuite(k, rng)
    kinds: dict[str, tuple[type[TorchPeer], nn.Module]] = {
        "pytorch-crf": (TorchPeer, torchcrf.CRF(k)),
        "linear-crf-torch": (LinearCrfTorch, LinearCRF(k)),
        "matmul loop": (MatmulLoop, torchcrf.CRF(k)),
    }
    found = {name: kind(module, suite.transitions) for name, (kind, module) in kinds.items()}
    return suite.transitions, found | {"CRFsuite": suite}
