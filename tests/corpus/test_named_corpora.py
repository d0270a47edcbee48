import hashlib
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from lightdal.corpus import read_corpus
from lightdal.corpus.catalogue import CATALOGUE, Published
from lightdal.errors import InputError

BODY = b"Anna B-PER\nflew O\n"


@pytest.mark.parametrize(
    "names",
    [
        ["eng.train", "eng.testa", "eng.testb"],
        ["x-ud-train.iob2", "valid.txt", "emerging.test.annotated"],
        ["Train/a.txt", "dev/a.txt", "test/a.txt"],
    ],
)
def test_splits_are_found_by_name(file, tmp_path, names):
    for count, name in enumerate(names, 1):
        file((BODY + b"\n") * count, name)
    file("About it.", "README.md")
    corpus = read_corpus(tmp_path)
    assert corpus.splits == ("train", "dev", "test")
    assert [len(part) for part in (corpus.train, corpus.dev, corpus.test, corpus)] == [1, 2, 3, 6]


def test_a_missing_or_doubled_split_is_explained(file, tmp_path):
    path = file(BODY, "train.txt")
    with pytest.raises(InputError, match=r"no test split \(it has only train\)"):
        read_corpus(tmp_path).split("test")
    with pytest.raises(InputError, match="no splits"):
        read_corpus(path).split("train")
    file(BODY, "train.conll")
    with pytest.raises(InputError, match="all name one split"):
        read_corpus(tmp_path).split("train")


def test_a_folder_of_documents_has_no_splits(file, tmp_path):
    for name in ("a.txt", "more/b.txt", "test results.txt", ".hidden"):
        file("It rained.", name)
    documents = [s.document for s in read_corpus(tmp_path)]
    assert documents == ["a.txt", "more/b.txt", "test results.txt"]


def test_a_folder_of_corpora_is_not_mixed_into_one(file, tmp_path):
    for name in ("en/eng.train", "en/eng.testb"):
        file(BODY, name)
    with pytest.raises(InputError, match=r"splits would be mixed: name .*en or"):
        read_corpus(tmp_path)


def test_the_users_folder_comes_before_the_bundled_sample(file, tmp_path, monkeypatch):
    assert "generated and model-labelled" in read_corpus("sample/nl").dev.notes[0]
    file(BODY, "sample/nl/dev.txt")
    monkeypatch.setenv("LIGHTDAL_DATA", str(tmp_path))
    assert read_corpus("sample/nl").dev[0].tokens == ("Anna", "flew")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("conll2002/nl", r"(?s)ned\.train.* in DIR/conll2002/nl and set LIGHTDAL_DATA=DIR"),
        ("sample/xx", "no such file, folder or corpus.*sample/en"),
        ("conll2003", "These need yours: .*conll2003/en"),
        ("nowhere.conll", "nowhere.conll: no such file"),
        ("a" * 300 + ".txt", "no such file"),
    ],
    ids=range(5),
)
def test_a_name_without_files_is_explained(name, message):
    with pytest.raises(InputError, match=message):
        read_corpus(name)


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback server for the corpus `open/one`. It gives the replies in `.replies` in turn."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = self.server.replies.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", str(len(BODY)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        files = {"train.txt": hashlib.sha256(BODY).hexdigest()}
        entry = Published(
            "its makers", "CC BY 4.0", f"http://127.0.0.1:{server.server_port}", files
        )
        monkeypatch.setitem(CATALOGUE, "open/one", entry)
        monkeypatch.setenv("LIGHTDAL_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_prints_its_credit_and_is_kept_while_it_is_intact(server, tmp_path, caplog):
    server.replies = [(200, BODY)] * 2
    with caplog.at_level(logging.INFO):
        assert read_corpus("open/one").train[0].tokens == ("Anna", "flew")
    assert "open/one is by its makers. Licence: CC BY 4.0." in caplog.text
    read_corpus("open/one")
    assert len(server.replies) == 1
    next(tmp_path.rglob("train.txt")).write_text("damaged O\n")
    assert read_corpus("open/one").train[0].tokens == ("Anna", "flew")


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((200, BODY[:5]), "could not download"),
        ((200, BODY.upper()), "wrong checksum"),
        ((404, BODY), "HTTP status 404"),
    ],
)
def test_a_failed_download_keeps_nothing_and_can_be_tried_again(server, tmp_path, reply, message):
    server.replies = [reply, (200, BODY)]
    with pytest.raises(InputError, match=message):
        read_corpus("open/one")
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} <= {".lock"}
    assert len(read_corpus("open/one").train) == 1
