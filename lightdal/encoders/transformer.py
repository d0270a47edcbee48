"""A frozen pretrained transformer as an encoder. The model loads only if text must be encoded."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lightdal.corpus.packed import Floats
from lightdal.encoders.base import Pins, Words
from lightdal.encoders.hub import revision_of
from lightdal.encoders.precision import Precision, chosen_precision

if TYPE_CHECKING:
    from lightdal.encoders.backend import Backend
    from lightdal.encoders.word_model import WordModel


class TransformerEncoder:
    def __init__(self, model: str, layer: int | None = None, pins: Pins | None = None) -> None:
        self.model = str(Path(model).resolve()) if model and Path(model).is_dir() else model
        self.layer = layer
        self.name = self.model if layer is None else f"{self.model}@{layer}"
        self._pins: Pins = {"int8": True} if pins is None else pins

    def __reduce__(self) -> tuple[object, ...]:
        """A copy, such as each parallel run gets, comes without the loaded model."""
        return type(self), (self.model, self.layer, self._pins)

    @property
    def is_local(self) -> bool:
        return Path(self.model).is_absolute()

    @property
    def _is_from_0_1(self) -> bool:
        """Every tagger and project since has allowed int8."""
        return not self._pins.get("int8", False)

    @cached_property
    def revision(self) -> str | None:
        return None if self.is_local else self._pins.get("revision") or revision_of(self.model)

    @cached_property
    def precision(self) -> Precision:
        return chosen_precision(int8=self._pins.get("int8", False))

    def pins(self) -> Pins:
        return {"revision": self.revision, "int8": self._pins.get("int8", False)}

    def identity(self) -> object:
        files = sorted(Path(self.model).glob("*")) if self.is_local else []
        stamps = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        return [self.name, self.revision, self.precision, stamps, *["0.1"] * self._is_from_0_1]

    def encode(self, sentences: Words) -> Floats:
        return self.views(sentences)[0]

    def views(self, sentences: Words) -> Floats:
        return self._backend.views(sentences)

    def load(self) -> "WordModel":
        """A copy of the model, in float32."""
        from lightdal.encoders.word_model import WordModel

        return WordModel(self.model, self.layer, self.revision, as_in_0_1=self._is_from_0_1)

    @cached_property
    def _backend(self) -> "Backend":
        from lightdal.encoders.backend import Backend

        return Backend(self.load(), self.precision)
