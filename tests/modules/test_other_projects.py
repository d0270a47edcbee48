"""The modules in somebody else's Trainer and folder."""

import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from lightning import Callback, Trainer
from lightning.pytorch.callbacks import WeightAveraging
from torch.nn.utils import parameters_to_vector
from torch.utils.data import DataLoader, TensorDataset

import lightdal
from lightdal import InputError
from lightdal.report import Results, curve_area

DATA = {"encoder": "hashed", "dimensions": 16}
TERMS = {"budget": 4, "seeds": 2, "baselines": ["random"], "effort": "quick"}
KINDS = ["dqn", "ranker", "leaqi", "tagger", "difference"]
MINE = [
    "results.json",
    "report.html",
    "predictions.jsonl",
    "config.yaml",
    "plots/a.png",
    "taggers/nl/tagger.json",
    "tagger/notes.txt",
    "lightdal-1/results.json",
    "lightdal-1/predictions.jsonl",
    "lightdal-2",
]


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Drawing takes seconds, and tests/cli/test_fit.py looks at the plots.
    monkeypatch.setattr("lightdal.report.plots.plots", lambda _: [])
    monkeypatch.setattr("lightdal.report.training.training_plots", lambda _: [])


def trainer(**options):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    return Trainer(
        accelerator="cpu", enable_checkpointing=False, **{"max_epochs": 1} | quiet | options
    )


@pytest.fixture(scope="module")
def make(small_corpus):
    """An untrained module of some kind, and its data."""
    english, dutch = small_corpus("en", 30), small_corpus("nl", 30)

    def make(kind, targets=(dutch,)):
        if kind == "difference":
            rows = TensorDataset(torch.randn(8, 3), torch.arange(8) % 2, torch.arange(8) < 4)
            return lightdal.DifferenceModule(3, 2), DataLoader(rows, batch_size=4)
        if kind == "tagger":
            return lightdal.TaggerModule(**DATA), lightdal.TaggerDataModule(english)
        if kind == "leaqi":
            data = lightdal.StreamDataModule(english, guide="gazetteer:sample/en", **DATA)
            return lightdal.LeaqiModule(), data
        module = lightdal.DQNModule(batch_size=4) if kind == "dqn" else lightdal.RankerModule()
        return module, lightdal.TransferDataModule([english], targets, **DATA, **TERMS)

    return make


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def scores_of(module, data, **options):
    (scores,) = trainer(**options).test(module, data, verbose=False)
    return scores


@pytest.mark.parametrize("kind", KINDS)
def test_every_stage_spares_the_users_files_and_test_returns_scores(kind, make):
    for path in map(Path, MINE):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    before, (module, data) = contents(), make(kind)
    stock = trainer(callbacks=[lightdal.PredictionWriter()] * (kind == "tagger"))
    stock.fit(module, data)
    (scores,) = stock.test(module, data, verbose=False)
    if kind in ("tagger", "difference"):
        assert stock.validate(module, data, verbose=False)[0]
        assert stock.predict(module, data)
    assert scores[{"tagger": "test/f1", "difference": "test/accuracy"}.get(kind, "test/score")] >= 0
    assert before.items() <= contents().items()
    new = {path.relative_to("lightdal-3").parts[0] for path in contents().keys() - before.keys()}
    report = {"results.json", "report.html", "taggers", "finished"}
    expected = {"dqn": report, "ranker": report, "tagger": {"predictions.jsonl"}}
    assert new - {".lightdal-written.json"} == expected.get(kind, set())


def test_a_test_returns_the_means_of_its_report(make, small_corpus):
    module, data = make("ranker", [small_corpus("nl", 30), small_corpus("de", 30)])
    trainer().fit(module, data)
    scores, runs = scores_of(module, data), Results.load("results.json").runs
    groups = {"": [run for run in runs if run.strategy == "ranker"]}
    for run in runs:
        groups.setdefault(f"/{run.strategy}", []).append(run)
        groups.setdefault(f"/{run.strategy}/{run.target}", []).append(run)
    expected = {}
    for name, group in groups.items():
        expected[f"test/score{name}"] = np.mean([run.curve[-1].score for run in group])
        expected[f"test/area{name}"] = np.mean([curve_area(run, 4) for run in group])
    assert scores == pytest.approx(expected)
    assert scores["test/score/ranker"] != scores["test/score/random"]


def test_a_report_is_replaced_by_the_next_until_somebody_changes_it(make, small_corpus, caplog):
    def target_in(folder):
        return Results.load(Path(folder, "results.json")).runs[0].target

    module, dutch = make("ranker")
    german = make("ranker", [small_corpus("de", 30)])[1]
    trainer().fit(module, dutch)
    for data, target in ((dutch, "nl"), (german, "de")):
        scores_of(module, data, default_root_dir="run")
        assert target_in("run") == target
    Path("run/report.html").write_text("with my remarks")
    scores_of(module, dutch, default_root_dir="run")
    assert (target_in("run"), target_in("run/lightdal-1")) == ("de", "nl")
    assert Path("run/report.html").read_text() == "with my remarks"
    assert "already has report.html, so the output goes to" in caplog.text


def test_predictions_replace_only_their_own_file_or_one_that_is_named(make):
    def predict(word, **options):
        writer = lightdal.PredictionWriter(**options)
        trainer(callbacks=[writer]).predict(module, DataLoader([[word]], collate_fn=list))

    def written():
        return {str(p): json.loads(x)["tokens"] for p, x in contents().items() if p.name[0] != "."}

    module, data = make("tagger")
    trainer().fit(module, data)
    predict("one")
    predict("two")
    assert written() == {"predictions.jsonl": ["two"]}
    Path("predictions.jsonl").write_text('{"tokens": ["corrected"]}')
    predict("three")
    assert written() == {
        "predictions.jsonl": ["corrected"],
        "lightdal-1/predictions.jsonl": ["three"],
    }
    predict("four", out="predictions.jsonl")
    assert written()["predictions.jsonl"] == ["four"]


COPIES = [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]


@pytest.mark.parametrize("kind", KINDS)
def test_a_fitted_module_and_its_data_can_be_copied(kind, make):
    class Snapshots(Callback):  # A local class cannot be pickled, so neither can the trainer.
        def on_train_batch_end(self, trainer, module, outputs, batch, batch_idx):
            if not batch_idx:
                self.taken = copy.deepcopy(module)

    module, data = make(kind)
    trainer(callbacks=[snapshots := Snapshots()]).fit(module, data)
    assert type(snapshots.taken) is type(module)
    expected = scores_of(module, data)
    for i, copied in enumerate(COPIES):
        twin, twins_data = copied((module, data))
        assert scores_of(twin, twins_data, default_root_dir=f"twin{i}") == expected
    trainer().fit(twin, twins_data)


def test_training_a_copy_leaves_the_original_policy_alone(make):
    module, data = make("dqn")
    (stock := trainer()).fit(module, data)
    before, twin = module.policy.identity(), pickle.loads(pickle.dumps(stock)).lightning_module
    assert twin.policy.identity() == before
    trainer().fit(twin, data)
    assert twin.policy.identity() != before == module.policy.identity()


def test_a_report_is_not_written_to_a_url(make):
    module, data = make("ranker")
    with pytest.raises(InputError, match="is a URL"):
        scores_of(module, data, default_root_dir="memory://run")


@pytest.mark.parametrize("kind", ["tagger", "dqn"])
def test_weights_that_are_made_from_the_data_can_be_averaged(kind, make):
    class Steps(WeightAveraging):
        def should_update(self, step_idx=None, epoch_idx=None):
            return epoch_idx is not None

        def on_train_epoch_end(self, trainer, module):
            super().on_train_epoch_end(trainer, module)
            seen.append(parameters_to_vector(module.parameters()).detach())

    seen, (module, data) = [], make(kind)
    (stock := trainer(max_epochs=2, callbacks=[Steps()])).fit(module, data)
    stock.save_checkpoint("last.ckpt")
    assert not torch.equal(*seen)
    for each in (module, type(module).load_from_checkpoint("last.ckpt", weights_only=True)):
        torch.testing.assert_close(parameters_to_vector(each.parameters()), sum(seen) / 2)


def test_the_ranker_learns_in_any_precision_and_refuses_to_accumulate(make):
    module, data = make("ranker")
    with pytest.raises(InputError, match="use pairs, not accumulate_grad_batches"):
        trainer(accumulate_grad_batches=2).fit(module, data)
    trainer(precision="bf16-true").fit(module, data)
    assert len(module.history) == 1
