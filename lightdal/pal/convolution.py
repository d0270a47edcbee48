"""The paper's wide convolutions, on packed sentences, so that no value depends on padding."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lightdal.corpus import Floats, Ints
from lightdal.crf import _native


class WideConvolution(nn.Module):
    """Filters over every window that touches a sentence, a ReLU, then one value per filter."""

    def __init__(self, channels: int, filters: int, width: int, pooling: str) -> None:
        super().__init__()
        self.width, self.pooling = width, pooling
        self.filters = nn.Linear(width * channels, filters)

    def forward(self, tokens: Floats, offsets: Ints) -> Tensor:
        # With width - 1 zero rows around each sentence, one of n words has n + width - 1 windows.
        gap, weights = self.width - 1, self.filters.weight
        starts = offsets + gap * np.arange(len(offsets))
        shifts = (starts[1:] - offsets[1:]).repeat(offsets[1:] - offsets[:-1])
        rows = np.zeros((starts[-1] + gap, tokens.shape[1]), np.float32)
        rows[np.arange(len(tokens)) + shifts] = tokens
        if self.pooling == "max":  # The ReLU commutes with a maximum, and is cheaper after it.
            return (_Largest.apply(weights, rows, starts, self.width) + self.filters.bias).relu()
        flat = torch.from_numpy(rows).to(weights).flatten()
        found = self.filters(flat.unfold(0, weights.shape[1], rows.shape[1]).contiguous()).relu()
        edges = torch.from_numpy(starts).to(found.device)
        return torch.segment_reduce(found, "mean", offsets=edges)


class _Largest(torch.autograd.Function):
    """(sentences, filters): each filter's largest response, by `csrc/kernels/convolution.hpp`."""

    @staticmethod
    def forward(ctx: Any, weights: Tensor, rows: Floats, starts: Ints, width: int) -> Tensor:
        largest, where = _native.convolve(rows, starts, width, weights.float().numpy(force=True))
        ctx.windows = rows, starts, width, where
        return torch.from_numpy(largest).to(weights)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None, None]:
        rows, starts, width, where = ctx.windows
        slopes = upstream.float().numpy(force=True)
        gradient = _native.convolve_back(rows, starts, width, where, slopes)
        return torch.from_numpy(gradient).to(upstream), None, None, None
