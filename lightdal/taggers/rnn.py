"""The recurrent tagger of PAL's cold start: one bidirectional tanh layer and a softmax per word."""

import copy
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from lightdal.corpus.packed import Ints, Packed
from lightdal.corpus.tagset import UNKNOWN, TagSet
from lightdal.progress import track
from lightdal.storage import Arrays
from lightdal.taggers.base import Lattice, constraints

SENTENCES_PER_STEP = 8
SENTENCES_PER_PREDICTION = 4096
LARGEST_GRADIENT = 30.0


class RecurrentNetwork(nn.Module):
    """`hidden` units in all, half for each direction. The output layer sees the input as well."""

    def __init__(self, dimensions: int, num_tags: int, hidden: int = 128) -> None:
        super().__init__()
        self.rnn = nn.RNN(dimensions, hidden // 2, bidirectional=True)
        self.output = nn.Linear(hidden + dimensions, num_tags)

    def forward(self, features: Tensor, offsets: Ints) -> Tensor:
        """Packed (tokens, dimensions) to packed (tokens, K), with no padding in between."""
        lengths = np.diff(offsets)
        position = np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths)
        # Torch's own packing: position by position, and within one the longest sentence first.
        order = np.lexsort((-np.repeat(lengths, lengths), position))
        steps = PackedSequence(features[order], torch.from_numpy(np.bincount(position)))
        hidden = self.rnn(steps)[0].data[np.argsort(order)]
        return self.output(torch.cat([hidden, features], 1))


class RNNTagger:
    """Trained by plain gradient descent on the summed loss of each new sentence, so that a change
    in score reflects that sentence. From scratch, each step also rehearses a few older ones.
    """

    kind = "rnn"

    def __init__(
        self,
        tagset: TagSet,
        dimensions: int,
        hidden: int = 128,
        epochs: int = 4,
        learning_rate: float = 0.02,
    ) -> None:
        self.tagset = tagset
        self.settings: dict[str, Any] = {
            "hidden": hidden,
            "epochs": epochs,
            "learning_rate": learning_rate,
        }
        with torch.random.fork_rng(devices=[]):
            self.network = RecurrentNetwork(dimensions, len(tagset), hidden)
        self.prior: dict[str, Tensor] | None = None
        self.reset(np.random.default_rng(0))

    @property
    def pretrained(self) -> bool:
        return self.prior is not None

    def reset(self, rng: np.random.Generator) -> None:
        self._rng, self._seen = rng.spawn(1)[0], 0
        self.network.load_state_dict(
            self.prior
            or {
                name: torch.from_numpy(self._rng.uniform(-0.1, 0.1, tuple(weights.shape)))
                for name, weights in self.network.state_dict().items()
            }
        )

    @torch.enable_grad()
    def update(self, features: Packed, tags: Ints) -> None:
        old, new = self._seen, np.arange(self._seen, len(features))
        rehearsed = 0 if self.pretrained else min(old, SENTENCES_PER_STEP)
        epochs = self.settings["epochs"]
        passes = track(range(epochs), "Training the RNN") if len(new) > 1000 else range(epochs)
        for epoch in passes:
            rate = self.settings["learning_rate"] * (1 - epoch / epochs)
            self._rng.shuffle(new)
            for start in range(0, len(new), SENTENCES_PER_STEP):
                older = self._rng.choice(old, rehearsed, replace=False)
                ids = np.concatenate([new[start : start + SENTENCES_PER_STEP], older])
                self._step(features.take(ids), tags[features.rows(ids)], rate)
        self._seen = len(features)

    def _step(self, features: Packed, tags: Ints, rate: float) -> None:
        loss = nn.functional.cross_entropy(
            self._scores(features), torch.tensor(tags).long(), ignore_index=UNKNOWN, reduction="sum"
        )
        parameters = list(self.network.parameters())
        gradients = torch.autograd.grad(loss, parameters)
        norm = float(nn.utils.get_total_norm(gradients))
        with torch.no_grad():
            for weights, gradient in zip(parameters, gradients, strict=True):
                weights.sub_(gradient, alpha=rate / max(norm / LARGEST_GRADIENT, 1))

    def _scores(self, features: Packed) -> Tensor:
        if not len(features.values):
            return torch.zeros(0, len(self.tagset))
        return self.network(torch.tensor(features.values, dtype=torch.float32), features.offsets)

    @torch.no_grad()
    def predict(self, features: Packed) -> Lattice:
        parts = np.array_split(
            np.arange(len(features)), len(features) // SENTENCES_PER_PREDICTION + 1
        )
        scores = torch.cat([self._scores(features.take(ids)) for ids in parts])
        return Lattice(scores.numpy(), features.offsets, *constraints(self.tagset))

    def transferred(self, tagset: TagSet) -> "RNNTagger":
        """A tagger that starts from this one. Labels match by name; new ones start at zero."""
        tagger = RNNTagger(tagset, self.network.rnn.input_size, **self.settings)
        match = torch.from_numpy(tagset.matching(self.tagset))
        tagger.prior = copy.deepcopy(self.network.state_dict())
        for name in ("output.weight", "output.bias"):
            tagger.prior[name] = match @ tagger.prior[name]
        tagger.reset(np.random.default_rng(0))
        return tagger

    def state(self) -> tuple[dict[str, Any], Arrays]:
        return self.settings, {name: x.numpy() for name, x in self.network.state_dict().items()}

    @classmethod
    def restored(
        cls, tagset: TagSet, dimensions: int, settings: dict[str, Any], arrays: Arrays
    ) -> Self:
        if settings["hidden"] != 2 * len(arrays["rnn.weight_hh_l0"]):
            raise ValueError("the weights do not match the number of hidden units")
        tagger = cls(tagset, dimensions, **settings)
        tagger.network.load_state_dict({name: torch.tensor(x) for name, x in arrays.items()})
        return tagger
