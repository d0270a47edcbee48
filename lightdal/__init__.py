"""Train sequence taggers on few labels. A name loads torch or Lightning only if it needs them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lightdal.corpus import Corpus, Sentence, read_corpus
    from lightdal.crf.module import CRF
    from lightdal.errors import InputError
    from lightdal.experiment.simulation import simulate
    from lightdal.metrics.span_f1 import SpanF1
    from lightdal.modules.data import TransferDataModule
    from lightdal.modules.dqn import DQNModule
    from lightdal.taggers import Lattice, load_tagger

_HOMES = {
    "CRF": "crf.module",
    "Corpus": "corpus",
    "DQNModule": "modules.dqn",
    "InputError": "errors",
    "Lattice": "taggers",
    "Sentence": "corpus",
    "SpanF1": "metrics.span_f1",
    "TransferDataModule": "modules.data",
    "load_tagger": "taggers",
    "read_corpus": "corpus",
    "simulate": "experiment.simulation",
}
__all__ = [
    "CRF",
    "Corpus",
    "DQNModule",
    "InputError",
    "Lattice",
    "Sentence",
    "SpanF1",
    "TransferDataModule",
    "load_tagger",
    "read_corpus",
    "simulate",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'lightdal' has no attribute {name!r}")
    return getattr(import_module(f"lightdal.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
