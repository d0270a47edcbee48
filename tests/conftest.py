import os
import sys
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """Tests see neither the user's corpora nor their cache, and ranks meet on loopback."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIGHTDAL_CACHE", os.fspath(tmp_path_factory.mktemp("cache")))
        patch.delenv("LIGHTDAL_DATA", raising=False)
        patch.setenv("GLOO_SOCKET_IFNAME", "lo" if sys.platform == "linux" else "lo0")
        yield


@pytest.fixture
def shared_data(monkeypatch):
    """The folder of real corpora, which is also put in LIGHTDAL_DATA."""
    if not SHARED.is_dir():
        pytest.skip("needs the real corpora in ../shared/data")
    monkeypatch.setenv("LIGHTDAL_DATA", os.fspath(SHARED))
    return SHARED


@pytest.fixture(scope="session")
def small_corpus():
    """Makes a small corpus with splits out of the bundled sample."""
    from lightdal.corpus import Corpus, read_corpus
    from lightdal.corpus.corpus import SplitCorpus

    def make(language, train=120, name=None):
        sample = read_corpus(f"sample/{language}")
        sizes = {"train": train, "dev": 60, "test": 60}
        parts = {split: Corpus(sample.split(split)[:n], split) for split, n in sizes.items()}
        return SplitCorpus(name or language, {split: partial(parts.get, split) for split in parts})

    return make


@pytest.fixture(scope="session")
def small_task(small_corpus, private_environment):
    from lightdal.active.dataset import Dataset
    from lightdal.active.task import Setup

    corpus = small_corpus("en", train=200)
    dataset = Dataset.checked("en", corpus.train, corpus.dev, corpus.test)
    return Setup("hashed", dimensions=48).prepare(dataset)[0]


@pytest.fixture(params=["baseline", "avx2", "avx512"])
def isa(request, monkeypatch):
    from lightdal.crf import _native

    if request.param not in _native.supported_isas():
        pytest.skip(f"this CPU has no {request.param}")
    monkeypatch.setenv("LIGHTDAL_ISA", request.param)
    return request.param
