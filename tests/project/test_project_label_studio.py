"""A round trip through a real Label Studio server, which this test starts on loopback.

LIGHTDAL_LABEL_STUDIO names its program:

    python -m venv ../label-studio && ../label-studio/bin/pip install label-studio
    export LIGHTDAL_LABEL_STUDIO=../label-studio/bin/label-studio
"""

import json
import os
import secrets
import socket
import subprocess
import time
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from lightdal import load_tagger
from lightdal.cli import main
from lightdal.corpus import tokenize
from lightdal.project import Project

PROGRAM = os.environ.get("LIGHTDAL_LABEL_STUDIO")
OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}
TEXTS = {
    "confirmed": "😀👩‍🔬 Anna Berg flew\r\nto 🇳🇴 Oslo today.",
    "corrected": "🎉 Rain\r\nfell on <b>Lima</b> and Oslo.",
    "emptied": "An Oslo sandwich, please.",
    "skipped": "Anna Berg is hard to place.",
    "unread": "Nobody looked at Oslo.",
}

pytestmark = pytest.mark.skipif(not PROGRAM, reason="needs LIGHTDAL_LABEL_STUDIO")


@pytest.fixture
def api(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token, opener = secrets.token_hex(20), build_opener(ProxyHandler({}))

    def call(path, body=None):
        headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        with opener.open(Request(f"http://127.0.0.1:{port}{path}", data, headers)) as response:
            return response.read()

    command = [PROGRAM, "start", "--no-browser", "--internal-host", "127.0.0.1", "-p", str(port)]
    command += ["--data-dir", tmp_path / "server", "--enable-legacy-api-token"]
    command += ["--username", "test@example.com", "--password", token, "--user-token", token]
    homes = {f"XDG_{kind}_HOME": str(tmp_path / kind) for kind in ("CONFIG", "DATA")}
    with (tmp_path / "server.log").open("w") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | OFFLINE | homes)
    try:
        for _ in range(1200):
            assert server.poll() is None, (tmp_path / "server.log").read_text()
            try:
                call("/health")
                break
            except OSError:
                time.sleep(0.5)
        yield call
    finally:
        server.kill()
        server.wait()


def span(text, name, label):
    value = {"start": text.index(name), "end": text.index(name) + len(name), "labels": [label]}
    return {"from_name": "label", "to_name": "text", "type": "labels", "value": value}


def test_select_import_annotate_export_teach(api, jsonl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "names.tsv").write_text("Anna Berg\tPER\nOslo\tLOC\n")
    # With tokens given, the line ends stay inside their sentences.
    rows = [{"id": n, "text": t, "tokens": tokenize(t).tokens} for n, t in TEXTS.items()]
    jsonl(rows, "texts.jsonl")
    init = "init p --texts texts.jsonl --labels PER,LOC --encoder hashed --gazetteer names.tsv"
    assert main(init.split()) == 0
    assert main(["select", "p", "--budget", "5", "--out", "batch.json"]) == 0

    config = (tmp_path / "batch.config.xml").read_text("utf-8")
    number = json.loads(api("/api/projects", {"title": "trial", "label_config": config}))["id"]
    api(f"/api/projects/{number}/import", (tmp_path / "batch.json").read_bytes())
    export = f"/api/projects/{number}/export?exportType=JSON&download_all_tasks=true"
    tasks = {task["data"]["lightdal_id"]: task["id"] for task in json.loads(api(export))}
    shown = json.loads(api(f"/api/tasks/{tasks['confirmed']}"))
    suggested = shown["predictions"][0]["result"]
    assert shown["data"]["text"] == TEXTS["confirmed"]
    assert [r["value"]["text"] for r in suggested] == ["Anna Berg", "Oslo"]
    answers = {
        "confirmed": {"result": suggested},
        "corrected": {"result": [span(TEXTS["corrected"], "Lima", "LOC")]},
        "emptied": {"result": []},
        "skipped": {"result": [], "was_cancelled": True},
    }
    for name, answer in answers.items():
        api(f"/api/tasks/{tasks[name]}/annotations", answer)

    (tmp_path / "export.json").write_bytes(api(export))
    for _ in range(2):
        assert main(["teach", "p", "export.json"]) == 0
    assert main(["export", "p", "--out", "labels.jsonl"]) == 0
    rows = map(json.loads, (tmp_path / "labels.jsonl").read_bytes().splitlines())
    assert {
        row["text"]: [(row["text"][s["start"] : s["end"]], s["label"]) for s in row["spans"]]
        for row in rows
    } == {
        TEXTS["confirmed"]: [("Anna Berg", "PER"), ("Oslo", "LOC")],
        TEXTS["corrected"]: [("Lima", "LOC")],
        TEXTS["emptied"]: [],
    }
    status = Project("p").status()
    assert (status["skipped_sentences"], status["out_sentences"]) == (1, 1)
    assert load_tagger("p/tagger").head.model.weights.any()
