"""Runs a frozen transformer as fast as this machine can. Only this file knows how."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor, nn

from lightdal.corpus.packed import Floats, offsets_of
from lightdal.encoders import _int8
from lightdal.encoders.base import Words
from lightdal.encoders.precision import Precision
from lightdal.encoders.windows import Window, batches, piece_ranges, word_rows
from lightdal.encoders.word_model import WordModel
from lightdal.threads import one_thread

PIECES_PER_BATCH = 512
UPPER, LOWER = (3, 4), (0, 1, 2)
"""The layers that are pooled, in quarters of the way up."""


class Backend:
    def __init__(self, model: WordModel, precision: Precision) -> None:
        self.model = model.eval().requires_grad_(False)
        if precision == "int8":
            quantise(model)
        else:
            model.to("cuda" if torch.cuda.is_available() else "cpu", getattr(torch, precision))
        # On a CPU, windows share a batch only if they are equally long. Without padding, a
        # sentence's int8 vectors have the same bits whatever is encoded with it.
        self.padding = 0 if model.model.device.type == "cpu" else 1

    def views(self, sentences: Words) -> Floats:
        views = np.empty((3, sum(map(len, sentences)), self.model.width), np.float32)

        @torch.inference_mode()
        def fill(batch: list[Window]) -> None:
            pooled = _pooled(self.model.states(batch), piece_ranges(batch))
            views[:, word_rows(batch)] = pooled.cpu().numpy()

        # A batch for each core is faster than all cores on each batch.
        cores = torch.get_num_threads()
        with one_thread(), ThreadPoolExecutor(cores) as workers:
            windows = self.model.cutter.windows(sentences)
            list(workers.map(fill, batches(windows, PIECES_PER_BATCH, self.padding)))
        return views


def _pooled(states: list[Tensor], words: list[range]) -> Tensor:
    """A word's first piece at the top; that plus its mean piece in the upper layers, which know
    its context; and its mean piece in the lower layers, which know its spelling.
    """
    top, device = len(states) - 1, states[0].device
    pieces = torch.tensor([piece for word in words for piece in word], device=device)
    starts = torch.from_numpy(offsets_of([len(word) for word in words])[:-1]).to(device)

    def mean_piece(quarters: tuple[int, ...]) -> Tensor:
        summed = torch.stack([states[n].float() for n in layers_at(quarters, top)]).sum(0)
        return nn.functional.embedding_bag(pieces, summed, starts, mode="mean")

    first = states[top][pieces[starts]].float()
    return torch.stack([first, first + mean_piece(UPPER), mean_piece(LOWER)])


def layers_at(quarters: tuple[int, ...], top: int) -> list[int]:
    return [round(top * n / 4) for n in quarters]


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        bias = torch.zeros(layer.out_features) if layer.bias is None else layer.bias
        weights = layer.weight.numpy(force=True)
        self.dense = _int8.Dense(weights, bias.numpy(force=True), _int8.supported_isas()[-1])
        self.weight = torch.empty(0)  # Some models ask a layer's weights for their dtype.

    def forward(self, x: Tensor) -> Tensor:
        rows = self.dense(x.flatten(0, -2).float().numpy())
        return torch.from_numpy(rows).unflatten(0, x.shape[:-1])


def quantise(module: nn.Module) -> None:
    for name, child in module.named_children():
        if type(child) is nn.Linear:
            setattr(module, name, Int8Linear(child))
        else:
            quantise(child)
