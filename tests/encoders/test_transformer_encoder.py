import json
import os
import pickle
import shutil

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from lightdal import InputError
from lightdal.encoders import open_encoder, require_same_encoder
from lightdal.encoders.word_model import WordModel

ODD = ["", "\u200b", "\u00ad", " ", "New York", "[SEP]", "</s>", "😀", "\ud800", "x" * 300, "東京"]


def encode(folder, sentences, layer=None):
    with torch.no_grad():
        return WordModel(str(folder), layer).eval()(sentences).numpy()


@pytest.mark.parametrize(("layer", "expected"), [(None, 2), (1, 1), (3, 3)])
def test_a_word_is_its_first_piece_at_the_layer(transformer, layer, expected):
    words = ["Anna", "met", "Bo"]
    text = " " + " ".join(words)
    pieces = AutoTokenizer.from_pretrained(transformer)(text, return_tensors="pt")
    with torch.no_grad():
        states = AutoModel.from_pretrained(transformer)(**pieces, output_hidden_states=True)
    first = [pieces.char_to_token(text.index(word)) for word in words]
    oracle = states.hidden_states[expected][0, first]
    np.testing.assert_allclose(encode(transformer, [words], layer), oracle, atol=1e-5)


def test_odd_words_get_one_vector_each_alone_or_in_a_batch(transformer):
    sentences = [ODD, [], ["a"], ["word"] * 30, [""]]
    together = encode(transformer, sentences)
    assert together.shape == (len(ODD) + 32, 24)
    assert np.abs(together).sum(1).min() > 1
    model = WordModel(str(transformer)).eval()
    alone = torch.cat([model([sentence]) for sentence in sentences]).detach()
    np.testing.assert_allclose(together, alone, atol=1e-5)


def test_a_word_without_pieces_is_the_unknown_piece(bert):
    vectors = encode(bert, [["a", "\u200b", "b"], ["a", "😀", "b"]])
    np.testing.assert_allclose(vectors[:3], vectors[3:], atol=1e-6)


def test_special_tokens_in_text_are_text(bert):
    vectors = encode(bert, [["[SEP]"], ["[", "SEP", "]"]])
    np.testing.assert_allclose(vectors[0], vectors[1], atol=1e-6)


@pytest.mark.parametrize("length", [37, 38, 39, 57, 200])
def test_windows_answer_for_each_word_once_with_context_on_both_sides(transformer, length):
    model = WordModel(str(transformer))
    words = list(np.random.default_rng(length).choice(list("abcdefgh"), length))
    pieces = model.tokenizer(words, is_split_into_words=True, add_special_tokens=False).input_ids
    answered = []
    for window in model.cutter.windows([words]):
        assert len(window.pieces) <= 40
        for word, position in enumerate(window.positions, window.first_word):
            answered.append(word)
            before, after = min(word, 9), min(length - word, 9)
            assert position > before
            seen = window.pieces[position - before : position + after]
            assert seen == pieces[word - before : word + after]
    assert answered == list(range(length))


def test_the_encoder_gives_float32_and_follows_its_files(bert, tmp_path):
    folder = shutil.copytree(bert, tmp_path / "copy")
    encoder = open_encoder(str(folder))
    vectors = encoder.encode([["Anna", "met"], []])
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(vectors, encode(bert, [["Anna", "met"]]), atol=0.1)  # bfloat16
    before = encoder.identity()
    assert before == open_encoder(str(folder)).identity() != open_encoder(f"{folder}@1").identity()
    os.utime(folder / "model.safetensors", (0, 0))
    assert encoder.identity() != before


def test_a_copy_for_another_process_leaves_the_model_behind(bert):
    encoder = open_encoder(f"{bert}@1")
    vectors = encoder.encode([["Anna", "met", "Bo"]])
    sent = pickle.dumps(encoder)
    assert len(sent) < 1000
    np.testing.assert_array_equal(pickle.loads(sent).encode([["Anna", "met", "Bo"]]), vectors)


def test_a_model_that_cannot_be_fetched_names_hashed(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"(?s)cannot fetch.*nobody/no-model.*`hashed`"):
        open_encoder("nobody/no-model").encode([["a"]])


@pytest.mark.parametrize("layer", [0, 4])
def test_a_layer_that_does_not_exist(bert, layer):
    with pytest.raises(InputError, match="layers 1 to 3"):
        open_encoder(f"{bert}@{layer}").encode([["a"]])


@pytest.mark.parametrize("fault", ["truncated", "tokenizer", "weights"])
def test_an_incomplete_folder_is_refused_and_not_made_up(bert, tmp_path, fault):
    folder = shutil.copytree(bert, tmp_path / "copy")
    if fault == "truncated":
        os.truncate(folder / "model.safetensors", 5000)
    elif fault == "tokenizer":
        for path in folder.glob("tokenizer*"):
            path.unlink()
    else:
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 12}))
    with pytest.raises(InputError, match="cannot fetch or load"):
        WordModel(str(folder))


def test_code_in_a_model_folder_never_runs(bert, tmp_path):
    folder, trace = shutil.copytree(bert, tmp_path / "copy"), tmp_path / "ran"
    (folder / "own.py").write_text(f"open({str(trace)!r}, 'w').close()\n")
    config = json.loads((folder / "config.json").read_text())
    config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="custom code"):
        WordModel(str(folder))
    assert not trace.exists()


def test_an_encoder_may_move_but_not_change():
    require_same_encoder("it", "google-bert/bert-base-cased", "/models/bert-base-cased")
    for other in ("hashed", "google-bert/bert-base-cased@4"):
        with pytest.raises(InputError, match="made for the encoder google-bert/bert-base-cased"):
            require_same_encoder("it", "google-bert/bert-base-cased", other)
