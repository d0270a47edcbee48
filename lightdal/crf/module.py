"""A linear-chain CRF as a torch module, which replaces pytorch-crf's by a change of import."""

from typing import cast

import torch
from torch import Tensor, nn

from lightdal.corpus.numbering import IGNORED, TagNames, names_in_order
from lightdal.crf import autograd, batched
from lightdal.crf.constraints import allowed
from lightdal.errors import InputError, require_choice, require_count

REDUCTIONS = ("none", "sum", "mean", "token_mean")


class CRF(nn.Module):
    """A conditional random field over `num_tags` tags.

    Emissions are `(positions, batch, num_tags)`, or `(batch, positions, num_tags)` if
    `batch_first`; tags and masks lack the last dimension. Positions where the mask is zero are
    skipped, wherever they are, and what they hold is never read.

    Given the tags' names (a list, `label2id` or `id2label`) and a `scheme` ("iob2" or "bio",
    "bioes" or "bilou"), every method considers only the paths that the scheme allows. A name such
    as `<pad>` may stand wherever `O` may. The state dict is the same either way.

    transformers' `from_pretrained` leaves the weights of modules that it does not know as garbage,
    unless they are in the checkpoint: call `reset_parameters` from your model's `_init_weights`.
    """

    _forbidden: list[Tensor]

    def __init__(
        self,
        num_tags: int,
        batch_first: bool = False,
        *,
        tags: TagNames | None = None,
        scheme: str | None = None,
    ) -> None:
        super().__init__()
        if isinstance(count := cast(object, num_tags), Tensor):  # As `tags.max() + 1` is.
            num_tags = int(count)
        require_count("num_tags", num_tags)
        self.num_tags, self.batch_first, self.scheme = num_tags, batch_first, scheme
        self.start_transitions = nn.Parameter(torch.empty(num_tags))
        self.end_transitions = nn.Parameter(torch.empty(num_tags))
        self.transitions = nn.Parameter(torch.empty(num_tags, num_tags))
        self.reset_parameters()

        # Not buffers: loaders that build a model on the meta device leave those unfilled.
        self._forbidden = []
        if tags is not None and scheme is not None:
            if len(tags := names_in_order(tags)) != num_tags:
                raise InputError(f"num_tags is {num_tags}, but tags names {len(tags)}")
            self._forbidden = [torch.from_numpy(~part) for part in allowed(tags, scheme)]
        elif tags is not None or scheme is not None:
            raise InputError("constraints need both tags (their names) and scheme")

    def reset_parameters(self) -> None:
        for scores in (self.start_transitions, self.end_transitions, self.transitions):
            nn.init.uniform_(scores, -0.1, 0.1)

    def extra_repr(self) -> str:
        return f"num_tags={self.num_tags}" + (f", scheme={self.scheme!r}" if self.scheme else "")

    def forward(
        self, emissions: Tensor, tags: Tensor, mask: Tensor | None = None, reduction: str = "sum"
    ) -> Tensor:
        """The log-likelihood of `tags`. Negate it for a loss.

        `tags` holds integers or, for partial labels, booleans shaped like `emissions` that mark
        the tags each token may have. `reduction` is "none" (a value for each sentence), "sum",
        "mean" (over sentences) or "token_mean".
        """
        return self._run(reduction, emissions, tags, mask)

    @torch.jit.export
    def decode(self, emissions: Tensor, mask: Tensor | None = None) -> list[list[int]]:
        """Each sentence's best path, with a tag for each unmasked position."""
        with torch.no_grad():
            padded = self._run("tags", emissions, None, mask)
        live = padded >= 0
        tags: list[int] = padded[live].tolist()
        ends: list[int] = live.sum(1).cumsum(0).tolist()
        return [tags[ends[i - 1] if i else 0 : end] for i, end in enumerate(ends)]

    @torch.jit.export
    def marginals(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """Each tag's probability at each position, shaped like `emissions`; zero where masked."""
        return _swap(self._run("marginals", emissions, None, mask), self.batch_first)

    @torch.jit.export
    def total_token_entropy(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """`(batch,)`: the sum of the entropies of each sentence's marginals, in nats."""
        return self._run("total_token_entropy", emissions, None, mask)

    @torch.jit.export
    def confidence(self, emissions: Tensor, mask: Tensor | None = None) -> Tensor:
        """`(batch,)`: the n-th root of the best path's probability, for n unmasked positions."""
        return self._run("confidence", emissions, None, mask)

    def _run(
        self, what: str, emissions: Tensor, tags: Tensor | None, mask: Tensor | None
    ) -> Tensor:
        chain: list[Tensor] = [self.transitions, self.start_transitions, self.end_transitions]
        if torch.jit.is_scripting():  # type: ignore[attr-defined]
            return torch.ops.lightdal.crf(
                what, emissions, tags, mask, chain, self._forbidden, self.batch_first
            )
        return _compute(what, emissions, tags, mask, chain, self._forbidden, self.batch_first)


def _compute(
    what: str,
    emissions: Tensor,
    tags: Tensor | None,
    mask: Tensor | None,
    chain: list[Tensor],
    forbidden: list[Tensor],
    batch_first: bool,
) -> Tensor:
    """With `tags`, their log-likelihood under the reduction `what`; else that field of `infer`."""
    x, mask, chain = _prepare(emissions, mask, chain, forbidden, batch_first)
    if tags is None:
        if _on_kernels(x):
            return autograd.infer(what, x, mask, *chain)
        _loss(x.detach(), None, mask, *(scores.detach() for scores in chain))  # For its checks.
        return batched.infer(what, x, mask, *chain)

    require_choice("reduction", what, REDUCTIONS)
    partial = tags.dtype == torch.bool and tags.dim() == 3
    if tags.is_floating_point() or tags.shape != emissions.shape[: 3 if partial else 2]:
        raise InputError(
            f"tags must be integers of shape {tuple(emissions.shape[:2])} or booleans of shape "
            f"{tuple(emissions.shape)}, not {tags.dtype} of shape {tuple(tags.shape)}"
        )
    tags = _swap(tags, batch_first)
    if partial:
        # This leaves the difference as it is, but both terms small enough to be precise.
        x = x - x.detach().amax(2, keepdim=True).nan_to_num(0, 0, 0)
        agreeing = x.masked_fill(~tags, -torch.inf)
        losses = _loss(x, None, mask, *chain) - _loss(agreeing, None, mask, *chain)
    else:
        try:
            losses = _loss(x, tags.long(), mask, *chain)
        except InputError as error:
            if (tags[mask] == IGNORED).any():
                raise InputError(f"{error}. To skip those, pass mask=tags != {IGNORED}.") from None
            raise

    if what == "none":
        return -losses
    if what == "mean":
        return -losses.mean()
    return -losses.sum() if what == "sum" else -losses.sum() / mask.sum().clamp(min=1)


# TorchScript cannot compile a call to the kernels, but it can call an operator that makes one.
torch.library.define(
    "lightdal::crf",
    "(str what, Tensor emissions, Tensor? tags, Tensor? mask, Tensor[] chain, "
    "Tensor[] forbidden, bool batch_first) -> Tensor",
)
torch.library.impl("lightdal::crf", "CompositeImplicitAutograd", _compute)


def _swap(padded: Tensor, batch_first: bool) -> Tensor:
    return padded if batch_first else padded.transpose(0, 1)


def _prepare(
    emissions: Tensor,
    mask: Tensor | None,
    chain: list[Tensor],
    forbidden: list[Tensor],
    batch_first: bool,
) -> tuple[Tensor, Tensor, list[Tensor]]:
    """Batch-first emissions, a boolean mask and the chain, in float32 or float64."""
    shape, num_tags = emissions.shape, len(chain[0])
    if len(shape) != 3 or shape[2] != num_tags:
        layout = "batch, positions" if batch_first else "positions, batch"
        raise InputError(f"emissions must have shape ({layout}, {num_tags}), not {tuple(shape)}")
    if mask is None:
        mask = emissions.new_ones(shape[:2], dtype=torch.bool)
    elif mask.shape != shape[:2]:
        raise InputError(f"mask must have shape {tuple(shape[:2])}, not {tuple(mask.shape)}")
    if chain[0].device != emissions.device:
        raise InputError(f"emissions are on {emissions.device}, the CRF on {chain[0].device}")
    for part, closed in enumerate(forbidden):
        chain[part] = chain[part].masked_fill(closed.to(emissions.device), -torch.inf)
    double = torch.float64 in (emissions.dtype, chain[0].dtype)
    dtype = torch.float64 if double else torch.float32
    return (
        _swap(emissions.to(dtype), batch_first),
        _swap(mask.bool(), batch_first),
        [x.to(dtype) for x in chain],
    )


def _on_kernels(emissions: Tensor) -> bool:
    return emissions.is_cpu


def _loss(emissions: Tensor, tags: Tensor | None, mask: Tensor, *chain: Tensor) -> Tensor:
    if _on_kernels(emissions):
        return autograd.loss(emissions, tags, mask, *chain)
    if emissions.is_meta:  # There are no values to check.
        return batched.loss(emissions, tags, mask, *chain)
    batched.check(emissions, tags, mask, *chain)
    losses = batched.loss(emissions, tags, mask, *chain)
    batched.refuse(~(losses > -torch.inf), "sentence {} has no allowed path")
    batched.refuse(losses == torch.inf, "the tags of sentence {} take a forbidden path")
    return losses
