"""A frozen pretrained transformer as an encoder. Torch loads only if something must be encoded."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lightdal.corpus.packed import Floats
from lightdal.encoders.base import Words

if TYPE_CHECKING:
    from lightdal.encoders.word_model import WordModel


class TransformerEncoder:
    def __init__(self, model: str, layer: int | None = None) -> None:
        self.model = str(Path(model).resolve()) if model and Path(model).is_dir() else model
        self.layer = layer
        self.name = self.model if layer is None else f"{self.model}@{layer}"

    def __reduce__(self) -> tuple[object, ...]:
        """A copy, such as each parallel run gets, comes without the loaded model."""
        return type(self), (self.model, self.layer)

    def identity(self) -> object:
        files = sorted(Path(self.model).glob("*")) if Path(self.model).is_absolute() else []
        return [self.name, [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files], 1]

    def encode(self, sentences: Words) -> Floats:
        import torch

        model = self._model
        with torch.inference_mode():
            return model(sentences).float().cpu().numpy()

    @cached_property
    def _model(self) -> "WordModel":
        import torch

        from lightdal.encoders.word_model import WordModel

        model = WordModel(self.model, self.layer).eval()
        if torch.cuda.is_available():
            return model.cuda()
        # bfloat16 is about three times faster where the CPU has it, and far slower elsewhere.
        native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
        return model.bfloat16() if native else model
