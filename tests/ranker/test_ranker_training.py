import json
from types import SimpleNamespace

import numpy as np
import pytest

from lightdal import RankerModule, load_tagger
from lightdal.active import HEURISTICS, Budget, active_learning
from lightdal.cli import main
from lightdal.corpus import write_corpus
from lightdal.ranker import load_ranker
from lightdal.ranker.scorer import SHAPE
from lightdal.ranker.search import slope, starting_weights
from lightdal.ranker.trial import CostRounds, Trial

SMALL = "--data.encoder hashed --data.dimensions 16 --data.budget 6 --data.seeds 1 --data.jobs 1"


@pytest.fixture
def run(small_corpus, tmp_path, monkeypatch):
    """Runs a command in a folder with three small corpora."""
    monkeypatch.chdir(tmp_path)
    for name in ("en", "de", "nl"):
        corpus = small_corpus(name)
        for split in corpus.splits:
            write_corpus(corpus.split(split), "conll", tmp_path / name / f"{split}.txt")
    return lambda command: main(command.split())


def fit(out, more):
    corpora = "--data.sources [en,de] --data.targets []"
    return f"fit --config ranker.yaml {SMALL} {corpora} --trainer.default_root_dir {out} {more}"


def results(folder):
    return json.loads((folder / "results.json").read_text())


def test_the_search_climbs_to_a_known_peak():
    rng = np.random.default_rng(0)
    peak, weights = rng.normal(0, 0.5, SHAPE), np.zeros(SHAPE)
    episode = SimpleNamespace(
        untrained=SimpleNamespace(pretrained=False),
        area=lambda ranker: -1e-3 * ((ranker.weights - peak) ** 2).sum(),
    )
    for _ in range(300):
        weights += 100 * slope(weights, [episode] * 10, 0.1, rng)[0]
    np.testing.assert_allclose(weights, peak, atol=0.01)


def test_an_episode_scores_on_other_sentences_and_repeats_itself(small_task):
    episode = Trial.drawn(small_task, Budget(20), np.random.default_rng(0))
    assert len(episode.pool) + len(episode.judge.scored) == len(small_task.pool.features)
    together = np.concatenate([episode.pool.values, episode.judge.scored.values])
    assert sorted(map(bytes, together)) == sorted(map(bytes, small_task.pool.features.values))
    assert 0 < episode.area(HEURISTICS["random"]) == episode.area(HEURISTICS["random"]) < 1


def test_rounds_end_at_their_shares_of_the_budget(small_task):
    learner, expert = small_task.start(Budget(400, "tokens"), np.random.default_rng(0))
    rounds = CostRounds(HEURISTICS["random"], np.array([0.25, 0.5, 1]))
    spent = [expert.tokens for _ in active_learning(learner, rounds, expert, 400)]
    short = np.array([100, 200, 400]) - spent
    assert ((short >= 0) & (short < np.median(learner.pool.lengths))).all()


def test_fit_trains_resumes_exactly_and_reports(run, tmp_path):
    assert run(fit("whole", "--trainer.max_epochs 2 --data.targets [nl]")) == 0
    found, whole = results(tmp_path / "whole"), load_ranker("whole/policy")
    assert [each["strategy"] for each in found["runs"]][:2] == ["ranker", "random"]
    assert [row["generation"] for row in found["training"]] == [1, 2]
    assert (tmp_path / "whole/report.html").is_file()
    assert load_tagger("whole/taggers/nl").labels
    assert whole.sources == ("en", "de")
    assert not np.allclose(whole.weights, starting_weights(), atol=1e-3)

    assert run(fit("parts", "--trainer.max_epochs 1")) == 0
    assert load_ranker("parts/policy").identity() != whole.identity()
    assert run(fit("parts", "--trainer.max_epochs 2 --ckpt_path parts/checkpoints/last.ckpt")) == 0
    assert load_ranker("parts/policy").identity() == whole.identity()
    opened = RankerModule.load_from_checkpoint("parts/checkpoints/last.ckpt", weights_only=True)
    assert opened.policy.identity() == whole.identity()

    tested = fit("tested", "--model.policy whole/policy --data.targets [nl]")
    assert run(tested.replace("fit", "test", 1)) == 0
    assert results(tmp_path / "tested")["runs"] == found["runs"]
    assert not (tmp_path / "tested/policy").exists()
    assert run(fit("parts", "--data.targets [nl]").replace("fit", "test", 1)) == 0
    assert results(tmp_path / "parts")["runs"] == found["runs"]


def test_simulate_and_fit_start_from_a_source_tagger(run, tmp_path):
    """The target has lost one of the source's labels and gained another."""
    assert run("train de --encoder hashed --out source") == 0
    for path in (tmp_path / "de").iterdir():
        path.write_text(path.read_text("utf-8").replace("-MISC", "-AWARD"), "utf-8")
    simulate = "simulate --pool de --test de --strategies ranker --budget 3 --seeds 1"
    assert run(f"{simulate} --source-tagger source --out helped") == 0
    assert run(f"{simulate} --encoder hashed --out alone") == 0
    helped, alone = results(tmp_path / "helped"), results(tmp_path / "alone")
    first = [found["runs"][0]["curve"][0]["score"] for found in (helped, alone)]
    assert min(first[0], helped["zero_label"]["de"]) > first[1] + 0.2
    assert "AWARD" in helped["runs"][0]["final"]["by_type"]

    more = "--data.source_tagger source --data.dimensions null --data.targets [de]"
    assert run(fit("fitted", f"{more} --trainer.max_epochs 1")) == 0
    assert results(tmp_path / "fitted")["zero_label"] == helped["zero_label"]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("--model.pairs 0", "pairs must be a whole number"),
        ("--model.token_budget 0", "budget must be a whole number"),
        ("--model.policy en", "en is not a saved ranker"),
        ("--data.sources []", "nothing to train on"),
    ],
)
def test_a_mistake_gets_a_short_message(run, capsys, more, message):
    assert run(fit("out", more)) == 2
    assert message in capsys.readouterr().err


def test_testing_needs_a_ranker(run, capsys):
    assert run(fit("out", "--data.targets [nl]").replace("fit", "test", 1)) == 2
    assert "no ranker yet" in capsys.readouterr().err
