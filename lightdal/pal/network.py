"""The Q-network."""

import numpy as np
import torch
from torch import Tensor, nn

from lightdal.corpus import Floats
from lightdal.pal.convolution import WideConvolution
from lightdal.pal.outlook import MEASURES
from lightdal.pal.settings import Settings
from lightdal.pal.state import SUMMARY, States
from lightdal.ranker.features import CONTEXTS

SKIP, LABEL = 0, 1


class QNetwork(nn.Module):
    """One hidden layer over the state.

    A reward shows what a label gains at once, and hardly what it teaches for later. So choices add
    a fixed `bonus` for the ranker's measures, as optimistic exploration does. It is no part of Q:
    as a mere start, the rewards wash it out within a few episodes.
    """

    bonus: Tensor  # (CONTEXTS, MEASURES)

    def __init__(self, settings: Settings, content_dimensions: int = 0, num_tags: int = 0) -> None:
        super().__init__()
        self.convolves, self.ranked = settings.convolves, settings.ranked
        self.content_dimensions = content_dimensions
        self.scalars = SUMMARY if settings.summary or self.ranked else 1
        self.scalars += (MEASURES + len(CONTEXTS)) * self.ranked
        if self.convolves:
            self.content = nn.ModuleList(
                WideConvolution(content_dimensions, 128, width, "max") for width in (3, 4, 5)
            )
            self.marginals = WideConvolution(num_tags, 20, 3, "mean")
            # The content's columns are apart, so that they can have a weight decay of their own.
            self.content_to_hidden = nn.Linear(3 * 128, 256, bias=False)
        self.rest_to_hidden = nn.Linear(20 * self.convolves + self.scalars, 256)
        self.output = nn.Linear(256, 2)
        nn.init.zeros_(self.output.weight)
        if self.convolves and settings.content_decay:
            nn.init.zeros_(self.content_to_hidden.weight)
        if self.ranked:
            self.register_buffer("bonus", torch.zeros(len(CONTEXTS), MEASURES))

    def forward(self, states: States) -> Tensor:
        """(sentences, 2): the values of skipping and of labelling."""
        scalars = torch.from_numpy(states.scalars[:, : self.scalars]).to(self.output.weight)
        if self.convolves:
            offsets = states.tokens.offsets
            words, marginals = np.hsplit(states.tokens.values, [self.content_dimensions])
            content = torch.cat([convolve(words, offsets) for convolve in self.content], 1)
            rest = torch.cat([self.marginals(marginals, offsets), scalars], 1)
            hidden = self.content_to_hidden(content) + self.rest_to_hidden(rest)
        else:
            hidden = self.rest_to_hidden(scalars)
        return self.output(hidden.relu())

    @torch.no_grad()
    def advantages(self, states: States) -> Floats:
        """Q(label) - Q(skip), with the bonus."""
        values = self(states).float().cpu().numpy()
        advantages = values[:, LABEL] - values[:, SKIP]
        if self.ranked:
            measures, context = np.hsplit(states.scalars[:, SUMMARY:], [MEASURES])
            advantages += np.vecdot(context @ self.bonus.float().cpu().numpy(), measures)
        return advantages
