"""Train sequence taggers on few labels. A name loads torch or Lightning only if it needs them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lightdal.corpus import Corpus as Corpus
    from lightdal.corpus import Sentence as Sentence
    from lightdal.corpus import read_corpus as read_corpus
    from lightdal.crf.module import CRF as CRF
    from lightdal.errors import InputError as InputError
    from lightdal.guided.saved import load_guided as load_guided
    from lightdal.jobs.simulation import simulate as simulate
    from lightdal.jobs.training import train as train
    from lightdal.metrics.span_f1 import SpanF1 as SpanF1
    from lightdal.metrics.span_f1 import SpanPrecision as SpanPrecision
    from lightdal.metrics.span_f1 import SpanRecall as SpanRecall
    from lightdal.modules.data import TransferDataModule as TransferDataModule
    from lightdal.modules.difference import DifferenceModule as DifferenceModule
    from lightdal.modules.dqn import DQNModule as DQNModule
    from lightdal.modules.leaqi import LeaqiModule as LeaqiModule
    from lightdal.modules.ranker import RankerModule as RankerModule
    from lightdal.modules.stream_data import StreamDataModule as StreamDataModule
    from lightdal.modules.tagger import TaggerModule as TaggerModule
    from lightdal.modules.tagger_data import TaggerDataModule as TaggerDataModule
    from lightdal.modules.tagger_writer import PredictionWriter as PredictionWriter
    from lightdal.project import Project as Project
    from lightdal.project import Workspace as Workspace
    from lightdal.taggers import Lattice as Lattice
    from lightdal.taggers import load_tagger as load_tagger
    from lightdal.taggers.batches import BatchTagger as BatchTagger
    from lightdal.takeaway.packaging import package as package

_HOMES = {
    "BatchTagger": "taggers.batches",
    "CRF": "crf.module",
    "Corpus": "corpus",
    "DQNModule": "modules.dqn",
    "DifferenceModule": "modules.difference",
    "InputError": "errors",
    "Lattice": "taggers",
    "LeaqiModule": "modules.leaqi",
    "PredictionWriter": "modules.tagger_writer",
    "Project": "project",
    "RankerModule": "modules.ranker",
    "Sentence": "corpus",
    "SpanF1": "metrics.span_f1",
    "SpanPrecision": "metrics.span_f1",
    "SpanRecall": "metrics.span_f1",
    "StreamDataModule": "modules.stream_data",
    "TaggerDataModule": "modules.tagger_data",
    "TaggerModule": "modules.tagger",
    "TransferDataModule": "modules.data",
    "Workspace": "project",
    "load_guided": "guided.saved",
    "load_tagger": "taggers",
    "package": "takeaway.packaging",
    "read_corpus": "corpus",
    "simulate": "jobs.simulation",
    "train": "jobs.training",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'lightdal' has no attribute {name!r}")
    return getattr(import_module(f"lightdal.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
