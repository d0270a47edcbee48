"""What any release stored still opens whole, and what a later one stores is refused."""

import json
import re
import sqlite3
import zipfile
from contextlib import closing
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import pytest
import torch

from lightdal import InputError

from . import behaviour

STORED = Path(__file__).with_name("stored")
VERSIONS = sorted(path.stem for path in STORED.glob("*.zip"))
CHECKPOINTS = [name for name in behaviour.CHECKS if name.endswith("Module")]
FORMATS = {
    "project": ("project.record.store", "project/project.db"),
    "crf": ("taggers.text", "crf/tagger.json"),
    "guided": ("guided.saved", "guided/tagger/guided.json"),
    "packaged": ("takeaway.digest", "best/encoder/digest.json"),
    "policy": ("pal.policy", "policy/policy.json"),
    "ranker": ("ranker.scorer", "ranker/ranker.json"),
    "sentences.json": ("active.results", "sentences.json"),
} | {name: ("modules.checkpoints", f"{name}/last.ckpt") for name in CHECKPOINTS}
"""The module that has each one's `FORMAT`, and the file that carries it."""


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PL_GLOBAL_SEED", "0")  # So that what seed_everything sets is undone.

    def into_the_working_folder(release):
        with zipfile.ZipFile(STORED / f"{release}.zip") as archive:
            archive.extractall()

    return into_the_working_folder


def recorded(release):
    return json.loads((STORED / f"{release}.json").read_text("utf-8"))


def differences(then, now, where=""):
    """New keys are allowed. Numbers may differ by as much as two CPUs' rounding does."""
    if isinstance(then, dict) and isinstance(now, dict):
        pairs = {key: (value, now.get(key, "missing")) for key, value in then.items()}
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        pairs = dict(enumerate(zip(then, now, strict=True)))
    else:
        near = pytest.approx(then, rel=1e-3, abs=1e-4, nan_ok=True) if type(then) is float else then
        return [] if now == near else [f"{where}: {then!r} became {now!r}"]
    return [line for key, pair in pairs.items() for line in differences(*pair, f"{where}/{key}")]


@pytest.mark.parametrize(("release", "name"), [(v, name) for v in VERSIONS for name in recorded(v)])
def test_it_opens_whole(release, name, unpack):
    unpack(release)
    assert differences(recorded(release)[name], behaviour.observe(name)) == []


def test_a_loss_would_be_noticed(unpack):
    unpack("0.1.0")
    with closing(sqlite3.connect("project/project.db")) as store:
        store.executescript(
            "DROP TRIGGER no_update_of_answers;"
            "UPDATE answers SET origins = replace(origins, 'guide', 'expert')"
        )
    lost = differences(recorded("0.1.0")["project"], behaviour.observe("project"))
    assert any(line.startswith("/status/guide_labels") for line in lost)
    assert any("/origins" in line for line in lost)
    assert differences({"a": [1.0, 2.0], "b": 1}, {"a": [1.0001, 2.01]}) == [
        "/a/1: 2.0 became 2.01",
        "/b: 1 became 'missing'",
    ]


def test_this_version_has_a_full_set():
    assert version("lightdal") in VERSIONS, "run: python -m tests.compatibility.make_stored"
    assert set(recorded(version("lightdal"))) == set(behaviour.CHECKS)


def swap_format(path, number):
    """Gives the file this format number, and returns the one that it had."""
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as store:
            (old,) = store.execute("PRAGMA user_version").fetchone()
            store.execute(f"PRAGMA user_version = {number}")
    elif path.suffix == ".ckpt":
        checkpoint = torch.load(path, weights_only=True)
        ours = checkpoint["state_dict"].get("_extra_state", checkpoint)["lightdal"]
        old, ours["format"] = ours["format"], number
        torch.save(checkpoint, path)
    else:
        old = (fields := json.loads(path.read_text("utf-8")))["format"]
        path.write_text(json.dumps(fields | {"format": number}), "utf-8")
    return old


@pytest.mark.parametrize("name", FORMATS)
def test_the_format_is_stamped_and_the_next_is_refused(name, unpack):
    unpack(version("lightdal"))
    module, path = FORMATS[name]
    today = import_module(f"lightdal.{module}").FORMAT
    assert swap_format(Path(path), today + 1) == today, "a new format needs a new stored set"
    with pytest.raises(InputError, match=f"format {today + 1}, newer .* upgrade lightdal"):
        behaviour.observe(name)


def test_the_page_gives_each_format():
    page = (STORED.parents[2] / "docs" / "compatibility.md").read_text("utf-8")
    assert dict(re.findall(r"\| `([\w/]+)\.py` \| (\d+) \|", page)) == {
        module.replace(".", "/"): str(import_module(f"lightdal.{module}").FORMAT)
        for module, _ in FORMATS.values()
    }


@pytest.mark.parametrize("release", VERSIONS)
def test_no_file_says_where_it_was_made(release):
    path = re.compile(rb"/(?:home|Users|root|tmp|var|work|usr|opt)/|site-packages")
    with zipfile.ZipFile(STORED / f"{release}.zip") as archive:
        assert [name for name in archive.namelist() if path.search(archive.read(name))] == []
    assert not path.search((STORED / f"{release}.json").read_bytes())
