"""The kernels as differentiable functions of padded CPU tensors, with `batched`'s arguments.

Each is an autograd Function, which costs least, and also an operator, which torch.compile can put
in a graph. Both forms share one forward and one backward.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lightdal.crf import _native, batched, inference

Gradients = tuple[Tensor | None, ...]


def loss(emissions: Tensor, tags: Tensor | None, mask: Tensor, *chain: Tensor) -> Tensor:
    gradients = torch.is_grad_enabled() and any(x.requires_grad for x in (emissions, *chain))
    if torch.compiler.is_compiling():
        return _loss_operator(gradients, emissions, tags, mask, *chain)[0]
    return _Loss.apply(gradients, emissions, tags, mask, *chain)


def infer(field: str, emissions: Tensor, mask: Tensor, *chain: Tensor) -> Tensor:
    run = _infer_operator if torch.compiler.is_compiling() else _Infer.apply
    return run(field, emissions, mask, *chain)


def _run_loss(
    gradients: bool,
    emissions: Tensor,
    tags: Tensor | None,
    mask: Tensor,
    transitions: Tensor,
    start: Tensor,
    end: Tensor,
) -> tuple[Tensor, Tensor, Tensor]:
    """Each sentence's loss, and its gradients for the emissions and for the flattened chain."""
    losses, d_emissions, d_chain = _native.loss(
        emissions.numpy(force=True),
        None if tags is None else tags.numpy(),
        mask.numpy(),
        transitions.numpy(force=True),
        start.numpy(force=True),
        end.numpy(force=True),
        gradients,
        torch.get_num_threads(),
    )
    return torch.from_numpy(losses), torch.from_numpy(d_emissions), torch.from_numpy(d_chain)


def _run_infer(
    field: str, emissions: Tensor, mask: Tensor, transitions: Tensor, start: Tensor, end: Tensor
) -> Tensor:
    live = mask.numpy()
    offsets = np.concatenate([[0], live.sum(1).cumsum()])
    chain = (scores.numpy(force=True) for scores in (transitions, start, end))
    packed = emissions.numpy(force=True)[live]
    found = inference.one_field(field, packed, offsets, *chain, torch.get_num_threads())
    if field not in ("marginals", "tags"):
        return torch.from_numpy(found)
    padded = np.full(live.shape + found.shape[1:], -1 if field == "tags" else 0, found.dtype)
    padded[live] = found
    return torch.from_numpy(padded)


def _differentiate(
    function: Callable[..., Tensor], inputs: tuple[Any, ...], upstream: Tensor
) -> Gradients:
    """Gradients by running the torch path, which can be differentiated again."""
    again = torch.is_grad_enabled()
    wanted = [isinstance(x, Tensor) and x.requires_grad for x in inputs]
    with torch.enable_grad():
        # A view each, so that one input's gradient leaves out what reaches it through another.
        views = [x.view_as(x) if want else x for x, want in zip(inputs, wanted, strict=True)]
        leaves = [x for x, want in zip(views, wanted, strict=True) if want]
        found = iter(torch.autograd.grad(function(*views), leaves, upstream, create_graph=again))
    return tuple(next(found) if want else None for want in wanted)


class _Loss(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Any) -> Tensor:
        output = _run_loss(*inputs)
        _Loss.remember(ctx, inputs, output)
        return output[0]

    @staticmethod
    def remember(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
        ctx.save_for_backward(*output[1:], *inputs[1:])

    @staticmethod
    def backward(ctx: Any, upstream: Tensor, *_: Tensor) -> Gradients:
        d_emissions, d_chain, *inputs = ctx.saved_tensors
        if torch.is_grad_enabled():  # create_graph=True
            return None, *_differentiate(batched.loss, tuple(inputs), upstream)
        weights = upstream[:, None, None]
        rows = (weights * d_chain).sum(0)  # Not a matmul, which autocast would round.
        return None, weights * d_emissions, None, None, rows[:-2], rows[-2], rows[-1]


class _Infer(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *inputs: Any) -> Tensor:
        output = _run_infer(*inputs)
        _Infer.remember(ctx, inputs, output)
        return output

    @staticmethod
    def remember(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.field = inputs[0]
        ctx.save_for_backward(*inputs[1:])

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Gradients:
        return _differentiate(batched.infer, (ctx.field, *ctx.saved_tensors), upstream)


_loss_operator = torch.library.custom_op("lightdal::crf_loss", _run_loss, mutates_args=())
_loss_operator.register_autograd(_Loss.backward, setup_context=_Loss.remember)
_infer_operator = torch.library.custom_op("lightdal::crf_infer", _run_infer, mutates_args=())
_infer_operator.register_autograd(_Infer.backward, setup_context=_Infer.remember)


@_loss_operator.register_fake
def _(gradients: bool, emissions: Tensor, *_: Any) -> tuple[Tensor, Tensor, Tensor]:
    sentences, positions, k = emissions.shape
    rows, empty = sentences if gradients else 0, emissions.new_empty
    return empty(sentences), empty(rows, positions, k), empty(rows, k + 2, k)


@_infer_operator.register_fake
def _(field: str, emissions: Tensor, *_: Any) -> Tensor:
    shape = emissions.shape[: {"marginals": 3, "tags": 2}.get(field, 1)]
    return emissions.new_empty(shape, dtype=torch.int64 if field == "tags" else None)
