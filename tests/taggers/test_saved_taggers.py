import json
import os
import pickle
import shutil

import numpy as np
import pytest

from lightdal import InputError, Sentence, load_tagger, read_corpus
from lightdal.active.dataset import Dataset
from lightdal.active.task import Setup
from lightdal.corpus import Corpus
from lightdal.taggers import TextTagger

FEW = Corpus(read_corpus("sample/en").train[:40])


def trained(encoder="hashed", kind="crf", scheme="iob2"):
    (task,) = Setup(encoder, 16, kind).prepare(Dataset.checked("few", FEW, scheme=scheme))
    return TextTagger.of(task.encoder, task.projection, task.trained())


@pytest.fixture
def folder(english, tmp_path):
    return shutil.copytree(english, tmp_path / "tagger")


def edit(folder, **changes):
    path = folder / "tagger.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(("kind", "scheme"), [("crf", "iob2"), ("crf", "io"), ("rnn", "iob2")])
def test_a_round_trip_through_a_moved_folder(kind, scheme, tmp_path):
    tagger = trained(kind=kind, scheme=scheme)
    tagger.save(tmp_path / "here")
    loaded = load_tagger((tmp_path / "here").rename(tmp_path / "there"))
    assert loaded.tag(FEW) == tagger.tag(FEW)
    assert any(sentence.spans() for sentence in loaded.tag(FEW))
    np.testing.assert_equal(loaded.state(), tagger.state())


def test_texts_words_and_sentences(english):
    tagger, text = load_tagger(english), FEW[0].layout()[0]
    items = [text, list(FEW[0].tokens), Sentence(FEW[0].tokens, id="7"), "", []]
    tagged = tagger.tag(iter(items))
    assert tagged[1].tags == tagged[2].tags
    assert (tagged[0].text, tagged[2].id, tagged[3].tags, tagged[4].tags) == (text, "7", (), ())
    assert tagger.tag(text) == tagged[:1]
    assert tagger.tag([]) == []
    assert tagger.tag([" "])[0].tags == ()
    for wrong in (None, 3, b"bytes", [["a"]]):
        with pytest.raises(InputError, match="a text or a list of words"):
            tagger.tag([wrong])


@pytest.mark.parametrize("name", ["tagger.json", "tagger.safetensors"])
@pytest.mark.parametrize("share", [0, 0.5, 0.98])
def test_truncated(folder, name, share):
    os.truncate(folder / name, int(share * (folder / name).stat().st_size))
    with pytest.raises(InputError, match=f"{name} is .*truncated"):
        load_tagger(folder)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 99}, "format 99, newer"),
        ({"tags": {"labels": ["PER"], "scheme": "iob2"}}, "do not fit together"),
        ({"head": "rnn"}, "do not fit together"),
        ({"head": "os.system"}, "unknown head"),
        ({"encoder": None}, "do not fit together"),
    ],
)
def test_settings_that_cannot_be_used(folder, changes, message):
    edit(folder, **changes)
    with pytest.raises(InputError, match=message):
        load_tagger(folder)


def test_another_encoder(folder, tmp_path):
    (tmp_path / "v.txt").write_text("a 1 2\n")
    with pytest.raises(InputError, match="made for the encoder hashed"):
        load_tagger(folder, f"vectors:{tmp_path / 'v.txt'}")
    edit(folder, encoder=f"vectors:{tmp_path / 'v.txt'}")
    with pytest.raises(InputError, match="another encoder: it takes 768"):
        load_tagger(folder).tag("a")


def test_vectors_that_have_moved(tmp_path):
    rng, words = np.random.default_rng(0), sorted({word for s in FEW for word in s.tokens})
    (tmp_path / "old").mkdir()
    lines = [" ".join([word, *map(str, rng.normal(size=20))]) for word in words]
    (tmp_path / "old/v.txt").write_text("\n".join(lines), encoding="utf-8")
    tagger = trained(f"vectors:{tmp_path}/old/v.txt")
    expected = tagger.tag(FEW)
    tagger.save(tmp_path)
    (tmp_path / "old").rename(tmp_path / "new")
    with pytest.raises(InputError, match="where it is now with --encoder"):
        load_tagger(tmp_path)
    assert load_tagger(tmp_path, f"vectors:{tmp_path}/new/v.txt").tag(FEW) == expected


def test_a_pickle_in_place_of_the_weights_never_runs(folder, tmp_path):
    class Trace:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (folder / "tagger.safetensors").write_bytes(pickle.dumps(Trace()))
    with pytest.raises(InputError, match="damaged"):
        load_tagger(folder)
    assert not (tmp_path / "ran").exists()


def test_what_is_no_tagger(tmp_path):
    with pytest.raises(InputError, match="not a saved tagger"):
        load_tagger(tmp_path)
