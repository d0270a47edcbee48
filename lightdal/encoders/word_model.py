"""A pretrained transformer, cut off at a layer, that gives exactly one vector per word."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging as transformers_logging

from lightdal.encoders.base import Words
from lightdal.encoders.hub import fetching
from lightdal.encoders.windows import Cutter, Window, batches, piece_ranges, word_rows
from lightdal.errors import InputError

log = logging.getLogger(__name__)
LONGEST_WINDOW = 512
PIECES_PER_BATCH, PADDING = 1024, 0.5
CUT = "lightdal_upper_layers_cut"
"""Kept in the config, so that a saved copy, whose top is the cut, behaves the same."""


class WordModel(nn.Module):
    """Layers above `layer` are never loaded. The default is two thirds of the way up.

    `as_in_0_1` gives the vectors that taggers of that version learned on: the tokenizer's own
    pieces for single words, and the model's final norm after any layer.
    """

    def __init__(
        self,
        name: str,
        layer: int | None = None,
        revision: str | None = None,
        *,
        as_in_0_1: bool = False,
    ) -> None:
        super().__init__()
        log.info("Loading the encoder %s", name)
        source: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
        with fetching(name), quiet():
            config = AutoConfig.from_pretrained(name, **source)
            depth = config.num_hidden_layers
            if layer is not None and not 1 <= layer <= depth:
                raise InputError(f"{name} has layers 1 to {depth}, not {layer}")
            config.num_hidden_layers = layer or max(round(depth * 2 / 3), 1)
            for key in ("layer_types", "attention_window"):
                if isinstance(each := getattr(config, key, None), list):
                    setattr(config, key, each[: config.num_hidden_layers])
            if config.num_hidden_layers < depth and not as_in_0_1:
                setattr(config, CUT, True)
            self.tokenizer: Any = AutoTokenizer.from_pretrained(
                name, add_prefix_space=True, **source
            )
            model, report = AutoModel.from_pretrained(
                name, config=config, dtype=torch.float32, output_loading_info=True, **source
            )
            # transformers makes up what it cannot find, which would give vectors of noise.
            if missing := [key for key in report["missing_keys"] if _is_used(key)]:
                raise ValueError(f"{len(missing)} weights are missing, such as {min(missing)}")
            if len(self.tokenizer) <= len(self.tokenizer.all_special_tokens):
                raise ValueError("the tokenizer's files are missing")
            longest = longest_window(config, self.tokenizer)
            self.cutter = Cutter(self.tokenizer, longest, as_in_0_1=as_in_0_1)
            # A T5EncoderModel's config denies the decoder that AutoModel then gives it.
            self.model: Any = model.get_encoder() if hasattr(model, "decoder") else model
            for key, weights in self.model.named_parameters():
                weights.requires_grad_(_is_used(key))  # DDP waits for each required gradient.
            if getattr(config, CUT, False):
                self._skip_final_norm()
        self.is_whole: bool = self.model is model
        self.layer: int = config.num_hidden_layers
        self.width: int = config.hidden_size

    def forward(self, sentences: Words) -> Tensor:
        """(words, width): each word's first piece, the sentences one after another."""
        vectors = torch.zeros(sum(map(len, sentences)), self.width, device=self.model.device)
        for batch in batches(self.cutter.windows(sentences), PIECES_PER_BATCH, PADDING):
            first = [pieces[0] for pieces in piece_ranges(batch)]
            last = self._output(batch).last_hidden_state
            vectors[word_rows(batch)] = last.flatten(0, 1)[first].float()
        return vectors

    def states(self, batch: list[Window]) -> list[Tensor]:
        """The embeddings and each layer's output, as (windows * longest, width)."""
        output = self._output(batch, every_layer=True)
        return [x.flatten(0, 1) for x in (*output.hidden_states[:-1], output.last_hidden_state)]

    def _output(self, batch: list[Window], *, every_layer: bool = False) -> Any:
        """Asking for every layer leaves hooks on the model, with which it cannot be pickled."""
        pieces, device = [torch.tensor(window.pieces) for window in batch], self.model.device
        return self.model(
            input_ids=pad_sequence(pieces, True, self.tokenizer.pad_token_id or 0).to(device),
            attention_mask=pad_sequence(list(map(torch.ones_like, pieces)), True).to(device),
            output_hidden_states=every_layer,
        )

    def _skip_final_norm(self) -> None:
        """It is meant for the last layer. Its name varies, but it runs last, outside the layers."""
        ran: list[nn.Module] = []
        norms = {x: key for key, x in self.model.named_modules() if "Norm" in type(x).__name__}
        hooks = [norm.register_forward_hook(lambda x, *_: ran.append(x)) for norm in norms]
        with torch.no_grad():
            self._output(list(self.cutter.windows([["a"]])))
        for hook in hooks:
            hook.remove()
        if ran and not re.search(r"\.\d", f".{norms[ran[-1]]}"):
            ran[-1].requires_grad_(False).register_forward_hook(_unchanged)

    def freeze(self, share: float) -> None:
        """Leave the embeddings and this share of the layers, from the bottom, out of training."""
        lists = (each for each in self.model.modules() if isinstance(each, nn.ModuleList))
        stack = next((each for each in lists if len(each) == self.layer), nn.ModuleList())
        below = getattr(self.model, "embeddings", self.model.get_input_embeddings())
        for part in (below, stack[: int(share * self.layer)]):
            part.requires_grad_(False)
            for dropout in (each for each in part.modules() if isinstance(each, nn.Dropout)):
                dropout.p = 0  # Drawing its noise takes a tenth of a step's time.

    def save(self, folder: Path) -> None:
        """As a Hugging Face folder, which opens as `FOLDER@LAYER`."""
        with quiet():
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
        for weights in folder.glob("*.safetensors"):  # They were left for their owner alone.
            weights.chmod((folder / "config.json").stat().st_mode)


def longest_window(config: Any, tokenizer: Any) -> int:
    """RoBERTa counts positions from 2, and XLNet says -1 for no limit."""
    positions = getattr(config, "max_position_embeddings", -1)
    room = positions - 2 if positions > 0 else LONGEST_WINDOW
    return min(room, tokenizer.model_max_length, LONGEST_WINDOW)


def _unchanged(_: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> Tensor:
    return inputs[0]


def _is_used(weights: str) -> bool:
    return not weights.startswith(("pooler.", "decoder."))


@contextmanager
def quiet() -> Iterator[None]:
    """Silence the report on weights left out on purpose."""
    verbosity = transformers_logging.get_verbosity()
    bars = transformers_logging.is_progress_bar_enabled()
    transformers_logging.set_verbosity_error()
    if not sys.stderr.isatty():
        transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
        if bars:
            transformers_logging.enable_progress_bar()
