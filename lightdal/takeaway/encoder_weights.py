"""The weights of a BERT-like encoder, under the names that DeBERTa gives the same parts."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch

from lightdal.corpus import Floats
from lightdal.encoders.word_model import WordModel

BERT = {
    "attention.self.query_proj": "attention.self.query",
    "attention.self.key_proj": "attention.self.key",
    "attention.self.value_proj": "attention.self.value",
    "attention.output.dense": "attention.output.dense",
    "attention.output.LayerNorm": "attention.output.LayerNorm",
    "intermediate.dense": "intermediate.dense",
    "output.dense": "output.dense",
    "output.LayerNorm": "output.LayerNorm",
}
DISTILBERT = (
    *(f"attention.{part}_lin" for part in ("q", "k", "v", "out")),
    *("sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"),
)
KINDS = ("bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta")
PROBE = "In 2019 , Anna Berg left the University of Oslo and moved to a small town near Rome ."


@dataclass(frozen=True, eq=False)
class EncoderWeights:
    pieces: Floats  # (pieces, width)
    positions: Floats  # (positions, width), with the first token type's embedding added.
    parts: dict[str, tuple[Floats, Floats]]  # Weights and biases.
    spreads: list[float]  # The usual standard deviation of each norm's input.
    depth: int
    head_size: int
    activation: str
    epsilon: float

    @classmethod
    def of(cls, words: WordModel) -> Self:
        model, config = words.model, words.model.config
        small = config.model_type == "distilbert"
        layers = (model.transformer if small else model.encoder).layer
        names = dict(zip(BERT, DISTILBERT, strict=True)) if small else BERT
        modules = {"embeddings.LayerNorm": model.embeddings.LayerNorm} | {
            f"encoder.layer.{i}.{ours}": layer.get_submodule(theirs)
            for i, layer in enumerate(layers)
            for ours, theirs in names.items()
        }
        embeddings = model.embeddings
        # RoBERTa counts positions from after the padding's.
        positions = embeddings.position_embeddings.weight[
            getattr(embeddings, "padding_idx", -1) + 1 :
        ]
        if not small:
            positions = positions + embeddings.token_type_embeddings.weight[0]
        return cls(
            _array(embeddings.word_embeddings.weight),
            _array(positions),
            {name: (_array(x.weight), _array(x.bias)) for name, x in modules.items()},
            _spreads(words, [x for name, x in modules.items() if name.endswith("LayerNorm")]),
            len(layers),
            config.hidden_size // config.num_attention_heads,
            _activation(config),
            embeddings.LayerNorm.eps,
        )

    @property
    def width(self) -> int:
        return self.pieces.shape[1]

    @property
    def units(self) -> int:
        return len(self.parts["encoder.layer.0.intermediate.dense"][1])


def is_supported(config: Any) -> bool:
    return (
        config.model_type in KINDS
        and _activation(config) in ("gelu", "gelu_new", "gelu_pytorch_tanh")
        and getattr(config, "embedding_size", config.hidden_size) == config.hidden_size
        and not getattr(config, "is_decoder", False)
    )


def _activation(config: Any) -> str:
    return config.activation if config.model_type == "distilbert" else config.hidden_act


def _spreads(words: WordModel, norms: list[torch.nn.Module]) -> list[float]:
    found: list[float] = []
    for norm in norms:
        norm.register_forward_pre_hook(lambda _, x: found.append(x[0].std(-1).median().item()))
    with torch.no_grad():
        words.eval().states([next(words.cutter.windows([PROBE.split()]))])
    return found


def _array(tensor: torch.Tensor) -> Floats:
    return np.asarray(tensor.numpy(force=True))
