"""Each refusal that names an option is followed to the letter, and the file then reads rightly."""

# ruff: noqa: E501
import json
import re

import pytest

from lightdal.cli import main
from lightdal.corpus import read_corpus

TEXT, TOKENS = "Mira left Varn", ["Mira", "left", "Varn"]
MIRA, VARN, TAGS = [("Mira", "PER")], [("Varn", "LOC")], ["B-PER", "O", "O"]
WEBANNO = "#FORMAT=WebAnno TSV 3.3\n#T_SP=a.Name|kind\n#T_SP=a.Mood|value\n\n\n#Text=Mira\n"


def task(data, *results):
    return [{"data": data, "annotations": [{"result": list(results)}]}]


def result(start, end, label, quote, **more):
    value = {"start": start, "end": end, "text": quote, "labels": [label]}
    return {"type": "labels", "from_name": "label", "to_name": "text", "value": value} | more


# A file, what stands for anything that only the user can know, and the entities or the texts.
CASES = {
    "two lists of tags": ([{"tokens": TOKENS, "a": TAGS, "b": ["O"] * 3}], "", [MIRA]),
    "two lists of spans": ([{"text": TEXT, "a": [[0, 4, "PER"]], "b": [[10, 14, "LOC"]]}], "", [MIRA]),
    "tags in some rows under another key": (
        [{"tokens": TOKENS, "tags": TAGS}, {"tokens": TOKENS, "guess": TAGS}], "", [MIRA, None],
    ),
    "tags against spans": ([{"tokens": TOKENS, "ner": TAGS, "ents": [[10, 14, "LOC"]]}], "", [MIRA]),
    "names without offsets": ([{"text": TEXT, "entities": ["Mira"]}], "", [None]),
    "the same beside spans": ([{"text": TEXT, "spans": [[0, 4, "PER"]], "ents": ["Mira"]}], "", [MIRA]),
    "a span a row": (f"text,start,end,label\n{TEXT},0,4,PER\n", "", [None]),
    "numbered tags": ("Mira\t1\nleft\t0\n", "", [MIRA]),
    "numbered labels": ([{"text": TEXT, "annotations": [[0, 4, 7]]}], "PER", [MIRA]),
    "tokens, with or without the last": (
        [{"tokens": TOKENS, "ents": [[0, 1, "PER"]]}], "", [MIRA],
    ),
    "a wrong quote": ([{"text": TEXT, "ents": [[0, 4, "PER", "Varn"]]}], "", [MIRA]),
    "words that are counted": (
        [{"text": "Today Mirabel left Varnholm", "ents": [[1, 2, "PER"], [3, 4, "LOC"]]}],
        "--offsets tokens", [[("Mirabel", "PER"), ("Varnholm", "LOC")]],
    ),
    "two texts": ([{"a": TEXT, "b": "It rained", "ents": [[0, 4, "PER"]]}], "--text-field a", [MIRA]),
    "two columns of text": (f"question,answer\nWho is it,{TEXT}\n", "--text-field answer", [None]),
    "a token a row, with rare tags": ("Mira,PER\nleft,x\nVarn,LOC\n", "", [[*MIRA, ("left", "x"), *VARN]]),
    "an open quote": (f'a,"{TEXT}\nb,c\n', "", [None, None]),
    "uneven columns": ("Mira B-PER\nleft O\nit rained all day\n", "", [None] * 3),
    "tags in the text": ("Mira/B-PER left/O Varn/B-LOC\n", "", [None]),
    "html": (f"<html><p>{TEXT}</p></html>", "", [None]),
    "rtf": ("{\\rtf1 Mira left Varn}", "", [None]),
    "xml": (f"<doc id='1'>\n{TEXT}\n</doc>\n", "", [None]),
    "spans on two texts": (
        task({"a": TEXT, "b": "Varn froze"}, result(0, 4, "PER", "Mira", to_name="a"),
             result(0, 4, "LOC", "Varn", to_name="b")), "", [MIRA],
    ),
    "spans in html": (task({"text": TEXT}, result(0, 4, "PER", "", type="hypertextlabels")), "", [None]),
    "two layers": (WEBANNO + "1-1\t0-4\tMira\tPER\tglad\n", "", [MIRA]),
}  # fmt: skip
ADVICE = re.compile(r"(--[a-z-]+) ((?!or\b|to\b)[\w=,-]*\w)")


@pytest.mark.parametrize("case", CASES)
def test_the_advice_works(file, capsys, entities, case):
    content, own, expected = CASES[case]
    is_table = isinstance(content, str) and "," in content
    path = file(content, "a.csv" if is_table else "a.txt")
    command = ["convert", str(path), "--format", "jsonl", "--out", str(out := path.with_name("b"))]
    assert main(command) == 2
    message = capsys.readouterr().err
    if own.startswith("--"):
        assert (advice := own.split())[0] in message
    else:
        advice = [word.replace("NAME", own) for word in ADVICE.search(message).groups()]
    assert main([*command, *advice]) == 0
    assert entities(read_corpus(out)) == expected


@pytest.mark.parametrize(
    ("content", "name", "message", "mended"),
    [
        (
            json.dumps(task({"text": "/data/upload/1/a.txt"}, result(0, 4, "PER", "Mira"))),
            "a.json", "Put each file's text in place of its path", ("/data/upload/1/a.txt", TEXT),
        ),
        (f"id,text,tags\n1,{TEXT},B-PER O O\n2,a, b,O O\n", "a.csv", "needs quotes", ("a, b", '"a, b"')),
        ("Mira B-PER\nleft O\nBad Ems O\n", "a", "put tabs between", (re.compile(" (?=[BO]\\b)"), "\t")),
        (WEBANNO.replace("Mood|value", "Mood|identifier") + "1-1\t0-4\tMira\t*\t_\n", "a", "Give it one", ("*", "PER")),
        (json.dumps({"text": TEXT, "ents": [[0, 40, "PER"]]}), "a", "Correct the span", ("40", "4")),
    ],
    ids=range(5),
)  # fmt: skip
def test_advice_to_edit_the_file_works(file, capsys, entities, content, name, message, mended):
    assert main(["convert", str(file(content, name)), "--format", "jsonl"]) == 2
    assert message in capsys.readouterr().err
    old, new = mended
    content = re.sub(re.escape(old) if isinstance(old, str) else old, new, content)
    assert entities(read_corpus(file(content, name)))[0] == MIRA
