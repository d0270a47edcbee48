import gzip

import pytest

from lightdal import InputError
from lightdal.encoders import open_encoder

GLOVE = "the 1 2\nCafé -0.5 4e0\n1990 5 6\n"
PREFIXED = "".join(f"en:{line}" for line in GLOVE.splitlines(True))
FORMS = {
    "glove": GLOVE.encode(),
    "word2vec": f"3 2\n{GLOVE}".encode(),
    "fasttext": f"3 2\n{GLOVE}".replace("\n", " \n").encode(),
    "prefixed": PREFIXED.encode(),
    "prefixed with a header": f"3 2\n{PREFIXED}".encode(),
    "tabs": GLOVE.replace(" ", "\t").encode(),
    "windows": f"3 2\n{GLOVE}\n".replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": GLOVE.encode("utf-16"),
    "no last line end": GLOVE.strip().encode(),
}


@pytest.fixture
def look_up(tmp_path):
    def look_up(content, *words):
        (tmp_path / "v.txt").write_bytes(content.encode() if isinstance(content, str) else content)
        return open_encoder(f"vectors:{tmp_path / 'v.txt'}").encode([words]).tolist()

    return look_up


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_vectors(look_up, form, pack):
    found = look_up(pack(FORMS[form]), "The", "Café", "1990", "unknown")
    assert found == [[1, 2], [-0.5, 4], [5, 6], [0, 0]]


def test_words_may_hold_spaces_and_colons(look_up):
    content = "a 1 2\n. . . 3 4\n10\u00a0000 5 6\nre:x 7 8\n"
    assert look_up(content, ". . .", "10\u00a0000", "re:x") == [[3, 4], [5, 6], [7, 8]]


def test_a_word_of_several_languages_gets_the_mean(look_up):
    assert look_up("en:die 1 2\nde:die 3 4\n", "die") == [[2, 3]]


def test_no_words(look_up):
    assert look_up(GLOVE) == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no word vectors"),
        ("a 1 2\nb 3\n", "v.txt:2: expected a word and 2 numbers"),
        ("a 1 2\nb 3.0 4.0 5.0\n", "v.txt:2"),
        ("a 1 2\nb 3 x\n", "v.txt:2"),
        ("a 1 2\nb 3 nan\n", "v.txt:2"),
        ("a 1 2\nb 3 1e60\n", "v.txt:2"),
        (f"9 2\n{GLOVE}", "truncated: its header promises 9 words, it has 3"),
        (gzip.compress(GLOVE.encode(), mtime=0)[:-9], "truncated or damaged"),
        (b"1 2\na \x00\x00\x80\xbf\x00\x00\x80\xbf", "text format"),
    ],
)
def test_bad_files(look_up, content, message):
    with pytest.raises(InputError, match=message):
        look_up(content, "a")


def test_a_missing_file_and_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with pytest.raises(InputError, match="do not exist"):
        open_encoder("vectors:~/v.txt")
    (tmp_path / "v.txt").write_text("a 1 2\n")
    before = open_encoder("vectors:~/v.txt").identity()
    (tmp_path / "v.txt").write_text("a 1 25\n")
    assert open_encoder("vectors:~/v.txt").identity() != before


def test_vectors_of_another_language_are_remarked_on(look_up, caplog):
    look_up(GLOVE, "the", *["ein"] * 99)
    assert "lacks 99 of 100 words" in caplog.text
