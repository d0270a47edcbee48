"""Tiny random models of the families whose configs and tokenizers differ from BERT's."""

import string

import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from lightdal.encoders import open_encoder
from lightdal.encoders.word_model import WordModel

WORDS = ["Anna", "met", "Bo"]
SHAPE = {"hidden_size": 24, "num_hidden_layers": 3, "num_attention_heads": 2}
IDS = dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id"], 0)
FAMILIES = {
    "ModernBert": SHAPE | IDS | {"intermediate_size": 32, "cls_token_id": 0, "sep_token_id": 0},
    "Longformer": SHAPE | {"intermediate_size": 32, "attention_window": [4, 4, 4]},
    "XLNet": {"d_model": 24, "n_layer": 3, "n_head": 2, "d_inner": 32},
    "T5Encoder": {"d_model": 24, "num_layers": 3, "num_heads": 2, "d_kv": 12, "d_ff": 32},
}


def saved(folder, family, tokenizer):
    model = getattr(transformers, f"{family}Model")
    with torch.random.fork_rng():
        torch.manual_seed(0)
        made = model(model.config_class(vocab_size=len(tokenizer), **FAMILIES[family])).eval()
    made.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return made


def byte_level():
    """It puts no space before a word, and its sequence of steps keeps it from being told to."""
    merges = [("Ġ", letter) for letter in string.ascii_letters]
    pieces = ["<s>", "<pad>", *sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, merges)]
    inner = Tokenizer(models.BPE({piece: i for i, piece in enumerate(pieces)}, merges))
    inner.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.ByteLevel(add_prefix_space=False)]
    )
    return transformers.PreTrainedTokenizerFast(tokenizer_object=inner, pad_token="<pad>")


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("layer", [2, 3])
def test_a_word_is_its_first_piece_in_running_text_at_the_layer(tmp_path, family, layer):
    model, text = saved(tmp_path, family, tokenizer := byte_level()), " " + " ".join(WORDS)
    pieces, ours = tokenizer(text, return_tensors="pt"), WordModel(str(tmp_path), layer).eval()
    with torch.no_grad():
        states = model(pieces.input_ids, output_hidden_states=True).hidden_states[layer]
        first = [pieces.char_to_token(text.index(word)) for word in WORDS]
        np.testing.assert_allclose(ours([WORDS]), states[0, first], atol=1e-5)


def test_a_saved_copy_of_a_cut_model_still_skips_the_final_norm(tmp_path):
    saved(tmp_path, "ModernBert", byte_level())
    (cut := WordModel(str(tmp_path), 2).eval()).save(tmp_path / "copy")
    torch.testing.assert_close(WordModel(str(tmp_path / "copy"), 2).eval()([WORDS]), cut([WORDS]))


def test_a_tagger_of_version_0_1_keeps_the_vectors_that_it_learned_on(tmp_path):
    model = saved(tmp_path, "ModernBert", tokenizer := byte_level())
    old, new = open_encoder(f"{tmp_path}@2", {}), open_encoder(f"{tmp_path}@2")
    pieces = tokenizer("".join(WORDS), return_tensors="pt").input_ids
    with torch.no_grad():
        states = model.final_norm(model(pieces, output_hidden_states=True).hidden_states[2])
        np.testing.assert_allclose(old.load().eval()([WORDS]), states[0, [0, 4, 7]], atol=1e-5)
    assert old.identity()[4:] != new.identity()[4:]


def test_a_bare_space_is_never_a_words_first_piece(tmp_path):
    inner = Tokenizer(models.Unigram([(x, -1.0) for x in ("<unk>", "▁", "▁a", "北", "京")], 0))
    inner.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=inner, unk_token="<unk>")
    saved(tmp_path, "XLNet", tokenizer)
    (window,) = WordModel(str(tmp_path)).cutter.windows([["a", "北", "京"]])
    assert [window.pieces[i] for i in window.positions] == [2, 3, 4]
