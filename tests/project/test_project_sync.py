"""`lightdal sync`, against a stand-in and, with LIGHTDAL_LABEL_STUDIO, against a real server.

test_project_label_studio.py says how to install that. It also needs the extra `label-studio`.
"""

import copy
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import nullcontext, suppress
from itertools import count
from urllib.request import ProxyHandler, build_opener

import pytest

from lightdal import load_tagger
from lightdal.cli import main
from lightdal.project import studio
from lightdal.project.studio_client import KEY, Studio
from lightdal.project.workspace import Workspace

PROGRAM = os.environ.get("LIGHTDAL_LABEL_STUDIO")
EMAIL = "test@example.com"
TOWNS = ["Oslo", "Lima", "Quito", "Accra", "Hanoi", "Perth", "Turin", "Cork", "Bern", "Pune"]
TEXT = "".join(f"😀 Zelda Quill went to {town}.\n" for town in TOWNS)


class StandIn:
    """What `Studio` does, and what a person does there, in memory."""

    url, number = "http://127.0.0.1", 1

    def __init__(self):
        self.config, self.held, self.numbers = None, {}, count(1)

    def open(self, mark, title, config):
        self.config = self.config or config
        return self.config

    def configure(self, config):
        self.config = config

    def tasks(self):
        return copy.deepcopy(list(self.held.values()))

    def add(self, tasks):
        for task, id in zip(copy.deepcopy(tasks), self.numbers, strict=False):
            self.held[id] = {"id": id, "annotations": [], "predictions": [], **task}

    def remove(self, task):
        del self.held[task["id"]]

    def suggest(self, task, result):
        self.held[task["id"]]["predictions"] = [{"result": result}]

    def predicted(self, task):
        return [each["result"] for each in self.held[task["id"]]["predictions"]]

    def annotate(self, task, **annotation):
        self.held[task["id"]]["annotations"].append(annotation | {"completed_by": EMAIL})


class Real(Studio):
    """The newest project of a real server, as a person there sees it."""

    def tasks(self):
        self.number = max(each.id for each in self.client.projects.list())
        return super().tasks()

    @property
    def config(self):
        return self.client.projects.get(self.number).label_config

    def predicted(self, task):
        project = self.client.projects.get(self.number)
        found = self.client.tasks.get(str(task["id"])).predictions
        shown = [each for each in found if each.model_version == project.model_version]
        return [each.result for each in shown if project.show_collab_predictions]

    def annotate(self, task, **annotation):
        self.client.annotations.create(task["id"], **annotation)


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """Its address, a legacy token and a personal access token."""
    if not PROGRAM:
        pytest.skip("needs LIGHTDAL_LABEL_STUDIO")
    sdk, home = pytest.importorskip("label_studio_sdk"), tmp_path_factory.mktemp("studio")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port, token = probe.getsockname()[1], secrets.token_hex(20)
    url = f"http://127.0.0.1:{port}"
    options = f"--no-browser --internal-host 127.0.0.1 -p {port} --enable-legacy-api-token"
    user = f"--username {EMAIL} --password {token} --user-token {token}"
    settings = dict.fromkeys(["COLLECT_ANALYTICS", "LATEST_VERSION_CHECK"], "false")
    settings |= dict.fromkeys(["SENTRY_DSN", "FRONTEND_SENTRY_DSN", "PYTHONPATH"], "")
    settings |= dict.fromkeys(["XDG_CONFIG_HOME", "XDG_DATA_HOME"], str(home))
    command = [PROGRAM, "start", *options.split(), *user.split(), "--data-dir", home / "data"]
    with (home / "log").open("w") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | settings)
    try:
        while server.poll() is None:
            with suppress(OSError), build_opener(ProxyHandler({})).open(f"{url}/health"):
                break
            time.sleep(0.5)
        client = sdk.LabelStudio(base_url=url, api_key=token)
        yield Real(client, url), client.tokens.create().token
    finally:
        server.kill()
        server.wait()


@pytest.fixture(params=["stand-in", "real"])
def there(request, monkeypatch):
    if request.param == "real":
        server, personal_token = request.getfixturevalue("real")
        monkeypatch.setenv(KEY, personal_token)
    else:
        server = StandIn()
        monkeypatch.setattr(studio, "connect", lambda url: nullcontext(server))
    return server


def sync(project, there, budget=4):
    return main(["sync", str(project.folder), "--label-studio", there.url, "--budget", str(budget)])


def zelda(label):
    value = {"start": 2, "end": 13, "text": "Zelda Quill", "labels": [label]}
    return [{"from_name": "label", "to_name": "text", "type": "labels", "value": value}]


def ids(tasks):
    return sorted(task["data"]["lightdal_id"] for task in tasks)


def state(project):
    with Workspace(project.folder) as space:
        return sorted(space.out()), [c for c in space.history() if c.kind != "release"]


def test_rounds_pull_retrain_and_top_up(there, project_of, exported):
    project = project_of(TEXT)
    assert sync(project, there) == 0
    answered, skipped, *waiting = first = there.tasks()
    before = state(project)
    assert sync(project, there) == 0
    assert (ids(there.tasks()), state(project)) == (ids(first), before)
    assert before[0] == ids(first)

    there.annotate(answered, result=zelda("PER"))
    there.annotate(skipped, result=[], was_cancelled=True)
    assert sync(project, there) == 0
    waiting = [task for task in there.tasks() if not task["annotations"]]
    assert len(set(ids(there.tasks()))) == 6
    assert state(project)[0] == ids(waiting)
    for task in waiting:  # The old ones and the new ones.
        [result] = there.predicted(task)
        assert [each["value"] for each in result] == [zelda("PER")[0]["value"]]
    assert [row["tags"][:3] for row in exported(project)] == [["O", "B-PER", "I-PER"]]
    assert list(project.status()["annotators"]) == [EMAIL]
    assert load_tagger(project.folder / "tagger").head.model.weights.any()
    before = state(project)
    assert sync(project, there) == 0
    assert state(project) == before

    assert main(["labels", str(project.folder), "--rename", "PER=Person", "--drop", "ORG"]) == 0
    assert sync(project, there) == 0
    assert ['"Person"' in there.config, '"ORG"' in there.config] == [True, False]
    there.annotate(waiting[0], result=zelda("Person"))
    assert sync(project, there, budget=99) == 0
    assert [row["tags"][1] for row in exported(project)] == ["B-Person"] * 2
    assert len(there.tasks()) == len(set(ids(there.tasks()))) == len(TOWNS)


@pytest.mark.parametrize("step", ["open", "tasks", "suggest", "add"])
@pytest.mark.parametrize("reached", [False, True])
def test_a_round_that_is_cut_short_is_made_good(there, project_of, monkeypatch, step, reached):
    project, client = project_of(TEXT), Studio if isinstance(there, Real) else StandIn
    whole = getattr(client, step)

    def cut_short(*arguments):
        if reached:
            whole(*arguments)
        raise KeyboardInterrupt

    for answers in range(2):
        with monkeypatch.context() as patch:
            patch.setattr(client, step, cut_short)
            assert sync(project, there) == 130 or (step, answers) == ("suggest", 0)
        assert sync(project, there) == 0
        tasks = there.tasks()
        assert len(tasks) == len(set(ids(tasks))) == 4 + answers
        assert state(project)[0] == ids(task for task in tasks if not task["annotations"])
        assert project.status()["labelled_sentences"] == answers
        there.annotate(tasks[0], result=zelda("PER"))


def test_an_import_that_arrives_twice_is_cleared_up(there, project_of):
    project = project_of(TEXT)
    assert sync(project, there) == 0
    first = there.tasks()
    there.add([{"data": task["data"]} for task in first] + [{"data": {"text": "Their own."}}])
    there.annotate(max(there.tasks()[:-1], key=lambda task: task["id"]), result=zelda("PER"))
    assert sync(project, there, budget=0) == 0
    assert len(there.tasks()) == 5
    assert project.status()["labelled_sentences"] == 1


def test_a_label_that_the_project_lacks_stops_nobody_else(there, project_of, capsys):
    project = project_of(TEXT)
    assert sync(project, there) == 0
    good, odd, elsewhere, _ = there.tasks()
    there.annotate(good, result=zelda("PER"))
    there.annotate(odd, result=zelda("HERO"))
    with Workspace(project.folder) as space:
        space.submit(space.record(*ids([elsewhere])).sentence)
    assert sync(project, there) == 0
    assert f"no label 'HERO': {there.url}/projects/" in capsys.readouterr().err
    assert elsewhere["id"] not in [task["id"] for task in there.tasks()]
    assert (len(there.tasks()), project.status()["labelled_sentences"]) == (6, 1)
    assert main(["labels", str(project.folder), "--add", "HERO"]) == 0
    assert sync(project, there) == 0
    assert project.status()["entities"]["HERO"] == 1


def test_mistakes_are_named(project, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "label_studio_sdk", None)
    for url, key, message in [
        ("localhost:8080", "a", "is not an address"),
        ("http://127.0.0.1", "", KEY),
        ("http://127.0.0.1", "a", "pip install"),
    ]:
        monkeypatch.setenv(KEY, key)
        assert main(["sync", str(project.folder), "--label-studio", url]) == 2
        assert message in capsys.readouterr().err


def test_a_real_server_refuses(real, project, monkeypatch, capsys):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for url, message in [
            (real[0].url, f"refused the token in {KEY}"),
            (f"{real[0].url}/projects/1", "does not answer as Label Studio does"),
            (f"http://127.0.0.1:{closed.getsockname()[1]}", "cannot reach"),
        ]:
            monkeypatch.setenv(KEY, "wrong")
            assert main(["sync", str(project.folder), "--label-studio", url]) == 2
            assert message in capsys.readouterr().err
