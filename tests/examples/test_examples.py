import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PL_GLOBAL_SEED", "0")  # So that what seed_everything sets is undone.
    return lambda name: runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")


def test_the_crf_learns_in_a_foreign_module(run):
    assert run("crf_in_your_module.py")["scores"]["f1"] > 0.3


def test_the_tagger_finds_a_drug_it_never_saw(run):
    spans = run("tagger_in_your_trainer.py")["sentence"].spans()
    assert spans == [(5, 10, "DOSE"), (14, 21, "DRUG")]


def test_a_policy_trains_in_a_plain_trainer_and_transfers(run):
    found = run("policy_in_your_trainer.py")
    assert len(found["model"].history) == 2
    runs = {each.strategy: each for each in found["results"].runs}
    assert [each.curve[-1].sentences for each in runs.values()] == [10, 10]
    assert runs["pal"].chosen != runs["random"].chosen


def test_an_own_strategy_and_tagger_are_used(run):
    runs = {(r.strategy, r.seed): r for r in run("own_strategy_and_tagger.py")["results"].runs}
    mine, random = runs["most-entities", 0], runs["random", 0]
    assert mine.chosen[:10] == random.chosen[:10]
    assert mine.curve[-1].tokens > random.curve[-1].tokens
    assert mine.curve[-1].score > mine.curve[0].score


def test_the_docs_link_every_example():
    page = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").rglob("*.md"))
    assert set(re.findall(r"\.\./examples/(\w+\.py)", page)) >= {
        path.name for path in (ROOT / "examples").glob("*.py")
    }
