"""Files that look labelled and are not, and labels that look like text."""

import pytest

from lightdal import InputError, read_corpus

TEXT, TOKENS = "Mira left Varn", ["Mira", "left", "Varn"]
MIRA = [("Mira", "PER")]


@pytest.mark.parametrize("key", ["tags", "ner_tags", "labels"])
@pytest.mark.parametrize("tags", [["B-PER", "O", None], [1, 0, -100]])
def test_unknown_tags_under_any_key_outlast_reading_by_spans(file, key, tags):
    row = {"text": TEXT, "tokens": TOKENS, key: tags, "spans": [[0, 4, "PER"]]}
    (sentence,) = read_corpus(file([row]), tag_field="spans", tag_names="O,B-PER")
    assert sentence.tags == ("B-PER", "O", None)


@pytest.mark.parametrize(
    "content", ["token,tag\nMira,-\nleft,-\n", [{"tokens": TOKENS, "ner_tags": ["_"] * 3}]]
)
def test_a_column_of_placeholders_labels_nothing(file, content):
    (sentence,) = read_corpus(file(content, "a.csv" if isinstance(content, str) else "a.jsonl"))
    assert not any(sentence.tags or ())


@pytest.mark.parametrize(
    "more",
    [
        {"sections": [{"start": 0, "end": 4, "type": "heading"}]},
        {"entities": {"hashtags": [{"start": 10, "end": 14, "tag": "varn"}]}},
    ],
)
def test_spans_that_were_found_by_shape_alone_are_named(file, more):
    path = file([{"text": TEXT} | more])
    assert any("spans were read from" in note for note in read_corpus(path).notes)
    assert read_corpus(path, tag_field="none")[0].tags is None


@pytest.mark.parametrize(
    "content",
    [
        [{"text": TEXT, "model_entities": [{"start": 0, "end": 4, "label": "PER"}]}],
        [{"text": TEXT, "entities": {"hashtags": [], "urls": []}}],
        "<s> Mira left Varn </s>\n<s> It rained </s>\n",
    ],
)
def test_what_nobody_labelled_is_text(file, content):
    assert {sentence.tags for sentence in read_corpus(file(content))} == {None}


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ([{"text": TEXT, "entities": [{"entity": "B-PER", "start": 0, "end": 4}]}], "none"),
        ([{"text": TEXT, "output": {"PER": ["Mira"]}}], "none"),
        ([{"text": TEXT, "gold": [["Mira", "PER"]]}], "none"),
        ([{"text": x, "labels": ["SPORT", "FUN"]} for x in ("Good game", "It was a draw")], "none"),
        ("Mira/PERSON left/O Varn/LOCATION\n", "lines"),
        ("Then <START:person> Mira <END> left .\n", "lines"),
        ("Then [PER Mira Berg] left .\n", "lines"),
    ],
)
def test_labels_that_are_not_read_stop_the_reading(file, content, advice):
    option = {"none": "tag_field", "lines": "read_as"}[advice]
    with pytest.raises(InputError, match=f"--{option.replace('_', '-')} {advice}"):
        read_corpus(file(content))
    assert read_corpus(file(content), **{option: advice})[0].tags is None


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("Mira|B-PER\nleft|O\n", "a.txt"),
        ("Mira left now\tB-PER 0 0\n", "a.tsv"),
        ("Mira left\tPER O\n", "a.tsv"),
        ("text,spans\nMira left,\"[(0, 4, 'PER')]\"\nIt rained,nan\n", "a.csv"),
    ],
)
def test_small_files_in_other_layouts_read_rightly(file, entities, content, name):
    assert entities(read_corpus(file(content, name)))[0] == MIRA


def test_a_label_that_is_a_word_of_the_text_stays_the_label(file, entities):
    span = {"start": 9, "end": 16, "label": "drug", "text": "Aspirin"}
    corpus = read_corpus(file([{"text": "the drug aspirin helps", "entities": [span]}]))
    assert entities(corpus) == [[("aspirin", "drug")]]
