"""The CRF in plain torch, for tensors that are not on the CPU and for derivatives of marginals.

Everything is batch first: `emissions` (B, T, K), a boolean `mask` (B, T), then the chain's scores.
"""

import torch
from torch import Tensor

from lightdal.errors import InputError


def loss(emissions: Tensor, tags: Tensor | None, mask: Tensor, *chain: Tensor) -> Tensor:
    """(B,): log Z, less the score of `tags` if there are any."""
    trellis = Trellis(emissions, mask, *chain)
    log_partition = trellis.forward()[0]
    return log_partition if tags is None else log_partition - trellis.score(trellis.pack(tags))


def infer(field: str, emissions: Tensor, mask: Tensor, *chain: Tensor) -> Tensor:
    """A field of `Analysis`, padded: masked positions have marginals 0 and tag -1."""
    trellis = Trellis(emissions, mask, *chain)
    if field == "tags":
        return trellis.unpack(trellis.viterbi()).masked_fill(~mask, -1)
    if field == "confidence":
        gap = trellis.score(trellis.viterbi()) - trellis.forward()[0]
        return (gap / mask.sum(1).clamp(min=1)).clamp(max=0).exp()
    marginals = trellis.marginals()
    if field == "marginals":
        return trellis.unpack(marginals)
    return -(marginals * marginals.clamp(min=torch.finfo(marginals.dtype).tiny).log()).sum((1, 2))


def check(emissions: Tensor, tags: Tensor | None, mask: Tensor, *chain: Tensor) -> None:
    """Refuse what the kernels refuse. Each test waits for the device."""
    names = ("transitions", "start", "end", "emissions")
    for name, scores in zip(names, (*chain, emissions[mask]), strict=True):
        if not (scores < torch.inf).all():
            raise InputError(f"{name} must not contain NaN or +inf")
    if tags is not None:
        highest = emissions.shape[2] - 1
        wrong = (mask & ((tags < 0) | (tags > highest))).any(1)
        refuse(wrong, f"tags must be between 0 and {highest}, but are not in sentence {{}}")


def refuse(wrong: Tensor, message: str) -> None:
    if wrong.any():
        raise InputError(message.format(int(wrong.int().argmax())))


class Trellis:
    """A batch with each sentence's unmasked positions moved to the front."""

    def __init__(
        self, emissions: Tensor, mask: Tensor, transitions: Tensor, start: Tensor, end: Tensor
    ) -> None:
        self.positions = mask.shape[1]
        mask = _at_least_one_position(mask)
        self.order = (~mask).to(torch.uint8).argsort(dim=1, stable=True)
        self.live = mask.gather(1, self.order)
        self.emissions = self.pack(emissions)
        self.transitions, self.start, self.end = transitions, start, end

    def pack(self, padded: Tensor) -> Tensor:
        live = self.live if padded.dim() == 2 else self.live[:, :, None]
        return _reorder(_at_least_one_position(padded), self.order).where(live, 0)

    def unpack(self, packed: Tensor) -> Tensor:
        return _reorder(packed, self.order.argsort(dim=1))[:, : self.positions]

    def score(self, tags: Tensor) -> Tensor:
        last = tags.gather(1, (self.live.sum(1, keepdim=True) - 1).clamp(min=0))[:, 0]
        moves = self.transitions[tags[:, :-1], tags[:, 1:]].where(self.live[:, 1:], 0)
        edges = (self.start[tags[:, 0]] + self.end[last]).where(self.live[:, 0], 0)
        return edges + moves.sum(1) + self.emissions.gather(2, tags[:, :, None]).sum((1, 2))

    def forward(self) -> tuple[Tensor, list[Tensor]]:
        """log Z, and each position's alpha with its maximum moved to zero."""
        steps = self.emissions.unbind(1)
        alpha, top = _emit(self.start, steps[0])
        alphas, tops = [alpha], [top]
        for t in range(1, len(steps)):
            moved, top = _emit(_log_sum_exp(alpha[:, :, None] + self.transitions), steps[t])
            alpha = moved.where(self.live[:, t, None], alpha)
            alphas.append(alpha)
            tops.append(top)
        total = torch.cat(tops, 1).where(self.live, 0).sum(1)
        return total + _log_sum_exp(alpha + self.end).where(self.live[:, 0], 0), alphas

    def marginals(self) -> Tensor:
        """p_{t-1}(i) = sum_j p_t(j) softmax_i(alpha_{t-1}(i) + transitions(i, j))"""
        alphas = self.forward()[1]
        found = [_softmax(alphas[-1] + self.end)]
        for t in range(len(alphas) - 1, 0, -1):
            pairs = _softmax(alphas[t - 1][:, :, None] + self.transitions) * found[-1][:, None]
            found.append(pairs.sum(2).where(self.live[:, t, None], found[-1]))
        return torch.stack(found[::-1], 1).where(self.live[:, :, None], 0)

    @torch.no_grad()
    def viterbi(self) -> Tensor:
        best, back = _emit(self.start, self.emissions[:, 0])[0], []
        for t in range(1, self.live.shape[1]):
            scores, pointers = (best[:, :, None] + self.transitions).max(1)
            best = _emit(scores, self.emissions[:, t])[0].where(self.live[:, t, None], best)
            back.append(pointers)
        path = [(best + self.end).argmax(1, keepdim=True)]
        for t in range(len(back), 0, -1):
            path.append(back[t - 1].gather(1, path[-1]).where(self.live[:, t, None], path[-1]))
        return torch.cat(path[::-1], 1)


def _at_least_one_position(padded: Tensor) -> Tensor:
    return padded if padded.shape[1] else padded.sum(1, keepdim=True).to(padded.dtype)


def _reorder(values: Tensor, order: Tensor) -> Tensor:
    return values.gather(1, (order if values.dim() == 2 else order[:, :, None]).expand_as(values))


# These four work along dimension 1. Unlike torch's, they keep gradients finite where all is -inf.


def _lower(scores: Tensor) -> tuple[Tensor, Tensor]:
    top = scores.detach().amax(1, keepdim=True)
    return scores - top.nan_to_num(neginf=0), top


def _emit(scores: Tensor, emissions: Tensor) -> tuple[Tensor, Tensor]:
    """Their sum, lowered. A huge emission that all tags share does not swallow the scores."""
    top = (scores + emissions).detach().amax(1, keepdim=True)
    return emissions - top.nan_to_num(neginf=0) + scores, top


def _log_sum_exp(scores: Tensor) -> Tensor:
    lowered, top = _lower(scores)
    return lowered.exp().sum(1).clamp(min=0.5).log() + top[:, 0]


def _softmax(scores: Tensor) -> Tensor:
    weights = _lower(scores)[0].exp()
    return weights / weights.sum(1, keepdim=True).clamp(min=0.5)
