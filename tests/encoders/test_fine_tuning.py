import pickle
import shutil

import numpy as np
import pytest
import torch
from lightning import Trainer
from torch.utils.data import DataLoader

from lightdal import InputError, load_tagger, read_corpus
from lightdal.cli import main
from lightdal.corpus import write_corpus
from lightdal.encoders import cached_features, open_encoder
from lightdal.encoders.word_model import WordModel
from lightdal.modules.tagger import TaggerModule

SENTENCES = read_corpus("sample/en").train[:96]
WORDS = [sentence.tokens for sentence in SENTENCES]


def fit(encoder, folder, **options):
    torch.manual_seed(0)
    model = TaggerModule(encoder, fine_tune=True, encoder_learning_rate=0.02, **options)
    trainer = Trainer(max_epochs=2, barebones=True, accelerator="cpu", default_root_dir=folder)
    trainer.fit(model, DataLoader(SENTENCES, batch_size=32, collate_fn=list))
    trainer.save_checkpoint(folder / "last.ckpt")
    model.save_tagger(folder / "tagger")
    return model


@pytest.fixture(scope="module", params=[("bert", "crf"), ("roberta", "rnn")], ids=str)
def tuned(request, tmp_path_factory):
    base, folder = request.getfixturevalue(request.param[0]), tmp_path_factory.mktemp("tuned")
    return fit(base, folder, head=request.param[1]), base, folder


def exact_features(tagger):
    """In float32, which the frozen encoder does not use on every machine."""
    features = cached_features(tagger.encoder, WORDS)
    with torch.no_grad():
        values = WordModel(tagger.encoder.model, tagger.encoder.layer).eval()(WORDS).numpy()
    return type(features)(values, features.offsets)


def test_the_saved_tagger_is_the_same_function_with_a_true_mean_and_scale(tuned):
    model, base, folder = tuned
    tagger = load_tagger(folder / "tagger")
    features = exact_features(tagger)
    assert abs(features.values - open_encoder(str(base)).encode(WORDS)).mean() > 0.3
    with torch.no_grad():
        emissions = model.eval().network(WORDS)
    for projection in (tagger.projection, tagger.projection.standardised_on(features)):
        found = tagger.head.predict(projection(features)).emissions
        np.testing.assert_allclose(found, emissions, atol=2e-3)
    np.testing.assert_allclose(tagger.projection.mean, features.values.mean(0), atol=1e-4)


def test_every_weight_that_requires_a_gradient_gets_one(tuned):
    model = tuned[0]
    model.network.loss(WORDS[:1], np.zeros(len(WORDS[0]), int)).backward()
    assert all(p.grad is not None for p in model.parameters() if p.requires_grad)


def test_a_checkpoint_gives_the_same_tagger(tuned, tmp_path):
    model, _, folder = tuned
    loaded = TaggerModule.load_from_checkpoint(folder / "last.ckpt", weights_only=True)
    assert loaded(WORDS[:9]) == model(WORDS[:9])
    loaded.save_tagger(tmp_path)
    for name in ("tagger.safetensors", "encoder/model.safetensors"):
        assert (tmp_path / name).read_bytes() == (folder / "tagger" / name).read_bytes()


def test_the_encoder_goes_wherever_the_tagger_goes(tuned, tmp_path):
    first = shutil.copytree(tuned[2] / "tagger", tmp_path / "first")
    write_corpus(SENTENCES[:9], "conll", tmp_path / "few.conll")
    arguments = [tmp_path / "few.conll", "--source-tagger", first, "--out", tmp_path / "second"]
    assert main(["train", *map(str, arguments)]) == 0
    expected = load_tagger(tmp_path / "second").tag(WORDS[:9])

    shutil.rmtree(first / "encoder")
    with pytest.raises(InputError, match="needs the encoder at"):
        load_tagger(first)
    moved = (tmp_path / "second").rename(tmp_path / "moved@1")
    assert load_tagger(moved).tag(WORDS[:9]) == expected


def test_a_tagger_is_fine_tuned_again_in_its_own_folder(tuned, tmp_path):
    folder = shutil.copytree(tuned[2] / "tagger", tmp_path / "tagger")
    before = load_tagger(folder).encoder.encode(WORDS[:2])
    fit(None, tmp_path, tagger=folder)
    assert abs(load_tagger(folder).encoder.encode(WORDS[:2]) - before).mean() > 0.05
    assert len(list(folder.iterdir())) == 3


def test_a_foreign_folder_named_encoder_is_kept(tuned, tmp_path):
    (tmp_path / "encoder").mkdir()
    with pytest.raises(InputError, match="belongs to no tagger"):
        tuned[0].save_tagger(tmp_path)


def test_the_commands_with_the_same_options_throughout(bert, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PL_GLOBAL_SEED", "0")
    write_corpus(SENTENCES[:20], "conll", "few.conll")
    options = f"--config tagger.yaml --model.encoder {bert}@1 --model.fine_tune true"
    options += " --data.train few.conll --data.test few.conll --trainer.max_epochs 1"
    assert main(["fit", *options.split()]) == 0
    assert main(["predict", *options.split()]) == 0
    assert len(read_corpus("runs/tagger/predictions.jsonl")) == 20
    assert load_tagger("runs/tagger/tagger").encoder.name.endswith("tagger/encoder@1")


def test_only_a_transformer_can_be_fine_tuned(tmp_path):
    with pytest.raises(InputError, match="only a transformer"):
        fit("hashed", tmp_path)


def test_a_fine_tuned_module_can_be_pickled(tuned):
    assert pickle.loads(pickle.dumps(tuned[0]))(WORDS[:8]) == tuned[0](WORDS[:8])
