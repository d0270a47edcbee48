"""The server without a browser: its guards, and requests that are wrong."""

import base64
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from urllib.request import ProxyHandler, build_opener

import pytest

from lightdal.cli import main
from lightdal.project.page.guard import Guard
from lightdal.project.page.routes import ROUTES
from lightdal.project.page.server import STATIC

TEXTS = ["Anna Berg flew to Oslo.", "Rain fell on Lima.", "Nobody came."]


@pytest.fixture(scope="module")
def server(serve):
    return serve(TEXTS)


def test_every_request_needs_the_token(server):
    files = [f"static/{path.relative_to(STATIC)}" for path in STATIC.rglob("*.*")]
    assert server.url == f"http://127.0.0.1:{server.port}/?token={server.token}"
    for path in ["?token=", *files, *(f"api/{route}" for route in ROUTES)]:
        body = "{}" if path.startswith("api") else None
        for wrong in f"/{path}", f"/{'0' * 40}/{path}", f"/%C3%A9/{path}":
            response = server.request(wrong, body)
            assert response.status == 403
            assert server.token not in response.text
    assert server.request(f"/?token={server.token[:-1]}").status == 403
    assert {server.request(f"/{server.token}/{path}").status for path in files} == {200}
    assert server.request(f"/{server.token}/static/../server.py").status == 404


def test_every_response_has_a_strict_policy(server):
    for path in f"/?token={server.token}", "/", f"/{server.token}/missing":
        policy = server.request(path).headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy


@pytest.mark.parametrize(
    ("header", "value", "status"),
    [
        ("Host", "localhost:9000", 200),
        ("Host", "[::1]:9000", 200),
        ("Host", "other.test", 403),
        ("Host", "localhost.other.test", 403),
        ("Host", "[", 403),
        ("Origin", "http://127.0.0.1:{port}", 200),
        ("Origin", "http://127.0.0.1:1", 403),
        ("Origin", "http://other.test", 403),
        ("Origin", "null", 403),
        ("Content-Length", "2000001", 413),
        ("Transfer-Encoding", "chunked", 411),
    ],
)
def test_host_origin_and_size(server, header, value, status):
    headers = {header: value.format(port=server.port)}
    body = "" if status == 411 else "{}"
    assert server.request(f"/{server.token}/api/project", body, headers).status == status


def test_the_names_of_a_server_that_others_may_reach():
    names = ["192.0.2.7:80", f"{socket.gethostname()}:80", "lab.test", "other.test"]
    assert list(map(Guard(None, "", "0.0.0.0")._is_ours, names)) == [True, True, False, False]
    assert Guard(None, "", "lab.test")._is_ours("LAB.test:80")
    assert not Guard(None, "", "127.0.0.1")._is_ours(names[0])


def test_wrong_requests_are_refused_and_change_nothing(server):
    id = server.ask("offer")["offer"]["sentence"]["id"]
    before = server.ask("history", limit=100, answers=True)
    span = {"start": 0, "end": 2, "label": "PER"}
    spans = [
        [span, span],
        [span | {"end": 99}],
        [span | {"start": -1}],
        [span | {"label": "X"}],
        [3],
    ]
    wrong = [
        *(("answer", {"id": id, "spans": each}) for each in spans),
        ("answer", {"id": "missing", "spans": []}),
        ("answer", {"id": id, "spans": [], "name": " "}),
        ("answer", {"id": id, "spans": [], "name": "\ud800"}),
        ("answer", {"id": id, "spans": [], "milliseconds": -1}),
        ("flag", {"id": id, "note": "x" * 2001}),
        ("mark", {"places": [{"id": id, "start": 2, "end": 99}], "label": "PER"}),
        ("undo", {"change": 10**30}),
        ("undo", {"change": 999}),
        ("relabel", {"new": "PER"}),
        ("add", {"file": "..", "content": ""}),
        ("add", {"file": "empty.txt", "content": ""}),
        ("add", {"file": "a.txt", "content": "é"}),
        ("export", {"format": "pdf"}),
        ("search", {"term": "Oslo", "limit": 0}),
        ("tag", {"text": "x" * 20_001}),
    ]
    assert [case for case in wrong if server.post(case[0], **case[1]).status != 400] == []
    for body in "", "[]", "{", '{"name": NaN}', "[" * 100_000:
        assert server.request(f"/{server.token}/api/offer", body).status == 400
    assert server.ask("history", limit=100, answers=True) == before


def test_a_file_is_named_without_its_folders(server):
    content = base64.b64encode(b"Snow fell on Quito.").decode()
    assert server.ask("add", file="../notes.txt", content=content)["added"] == 1
    assert (
        server.ask("search", term="Quito", limit=1)["hits"][0]["sentence"]["document"]
        == "notes.txt"
    )


def test_mistakes_on_the_command_line(server, tmp_path, capsys):
    folder = str(server.folder)
    for arguments, message in [
        ([folder, "--port", str(server.port)], "Choose another --port"),
        ([folder, "--port", "70000"], "port"),
        ([folder, "--port", "0", "--overlap", "2"], "overlap"),
        ([folder, "--port", "0", "--strategy", "best"], "unknown strategy"),
        ([str(tmp_path), "--port", "0"], "project"),
    ]:
        assert main(["serve", *arguments]) == 2
        printed = capsys.readouterr()
        assert message in printed.err
        assert not printed.out


def test_a_new_token_ends_the_old_one_and_ctrl_c_stops(server):
    command = [
        sys.executable,
        "-m",
        "lightdal",
        "serve",
        server.folder,
        "--port",
        "0",
        "--new-token",
    ]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        address = process.stdout.readline().strip()
        build_opener(ProxyHandler({})).open(address).close()
        os.kill(process.pid, signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 0
    assert "?token=" in address
    assert server.token not in address


def test_people_share_a_sentence_only_by_design(serve):
    texts = [f"Train {n} left on time." for n in range(60)]

    def work(name):
        offers = []
        for _ in range(4):
            offers.append(offer := server.ask("offer", name=name)["offer"])
            server.ask("answer", name=name, id=offer["sentence"]["id"], spans=[])
        return [(offer["sentence"]["id"], offer["reason"] == "overlap") for offer in offers]

    server = serve(texts, "PER", "--overlap", "0.5")
    with ThreadPoolExecutor(10) as people:
        given = [pair for pairs in people.map(work, "ABCDEFGHIJ") for pair in pairs]
    assert len(set(given)) == len(given) == 40
    assert {id for id, shared in given if shared} <= {id for id, shared in given if not shared}
    assert any(shared for _, shared in given)
