"""A transformer that gives exactly one vector per word: that of the word's first piece."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModel, AutoTokenizer
from transformers.utils import logging as transformers_logging

from lightdal.encoders.base import Words
from lightdal.errors import InputError

log = logging.getLogger(__name__)
PIECES_PER_BATCH = 512
LONGEST_WINDOW = 512


class Window(NamedTuple):
    pieces: list[int]
    positions: list[int]  # Where in `pieces` the words that this window answers for begin.
    first_word: int  # The output row of the first of them.


class WordModel(nn.Module):
    """Layers above `layer` are never loaded. The default is two thirds of the way up."""

    def __init__(self, name: str, layer: int | None = None) -> None:
        super().__init__()
        log.info("Loading the encoder %s", name)
        with _loading(name):
            config = AutoConfig.from_pretrained(name, trust_remote_code=False)
            depth = config.num_hidden_layers
            if layer is not None and not 1 <= layer <= depth:
                raise InputError(f"{name} has layers 1 to {depth}, not {layer}")
            config.num_hidden_layers = layer or max(round(depth * 2 / 3), 1)
            if getattr(config, "layer_types", None):
                config.layer_types = config.layer_types[: config.num_hidden_layers]
            self.tokenizer: Any = AutoTokenizer.from_pretrained(
                name, add_prefix_space=True, trust_remote_code=False
            )
            model, report = AutoModel.from_pretrained(
                name,
                config=config,
                dtype=torch.float32,
                trust_remote_code=False,
                output_loading_info=True,
            )
            # transformers makes up what it cannot find, which would give vectors of noise.
            if missing := [key for key in report["missing_keys"] if _is_used(key)]:
                raise ValueError(f"{len(missing)} weights are missing, such as {min(missing)}")
            if len(self.tokenizer) <= len(self.tokenizer.all_special_tokens):
                raise ValueError("the tokenizer's files are missing")
            probe = self.tokenizer(["a"], is_split_into_words=True)
            inner = [i for i, word in enumerate(probe.word_ids()) if word is not None]
        self.model: Any = model.get_encoder() if config.is_encoder_decoder else model
        for key, weights in self.model.named_parameters():
            weights.requires_grad_(_is_used(key))  # DDP waits for every gradient that is required.
        self.is_whole: bool = self.model is model
        self.layer: int = config.num_hidden_layers
        self.width: int = config.hidden_size
        self.opening = probe["input_ids"][: inner[0]]
        self.closing = probe["input_ids"][inner[-1] + 1 :]
        # RoBERTa counts positions from 2.
        positions = getattr(config, "max_position_embeddings", LONGEST_WINDOW + 2) - 2
        longest = min(positions, self.tokenizer.model_max_length, LONGEST_WINDOW)
        self.room: int = longest - len(self.opening) - len(self.closing)

    def forward(self, sentences: Words) -> Tensor:
        """(words, width), the sentences one after another."""
        device = self.model.device
        vectors = torch.zeros(sum(map(len, sentences)), self.width, device=device)
        for batch in _batches(sorted(self._windows(sentences), key=lambda w: -len(w.pieces))):
            pieces = [torch.tensor(window.pieces) for window in batch]
            padding = self.tokenizer.pad_token_id or 0
            hidden = self.model(
                input_ids=pad_sequence(pieces, True, padding).to(device),
                attention_mask=pad_sequence(list(map(torch.ones_like, pieces)), True).to(device),
            ).last_hidden_state
            rows = [w.first_word + i for w in batch for i in range(len(w.positions))]
            which = [i for i, window in enumerate(batch) for _ in window.positions]
            where = [position for window in batch for position in window.positions]
            vectors[rows] = hidden[which, where].float()
        return vectors

    def save(self, folder: Path) -> None:
        """As a Hugging Face folder, which opens as `FOLDER@LAYER`."""
        with _quiet():
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)

    def _windows(self, sentences: Words) -> Iterator[Window]:
        """Long sentences get overlapping windows, each of which answers for its middle half."""
        row = 0
        for sentence in filter(len, sentences):
            pieces, starts = self._pieces(list(sentence))
            word = 0
            while word < len(starts):
                left = max(min(starts[word] - self.room // 4, len(pieces) - self.room), 0)
                right = left + self.room
                limit = right if right >= len(pieces) else right - self.room // 4
                positions = [s - left + len(self.opening) for s in starts[word:] if s < limit]
                yield Window(self.opening + pieces[left:right] + self.closing, positions, row)
                word += len(positions)
                row += len(positions)

    def _pieces(self, words: list[str]) -> tuple[list[int], list[int]]:
        """The sentence's pieces and where each word starts. A word with none gets the unknown."""
        encoding = self.tokenizer(
            [word.encode(errors="replace").decode() for word in words],  # Lone surrogates.
            is_split_into_words=True,
            add_special_tokens=False,
            split_special_tokens=True,
            verbose=False,
        )
        by_word: list[list[int]] = [[] for _ in words]
        for piece, word in zip(encoding["input_ids"], encoding.word_ids(), strict=True):
            by_word[word].append(piece)
        pieces: list[int] = []
        starts = []
        for own in by_word:
            starts.append(len(pieces))
            pieces += own or [self.tokenizer.unk_token_id or 0]
        return pieces, starts


def _batches(longest_first: list[Window]) -> Iterator[list[Window]]:
    start = 0
    while start < len(longest_first):
        size = max(PIECES_PER_BATCH // len(longest_first[start].pieces), 1)
        yield longest_first[start : start + size]
        start += size


def _is_used(weights: str) -> bool:
    return not weights.startswith(("pooler.", "decoder."))


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        with _quiet():
            yield
    except InputError:
        raise
    except Exception as error:  # The hub, the tokenizer and the weights each have their own kinds.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(
            f"cannot fetch or load the encoder {name!r}: {cause}\n"
            "Check the name and the network, or use the encoder `hashed`, which needs no download."
        ) from error


@contextmanager
def _quiet() -> Iterator[None]:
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
