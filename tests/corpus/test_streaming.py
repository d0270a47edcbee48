import csv
import gzip
import io
import json
import os
import threading
from datetime import date
from decimal import Decimal

import pyarrow.ipc
import pyarrow.parquet
import pytest

from lightdal import InputError, read_corpus
from lightdal.corpus import flow, splitting
from lightdal.corpus.options import Options
from lightdal.corpus.stream import open_stream

TEXTS = [f' Zoë met Dr. Varn {n} times. \U0001f600 She said "no",\r\nand left.' for n in range(40)]
ROWS = [{"id": f"d{n}", "text": text} for n, text in enumerate(TEXTS)]
LINES = [f"Mira went to Varn on day {n}." for n in range(40)]
WRAPPED = (
    "The rain came. Mira and her old dog went\r\nover the hill to see what was left of it.\r\n"
)


def table(delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("id", "text"), *map(dict.values, ROWS)])
    return text.getvalue()


def arrow(write):
    write(pyarrow.Table.from_pylist(ROWS), file := io.BytesIO())
    return file.getvalue()


def as_stream(rows, file):
    with pyarrow.ipc.new_stream(file, rows.schema) as writer:
        writer.write_table(rows, 7)


FILES = {
    "lines.txt": "\ufeff" + "\r\n".join(LINES),
    "wrapped.txt": (WRAPPED * 2 + "\r\n") * 15,
    "one line.txt": " ".join(LINES),
    "utf-16.txt": "\n".join(LINES).encode("utf-16"),
    "late accent.txt": "\n".join([*LINES, "Le café près de l'hôtel était fermé."]).encode("cp1252"),
    "a.csv": table(","),
    "title.csv": "Export of Monday\r\n" + table(";"),
    "a.csv.gz": gzip.compress(table(",").encode()),
    "late quote.tsv": 'id\ttext\n0\t"Go"\n' + "1\tMira left\n" * 50 + '2\t"No, she said\n',
    "a.jsonl": "".join(json.dumps(row) + "\r\n" for row in [*ROWS, {"text": "half \ud83d"}]),
    "array.json": json.dumps(ROWS),
    "indented.json": json.dumps({"rows": ROWS}, indent=2),
    "a.parquet": arrow(pyarrow.parquet.write_table),
    "a.arrow": arrow(as_stream),
    "a.conll": "-DOCSTART- O\r\r\n\r\r\n" + "Mira B-PER\r\r\nleft O\r\r\n\r\r\n" * 40,
    "late quotes.conll": '"a""b"\tO\n\n' + "Mira\tB-PER\nleft\tO\n\n" * 40 + '""""\tO\n',
    "named.csv": "sentence,word,tag\n" + "".join(f"{n},Mira,B-PER\n,left,O\n" for n in range(40)),
    "a.conllu": "# text = Go\n1\tGo\tgo\tVERB\t_\t_\t0\troot\t_\t_\n\n" * 40,
}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(flow, "OPENING_BYTES", 500)
    monkeypatch.setattr(flow, "BLOCK_CHARACTERS", 37)
    monkeypatch.setattr(splitting, "WINDOW", 120)


def streamed(path, **reading):
    with open_stream(str(path), Options.of(**reading), None) as stream:
        sentences, places = zip(*((each, stream.done) for each in stream), strict=True)
    assert list(places) == sorted(places)
    return list(sentences), places, stream


@pytest.mark.parametrize("block", [7, 37, 200])
@pytest.mark.parametrize("name", FILES)
def test_a_file_in_blocks_reads_as_it_does_whole(file, monkeypatch, name, block):
    monkeypatch.setattr(flow, "BLOCK_CHARACTERS", block)
    whole = list(read_corpus(path := file(FILES[name], name)))
    sentences, _, stream = streamed(path)
    assert len(whole) > 29
    assert sentences == whole
    assert [each.where for each in sentences] == [each.where for each in whole]
    assert not stream.bad


@pytest.mark.parametrize("name", ["lines.txt", "one line.txt", "a.csv", "array.json", "a.conll"])
def test_the_first_sentence_comes_before_the_file_is_read(file, monkeypatch, name):
    blocks, content = [], FILES[name] * (9 if name == "a.csv" else 1)  # It reads 64 rows ahead.
    with open_stream(str(file(content, name)), Options(), None) as stream:
        monkeypatch.setattr(flow.Flow, "_salvaged", lambda _, read, x: blocks.append(x) or read(x))
        next(sentences := iter(stream))
        early = sum(map(len, blocks))
        list(sentences)
    assert early < sum(map(len, blocks)) / 1.5


def test_a_folder_is_its_files_in_order_but_for_one_that_cannot_be_read(file, caplog):
    paths = [file(FILES[name], f"pile/{name}") for name in ("a.csv", "a.jsonl", "lines.txt")]
    whole = list(read_corpus(paths[0].parent))
    file(b"%PDF-1.4", "pile/b.pdf")
    sentences, places, stream = streamed(paths[0].parent)
    assert (sentences, stream.bad, places[-1]) == (whole, 1, stream.size)
    assert "b.pdf is a PDF" in caplog.text


def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=("\n".join(LINES),), daemon=True).start()
    assert [each.text for each in streamed(pipe)[0]] == LINES


JSON, CSV = '{{"text": "{}"}}', '7,"{}"'


@pytest.mark.parametrize("place", [0, 3, 40])
@pytest.mark.parametrize(
    ("name", "header", "good", "bad", "cause"),
    [
        ("a.jsonl", [], JSON, '{"text": "cut sho', "not valid JSON"),
        ("a.jsonl", [], JSON, "no JSON at all", "not valid JSON"),
        ("a.jsonl", [], JSON, "2024-01-31 12:00 a log line", "should be an object"),
        ("a.jsonl", [], JSON, '{"text": 7}', "should be a string"),
        ("a.jsonl", [], JSON, '{"text": "a", "b": ' + "[" * 101 + "]" * 101 + "}", "nested deeper"),
        ("a.jsonl", [], JSON, JSON.format("a " * 20_001), "longer than the limit"),
        ("a.csv", ["id,text"], CSV, '7,"never closed', "not closed"),
        ("a.csv", [], CSV, '7,"never closed', "not closed"),
        ("a.csv", ["id,text"], CSV, "7,one,too many", "3 columns"),
        ("a.csv", ["id,text"], CSV, "7,caf\udce9", "not text"),
        ("a.txt", [], "{}", "a \0 b", "a NUL"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_bad_row_is_named_and_costs_no_other(file, caplog, place, name, header, good, bad, cause):
    rows = [good.format(line) for line in LINES]
    text = "\n".join([*header, *rows[:place], bad, *rows[place:]]) + "\n"
    path = file(text.encode(errors="surrogateescape"), name)
    sentences, _, stream = streamed(path, encoding="utf-8")
    assert [each.text for each in sentences] == LINES
    assert stream.bad == 1
    assert f"{name}:{len(header) + place + 1}: " in caplog.text
    assert cause in caplog.text


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
@pytest.mark.parametrize("labels", [[], ["O", "NEWS"]])
def test_a_bad_row_does_not_change_how_the_others_are_read(file, name, labels):
    rows = [[n, "Mira left. So did I.", labels if n > 1 else ["bug"]] for n in range(1, 4)]
    rows = [[0, "It broke.", ["bug"]], [9, "So did this.", ["bug"]], *rows]
    if name == "a.csv":
        good, bad = ["id,text,labels", *(f'{n},{x},"{y}"' for n, x, y in rows)], "7,a,[],b"
    else:
        good = [json.dumps({"id": n, "text": x, "labels": y}) for n, x, y in rows]
        bad = '{"text": 7}'
    wanted = [(each.id, each.text) for each in read_corpus(file("\n".join(good), name))]
    sentences, _, stream = streamed(file("\n".join([*good[:-1], bad, good[-1]]), name))
    assert ([(each.id, each.text) for each in sentences], stream.bad) == (wanted, 1)


@pytest.mark.parametrize(
    "line", ["Zoë left Köln.", "It\u2019s over.", "Иван уехал.", "他去了东京。"]
)
def test_one_bad_byte_does_not_make_the_rest_another_encoding(file, line):
    half = f"{line}\n".encode() * 9
    path = file(half + b"caf\xe9\n" + half, "a.txt")
    sentences, _, stream = streamed(path)
    assert ([each.text for each in sentences], stream.bad) == ([line] * 18, 1)
    with pytest.raises(InputError, match=r"a\.txt:10: these bytes are not utf-8"):
        read_corpus(path)


@pytest.mark.parametrize(
    ("value", "name"),
    [
        (7.0, "7"),
        (float("nan"), "a.parquet, row 1"),
        (Decimal(7), "7"),
        (date(2024, 1, 31), "2024-01-31"),
        (b"r7", "r7"),
        (b"\x07\xff", "07ff"),
    ],
)
def test_the_chosen_id_may_be_of_any_plain_type(tmp_path, value, name):
    table = pyarrow.table({"key": [value], "text": ["Mira left."]})
    pyarrow.parquet.write_table(table, path := tmp_path / "a.parquet")
    assert streamed(path, id_field="key")[0][0].document == name


def test_rows_of_namesakes_are_told_apart(file):
    paths = [file("text\nMira left.\n", f"pile/{x}a.csv") for x in ("", "day=1/", "day=2/")]
    names = [each.document for each in streamed(paths[0].parent)[0]]
    assert names == ["a.csv:2", "day=1/a.csv:2", "day=2/a.csv:2"]


@pytest.mark.parametrize("count", [1, 40])
def test_a_file_that_breaks_off_says_how_much_is_lost(file, caplog, count):
    file(FILES["lines.txt"], "pile/a.txt")
    path = file(json.dumps([{"text": x} for x in LINES[:count]])[:-1] + ", oops]", "pile/b.json")
    sentences, _, _ = streamed(path.parent)
    lost = f"that follows {sentences[-1].where}" if count > 1 else f"of {path}"
    assert f"Left out all {lost}: {path}:1, row {count + 1}: not valid JSON" in caplog.text


def test_a_bad_conll_row_costs_its_sentence(file, caplog):
    good = "Mira B-PER\nleft O\n\n" * 30
    sentences, _, _ = streamed(file(f"{good}Mira B-PER\nleft\n\n{good}", "a.conll"))
    assert len(sentences) == 60
    assert "a.conll:92" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "reading", "message"),
    [
        ("a.jsonl", FILES["a.jsonl"], {"text_field": "body"}, "no key 'body'"),
        ("a.jsonl", FILES["a.jsonl"] * 9, {"id_field": "name"}, "no key 'name'"),
        ("a.csv", FILES["a.csv"], {"text_field": "body"}, "no column 'body'"),
        ("a.txt", bytes(range(256)) * 9, {}, "NUL"),
        ("a.txt", "\n\n", {}, "is empty"),
        ("a.txt.gz", gzip.compress(os.urandom(9000).hex(" ").encode())[:-99], {}, "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_fault_of_the_whole_file_is_raised(file, caplog, name, content, reading, message):
    with pytest.raises(InputError, match=message):
        streamed(file(content, name), **reading)
    assert "Left out" not in caplog.text
