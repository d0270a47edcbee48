"""Runs a token-classification model on words, as fast as the encoders run."""

from typing import Any

import numpy as np
import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

from lightdal.corpus import Ints
from lightdal.encoders import Words
from lightdal.encoders.backend import PIECES_PER_BATCH, quantise
from lightdal.encoders.hub import fetching
from lightdal.encoders.precision import Precision
from lightdal.encoders.windows import Cutter, batches, piece_ranges, word_rows
from lightdal.encoders.word_model import longest_window, quiet


class WordClassifier:
    """A word's class is that of its first piece. Long sentences are read in windows."""

    def __init__(self, name: str, revision: str | None, precision: Precision) -> None:
        source: dict[str, Any] = {"revision": revision, "trust_remote_code": False}
        with fetching(name, "model"), quiet():
            tokenizer = AutoTokenizer.from_pretrained(name, add_prefix_space=True, **source)
            self.model, report = AutoModelForTokenClassification.from_pretrained(
                name, dtype=torch.float32, output_loading_info=True, **source
            )
            if missing := report["missing_keys"]:  # transformers would make them up.
                raise ValueError(f"{len(missing)} weights are missing, such as {min(missing)}")
            self.cutter = Cutter(tokenizer, longest_window(self.model.config, tokenizer))
        if precision == "int8":
            quantise(self.model.base_model)
        else:
            self.model.to("cuda" if torch.cuda.is_available() else "cpu", getattr(torch, precision))

    @torch.inference_mode()
    def __call__(self, sentences: Words) -> Ints:
        classes = np.zeros(sum(map(len, sentences)), np.int64)
        for batch in batches(self.cutter.windows(sentences), PIECES_PER_BATCH, padding=0):
            pieces = torch.tensor([window.pieces for window in batch], device=self.model.device)
            best = self.model(pieces, torch.ones_like(pieces)).logits.argmax(-1).flatten().cpu()
            classes[word_rows(batch)] = best[[word[0] for word in piece_ranges(batch)]]
        return classes
