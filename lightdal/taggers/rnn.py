"""The recurrent tagger of PAL's cold start: one bidirectional tanh layer and a softmax per word."""

import copy
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from lightdal.corpus.packed import Floats, Ints, Packed
from lightdal.corpus.tagset import UNKNOWN, TagSet
from lightdal.crf.linear import emit
from lightdal.progress import track
from lightdal.storage import Arrays
from lightdal.taggers.base import Lattice, constraints
from lightdal.taggers.linear import CRFTagger

SENTENCES_PER_STEP = 8
SENTENCES_PER_PASS = 4096
WORTH_REMEMBERING = 300
OUTPUT_L2 = 4.0
LARGEST_GRADIENT = 30.0


class RecurrentNetwork(nn.Module):
    """`hidden` units in all, half for each direction. The output layer sees the input as well."""

    def __init__(self, dimensions: int, num_tags: int, hidden: int = 128) -> None:
        super().__init__()
        self.rnn = nn.RNN(dimensions, hidden // 2, bidirectional=True)
        self.output = nn.Linear(hidden + dimensions, num_tags)

    def forward(self, features: Tensor, offsets: Ints) -> Tensor:
        """Packed (tokens, dimensions) to packed (tokens, K), with no padding in between."""
        return self.output(self.states(features, offsets))

    def states(self, features: Tensor, offsets: Ints) -> Tensor:
        """What the output layer sees: (tokens, hidden + dimensions)."""
        lengths = np.diff(offsets)
        position = np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths)
        # Torch's own packing: position by position, and within one the longest sentence first.
        order = np.lexsort((-np.repeat(lengths, lengths), position))
        steps = PackedSequence(features[order], torch.from_numpy(np.bincount(position)))
        hidden = self.rnn(steps)[0].data[np.argsort(order)]
        return torch.cat([hidden, features], 1)


class RNNTagger:
    """From scratch, it learns by gradient descent on the new sentences and a few older ones.

    Once pretrained, it keeps its recurrent layer and refits the output layer, pulled towards the
    pretrained one. That is convex. Gradient steps on single sentences move the held-out score
    so much at random that a policy can learn nothing from its changes.
    """

    kind = "rnn"

    def __init__(
        self,
        tagset: TagSet,
        dimensions: int,
        hidden: int = 128,
        epochs: int = 4,
        learning_rate: float = 0.03,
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
        weight, bias = (x.detach().numpy() for x in self.network.output.parameters())
        self._output = CRFTagger(TagSet(self.tagset.names, "plain"), weight.shape[1], OUTPUT_L2)
        self._output.prior = self._output.prior._replace(weights=weight.T.copy(), bias=bias.copy())
        self._output.reset(rng)
        self._labelled = np.empty((0, weight.shape[1]), np.float32)
        self._remembered: tuple[Packed, Floats] | None = None

    def update(self, features: Packed, tags: Ints) -> None:
        new = np.arange(self._seen, len(features))
        if self.pretrained:
            self._refit_output(features.take(new), tags)
        else:
            self._descend(features, tags, new)
        self._seen = len(features)

    def _refit_output(self, new: Packed, tags: Ints) -> None:
        # A softmax per word is a CRF over one-word sentences, whose start and end add to the bias.
        self._labelled = np.concatenate([self._labelled, self._states(new)])
        self._output.update(Packed(self._labelled, np.arange(len(tags) + 1)), tags)
        weights, bias, _, start, end = self._output.model
        output = {"weight": torch.tensor(weights.T), "bias": torch.tensor(bias + start + end)}
        self.network.output.load_state_dict(output)

    @torch.enable_grad()
    def _descend(self, features: Packed, tags: Ints, new: Ints) -> None:
        old, rehearsed = self._seen, min(self._seen, SENTENCES_PER_STEP)
        batches = [
            batch
            for _ in range(self.settings["epochs"])
            for batch in np.split(
                self._rng.permutation(new), range(SENTENCES_PER_STEP, len(new), SENTENCES_PER_STEP)
            )
        ]
        steps = track(batches, "Training the RNN") if len(new) > 1000 else batches
        for step, batch in enumerate(steps):
            ids = np.concatenate([batch, self._rng.choice(old, rehearsed, replace=False)])
            rate = self.settings["learning_rate"] * (1 - step / len(batches))
            self._step(features.take(ids), tags[features.rows(ids)], rate)

    def _step(self, features: Packed, tags: Ints, rate: float) -> None:
        if not len(tags):
            return
        scores = self.network(torch.tensor(features.values, dtype=torch.float32), features.offsets)
        loss = nn.functional.cross_entropy(
            scores, torch.tensor(tags).long(), ignore_index=UNKNOWN, reduction="sum"
        )
        parameters = list(self.network.parameters())
        gradients = torch.autograd.grad(loss, parameters)
        norm = float(nn.utils.get_total_norm(gradients))
        with torch.no_grad():
            for weights, gradient in zip(parameters, gradients, strict=True):
                weights.sub_(gradient, alpha=rate / max(norm / LARGEST_GRADIENT, 1))

    @torch.no_grad()
    def _states(self, features: Packed) -> Floats:
        states = [np.empty((0, self.network.output.in_features), np.float32)]
        for ids in np.array_split(
            np.arange(len(features)), len(features) // SENTENCES_PER_PASS + 1
        ):
            if len((part := features.take(ids)).values):
                words = torch.tensor(part.values, dtype=torch.float32)
                states.append(self.network.states(words, part.offsets).numpy())
        return np.concatenate(states)

    def predict(self, features: Packed) -> Lattice:
        if self._remembered and self._remembered[0] is features:
            states = self._remembered[1]
        else:
            states = self._states(features)
        kept = len(self._remembered[0]) if self._remembered else WORTH_REMEMBERING
        if self.pretrained and len(features) >= kept:
            self._remembered = features, states  # A held-out set comes back after every label.
        weight, bias = (x.detach().numpy() for x in self.network.output.parameters())
        return Lattice(emit(states, weight.T, bias), features.offsets, *constraints(self.tagset))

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
