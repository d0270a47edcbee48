"""The paper's Q-network, on packed sentences, so that no value depends on padding."""

import numpy as np
import torch
from torch import Tensor, nn

from lightdal.corpus import Floats, Ints
from lightdal.pal.state import SCALARS, States

SKIP, LABEL = 0, 1


class WideConvolution(nn.Module):
    """Filters over every window that touches a sentence, a ReLU, then one value per filter."""

    def __init__(self, channels: int, filters: int, width: int, pooling: str) -> None:
        super().__init__()
        self.width, self.pooling = width, pooling
        self.filters = nn.Linear(width * channels, filters)

    def forward(self, tokens: Floats, offsets: Ints) -> Tensor:
        # With width - 1 zero rows around each sentence, one of n words has n + width - 1 windows.
        gap, lengths = self.width - 1, np.diff(offsets)
        shifts = gap * np.arange(1, len(offsets))
        spaced = np.zeros((len(tokens) + shifts[-1] + gap, tokens.shape[1]), np.float32)
        spaced[np.arange(len(tokens)) + np.repeat(shifts, lengths)] = tokens
        flat = torch.from_numpy(spaced).to(self.filters.weight).flatten()
        windows = flat.unfold(0, self.filters.in_features, tokens.shape[1]).contiguous()
        rows = torch.arange(len(windows), device=flat.device)
        starts = torch.from_numpy(offsets[:-1] + shifts - gap).to(flat.device)
        pool = nn.functional.embedding_bag
        if self.pooling == "max":  # The ReLU commutes with a maximum, and is cheaper after it.
            return pool(rows, self.filters(windows), starts, mode="max").relu()
        return pool(rows, self.filters(windows).relu(), starts, mode="mean")


class QNetwork(nn.Module):
    def __init__(self, content_dimensions: int, num_tags: int, summary: bool = True) -> None:
        super().__init__()
        self.content_dimensions, self.summary = content_dimensions, summary
        self.scalars = SCALARS if summary else 1
        self.content = nn.ModuleList(
            WideConvolution(content_dimensions, 128, width, "max") for width in (3, 4, 5)
        )
        self.marginals = WideConvolution(num_tags, 20, 3, "mean")
        # One hidden layer over [content, marginals, scalars], with the content's columns apart
        # so that they can have a weight decay of their own.
        self.content_to_hidden = nn.Linear(3 * 128, 256, bias=False)
        self.rest_to_hidden = nn.Linear(20 + self.scalars, 256)
        self.output = nn.Linear(256, 2)
        nn.init.zeros_(self.content_to_hidden.weight)
        nn.init.zeros_(self.output.weight)

    def forward(self, states: States) -> Tensor:
        """(sentences, 2): the values of skipping and of labelling."""
        offsets = states.tokens.offsets
        words, marginals = np.hsplit(states.tokens.values, [self.content_dimensions])
        content = torch.cat([convolve(words, offsets) for convolve in self.content], 1)
        scalars = torch.from_numpy(states.scalars[:, : self.scalars]).to(content)
        rest = torch.cat([self.marginals(marginals, offsets), scalars], 1)
        return self.output((self.content_to_hidden(content) + self.rest_to_hidden(rest)).relu())

    @torch.no_grad()
    def advantages(self, states: States) -> Floats:
        values = self(states).float().cpu().numpy()
        return values[:, LABEL] - values[:, SKIP]
