import json
import logging
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

from lightdal import InputError, load_tagger
from lightdal.active import Budget, query
from lightdal.corpus import FORMATS
from lightdal.experiment.strategies import NAMES
from lightdal.project import Project
from lightdal.project.learning.variety import Varied
from lightdal.project.record.sketches import HASHES, sketch


@pytest.mark.parametrize("strategy", NAMES)
def test_batches_keep_the_budget_and_never_repeat(project, label_round, tmp_path, strategy):
    label_round(project, 8, strategy="random")
    first = project.select(150, tmp_path / "a", unit="tokens", strategy=strategy)
    second = project.select(7, tmp_path / "b", strategy=strategy)
    assert 140 <= sum(map(len, first)) <= 150
    assert len(second) == 7
    assert not {s.id for s in first} & {s.id for s in second}
    assert project.status()["out_sentences"] == len(first) + 7


def test_a_large_budget_takes_what_remains_and_says_so(project, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    project.select(10, tmp_path / "a")
    assert len(project.select(1000, tmp_path / "b", strategy="random")) == 390
    assert "the last 610 sentences" in caplog.text
    assert project.select(5, tmp_path / "c") == []
    assert "--release" in caplog.text
    assert len(project.select(5, tmp_path / "c", release=True)) == 5
    assert project.status()["out_sentences"] == 5


@pytest.mark.parametrize(("budget", "batches"), [(1, 8), (20, 2)])
def test_the_sample_gets_a_quarter_in_its_own_order(project, sample_of, tmp_path, budget, batches):
    sample = [s.id for s in sample_of(project)]
    sent = {
        s.id
        for _ in range(batches)
        for s in project.select(budget, tmp_path / "a", strategy="random")
    }
    assert len(sample) == 40
    assert sent & set(sample) == set(sample[: budget * batches // 4])


def test_suggestions_are_the_taggers_and_spare_the_sample(
    project, label_round, sample_of, tmp_path
):
    label_round(project, 40, strategy="random")
    batch, sample = project.select(20, tmp_path / "a.jsonl"), [s.id for s in sample_of(project)]
    assert [s.tags is None for s in batch] == [s.id in sample for s in batch]
    suggested = [s for s in batch if s.tags]
    assert any(s.spans() for s in suggested)
    assert load_tagger(project.folder / "tagger").tag(suggested) == suggested


def test_the_gazetteer_suggests_from_the_first_batch(project_of, tmp_path):
    (tmp_path / "names.tsv").write_text("New York\tLOC\n")
    project = project_of("😀 To New York.\nNothing.", gazetteer=tmp_path / "names.tsv")
    (tmp_path / "names.tsv").unlink()
    project.select(2, tmp_path / "batch.json")
    tasks = json.loads((tmp_path / "batch.json").read_text("utf-8"))
    found = [r["value"] for task in tasks for r in task["predictions"][0]["result"]]
    assert found == [{"start": 5, "end": 13, "text": "New York", "labels": ["LOC"]}]
    assert not any("annotations" in task for task in tasks)
    config = ElementTree.parse(tmp_path / "batch.config.xml")
    assert [label.get("value") for label in config.iter("Label")] == ["PER", "LOC", "ORG", "MISC"]


def test_label_studio_batches_share_one_model_version(project_of, jsonl, tmp_path):
    (tmp_path / "names.tsv").write_text("Oslo\tLOC\n")
    project, versions = project_of("To Oslo.\nBo ran.", gazetteer=tmp_path / "names.tsv"), set()
    for _ in range(2):
        (sentence,) = project.select(1, tmp_path / "batch.json")
        (task,) = json.loads((tmp_path / "batch.json").read_bytes())
        versions.add(task["predictions"][0]["model_version"])
        project.teach(jsonl([{"text": sentence.text, "spans": []}]))
    assert len(versions) == 1


@pytest.mark.parametrize("strategy", ["longest", "random", "ranker"])
def test_near_copies_only_get_what_is_left(project_of, tmp_path, strategy):
    ticker = "Shares of {} rose {} percent in early trading on the Paris exchange today."
    copies = [ticker.format(f"Firm{chr(97 + i % 26)}", i) for i in range(120)]
    others = ["Anna sleeps.", "Rain fell on Oslo!", "Who is Bo?", "Cy won twice"]
    project = project_of("\n".join(copies + others))
    batch = project.select(5, tmp_path / "a", strategy=strategy)
    assert {s.text for s in batch} > set(others)
    assert len(project.select(9, tmp_path / "a", strategy=strategy, release=True)) == 9


def test_a_strategy_that_proposes_only_copies_still_fills_the_batch(small_task):
    class OneAtATime:
        def propose(self, learner, size):
            return np.sort(learner.candidates())[:1]

    learner, _ = small_task.start(Budget(3), np.random.default_rng(0))
    texts = [["abcdefghij"[n // 5 % 10]] for n in range(len(learner.pool))]
    sketches = np.array([list(sketch(words)) for words in texts], np.uint8)
    assert query(learner, Varied(OneAtATime(), sketches), 3).tolist() == [0, 5, 10]


def test_sketches_estimate_the_share_of_common_words():
    rng, errors = np.random.default_rng(0), []
    words = [a + b for a in "abcde" for b in "vwxyz"]
    for _ in range(200):
        a, b = (set(rng.choice(words, rng.integers(1, 40))) for _ in "ab")
        agreement = sum(x == y for x, y in zip(sketch(a), sketch(b), strict=True)) / HASHES
        errors.append(agreement - len(a & b) / len(a | b))
    assert np.abs(errors).mean() < 0.07


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("trained", [False, True])
def test_a_batch_that_nobody_touched_teaches_nothing(
    project, label_round, tmp_path, format, trained
):
    before = label_round(project, 20, strategy="random").added if trained else 0
    project.select(8, tmp_path / "untouched", format=format, strategy="random")
    assert project.teach(tmp_path / "untouched").notes
    status = project.status()
    assert (status["labelled_sentences"], status["out_sentences"]) == (before, 8)


def test_work_in_a_batch_file_is_not_written_over(project, tmp_path):
    batch = tmp_path / "batch.conll"
    project.select(4, batch)
    batch.write_text(edited := batch.read_text().replace("\tO", "\tB-PER", 1))
    with pytest.raises(InputError, match="never imported"):
        project.select(4, batch)
    assert batch.read_text() == edited
    assert project.teach(batch).added == 1
    assert len(project.select(4, batch)) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 0}, "at least 1"),
        ({"unit": "words"}, "unknown budget unit"),
        ({"strategy": "best"}, "choose from random"),
        ({"strategy": "pal", "policy": "."}, "not a saved policy"),
        ({"strategy": "entropy", "policy": "."}, "not with entropy"),
        ({"format": "csv"}, "unknown format"),
        ({"out": "project.db"}, "belongs to the project"),
        ({"out": "tagger/tagger.json"}, "belongs to the project"),
        ({"out": "."}, "is a folder"),
        ({"out": "-"}, "name a file"),
    ],
)
def test_bad_options_send_nothing_out(project, monkeypatch, options, message):
    monkeypatch.chdir(project.folder)
    with pytest.raises(InputError, match=message):
        project.select(**{"budget": 3, "out": "batch"} | options)
    assert project.status()["out_sentences"] == 0


@pytest.mark.parametrize("state", ["paper", "ranker"])
def test_a_pal_policy_chooses_the_batch(state, project, label_round, tmp_path, monkeypatch):
    import torch

    from lightdal import read_corpus
    from lightdal.active.dataset import Dataset
    from lightdal.active.task import Setup
    from lightdal.corpus import Corpus
    from lightdal.pal.policy import Policy
    from lightdal.pal.settings import Settings
    from lightdal.pal.stream import Stream

    tasks = Setup("hashed").prepare(Dataset.checked("de", Corpus(read_corpus("sample/de").dev)))
    label_round(project, 8)
    batches = []
    for turn, seed in enumerate((0, 0, 1)):
        policy, generator = (
            Policy.untrained(tasks, Settings(state=state), 0),
            torch.Generator().manual_seed(seed),
        )
        for weights in policy.network.parameters():
            torch.nn.init.normal_(weights, std=0.1, generator=generator)
        policy.save(tmp_path / "policy")
        copy = Project(shutil.copytree(project.folder, tmp_path / str(turn)))
        batches.append({s.id for s in copy.select(8, tmp_path / "a", policy=tmp_path / "policy")})
    assert len(batches[0]) == 8
    assert batches[0] == batches[1] != batches[2]

    read, score = [], Stream.score
    monkeypatch.setattr(Stream, "score", lambda *given: read.extend(given[2]) or score(*given))
    monkeypatch.setattr("lightdal.project.learning.policy.STREAM", 50)
    assert len(project.select(8, tmp_path / "a", policy=tmp_path / "policy")) == 8
    assert len(set(read)) == 50
