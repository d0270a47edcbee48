import logging
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics.sequence_labeling import get_entities

from lightdal.corpus import Corpus, Sentence, read_corpus, read_rows, write_corpus
from lightdal.corpus.options import Options
from lightdal.corpus.read import open_corpus
from lightdal.errors import InputError

CLEAN = "Zoë B-PER\nSmith I-PER\nflew O\n\n# O\n#go O\nKöln B-LOC\n"
EXPECTED = [
    Sentence(["Zoë", "Smith", "flew"], ["B-PER", "I-PER", "O"]),
    Sentence(["#", "#go", "Köln"], ["O", "O", "B-LOC"]),
]
TABS = CLEAN.replace(" ", "\t")
SAME = {
    "clean": CLEAN,
    "tabs": TABS,
    "tabs and spaces": CLEAN.replace(" ", "\t", 4),
    "aligned": CLEAN.replace(" ", "   "),
    "trailing space": CLEAN.replace("\n", " \n"),
    "trailing tabs": TABS.replace("\n", "\t\t\n"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "document mark": "-DOCSTART- -X- -X- O\n" + CLEAN.replace("\n\n", "\n-DOCSTART- O\n"),
    "header": "word\ttag\n" + TABS,
    "comment": "# made by hand in 2020\n" + CLEAN,
    "csv": "Word,Tag\n" + CLEAN.replace(" ", ",").replace("\n\n", "\n,\n"),
    "semicolons": CLEAN.replace(" ", ";"),
    "all quoted": "\n".join("\t".join(f'"{c}"' for c in x.split()) for x in CLEAN.split("\n")),
    "tag first": "\n".join(" ".join(line.split()[::-1]) for line in CLEAN.split("\n")),
    "sentence column": "Sentence #,Word,Tag\n1,Zoë,B-PER\n,Smith,I-PER\n,flew,O\n"
    "2,#,O\n,#go,O\n,Köln,B-LOC\n",
    "empty row in a named sentence": "sent,word,tag\n1,Zoë,B-PER\n,,\n1,Smith,I-PER\n1,flew,O\n"
    "2,#,O\n2,#go,O\n2,Köln,B-LOC\n",
    "title": "sep=;\nMy labels;\n;\nWord;Tag\n" + CLEAN.replace(" ", ";"),
    "space after commas": CLEAN.replace(" ", ", "),
    "iob1": CLEAN.replace("B-", "I-"),
    "bioes": CLEAN.replace("I-", "E-").replace("B-LOC", "S-LOC"),
    "bilou": CLEAN.replace("I-", "L-").replace("B-LOC", "U-LOC"),
    "bare types": CLEAN.replace("I-", "").replace("B-", ""),
    "lower case": CLEAN.replace("B-", "b-").replace("I-", "i-").replace(" O", " o"),
    "marks last": re.sub(r"([BI])-(\w+)", r"\2_\1", CLEAN).replace(" O", " -"),
    "marks after a dot": CLEAN.replace("-", "."),
    "zero outside": CLEAN.replace(" O", " 0"),
    "other outside": CLEAN.replace("I-", "").replace("B-", "").replace(" O", " Other"),
    "two cases": CLEAN.replace("I-PER", "I-Per"),
    "a blank token": CLEAN.replace("flew O", "  O\nflew O"),
    "a blank token in a spreadsheet": CLEAN.replace(" ", ",").replace("flew", " ,O\nflew"),
    "any header": "mot;étiquette\n" + CLEAN.replace(" ", ";"),
    "any sentence column": "s1,Zoë,B-PER\ns1,Smith,I-PER\ns1,flew,O\n"
    "s2,#,O\ns2,#go,O\ns2,Köln,B-LOC\n",
    "joined files": CLEAN.replace("\n\n", "\n\n\ufeff"),
} | {name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "latin-1")}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_an_ordinary_file_reads_like_a_clean_one(file, content):
    assert list(read_corpus(file(content))) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            CLEAN.replace("flew O", "flew"),
            r"data.txt:3: 'flew' has 1 column where other rows have 2",
        ),
        ("a O\nb\nc d O\ne O\nf O\n", r"data.txt:2: 'b' has 1 column"),
        (CLEAN.replace("Köln", "Bad Ems"), r"data.txt:7: .* 3 columns"),
        (CLEAN.replace("B-LOC", "X-LOC"), r"data.txt:7: unknown tag 'X-LOC'"),
        (CLEAN.replace("I-PER", "PER"), r"data.txt:2: unknown tag 'PER'"),
        (CLEAN.replace("I-PER", "I-"), r"data.txt:2: unknown tag 'I-'"),
        (TABS.replace("flew", ""), r"data.txt:3: this row's token is empty"),
        ("a\t1\nb\t0\n", r"data.txt:1: the tags are numbers.*--tag-names"),
        (f"{CLEAN}\n".encode() * 3000 + b"\xff O\n", r"data.txt:24001: .*--encoding"),
        ("", "data.txt is empty"),
        (" \n\t\n", "data.txt is empty"),
        ("-DOCSTART- O\n\n", "data.txt is empty"),
        (b"PK\x03\x04", "zip archive"),
        ("a O\n" * 20_001, r"data.txt:1: .* limit of 20,000 tokens"),
        ("a O\n" + "a" * 10_000_001, r"data.txt:2: .* limit of 10,000,000 characters"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_fault_is_named_with_its_line(file, content, message):
    with pytest.raises(InputError, match=message):
        read_corpus(file(content))


@given(st.lists(st.sampled_from(["O", "B-a", "I-a", "B-b-c", "I-b-c"]), min_size=1, max_size=9))
def test_normalised_tags_are_well_formed_and_hold_the_entities_that_seqeval_sees(tags):
    expected = ["O"] * len(tags)
    for kind, start, end in get_entities(tags):
        expected[start : end + 1] = [f"B-{kind}"] + [f"I-{kind}"] * (end - start)
    assert Corpus([Sentence(["w"] * len(tags), tags)])[0].tags == tuple(expected)


def test_a_repair_is_counted_and_logged_once(file, caplog):
    path = file(CLEAN.replace("B-LOC", "I-LOC"))
    with caplog.at_level(logging.INFO):
        (note,) = read_corpus(path).notes
    assert note.endswith(f"repaired to open with B-: 1 (at {path}:7)")
    assert caplog.text.count(note) == 1
    assert open_corpus(str(path), Options(repair=False))[1].tags == ("O", "O", "I-LOC")
    bilou = open_corpus(str(file(SAME["bilou"])), Options(repair=False))
    assert bilou[0].tags == ("B-PER", "E-PER", "O")


def test_untyped_entities_get_a_type_and_other_tags_stay(file):
    assert read_corpus(file("a B\nb I\nc O\n"))[0].tags == ("B-ENTITY", "I-ENTITY", "O")
    assert read_corpus(file("I O\nsaw V\nthe D\ncat N\n"))[0].tags == ("O", "V", "D", "N")


def test_columns_are_chosen_by_number_or_name(file):
    path = file("word guess gold\nAnna O B-PER\nRome B-LOC O\n")
    for field in ("2", "-2", "Guess", 2):
        assert read_corpus(path, tag_field=field)[0].tags == ("O", "B-LOC")
    assert read_corpus(path)[0].tags == ("B-PER", "O")
    with pytest.raises(InputError, match="no column '4': --tag-field takes a number from 1 to 3"):
        read_corpus(path, tag_field="4")


def test_options_settle_ambiguous_files(file):
    assert read_corpus(file("a\t1\nb\t0\n"), tag_names="O,B-X")[0].tags == ("B-X", "O")
    path = file("Москва B-LOC\n".encode("cp1251"))
    assert read_corpus(path, encoding="cp1251")[0].tokens == ("Москва",)
    with pytest.raises(InputError, match="unknown --encoding"):
        read_corpus(path, encoding="ansi-ish")


def test_a_sentence_column_needs_no_blank_lines_however_long_the_table(file):
    rows = "".join(f"{n // 10},word,O\n" for n in range(20_010))
    assert list(map(len, read_corpus(file("sentence_id,token,tag\n" + rows)))) == [10] * 2001


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
def test_a_batch_saved_by_a_spreadsheet_is_still_a_suggestion(file, tmp_path, separator):
    write_corpus(EXPECTED, "conll", tmp_path / "batch", suggested_by="tagger")
    lines = (tmp_path / "batch").read_text("utf-8").splitlines()
    saved = "".join(separator.join([*x.split("\t"), ""][:2]) + "\r\n" for x in lines)
    rows, _ = read_rows(file(saved))
    assert [(row.sentence.id, row.status) for row in rows] == [(n, "suggested") for n in "12"]


def test_a_token_is_not_taken_for_a_byte_order_mark(tmp_path):
    sentence = Sentence(["\ufeff", "\ufeffAnna"], ["O", "B-PER"])
    write_corpus([sentence], "conll", tmp_path / "a")
    assert list(read_corpus(tmp_path / "a")) == [sentence]


def test_odd_tokens_survive(file):
    assert read_corpus(file("\xa0\tB-X\na\tI-X\n"))[0] == Sentence(["a"], ["B-X"])
    assert read_corpus(file("1\xa0000 O\na\x85b O\n"))[0].tokens == ("1\xa0000", "a\x85b")
    assert read_corpus(file("€ O\n".encode("cp1252")))[0].tokens == ("€",)
    assert read_corpus(file('a\tO\n""""\tO\n'))[0].tokens == ("a", '"')
    assert read_corpus(file('"\tO\n""""\tO\n'))[0].tokens == ('"', '""""')


def test_numbered_rows_have_their_tag_third_and_keep_their_text(file):
    rows = "1\tNew York\tB-LOC\tO\tann\n2\t!\tO\tO\tann\n"
    (sentence,) = read_corpus(file(f"# sent_id = s1\n# text = New York!\n{rows}"))
    assert sentence == Sentence(
        ["New York", "!"], ["B-LOC", "O"], text="New York!", bounds=[(0, 8), (8, 9)], id="s1"
    )


def test_a_token_per_line_without_tags(file):
    corpus = read_corpus(file("Anna\nflew\n.\n\nYes\n"))
    assert list(corpus) == [Sentence(["Anna", "flew", "."]), Sentence(["Yes"])]


def test_conllu_gives_words_and_parts_of_speech(file):
    words = [
        ("1-2", "del", "_"),
        (1, "de", "ADP"),
        (2, "el", "DET"),
        (2.1, "x", "X"),
        (3, "1 000", "NUM"),
    ]
    text = "".join(f"{n}\t{w}\t_\t{t}\t{t.lower()}\t_\t0\t_\t_\tNE=B-N\n" for n, w, t in words)
    path = file(f"# text = del 1 000\n{text}")
    expected = Sentence(["de", "el", "1 000"], ["ADP", "DET", "NUM"], text="del 1 000")
    assert list(read_corpus(path)) == [expected]
    write_corpus([expected], "jsonl", copy := path.with_name("copy"))
    assert read_corpus(copy)[0].text == "del 1 000"
    assert read_corpus(path, tag_field="xpos")[0].tags == ("adp", "det", "num")
    assert read_corpus(path, tag_field="NE")[0].tags == ("B-N",) * 3
    with pytest.raises(InputError, match=r"data\.txt:6: .* is not a CoNLL-U row"):
        read_corpus(file(text + "4\tcut\n"))


def test_a_sentence_made_by_hand_is_checked():
    with pytest.raises(InputError, match="2 tokens but 1 tags"):
        Sentence(["a", "b"], ["O"])
    with pytest.raises(InputError, match="list of tokens"):
        Sentence("a b")


def test_integer_tags_in_a_corpus_of_ones_own_are_refused():
    with pytest.raises(InputError, match="must be strings, not 3"):
        Corpus([Sentence(["Anna"], [3])])


def test_a_header_settles_which_column_has_the_tokens(file):
    (sentence,) = read_corpus(file("token pos tag\n1 NUM O\n2 NUM B-X\n"))
    assert sentence.tokens == ("1", "2")


def test_an_option_that_has_no_use_is_noted(file):
    (note,) = read_corpus(file("It rained all day."), text_field="review").notes
    assert note.startswith("files read as raw text, where --text-field has no use")


@pytest.mark.parametrize("content", ["Zoë\tB-\n", "Zoë\tB- PER\nflew\tO\n", "Zoë\tI-\nflew\tO\n"])
def test_an_entity_tag_needs_its_type(file, content):
    with pytest.raises(InputError, match=r"a.conll:1: unknown tag .* a type must follow"):
        read_corpus(file(content, "a.conll"))


def test_label_studios_columns_may_have_spaces_in_a_label(file):
    rows = "-DOCSTART- -X- O\nDune -X- _ B-Work of art\nII -X- _ I-Work of art\nran -X- _ O\n"
    assert read_corpus(file(rows))[0].tags == ("B-Work of art", "I-Work of art", "O")


def test_a_document_column_names_and_parts_sentences(file):
    path = file("doc,sentence,word,tag\na,1,Zoë,B-PER\nb,1,Köln,B-LOC\n")
    found = [(s.document, s.tokens) for s in read_corpus(path, id_field="doc")]
    assert found == [("a", ("Zoë",)), ("b", ("Köln",))]


def test_a_tag_that_may_mean_no_entity_is_named(file):
    notes = read_corpus(file("word\ttag\nZoë\tPER\n" + "it\tNIL\n" * 9)).notes
    assert notes == ("most tags are 'NIL'; if that means no entity, replace it with O",)


WEBANNO = """#FORMAT=WebAnno TSV 3.3
#T_SP=a.POS|PosValue
#T_SP=a.NamedEntity|identifier|value


#Sentence.id=s1
#Text=🙂Berlins a\\_b
#Text=Tor Rom
1-1\t10-19\t🙂Berlins\tN\t_\t_
1-1.1\t12-18\tBerlin\t_\t*\tLOC
1-2\t20-23\ta\\_b\tX\t*[1]|*[2]\tA\\_B[1]|C[2]
1-3\t24-27\tTor\tN\t*[1]\tA\\_B[1]
1-4\t28-31\tRom\tN\t*\tLOC
"""


def test_webanno_has_layers_escapes_stacks_and_parts_of_tokens(file):
    (row,), notes = read_rows(file(WEBANNO))
    assert (row.sentence.id, row.sentence.text) == ("s1", "🙂Berlins a_b\nTor Rom")
    assert row.spans == ((1, 7, "LOC"), (9, 16, "A_B"), (9, 12, "C"), (17, 20, "LOC"))
    assert row.sentence.tags == ("B-LOC", "B-A_B", "I-A_B", "B-LOC")
    assert "only entities were read" in notes[0]
    assert read_corpus(file(WEBANNO), tag_field="pos")[0].tags == ("B-N", "B-X", "B-N", "B-N")
