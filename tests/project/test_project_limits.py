import io
import logging

import pytest

from lightdal import InputError, Project, Sentence, train
from lightdal.corpus import FORMATS, read_corpus, write_corpus
from lightdal.taggers.supervision import tagset_of

STEERING = "\x1b\x9b\u202e"


def test_too_many_labels_are_refused_and_many_get_a_remark(tmp_path, caplog):
    (path := tmp_path / "a.conll").write_text("".join(f"w\tlemma{n}\n\n" for n in range(1001)))
    with pytest.raises(InputError, match=r"1,001 labels, and the limit is 1,000.*--tag-field"):
        train(path, tmp_path / "out", encoder="hashed")
    with pytest.raises(InputError, match="limit is 1,000"):
        Project.init(tmp_path / "p", path, [f"L{n}" for n in range(1001)])
    corpus = read_corpus(path)
    assert "1,001 different labels" in corpus.notes[0]
    tagset_of(corpus[:101], "a")
    assert "101 labels, so training will be slow" in caplog.text


def test_a_very_long_sentence_gets_a_remark(project_of, tmp_path, caplog):
    with caplog.at_level(logging.INFO):
        project_of("word " * 501 + "\nIt rained.").select(2, tmp_path / "batch")
    assert "sentences of more than 500 tokens: 1" in caplog.text
    assert "One of them has 501 tokens" in caplog.text


def test_init_on_a_full_disk_names_the_file_and_can_be_run_again(tmp_path):
    resource = pytest.importorskip("resource")
    texts = [Sentence([f"w{(n + i) % 50}" for i in range(200)]) for n in range(40)]
    first = Project.init(
        tmp_path / "first", texts, "A", encoder="hashed"
    ).folder  # Fills the cache.
    room, before = (first / "project.db").stat().st_size, resource.getrlimit(resource.RLIMIT_FSIZE)
    assert room < next(first.glob("features/*.rich")).stat().st_size
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        with pytest.raises(OSError, match=r"\.(small|rich)'. No project was made"):
            Project.init(tmp_path / "p", texts, "A", encoder="hashed")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert Project.init(tmp_path / "p", texts, "A", encoder="hashed").status()["sentences"] == 40


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("format", FORMATS)
def test_text_cannot_steer_a_terminal_and_is_whole_in_a_file(tmp_path, format):
    sentence = Sentence([f"a{STEERING}b"], ["O"])
    write_corpus([sentence], format, shown := Terminal())
    assert not set(STEERING) & set(shown.getvalue())
    assert "\\u202e" in shown.getvalue()
    write_corpus([sentence], format, tmp_path / "out")
    assert read_corpus(tmp_path / "out")[0].tokens == sentence.tokens
