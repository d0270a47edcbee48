import json
import os
import select
import shutil
import signal
import subprocess
import sys

import pyte
import pytest

from lightdal.corpus import Sentence
from lightdal.corpus.sample import generate
from lightdal.project import Project, Workspace

LABELS = "PER,LOC,ORG,MISC"
PATIENCE = 60


@pytest.fixture(scope="session")
def gold():
    """Tags by tokens, for 400 generated sentences."""
    return {tuple(tokens): tuple(tags) for tokens, tags in generate("en", "train")[:400]}


def shrink(patch):
    """With fewer rich features, taggers train in half the time."""
    for name, size in {"UPPER": 256, "MEANS": 32, "LANDMARKS": 32}.items():
        patch.setattr(f"lightdal.encoders.detail.{name}", size)


@pytest.fixture(scope="module")
def features_like_pristine():
    """For a whole file, so that the projects of its own fixtures get them too."""
    with pytest.MonkeyPatch.context() as patch:
        shrink(patch)
        yield


@pytest.fixture(scope="session")
def pristine(tmp_path_factory, gold):
    folder = tmp_path_factory.mktemp("pristine")
    with pytest.MonkeyPatch.context() as patch:
        shrink(patch)
        Project.init(folder, map(Sentence, gold), LABELS, encoder="hashed")
    return folder


@pytest.fixture
def project(pristine, tmp_path):
    return Project(shutil.copytree(pristine, tmp_path / "project"))


@pytest.fixture
def space(project):
    with Workspace(project) as opened:
        yield opened


@pytest.fixture
def sample_of():
    """A project's evaluation sample, in its order."""

    def sentences(project):
        with Workspace(project) as space:
            return space.store.sentences(space.ledger.text.sample)

    return sentences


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
    """`lightdal annotate` on a pseudo-terminal. `screen` is what a person would see."""

    def __init__(self, folder, *options):
        import termios

        self.master, slave = os.openpty()
        termios.tcsetwinsize(slave, (40, 400))
        self.process = subprocess.Popen(
            [sys.executable, "-m", "lightdal", "annotate", folder, *options],
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env=os.environ | {"TERM": "xterm", "PYTHONUTF8": "1"},
            # A shell's background job ignores Ctrl-C, and so would its children.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        os.close(slave)
        self.raw, self.display = b"", pyte.Screen(400, 40)
        self.stream = pyte.ByteStream(self.display)
        self.read("Enter for")

    @property
    def screen(self):
        return "\n".join(line.rstrip() for line in self.display.display).strip()

    def read(self, awaited=None):
        """Until that shows and no more is coming, or the command has ended."""
        while True:
            shown = awaited and awaited in self.screen
            if not select.select([self.master], [], [], 0.05 if shown else PATIENCE)[0]:
                assert shown, self.screen
                break
            try:
                more = os.read(self.master, 1 << 16)
            except OSError:
                more = b""
            if not more:
                break
            self.raw += more
            self.stream.feed(more)
        return self.screen

    def press(self, keys, awaited=None):
        os.write(self.master, keys.encode())
        return self.read(awaited)

    def quit(self):
        self.press("q")
        assert self.process.wait() == 0, self.screen


@pytest.fixture
def terminal():
    if not hasattr(os, "openpty"):
        pytest.skip("needs a pseudo-terminal")
    opened = []

    def start(project, *options):
        opened.append(Terminal(project.folder, *options))
        return opened[-1]

    yield start
    for each in opened:
        each.process.kill()
        each.process.wait()
        os.close(each.master)
