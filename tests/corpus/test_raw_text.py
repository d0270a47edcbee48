import re
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lightdal.corpus import Span, read_corpus, split_text, tokenize
from lightdal.errors import InputError

PIECES = st.sampled_from(
    [*"aZ .!?\"(\n\r。北😀\u0301\u200d\xa0\x1c'-", "Dr. ", "\r\n\r\n", "It is. "]
)


@given(st.lists(PIECES | st.characters(codec="utf-8"), max_size=40).map("".join))
def test_tokens_point_into_the_untouched_text_and_lose_nothing(text):
    sentences = split_text(text)
    for sentence in sentences:
        assert text[sentence.start :].startswith(sentence.text)
        assert tuple(sentence.text[a:b] for a, b in sentence.bounds) == sentence.tokens
    assert "".join(token for s in sentences for token in s.tokens) == "".join(text.split())


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("O'Brien's U.S. x-ray, 1,234.5!", "O'Brien 's U.S. x-ray , 1,234.5 !"),
        ("l'Europe (#eu @me a@b.org)", "l' Europe ( #eu @me a@b.org )"),
        ("see https://example.org/a?b=1.", "see https://example.org/a?b=1 ."),
        ("=====What?!! ***new*** 😀😀😀 C++", "===== What ?!! *** new *** 😀 😀 😀 C + +"),
        ("他在IBM工作。", "他 在 IBM 工 作 。"),
        ("हिन्दी है। Zoe\u0308👨‍👩‍👧", "हिन्दी है । Zoe\u0308 👨‍👩‍👧"),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text).tokens == tuple(tokens.split())


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Smith came. ", "He paid 3.50 at example.Com! ", "Why?"],
        ["I met\xa0J. Smith there. ", "So\x85J. K. said."],
        ["他去了北京。", "她没去！"],
        ["A headline\r\n", "just landed in paris\n", "so tired"],
        ["i saw it. ", "then we left st. louis"],
        ["Yesterday I went to Rome"],
        ["Then I sent an e-mail\n", "Now I want no e-mail"],
    ],
)
def test_sentences(file, sentences):
    corpus = read_corpus(file("".join(sentences)))
    assert [(s.text, s.tags) for s in corpus] == [(text.strip(), None) for text in sentences]


def test_wrapped_lines_do_not_end_sentences():
    sentence = "The committee that met in the old town hall last week could not agree on anything."
    text = textwrap.fill(" ".join([sentence] * 4), 50).replace("\n", "\r\n")
    assert [" ".join(s.text.split()) for s in split_text(text)] == [sentence] * 4


def test_a_long_passage_is_split_to_its_end():
    assert {s.text for s in split_text("It rained all day. " * 3000)} == {"It rained all day."}


TEXTS = ['He said "no", twice.', "It rained in Köln all day."]
QUOTED = '"He said ""no"", twice."'
TABLES = {
    "comma": f"id,text\n1,{QUOTED}\n2,{TEXTS[1]}\n",
    "excel": f"\ufeffsep=;\r\nn;Text;x\r\n1;{QUOTED};1,5\r\n;;\r\n2;{TEXTS[1]};2\r\n",
    "title": f"Reviews,\n\nn,text\n1,{QUOTED}\n2,{TEXTS[1]}\n",
    "unicode text": f"n\ttext\r\n1\t{QUOTED}\r\n2\t{TEXTS[1]}\r\n".encode("utf-16"),
    "unquoted tabs": f"1\t{TEXTS[0]}\n2\t{TEXTS[1]}\n",
    "other header": f"n,review\n1,{QUOTED}\n2,{TEXTS[1]}\n",
    "one column": f"text\n{TEXTS[0]}\n{TEXTS[1]}\n",
    "no header": f"{QUOTED}\n{TEXTS[1]}\n",
}


@pytest.mark.parametrize("content", TABLES.values(), ids=TABLES)
def test_a_spreadsheet_column(file, content):
    assert [sentence.text for sentence in read_corpus(file(content, "a.csv"))] == TEXTS


def test_an_unclear_table_names_the_remedy(file):
    path = file("question,answer\nWho is it?,It is me.\n", "a.csv")
    with pytest.raises(InputError, match="--text-field"):
        read_corpus(path)
    assert [sentence.text for sentence in read_corpus(path, text_field="answer")] == ["It is me."]
    with pytest.raises(InputError, match=r"a\.csv:3: 3 columns where the table has 2"):
        read_corpus(file("id,text\n1,a b\n2,c, d\n", "a.csv"))
    with pytest.raises(InputError, match=r"a\.csv:2: a quote"):
        read_corpus(file('id,text\n1,"a b\n2,c\n', "a.csv"))


def test_a_row_of_raw_text_is_a_document(file):
    corpus = read_corpus(file([{"id": 7, "text": " One here. Two here."}, {"id": 8, "text": "Hi"}]))
    places = [(s.id, s.document, s.start) for s in corpus]
    assert places == [("7:1", "7", 1), ("7:2", "7", 11), ("8", "8", 0)]


TEXT = "Zoë saw Yahoo! Inc today.\nThe Bank of Köln shut."
SPANS = "T1\tORG 8 18\tYahoo! Inc\nT2\tORG 30 42\tBank of Köln\n"


@pytest.mark.parametrize("text", [TEXT, TEXT.replace("\n", "\r\n"), "\ufeff" + TEXT])
def test_brat_keeps_the_longest_span_and_cuts_none(file, text):
    file(SPANS + "T3\tLOC 38 42\tKöln\nT4\tPER 0 3;19 20\tZoë t\nR1\tIn Arg1:T2 Arg2:T3\n", "a.ann")
    corpus = read_corpus(file(text, "a.txt").parent)
    assert [s.spans() for s in corpus] == [
        [Span(0, 3, "PER"), Span(8, 18, "ORG")],
        [Span(4, 16, "ORG")],
    ]
    notes = " ".join(corpus.notes)
    assert "overlaps: 1" in notes
    assert "discontinuous spans left out: 1" in notes


@pytest.mark.parametrize(
    ("line", "message"), [("T3\tX 40 99\tx", "outside"), ("T3\tX 4", "not a brat")]
)
def test_a_bad_brat_line_is_named(file, line, message):
    file(TEXT, "a.txt")
    with pytest.raises(InputError, match=rf"a\.ann:3: .*{message}"):
        read_corpus(file(SPANS + line, "a.ann"))


@pytest.mark.parametrize(
    ("content", "name", "field", "message"),
    [
        (f'text,x\nhi,"{"[1," * 200}1{"]" * 200}"\n', "a.csv", None, "a.csv:2: .* 100 levels"),
        ('<?xml version="1.0"?>\n<s>Anna left.</s>', "a.xml", None, "is XML"),
        ([{"tokens": ["Anna"]}], "a.jsonl", "words", r"no key 'words' \(--text-field\)"),
    ],
)
def test_what_is_not_raw_text_is_not_read_as_such(file, content, name, field, message):
    with pytest.raises(InputError, match=message):
        read_corpus(file(content, name), text_field=field)


def test_a_table_is_not_cut_at_spaces_to_find_the_tag_field(file):
    corpus = read_corpus(file("text,label\nAnna left early,good\n", "a.csv"), tag_field="label")
    assert corpus[0].text == "Anna left early"
    assert "--tag-field has no use" in corpus.notes[0]


def test_files_that_are_passed_over_are_counted(file):
    for name in ("license-acme.txt", "inner/chat.log", ".hidden", "old.bak"):
        file("Bo stayed.", f"texts/{name}")
    corpus = read_corpus(file("Anna left.", "texts/a.txt").parent)
    assert len(corpus) == 1
    assert re.match(r"files passed over.*: 2 \(first at .*license-acme", corpus.notes[0])


WRAPPED = (
    "The committee that met in the old town hall\nlast week could not agree on anything at all.\n"
)


@pytest.mark.parametrize(
    "content", [WRAPPED, "Austin TX\nDayton OH\n", "Plan B\n\nType O\n", "milk\neggs\n\nsoap\n"]
)
def test_lines_are_joined_or_taken_for_columns_only_with_a_note(file, content):
    assert "--read-as lines" in read_corpus(file(content)).notes[0]
    corpus = read_corpus(file(content), read_as="lines")
    assert [s.text for s in corpus] == [line for line in content.split("\n") if line]
    assert corpus.notes == ()


def test_a_long_list_of_queries_is_not_wrapped_text(file):
    lines = [
        f"show me the flights to st. louis on day {n}{'?' * (n % 3 == 0)}" for n in range(1000)
    ]
    assert [sentence.text for sentence in read_corpus(file("\n".join(lines)))] == lines


@pytest.mark.parametrize(
    ("content", "name", "read_as", "texts"),
    [
        (
            "Bo left\nOslo. It\nrained\n\nSnow",
            "a",
            "prose",
            ["Bo left\nOslo.", "It\nrained", "Snow"],
        ),
        ("Bo left. It rained.\nSnow", "a", "lines", ["Bo left. It rained.", "Snow"]),
        ("Bo\nleft\n", "a", "columns", ["Bo left"]),
        ('{"a": 1} is JSON', "a", "lines", ['{"a": 1} is JSON']),
        ("4 Oak Avenue,Dayton,OH\n", "a.csv", "lines", ["4 Oak Avenue,Dayton,OH"]),
        ("id,text\n1,Bo left. It rained.\n", "a.csv", "lines", ["Bo left. It rained."]),
        ([{"text": "Bo left. It rained."}], "a.jsonl", "lines", ["Bo left. It rained."]),
    ],
)
def test_the_layout_can_be_named(file, content, name, read_as, texts):
    assert [s.layout()[0] for s in read_corpus(file(content, name), read_as=read_as)] == texts


def test_a_language_brings_its_abbreviations():
    assert len(split_text("M. Dupont est là. Il dort.", language="fr")) == 2
    with pytest.raises(InputError, match="unknown --language 'german'"):
        split_text("Ja.", language="german")


@pytest.mark.parametrize(
    ("content", "name"),
    [("Ref,text\nA7,Bo left.\n", "a.csv"), ([{"ref": "A7", "text": "Bo left."}], "a")],
)
def test_a_field_names_each_document(file, content, name):
    (sentence,) = read_corpus(file(content, name), id_field="ref")
    assert (sentence.id, sentence.document) == ("A7", "A7")
    with pytest.raises(InputError, match="--id-field"):
        read_corpus(file(content, name), id_field="fer")


@pytest.mark.parametrize(
    "content",
    [
        "utterance,slots\nBo left,B-PER O\n",
        'sentence,word_labels\nBo left,"B-PER,O"\n',
        "tokens,ner_tags\n\"['Bo', 'left']\",\"['B-PER', 'O']\"\n",
        "tokens,ner_tags\n['Bo' 'left'],[1 0]\n",
        "text,annotation\nBo left,\"{'entities': [(0, 2, 'PER')]}\"\n",
        "Bo left ||| B-PER O\n",
    ],
)
def test_a_sentence_and_its_labels_on_one_row(file, content):
    (sentence,) = read_corpus(file(content, "a.csv"), tag_names="O,B-PER")
    assert (sentence.tokens, sentence.tags) == (("Bo", "left"), ("B-PER", "O"))


@pytest.mark.parametrize(
    "content", ["Bo left\nB-PER O\n", "<PER>Bo</PER> left.", "[Bo](PER) left."]
)
def test_labels_inside_raw_text_are_not_taken_for_words(file, content):
    with pytest.raises(InputError, match="looks like a label"):
        read_corpus(file(content))
