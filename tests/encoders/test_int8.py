import json
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from transformers import AutoModel, AutoTokenizer

from lightdal import InputError, load_tagger, read_corpus, train
from lightdal.encoders import DEFAULT_ENCODER, _int8, hub, open_encoder
from lightdal.encoders.precision import chosen_precision

ISAS = _int8.supported_isas()
needs_int8 = pytest.mark.skipif(not ISAS, reason="this CPU has no int8 kernels")
SENTENCES = [["Anna", "met", "Bo"], ["x" * 300, "", "y"], [], ["Bo", "met", "Anna"], ["a"] * 70]


def layer(rows, inputs, outputs):
    rng = np.random.default_rng([rows, inputs, outputs])
    shapes = (rows, inputs), (outputs, inputs), (outputs,)
    return [rng.standard_normal(shape, np.float32) for shape in shapes]


@pytest.mark.parametrize("isa", ISAS)
@pytest.mark.parametrize("shape", [(0, 3, 2), (1, 1, 1), (7, 33, 70), (150, 256, 64), (5, 700, 17)])
def test_the_product_is_near_the_true_one_and_a_row_stands_alone(isa, shape):
    x, weights, bias = layer(*shape)
    dense = _int8.Dense(weights, bias, isa)
    assert_allclose(dense(x), x @ weights.T + bias, atol=0.06 * shape[1] ** 0.5)
    assert_array_equal(dense(x[::-2]), dense(x)[::-2])
    assert_array_equal(dense(x), _int8.Dense(weights, bias, ISAS[0])(x))


@pytest.mark.parametrize("isa", ISAS)
def test_a_huge_dimension_leaves_the_others_their_digits(isa):
    x, weights, bias = layer(50, 128, 50)
    x[:, 5], weights[:, 5] = 100, 0
    plain = np.round(x * 1.27) / 1.27 @ weights.T + bias
    true, found = x @ weights.T + bias, _int8.Dense(weights, bias, isa)(x)
    assert np.std(found - true) < np.std(plain - true) / 2


@pytest.mark.parametrize("isa", ISAS)
def test_zeros_give_the_bias_and_nan_stays_in_its_row(isa):
    x, weights, bias = layer(3, 20, 4)
    x[0], x[1, 7] = 0, np.nan
    y = _int8.Dense(weights, bias, isa)(x)
    assert_array_equal(y[0], bias)
    assert np.isnan(y).any(1).tolist() == [False, True, False]


@needs_int8
def test_shapes_that_do_not_fit_are_refused():
    x, weights, bias = layer(3, 20, 4)
    for wrong in (weights, bias[1:], ISAS[0]), (weights[:, :0], bias, ISAS[0]), (weights, bias, ""):
        with pytest.raises(ValueError, match=r"expected|inputs|cannot run"):
            _int8.Dense(*wrong)
    with pytest.raises(ValueError, match="rows of 20"):
        _int8.Dense(weights, bias, ISAS[0])(x[:, 1:])


@pytest.mark.parametrize(
    ("precision", "error"),
    [("float32", 1e-5), ("bfloat16", 0.15), pytest.param("int8", 0.02, marks=needs_int8)],
)
def test_the_views_are_what_the_model_itself_gives(transformer, precision, error, monkeypatch):
    monkeypatch.setenv("LIGHTDAL_PRECISION", precision)
    words, text = ["Anna", "met", "Bo"], " Anna met Bo"
    pieces = AutoTokenizer.from_pretrained(transformer)(text, return_tensors="pt")
    with torch.no_grad():
        output = AutoModel.from_pretrained(transformer)(**pieces, output_hidden_states=True)
    zero, one, two, top = (states[0].numpy() for states in output.hidden_states)
    views = open_encoder(f"{transformer}@3").views([["a"], words])[:, 1:]
    for i, word in enumerate(words):
        own = sorted({pieces.char_to_token(text.index(word) + n) for n in range(len(word))})
        upper, lower = top[own[0]] + (two + top)[own].mean(0), (zero + one + two)[own].mean(0)
        assert_allclose(views[:, i], [top[own[0]], upper, lower], atol=error)


@needs_int8
def test_int8_vectors_do_not_depend_on_the_rest_of_the_file(transformer, monkeypatch):
    monkeypatch.setenv("LIGHTDAL_PRECISION", "int8")
    encoder = open_encoder(str(transformer))
    alone = np.concatenate([encoder.views([sentence]) for sentence in SENTENCES], 1)
    assert_array_equal(encoder.views(SENTENCES), alone)


@pytest.mark.parametrize(
    ("isas", "features", "new", "old"),
    [
        (["avx2"], [], "int8", "float32"),
        (["avx2"], ["avx512"], "float32", "float32"),
        (["avx2", "vnni"], ["avx512", "avx512_bf16"], "int8", "bfloat16"),
        (["avx2", "vnni"], ["avx512", "avx512_bf16", "amx_tile"], "bfloat16", "bfloat16"),
        ([], [], "float32", "float32"),
    ],
)
def test_the_precision_follows_the_cpu(isas, features, new, old, monkeypatch):
    monkeypatch.setattr(_int8, "supported_isas", lambda: isas)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    for name in ("avx512", "avx512_bf16", "amx_tile"):
        monkeypatch.setattr(torch.cpu, f"_is_{name}_supported", lambda has=name in features: has)
    assert (chosen_precision(), chosen_precision(int8=False)) == (new, old)
    monkeypatch.setenv("LIGHTDAL_PRECISION", "fp4")
    with pytest.raises(InputError, match="choose from int8, bfloat16, float32"):
        chosen_precision()


def test_the_cache_key_covers_the_revision_and_the_precision(monkeypatch):
    def key(precision, **pins):
        monkeypatch.setenv("LIGHTDAL_PRECISION", precision)
        return json.dumps(open_encoder(DEFAULT_ENCODER, pins).identity())

    assert key("float32") == key("float32", revision=hub.DEFAULT_REVISION)
    assert len({key("float32"), key("bfloat16"), key("float32", revision="f" * 40)}) == 3


def test_a_tagger_keeps_its_revision_when_the_model_moves_on(bert, roberta, tmp_path, monkeypatch):
    """Two commits of one model, in a hub cache of our own."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    home = tmp_path / "models--some--model"
    for folder in ("snapshots", "refs"):
        (home / folder).mkdir(parents=True)
    (home / "snapshots" / ("a" * 40)).symlink_to(bert)
    (home / "snapshots" / ("b" * 40)).symlink_to(roberta)
    (home / "refs/main").write_text("a" * 40)
    few = read_corpus("sample/en").train[:20]
    before = train(few, tmp_path / "tagger", encoder="some/model").tag(few)
    (home / "refs/main").write_text("b" * 40)
    assert open_encoder("some/model").pins()["revision"] == "b" * 40
    assert load_tagger(tmp_path / "tagger").tag(few) == before
    assert any(sentence.spans() for sentence in before)


def test_a_tagger_of_format_1_is_never_run_in_int8(bert, tmp_path):
    train(read_corpus("sample/en").train[:5], tmp_path, encoder=str(bert), effort="quick")
    assert load_tagger(tmp_path).encoder.precision == chosen_precision()
    settings = json.loads((path := Path(tmp_path, "tagger.json")).read_text())
    del settings["pins"], settings["recipe"]
    path.write_text(json.dumps(settings | {"format": 1}))
    load_tagger(tmp_path).save(tmp_path / "again")
    assert load_tagger(tmp_path / "again").encoder.precision != "int8"
