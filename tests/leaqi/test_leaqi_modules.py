import json
import re

import numpy as np
import pytest
import torch
from lightning import Trainer
from lightning.pytorch.callbacks import ModelCheckpoint
from torch.utils.data import DataLoader, TensorDataset

from lightdal import load_tagger
from lightdal.cli import main
from lightdal.corpus import write_corpus
from lightdal.errors import InputError
from lightdal.modules.difference import DifferenceModule
from lightdal.modules.leaqi import LeaqiModule
from lightdal.modules.stream_data import StreamDataModule


def trainer(**options):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    quiet["enable_checkpointing"] = "callbacks" in options
    return Trainer(accelerator="cpu", **{"max_epochs": 1} | quiet | options)


@pytest.fixture
def data(texts):
    return StreamDataModule(*texts, guide="gazetteer:sample/en", encoder="hashed", dimensions=48)


def test_a_step_is_a_sentence_of_the_same_pass_as_simulate_makes(data, whole_pass):
    (fitting := trainer(max_epochs=3)).fit(model := LeaqiModule(seed=4), datamodule=data)
    assert fitting.global_step == len(data.dataset.pool)
    assert model.curve == whole_pass("leaqi", seed=4).curve


@pytest.mark.parametrize("stop", [40, 120])
def test_resuming_is_exact(stop, data, tmp_path, recwarn):
    saving = ModelCheckpoint(tmp_path, "{step}", every_n_train_steps=40, save_top_k=-1)
    trainer(callbacks=[saving]).fit(whole := LeaqiModule(seed=1), datamodule=data)
    path = tmp_path / f"step={stop}.ckpt"
    trainer().fit(resumed := LeaqiModule(), datamodule=data, ckpt_path=path, weights_only=True)
    assert resumed.curve == whole.curve
    for name, array in whole.stream.learner.arrays().items():
        np.testing.assert_array_equal(resumed.stream.learner.arrays()[name], array)
    assert not [each for each in recwarn if re.search("resuming|manual opt", str(each.message))]


def test_a_checkpoint_is_tested_on_its_own_data_only(data, texts, tmp_path):
    with pytest.raises(InputError, match="nothing has been learned"):
        trainer().test(LeaqiModule(), datamodule=data)
    (fitting := trainer()).fit(model := LeaqiModule(), datamodule=data)
    fitting.save_checkpoint(path := tmp_path / "a.ckpt")
    loaded = LeaqiModule.load_from_checkpoint(path)
    (scores,) = trainer().test(loaded, datamodule=data, verbose=False)
    assert scores["test/score"] == pytest.approx(model.curve[-1].score)
    other = StreamDataModule(*texts, guide=lambda words: None, encoder="hashed", dimensions=48)
    with pytest.raises(InputError, match="another guide"):
        trainer().fit(LeaqiModule(), datamodule=other, ckpt_path=path)

    states, tags = np.random.default_rng(0).random((5, 68), np.float32), np.arange(5)
    np.testing.assert_allclose(
        model.difference()(torch.tensor(states), torch.tensor(tags)).detach(),
        model.stream.learner.difference.scores(states, tags),
        atol=1e-4,
    )


def test_a_checkpoint_opens_on_a_machine_that_rounds_differently(data, texts, tmp_path):
    (fitting := trainer(max_steps=30)).fit(LeaqiModule(), datamodule=data)
    fitting.save_checkpoint(path := tmp_path / "a.ckpt")
    elsewhere = StreamDataModule(
        *texts, guide="gazetteer:sample/en", encoder="hashed", dimensions=48
    )
    elsewhere.task.projection.basis[0] += 1e-6
    trainer().test(model := LeaqiModule(), datamodule=elsewhere, ckpt_path=path)
    assert model.stream.position == 30


def test_the_difference_classifier_trains_alone():
    generator = torch.Generator().manual_seed(0)
    states = torch.randn(400, 3, 4, generator=generator)
    suggested = torch.randint(-1, 2, (400, 3), generator=generator)
    disagreed = (states[..., 0] > 0) == (suggested == 0)  # Opposite rules: one block cannot fit.
    loader = DataLoader(TensorDataset(states, suggested, disagreed), batch_size=40)
    model = DifferenceModule(4, 2, learning_rate=0.1)
    (before,) = trainer().validate(model, loader, verbose=False)
    assert (before["val/type_i_error"], before["val/type_ii_error"]) == (1, 0)
    trainer(max_epochs=3).fit(model, loader)
    assert trainer().test(model, loader, verbose=False)[0]["test/accuracy"] > 0.95
    assert torch.cat(trainer().predict(model, loader))[suggested < 0].all()
    with pytest.raises(InputError, match="tag 2"):
        model(states, suggested + 1)
    with pytest.raises(InputError, match="dimensions=4"):
        model(states[..., :3], suggested)


def test_the_bundled_config(texts, tmp_path):
    for part in texts:
        write_corpus(part, "conll", tmp_path / "corpus" / f"{part.name}.conll")
    options = {
        "data.pool": tmp_path / "corpus",
        "data.guide": "gazetteer:sample/en",
        "data.encoder": "hashed",
        "data.dimensions": 48,
        "data.baselines": "[active-dagger]",
        "data.b": "[0.5,0.1]",
        "data.seeds": 1,
        "data.jobs": 1,
        "trainer.default_root_dir": tmp_path,
    }
    fit = ["fit", "--config", "leaqi.yaml", *(f"--{k}={v}" for k, v in options.items())]
    assert main([*fit, "--trainer.max_steps=20"]) == 0
    assert main([*fit, f"--ckpt_path={tmp_path / 'checkpoints' / 'last.ckpt'}"]) == 0
    runs = json.loads((tmp_path / "results.json").read_text())["runs"]
    assert [(run["strategy"], run["settings"]) for run in runs] == [
        (name, {"b": b}) for name in ("leaqi", "active-dagger") for b in (0.5, 0.1)
    ]
    assert "Type II error" in (tmp_path / "report.html").read_text("utf-8")
    saved = torch.load(tmp_path / "checkpoints" / "last.ckpt", weights_only=True)
    assert saved["lightdal"]["position"] == len(texts[0])
    assert any(sentence.spans() for sentence in load_tagger(tmp_path / "tagger").tag(texts[1]))


def test_only_the_sample_brings_a_guide(small_corpus):
    with pytest.raises(InputError, match="needs a guide"):
        StreamDataModule(small_corpus("en"))
