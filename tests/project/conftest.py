import json
import os
import re
import select
import shutil
import signal
import subprocess
import sys

import pytest

from lightdal.corpus import Sentence
from lightdal.corpus.sample import generate
from lightdal.project import Project

LABELS = "PER,LOC,ORG,MISC"
ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


@pytest.fixture(scope="session")
def gold():
    """Tags by tokens, for 400 generated sentences."""
    return {tuple(tokens): tuple(tags) for tokens, tags in generate("en", "train")[:400]}


@pytest.fixture(scope="session")
def pristine(tmp_path_factory, gold):
    folder = tmp_path_factory.mktemp("pristine")
    Project.init(folder, map(Sentence, gold), LABELS, encoder="hashed")
    return folder


@pytest.fixture
def project(pristine, tmp_path):
    return Project(shutil.copytree(pristine, tmp_path / "project"))


@pytest.fixture
def project_of(tmp_path):
    """Makes a project of raw text, without an evaluation sample unless asked."""

    def make(text, name="small", **options):
        (tmp_path / "raw.txt").write_text(text, "utf-8", newline="")
        options = {"encoder": "hashed", "evaluation": 0} | options
        return Project.init(tmp_path / name, tmp_path / "raw.txt", LABELS, **options)

    return make


@pytest.fixture
def jsonl(tmp_path):
    def write(rows, name="answers.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
        return tmp_path / name

    return write


@pytest.fixture
def exported(tmp_path):
    def rows(project):
        project.export(tmp_path / "exported.jsonl")
        return list(map(json.loads, (tmp_path / "exported.jsonl").read_bytes().splitlines()))

    return rows


@pytest.fixture
def label_round(gold, jsonl, tmp_path):
    """Select, add the right tags to each row as a script would, and teach."""

    def go(project, budget, **options):
        project.select(budget, tmp_path / "batch.jsonl", **options)
        rows = map(json.loads, (tmp_path / "batch.jsonl").read_bytes().splitlines())
        return project.teach(jsonl([row | {"tags": gold[tuple(row["tokens"])]} for row in rows]))

    return go


class Terminal:
    """`lightdal annotate` on a pseudo-terminal. `screen` is the last question, without styles."""

    def __init__(self, folder):
        self.master, slave = os.openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "lightdal", "annotate", folder],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=os.environ | {"TERM": "xterm", "COLUMNS": "500", "PYTHONUTF8": "1"},
            # A shell's background job ignores Ctrl-C, and so would its children.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        os.close(slave)
        self.raw = b""
        self.read()

    def read(self):
        """Up to the next prompt, or to the end."""
        start = len(self.raw)
        self.screen = ""
        while not re.search(r"Enter for .* >\s*$", self.screen):
            assert select.select([self.master], [], [], 300)[0], self.screen
            try:
                self.raw += (more := os.read(self.master, 1 << 16))
            except OSError:
                more = b""
            self.screen = ESCAPES.sub("", self.raw[start:].decode(errors="replace"))
            if not more:
                break
        return self.screen

    def press(self, key):
        os.write(self.master, key.encode())
        return self.read()

    def quit(self):
        self.press("q")
        assert self.process.wait() == 0, self.screen


@pytest.fixture
def terminal():
    if not hasattr(os, "openpty"):
        pytest.skip("needs a pseudo-terminal")
    opened = []

    def start(project):
        opened.append(Terminal(project.folder))
        return opened[-1]

    yield start
    for each in opened:
        each.process.kill()
        each.process.wait()
        os.close(each.master)
