"""An encoder and a circuit, as the weights of one stock model.

The model is a DeBERTa, which is BERT with attention that can also tell how far away a key is. Its
state is wider than the encoder's, to have room for registers. Layer norms are worked around:

- A register has a spare dimension that stays 0 but for the norms' shifts. Reading subtracts it.
- In the encoder, registers are too faint to change the norms, which do rescale them.
- After it, two huge constants set each norm's scale, which its weights then undo.
"""

from collections import Counter
from math import ceil, sqrt
from typing import Any

import numpy as np

from lightdal.corpus import Floats, Ints
from lightdal.storage import Arrays
from lightdal.takeaway.circuit import OFFSETS, REACH, Circuit, Head, Register, Units, Value, stacked
from lightdal.takeaway.encoder_weights import EncoderWeights

FAINT, HUGE = 1e-4, 1e6
ATTENTION = ("self.query_proj", "self.key_proj", "self.value_proj", "self.pos_key_proj")


class Assembly:
    def __init__(self, encoder: EncoderWeights, circuit: Circuit, logits: Value) -> None:
        self.encoder, self.circuit = encoder, circuit
        self.top = 2 * encoder.depth  # The encoder's last sublayer.
        self.centring = _centring(circuit)
        self.layers = (max(step.result.written for step in circuit.steps) + 1) // 2
        for register in logits.terms:
            register.read = 2 * self.layers + 1
        self.places = _places([circuit.hidden, *circuit.tables, *(x.result for x in circuit.steps)])
        self._measure()

        self.parts: dict[str, tuple[Floats, Floats]] = {}
        for layer in range(self.layers):
            self._attention(layer)
            self._feed_forward(layer)
        for sublayer in range(2 * self.layers + 1):
            self._norm(sublayer)
        self.classifier = self._reading(logits, 2 * self.layers + 1)

    def config(self) -> dict[str, Any]:
        return {
            "vocab_size": len(self.encoder.pieces),
            "hidden_size": self.width,
            "num_hidden_layers": self.layers,
            "num_attention_heads": self.width // self.encoder.head_size,
            "intermediate_size": self.units,
            "hidden_act": self.encoder.activation,
            "hidden_dropout_prob": 0.0,
            "attention_probs_dropout_prob": 0.0,
            "layer_norm_eps": self.encoder.epsilon * self.encoder.width / self.width,
            "max_position_embeddings": len(self.encoder.positions),
            "relative_attention": True,
            "max_relative_positions": REACH,
            "pos_att_type": ["c2p"],
        }

    def weights(self) -> Arrays:
        pieces, positions = (
            np.pad(_centred(x.T).T, ((0, 0), (0, self.width - self.encoder.width)))
            for x in (self.encoder.pieces, self.encoder.positions)
        )
        for register, table in self.circuit.tables.items():
            pieces[: len(table), self.places[register][:-1]] = FAINT * table
        parts = {f"deberta.{name}": part for name, part in self.parts.items()}
        weights = {
            "deberta.embeddings.word_embeddings.weight": pieces,
            "deberta.embeddings.position_embeddings.weight": positions,
            "deberta.encoder.rel_embeddings.weight": np.eye(len(OFFSETS), self.width),
        }
        for name, (weight, bias) in (parts | {"classifier": self.classifier}).items():
            weights |= {f"{name}.weight": weight, f"{name}.bias": bias}
        return {name: np.ascontiguousarray(x, np.float32) for name, x in weights.items()}

    def _measure(self) -> None:
        """The last two dimensions are for the constants."""
        encoder, size = self.encoder, self.encoder.head_size
        dimensions = Counter(dict.fromkeys(range(1, self.top, 2), encoder.width))
        units = Counter(dict.fromkeys(range(2, self.top + 1, 2), encoder.units))
        for step in self.circuit.steps:
            if isinstance(step, Head):
                dimensions[step.result.written] += size * ceil(len(step.value) / size)
            else:
                units[step.result.written] += len(step.inputs)
        used = max(places.max() for places in self.places.values()) + 3
        self.width = size * ceil(max(used, len(OFFSETS), *dimensions.values()) / size)
        self.units = 8 * ceil(max(units.values()) / 8)

    def _part(self, name: str, rows: int, columns: int) -> tuple[Floats, Floats]:
        """Zeros, with the encoder's own weights in the corner."""
        weight, bias = np.zeros((rows, columns), np.float32), np.zeros(rows, np.float32)
        if name in self.encoder.parts:
            own = self.encoder.parts[name]
            own_weight, own_bias = map(_centred, own) if name.endswith("output.dense") else own
            weight[: len(own_bias), : own_weight.shape[1]] = own_weight
            bias[: len(own_bias)] = own_bias
        self.parts[name] = weight, bias
        return weight, bias

    def _attention(self, layer: int) -> None:
        name, at, size = f"encoder.layer.{layer}.attention", 2 * layer + 1, self.encoder.head_size
        square = self.width, self.width
        query, key, value, by_offset = (self._part(f"{name}.{x}", *square) for x in ATTENTION)
        output = self._part(f"{name}.output.dense", *square)[0]
        for part in query:  # DeBERTa divides scores by the root of twice a head's size.
            part *= sqrt(2)
        start = self.encoder.width if at < self.top else 0
        for head in (x for x in self.circuit.steps if x.result.written == at):
            assert isinstance(head, Head)
            self._put(value, start, head.value, at)
            self._write(output, start, head.result, np.eye(len(head.value)))
            for _ in range(ceil(len(head.value) / size)):
                self._put(query, start, head.query * sqrt(2 * size), at)
                self._put(key, start, head.score, at)
                by_offset[0][start : start + len(head.query), : len(OFFSETS)] = head.table.T
                start += size

    def _feed_forward(self, layer: int) -> None:
        name, at = f"encoder.layer.{layer}", 2 * layer + 2
        inputs = self._part(f"{name}.intermediate.dense", self.units, self.width)
        output = self._part(f"{name}.output.dense", self.width, self.units)[0]
        start = self.encoder.units if at <= self.top else 0
        for units in (x for x in self.circuit.steps if x.result.written == at):
            assert isinstance(units, Units)
            self._put(inputs, start, units.inputs, at)
            self._write(output, start, units.result, units.mix)
            start += len(units.inputs)

    def _norm(self, at: int) -> None:
        """A weight of 0 clears the registers that are not read again."""
        part = "attention.output" if at % 2 else "output"
        name = f"encoder.layer.{(at - 1) // 2}.{part}.LayerNorm" if at else "embeddings.LayerNorm"
        weight, bias = np.zeros((2, self.width), np.float32)
        live = np.concatenate([x for key, x in self.places.items() if key.written <= at < key.read])
        if at > self.top:
            weight[live] = HUGE * sqrt(2 / self.width)
        else:
            own, share = self.encoder.width, sqrt(self.encoder.width / self.width)
            weight[live] = share * self.encoder.spreads[at] / (FAINT if at == self.top else 1)
            weight[:own], bias[:own] = self.encoder.parts[name]
            weight[:own] *= share
            weight[own] = 0
        if at >= self.top:
            bias[-2:] = HUGE, -HUGE
        self.parts[name] = weight, bias

    def _reading(self, value: Value, at: int) -> tuple[Floats, Floats]:
        weight = np.zeros((len(value), self.width))
        for register, part in value.terms.items():
            faint = at <= self.top and register is not self.circuit.hidden
            spelled = np.column_stack([part, -part.sum(1)])
            weight[:, self.places[register]] = spelled / (FAINT if faint else 1)
        return weight, value.bias

    def _put(self, part: tuple[Floats, Floats], start: int, value: Value, at: int) -> None:
        rows = slice(start, start + len(value))
        part[0][rows], part[1][rows] = self._reading(value, at)

    def _write(self, output: Floats, start: int, result: Register, mix: Floats) -> None:
        columns = slice(start, start + mix.shape[1])
        if result in self.centring:
            output[: self.encoder.width, columns] = mix
        else:
            scale = FAINT if result.written <= self.top else 1
            output[self.places[result][:-1], columns] = scale * mix


def _centring(circuit: Circuit) -> set[Register]:
    """What each sublayer adds to the encoder's state so that, as a norm's input, its mean is 0.

    Only then does the wider norm do to it what the encoder's did.
    """
    mean = np.full((1, circuit.width), -1 / circuit.width) @ circuit.state
    added: set[Register] = set()
    for layer in range(circuit.depth):
        added.update(circuit.at(0, mean, layer).terms)
        added.update(circuit.units(stacked(mean, mean * -1), np.array([[1, -1]]), layer).terms)
    return added


def _centred(weights: Floats) -> Floats:
    return weights - weights.mean(0)


def _places(registers: list[Register]) -> dict[Register, Ints]:
    """Each one's dimensions, with the spare one last. They are free again once it has been read."""
    last_read = np.full(sum(register.size + 1 for register in registers), -1)
    places: dict[Register, Ints] = {}
    for register in sorted(registers, key=lambda register: register.written):
        places[register] = np.flatnonzero(last_read < register.written)[: register.size + 1]
        last_read[places[register]] = max(register.read, register.written)
    return places
