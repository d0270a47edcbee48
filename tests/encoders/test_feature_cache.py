import os
import shutil

import numpy as np
import pytest

from lightdal import InputError
from lightdal.corpus import Packed
from lightdal.encoders import Projection, cache, cached_features, open_encoder
from lightdal.encoders.base import OneView

TEXT = [["w" * (i + 1)] * (i % 3) for i in range(10)]
LENGTHS = [len(word) for sentence in TEXT for word in sentence]


class Lengths(OneView):
    name = "lengths"

    def __init__(self, factor=1, stop_after=None):
        self.factor, self.stop_after, self.seen = factor, stop_after, []

    def identity(self):
        return self.factor

    def encode(self, sentences):
        if len(self.seen) == self.stop_after:
            raise KeyboardInterrupt
        self.seen += sentences
        return np.array([[len(w) * self.factor] for s in sentences for w in s]).reshape(-1, 1)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LIGHTDAL_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "SENTENCES_PER_CHUNK", 3)
    return tmp_path / "features"


def encoded(encoder, text=TEXT):
    return cached_features(encoder, text).values.ravel().tolist()


def interrupt():
    with pytest.raises(KeyboardInterrupt):
        encoded(Lengths(stop_after=6))


def test_text_is_encoded_once_and_mapped():
    assert encoded(Lengths()) == LENGTHS
    features = cached_features(Lengths(stop_after=0), [tuple(words) for words in TEXT])
    assert features.lengths.tolist() == [len(words) for words in TEXT]
    assert isinstance(features.values.base.base, np.memmap)
    assert not features.values.flags.writeable


def test_the_key_covers_settings_words_and_boundaries(folder):
    assert encoded(Lengths(2), [["a", "bc"]]) == [2, 4]
    for text in ([["a", "bc"]], [["ab", "c"]], [["a bc"]], [["a"], ["bc"]], [["\ud800"]]):
        encoded(Lengths(), text)
    assert len(list(folder.glob("*.npy"))) == 6


def test_encoding_goes_on_where_it_stopped():
    interrupt()
    assert encoded(encoder := Lengths()) == LENGTHS
    assert encoder.seen == TEXT[6:]


@pytest.mark.parametrize(("ending", "size"), [("part", 130), ("part", 0), ("done", 0)])
def test_damaged_progress_starts_again(folder, ending, size):
    interrupt()
    os.truncate(next(folder.glob(f"*.{ending}")), size)
    assert encoded(Lengths()) == LENGTHS


@pytest.mark.parametrize("size", [0, 20, 130])
def test_a_truncated_file_is_encoded_again(folder, size):
    encoded(Lengths())
    os.truncate(next(folder.glob("*.npy")), size)
    assert encoded(Lengths()) == LENGTHS


def test_huge_values_stay_finite():
    assert set(encoded(Lengths(10**6))) == {65504}


def test_no_words_and_no_room(monkeypatch, tmp_path):
    with pytest.raises(InputError, match="no words"):
        encoded(Lengths(), [[]])
    full = shutil.disk_usage(tmp_path)._replace(free=1)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: full)
    with pytest.raises(InputError, match="LIGHTDAL_CACHE"):
        encoded(Lengths())


def test_hashed_sees_two_words_each_way_within_a_sentence():
    encode = open_encoder("hashed").encode
    one, other = encode([list("abcde")]), encode([list("abcdZ")])
    assert (one == other).all(1).tolist() == [True, True, False, False, False]
    np.testing.assert_array_equal(encode([["\ud800"], [], list("abcde")])[1:], one)


def test_the_projection_is_the_principal_components_of_standardised_rows():
    rng = np.random.default_rng(0)
    rows = (rng.normal(size=(2000, 6)) @ rng.uniform(-1, 1, (6, 6)) + 5).astype(np.float32)
    features = Packed(rows, np.array([0, 2000]))
    projection = Projection.fit(features, dimensions=3)
    left, values, _ = np.linalg.svd((rows - rows.mean(0)) / rows.std(0), full_matrices=False)
    oracle = (left * values)[:, :3]
    oracle *= np.sqrt(6.5 / (oracle**2).sum(1).mean())
    np.testing.assert_allclose(abs(projection(features).values), abs(oracle), atol=1e-3)

    moved = Packed(3 * rows - 7, features.offsets)
    again = projection.standardised_on(moved)(moved)
    np.testing.assert_allclose(again.values, projection(features).values, atol=1e-3)


def test_a_tiny_text_does_not_blow_up_new_words():
    hashed = open_encoder("hashed")
    projection = Projection.fit(cached_features(hashed, [["a", "b", "c"]]), dimensions=128)
    new = projection(cached_features(hashed, [["Something", "else"]])).values
    assert new.shape == (2, 128)
    assert abs(new).max() < 10
