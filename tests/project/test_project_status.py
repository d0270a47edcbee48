import json

import numpy as np
import pytest
from seqeval.metrics import classification_report

from lightdal import Workspace, load_tagger
from lightdal.cli import main
from lightdal.corpus import Packed, TagSet
from lightdal.project.learning.evaluation import BootstrapScore, Sample
from lightdal.taggers import Lattice


def split(project, gold):
    with Workspace(project) as space:
        sample = space.store.words(space.ledger.text.sample)
    return sample, [tokens for tokens in gold if tokens not in sample]


@pytest.fixture
def teach(project, gold, jsonl):
    return lambda part: project.teach(jsonl({"tokens": t, "tags": gold[t]} for t in part))


def test_a_new_project_has_no_score(project, capsys):
    assert main(["status", str(project.folder), "--json"]) == 0
    status = json.loads(capsys.readouterr().out)
    assert (status["labelled_sentences"], status["f1"], status["curve"]) == (0, None, [])
    assert main(["status", str(project.folder)]) == 0
    assert "There is no score" in capsys.readouterr().out


def test_the_sample_is_never_trained_on(project, gold, teach):
    teach(split(project, gold)[0])
    assert not load_tagger(project.folder / "tagger").head.model.weights.any()
    assert project.status()["labelled_evaluation_sentences"] == 40


def test_scores_are_seqevals_for_the_saved_tagger(project, gold, teach, capsys):
    sample, rest = split(project, gold)
    teach(sample + rest[:40])
    tagged = load_tagger(project.folder / "tagger").tag(sample)
    expected = classification_report(
        [list(gold[t]) for t in sample],
        [list(s.tags) for s in tagged],
        output_dict=True,
        zero_division=0,
    )
    status = project.status()
    for name, ours in (status["by_type"] | {"micro avg": status["f1"]}).items():
        assert ours["score"] == pytest.approx(expected[name]["f1-score"])
        assert ours["support"] == expected[name]["support"]
        assert ours["low"] <= ours["score"] <= ours["high"] > ours["low"]
    assert [point["sentences"] for point in status["curve"]] == list(range(5, 45, 5))
    assert status["curve"][-1]["tokens"] == sum(map(len, rest[:40]))
    assert status["expert_labels"] == sum(map(len, sample + rest[:40]))
    curve = status["curve"]
    assert status["gain"]["value"] == pytest.approx(curve[7]["score"] - curve[3]["score"])
    main(["status", str(project.folder)])
    assert f"{100 * status['f1']['score']:.1f}" in capsys.readouterr().out


def test_labels_pay_while_there_are_few(project, gold, teach):
    sample, rest = split(project, gold)
    teach(sample + rest[:24])
    assert project.status()["more_labels_pay"] is True


def test_labels_stop_paying_once_the_task_is_learned(project_of, jsonl):
    texts = [f"Anna counted {n} sheep" for n in range(200)]
    project = project_of("\n".join(texts), evaluation=40)
    project.teach(jsonl({"text": t, "spans": [[0, 4, "PER"]]} for t in texts))
    status = project.status()
    assert status["more_labels_pay"] is False
    assert status["f1"]["low"] < status["f1"]["score"] == 1
    assert status["by_type"]["LOC"]["score"] is None


class Echo:
    """Predicts whatever the features say."""

    def predict(self, features):
        return Lattice(features.values, features.offsets, np.zeros((3, 3), np.float32))


def test_intervals_cover_the_true_f1():
    """Tokens are entities with probability 0.2, found with 0.8; others are mistaken with 0.05."""
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        gold = (rng.random((50, 5)) < 0.2).astype(np.int32)
        found = rng.random(gold.shape) < np.where(gold, 0.8, 0.05)
        features = Packed.of(list(np.eye(3, dtype=np.float32)[found.astype(int)]))
        f1 = BootstrapScore.of(
            Sample(list(gold), TagSet(("A",))).f1(Echo().predict(features))[:, -1]
        )
        covered.append(f1.low <= 0.8 <= f1.high)
    assert 0.91 <= np.mean(covered) <= 0.99
