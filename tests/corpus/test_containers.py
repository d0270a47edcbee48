"""Compressed files, workbooks, Parquet and Arrow, and encodings."""

import bz2
import gzip
import json
import lzma
import sys

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from lightdal import InputError, read_corpus
from lightdal.leaqi.guides.name_lists import read_name_lists

TOKENS, NAMES = ["Mira", "left", "Varn"], ["O", "B-PER", "B-LOC"]
USUAL = [("Mira", "PER"), ("Varn", "LOC")]
CLASS = {"names": NAMES, "_type": "ClassLabel"}


@pytest.mark.parametrize(("suffix", "packer"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_a_compressed_file_reads_like_its_content(file, monkeypatch, suffix, packer):
    packed = packer.compress(b"n,review\n1,It rained all day here.\n")
    path = file(packed, f"a.csv{suffix}")
    assert [sentence.text for sentence in read_corpus(path)] == ["It rained all day here."]
    with pytest.raises(InputError, match="cut short or damaged"):
        read_corpus(file(packed[:-12], f"b.csv{suffix}"))
    monkeypatch.setattr("lightdal.corpus.limits.UNPACKED_BYTES", 20)
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_corpus(path)


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_workbook_of_texts(tmp_path):
    rows = [["Reviews"], [], ["Ref", "Text"], [17, 'He said "no",\nand Left.'], [18, 1999]]
    path = workbook(tmp_path / "a.xlsx", [["Notes"]], rows)
    corpus = read_corpus(path, id_field="ref", language="en")
    assert [(s.document, s.text) for s in corpus] == [
        ("17", 'He said "no",'),
        ("17", "and Left."),
        ("18", "1999"),
    ]
    assert "only 'Sheet2' was read" in corpus.notes[0]


def test_a_workbook_of_tokens_or_of_names(tmp_path, entities):
    rows = [["Word", "Tag"], ["Mira", "B-PER"], ['5"', "O"], [",", "O"], [], [1999, "B-DATE"]]
    corpus = read_corpus(workbook(tmp_path / "a.xlsx", rows))
    assert [s.tokens for s in corpus] == [("Mira", '5"', ","), ("1999",)]
    assert entities(corpus) == [USUAL[:1], [("1999", "DATE")]]
    names = workbook(tmp_path / "b.xlsx", [["Name", "Label"], ["Berg, Anna", "PER"]])
    assert read_name_lists(names, ["PER"]) == {"PER": ["Berg, Anna"]}


def table(feature):
    columns = {"id": ["a", "b"], "tokens": [TOKENS] * 2, "ner_tags": [[1, 0, 2], [-1, -1, -1]]}
    features = {"id": {"dtype": "string", "_type": "Value"}, "ner_tags": feature}
    return pa.table(columns, metadata={"huggingface": json.dumps({"info": {"features": features}})})


@pytest.mark.parametrize(
    "feature", [[CLASS], *({"feature": CLASS, "_type": x} for x in ("Sequence", "List"))]
)
def test_parquet_has_the_names_of_its_tags(tmp_path, feature):
    pyarrow.parquet.write_table(table(feature), path := tmp_path / "a.parquet")
    assert [s.tags for s in read_corpus(path)] == [("B-PER", "O", "B-LOC"), (None,) * 3]
    assert read_corpus(path, tag_names="O,B-A,B-B")[0].tags == ("B-A", "O", "B-B")


@pytest.mark.parametrize("writer", [pa.ipc.new_stream, pa.ipc.new_file])
def test_a_dataset_that_was_saved_to_disk(file, entities, writer):
    folder, data = file("{}", "saved/dataset_dict.json").parent, table([CLASS])
    for split in ("train", "validation"):
        file("{}", f"saved/{split}/state.json")
        part = file("{}", f"saved/{split}/dataset_info.json").with_name("data-00000-of-00001.arrow")
        with writer(part, data.schema) as out:
            out.write_table(data)
    assert entities(read_corpus(folder).dev)[0] == USUAL


def test_damaged_or_unsupported_containers_are_named(file, tmp_path, monkeypatch):
    pyarrow.parquet.write_table(table([CLASS]), path := tmp_path / "a.parquet")
    for whole in (path, workbook(tmp_path / "a.xlsx", [["text"]])):
        with pytest.raises(InputError, match="damaged"):
            read_corpus(file(whole.read_bytes()[:-30]))
    monkeypatch.setitem(sys.modules, "pyarrow.ipc", None)
    with pytest.raises(InputError, match=r'pip install "lightdal\[parquet\]"'):
        read_corpus(path)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Él llegó a A Coruña ayer y no dijo “adiós” a los demás niños.", "cp1252"),
        ("Mira żyje w Łodzi, gdzie śpiewa i często ćwiczy grę na skrzypcach.", "iso8859-2"),
        ("Мира давно живёт в Варне и работает там учителем.", "cp1251"),
        ("Мира давно живёт в Варне и работает там учителем.", "koi8-r"),
        ("Η Μίρα ζει στη Βάρνα και εργάζεται εκεί ως δασκάλα.", "cp1253"),
        ("ミラは昨日ヴァルンへ行きました。", "shift_jis"),
        ("미라는 어제 서울에 갔습니다.", "euc-kr"),
    ],
)
def test_an_encoding_is_detected_and_named(file, text, encoding):
    corpus = read_corpus(file(f"{text}\n".encode(encoding)))
    assert [sentence.text for sentence in corpus] == [text]
    assert "--encoding chooses another" in corpus.notes[0]


def test_the_first_accent_may_come_late(file):
    corpus = read_corpus(file(b"Bo B-PER\nleft O\n\n" * 15_000 + "Köln B-LOC\n".encode("latin-1")))
    assert corpus[-1].tokens == ("Köln",)
