import gc
import json
import os
import sys
from copy import deepcopy
from functools import lru_cache, partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Thread

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared" / "data"

# Idle threads of torch and OpenBLAS spin by default, on the core that the other test process needs.
# Both read this as they load, so NumPy is not imported above.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


def pytest_collection_modifyitems(items):
    """Quick files come last, so that neither process is left alone with a slow one."""
    items.sort(key=lambda item: item.path.parent.name in ("corpus", "crf", "metrics", "report"))


def pytest_collection_finish():
    """The libraries' millions of objects are never garbage, so the collector is spared them."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session", autouse=True)
def remembered_eigenvectors():
    """Hundreds of tests fit principal components to the same few texts, at 0.1 s each.

    The number of threads is part of the key, so that a result that depends on it still does.
    """
    import numpy as np
    from threadpoolctl import ThreadpoolController

    eigh, blas = np.linalg.eigh, ThreadpoolController().select(user_api="blas")

    @lru_cache(24)
    def of(cells, width, threads):
        return eigh(np.frombuffer(cells).reshape(width, width))

    def remembered(matrix, *more, **options):
        if more or options or matrix.dtype != float or matrix.ndim != 2 or len(matrix) < 256:
            return eigh(matrix, *more, **options)
        threads = tuple(library["num_threads"] for library in blas.info())
        return deepcopy(of(matrix.tobytes(), len(matrix), threads))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(np.linalg, "eigh", remembered)
        yield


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


class ChatServer(ThreadingHTTPServer):
    """A scripted chat model on loopback. `script(text)` gives the reply's content, or a function
    that answers through the handler itself.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), ChatHandler)
        self.requests, self.script, self.closing = [], lambda text: '{"entities": []}', Event()
        self.guide = f"llm:scripted@http://127.0.0.1:{self.server_port}/v1"

    @property
    def asked(self):
        return [json.loads(each["messages"][-1]["content"])["text"] for each in self.requests]


class ChatHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body | {"authorization": self.headers["Authorization"]})
        reply = self.server.script(json.loads(body["messages"][-1]["content"])["text"])
        reply(self) if callable(reply) else self.complete(reply)

    def complete(self, content, finish="stop"):
        message = {"role": "assistant", "content": content}
        self.send(200, json.dumps({"choices": [{"message": message, "finish_reason": finish}]}))

    def send(self, status, text):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text.encode())))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def chat_server(monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-only-for-tests")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("LIGHTDAL_CACHE", os.fspath(tmp_path / "cache"))
    with ChatServer() as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.closing.set()
        server.shutdown()
