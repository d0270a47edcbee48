"""The two taggers as torch modules: packed features in, packed emissions out."""

import copy
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from lightdal.corpus import UNKNOWN, Floats, Ints
from lightdal.crf.linear import Linear
from lightdal.crf.module import CRF
from lightdal.taggers.base import constraints
from lightdal.taggers.linear import CRFTagger
from lightdal.taggers.rnn import RNNTagger


class CRFHead(nn.Module):
    def __init__(self, tagger: CRFTagger) -> None:
        super().__init__()
        self.tagger = tagger
        names, constrained = tagger.tagset.names, tagger.tagset.scheme == "iob2"
        self.crf = (
            CRF(len(names), True, tags=names, scheme="iob2")
            if constrained
            else CRF(len(names), True)
        )
        self.weights = nn.Parameter(torch.empty(tagger.model.weights.shape))
        self.bias = nn.Parameter(torch.empty(len(names)))
        for parameter, values in zip(self._parts(), tagger.model, strict=True):
            parameter.data.copy_(torch.tensor(np.nan_to_num(values, neginf=0)))

    def _parts(self) -> list[Tensor]:
        crf = self.crf
        return [
            self.weights,
            self.bias,
            crf.transitions,
            crf.start_transitions,
            crf.end_transitions,
        ]

    def forward(self, features: Tensor, offsets: Ints) -> Tensor:
        return features @ self.weights + self.bias

    def loss(self, emissions: Tensor, tags: Tensor, offsets: Ints) -> Tensor:
        """Summed over sentences. An unknown tag allows every tag."""
        lengths = np.diff(offsets).tolist()
        allowed = tags[:, None] == torch.arange(self.crf.num_tags, device=tags.device)
        allowed |= tags[:, None] == UNKNOWN
        scores, choices = (pad_sequence(list(x.split(lengths)), True) for x in (emissions, allowed))
        return -self.crf(scores, choices, mask=choices.any(2))

    def chain(self) -> list[NDArray[Any]]:
        pairs = zip(self._parts()[2:], constraints(self.tagger.tagset), strict=True)
        return [as_array(scores) + forbidden for scores, forbidden in pairs]

    def exported(self, shift: Floats) -> CRFTagger:
        """The same function, for features that are `shift` lower."""
        tagger, weights = copy.copy(self.tagger), as_array(self.weights)
        tagger.model = Linear(weights, as_array(self.bias) + shift @ weights, *self.chain())
        return tagger


class RNNHead(nn.Module):
    def __init__(self, tagger: RNNTagger) -> None:
        super().__init__()
        self.tagger = tagger
        self.network = copy.deepcopy(tagger.network)

    def forward(self, features: Tensor, offsets: Ints) -> Tensor:
        return self.network(features, offsets)

    def loss(self, emissions: Tensor, tags: Tensor, offsets: Ints) -> Tensor:
        return nn.functional.cross_entropy(emissions, tags, ignore_index=UNKNOWN, reduction="sum")

    def chain(self) -> list[NDArray[Any]]:
        return list(constraints(self.tagger.tagset))

    def exported(self, shift: Floats) -> RNNTagger:
        """The same function, for features that are `shift` lower."""
        arrays = {name: as_array(x) for name, x in self.network.state_dict().items()}
        for layer in ("rnn.{}_ih_l0", "rnn.{}_ih_l0_reverse", "output.{}"):
            arrays[layer.format("bias")] += arrays[layer.format("weight")][:, -len(shift) :] @ shift
        return RNNTagger.restored(self.tagger.tagset, len(shift), self.tagger.settings, arrays)


def as_array(tensor: Tensor) -> NDArray[Any]:
    return tensor.detach().float().cpu().numpy().copy()
