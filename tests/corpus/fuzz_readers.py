"""Fuzz the readers: python tests/corpus/fuzz_readers.py [--seconds 600] [--seed 0] [READER ...]

Small valid files are mutated and read. The only acceptable failure is a short InputError that
names the file. Whatever does read must be well formed, and must survive each output format.
`lists` stands for the readers of gazetteers, tag dictionaries and word vectors, and `containers`
for compressed files, workbooks, Parquet and Arrow.
"""

import argparse
import bz2
import gzip
import io
import json
import logging
import lzma
import random
import re
import shutil
import sys
import tempfile
import time
import traceback
import warnings
from functools import cache, partial
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow.parquet

from lightdal.corpus.read import read_corpus
from lightdal.corpus.tagset import TagSet
from lightdal.corpus.write import FORMATS, write_corpus
from lightdal.encoders.vectors import VectorEncoder
from lightdal.errors import InputError
from lightdal.leaqi.guides.dictionary import open_dictionary
from lightdal.leaqi.guides.gazetteer import open_gazetteer

TEXT = "Zoë 😀 flew to New York.\r\nShe left."
SPAN = {"start": 14, "end": 22, "label": "LOC"}
TOKENS = ["Zoë", "😀", "flew", "to", "New", "York", ".", "She", "left", "."]
TAGS = ["O", "O", "O", "O", "B-LOC", "I-LOC", "O", "O", "O", "O"]
RESULT = {"type": "labels", "to_name": "text", "value": {"start": 14, "end": 22, "labels": ["LOC"]}}
ANSWERS = [{"result": [RESULT], "completed_by": {"id": 1}}, {"was_cancelled": True, "result": []}]
WORD = "{}\t{}\t_\t{}\t_\t_\t0\troot\t_\tNER=O\n"
# For each reader: a file's name, and contents to start from. Lists are JSON records.
SEEDS = {
    "conll": ("a.txt", [
        "-DOCSTART- -X- O\n\nZoë NNP I-PER\nflew VBD O\n# SYM O\n\nNew NNP B-LOC\nYork NNP E-LOC\n",
        "# id = a\n# text = Zoë flew\n1\tZoë\tB-PER\t-\n2\tflew\tO\t-\n\n1\tNew York\tU-LOC\tx\n",
        'sentence,word,tag\n1,Zoë,B-PER\n,",",O\n2,Rome,B-LOC\n',
        "Zoë\t1\nflew\t0\n\nRome\t1\n", "Zoë\tPER-B\n \tPER-I\nflew\t0\n",
        "1,Zoë,PER\n1,flew,OTHER\n2,It,OTHER\n2,rained,OTHER\n",
    ]),
    "conllu": ("a.conllu", [
        "# text = Zoë flew\n" + WORD.format("1-2", "Zoëflew", "_") + WORD.format(1, "Zoë", "PROPN")
        + WORD.format(2, "flew", "VERB") + WORD.format(2.1, "x", "_")
        + "\n" + WORD.format(1, "A", "X"),
    ]),
    "brat": ("a.ann", ["T1\tLOC 14 22\tNew York\nT2\tPER 0 3;25 28\tZoë She\nR1\tIs Arg1:T1\n"]),
    "jsonl": ("a.jsonl", [
        [{"id": 1, "text": TEXT, "tokens": TOKENS, "tags": TAGS, "spans": [SPAN]}],
        [{"tokens": ["a", "b"], "ner_tags": [0, 1]}, {"tokens": ["c"], "tags": [None]}],
        [{"tokens": ["a"], "tags": ["O"], "origins": ["guide"], "document": "d", "start": 2}],
        [{"text": TEXT, "spans": [SPAN], "suggested": "tagger 0"}, {"id": "a", "text": TEXT}],
    ]),
    "label-studio": ("a.json", [
        [{"data": {"text": TEXT, "tokens": TOKENS, "lightdal_id": "7"}, "annotations": ANSWERS}],
        [{"data": {"note": TEXT}, "completions": ANSWERS[:1]}, {"data": {"text": "a"}}],
    ]),
    "doccano": ("a.jsonl", [
        [{"id": 1, "text": TEXT, "label": [[15, 23, "LOC"]]}, {"text": "a", "label": []}],
        [{"text": TEXT, "entities": [{"start_offset": 15, "end_offset": 23, "label": "LOC"}]}],
    ]),
    "prodigy": ("a.jsonl", [
        [{"text": TEXT, "tokens": [{"text": t} for t in TOKENS], "spans": [SPAN],
          "answer": "accept"}],
        [{"text": TEXT, "spans": [SPAN], "answer": "accept", "_view_id": "ner"}],
    ]),
    "spans": ("a.json", [
        [[TEXT, {"entities": [[14, 22, "LOC"], [0, 3, "PER", "Zoë"]]}]],
        [{"text": TEXT, "label": {"LOC": {"New York": [[14, 21]]}}, "meta": {"n": [1, 2]}}],
        [{"tokenized_text": TOKENS, "ner": [[4, 5, "LOC"]]}],
        [{"classes": ["LOC"], "annotations": [[TEXT, {"entities": [[14, 22, "LOC"]]}]]}],
        [{"content": TEXT, "annotation": [{"label": ["LOC"], "points": [SPAN]}]}],
        [{"text": TEXT, "ents": {"offset": [14], "length": [8], "type": ["LOC"]}}],
        [{"text": TEXT, "id": 1, "ner": [RESULT["value"]], "annotator": 1, "annotation_id": 2}],
        [{"text": TEXT, "tokens": TOKENS, "tags": [None, *TAGS[1:]], "spans": [SPAN]}],
    ]),
    "webanno": ("a.tsv", [
        "#FORMAT=WebAnno TSV 3.3\n#T_SP=a.NamedEntity|identifier|value\n\n\n#Text=😀 New Yorks\n"
        "1-1\t5-7\t😀\t_\t_\n1-2\t8-11\tNew\t*[1]\tLOC[1]|X[2]\n1-3\t12-17\tYorks\t_\t_\n"
        "1-3.1\t12-16\tYork\t*[1]\tLOC[1]\n",
    ]),
    "table": ("a.csv", [
        "Zoë flew\tB-PER O\nIt rained\tO O\n", """tokens,tags\n"['a', 'b']",[1 0]\n""",
        """text,entities\nZoë flew,"[(0, 3, 'PER')]"\n""",
        f'id,text\n1,"{TEXT}"\n2,Hello\n', f'sep=;\n"{TEXT}";3\n', "text\ta\nb c\t1\n",
    ]),
    "text": ("a.txt", [TEXT, "他去了北京。Dr. Who, of\nthe U.S., wrote to a@b.org!\n\nสวัสดี 1,5"]),
}  # fmt: skip
# For each kind of list: files' names, and contents to start from.
LISTS = {
    "gazetteer": [
        ("a.tsv", "name\tlabel\nNew York\tLOC\n# People\nZoë\tperson\n"),
        ("a.csv", 'LOC,"New York, NY"\n;;\nPER,Zoë\n'),
        ("a.jsonl", [{"label": "LOC", "pattern": [{"lower": "new"}, {"lower": "york"}]},
                     {"label": "PER", "pattern": "Zoë"}]),
        ("cities.lst", "New York:ISO2=US\nRome\n"),
        ("gate/lists.def", "a.lst:person_first:female\nb.lst:location:city\n"),
    ],
    "dictionary": [("a.tsv", "flew\tVERB\n.\t.\nto\t_\n"), ("a.txt", "flew VERB\nYork X\n")],
    "mapping": [("a.tsv", "V\tVERB\nN\t_\n")],
    "vectors": [
        ("a.vec", "3 2\nen:flew 0.5 -1e-3\nde:flew 9e29 2\nen:New York 1 2\n"),
        ("a.txt.gz", "flew 0.5 1 2\n. -1.5 0 7 \n"),
    ],
}  # fmt: skip
READERS = [*SEEDS, "containers", "lists"]
PIECES = [*"\t\n\r #\"',;:=*[]{}\\-_0.。😀\x85\xa0\u2028\u200d\u0301\ufeff\x1b\x1c²"]
PIECES += ["\n\n", "B-", "I-X", "O", "nan", "e99"]
PIECES += ["-DOCSTART-", "\\ud83d", "9" * 30, "-1", "null", "text", "# text = ", "T1\t"]
VALUES = [None, True, -1, 0, 1, 5, 10**30, 1.5, float("nan"), float("inf")]
VALUES += ["", " ", "O", "I-X", "x y"]
VALUES += [[], {}, [[]], [None], [1], ["a"], [{}], {"text": 1}, [0, 1, "X"], "\ud83d", "\0", "a\nb"]
KEYS = ["text", "tokens", "tags", "spans", "label", "data", "answer", "plain", "origins", "result"]
OPTIONS = [{"tag_field": f} for f in ("-1", "2", "tags", "spans", "NER")]
OPTIONS += [{"text_field": "1"}, {"text_field": "text"}]
OPTIONS += [{"tag_names": "O,B-X"}, {"encoding": "cp1251"}, {"tag_field": "none"}]
OPTIONS += [{"read_as": layout} for layout in ("lines", "prose", "columns")]
OPTIONS += [
    {"offsets": "tokens"},
    {"offsets": "bytes,inclusive"},
    {"id_field": "id"},
    {"language": "fr"},
]


def mutate_value(value, rng):
    if rng.random() < 0.2 or not value or not isinstance(value, list | dict):
        return rng.choice(VALUES)
    value = value.copy()
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if (chance := rng.random()) < 0.15:
        del value[key]
    elif chance < 0.3 and isinstance(value, dict):
        value[rng.choice(KEYS)] = rng.choice([*VALUES, value[key]])
    else:
        value[key] = mutate_value(value[key], rng)
    return value


def mutate(seed, name, rng):
    edits = rng.randint(1, 5)
    if isinstance(seed, list):
        while edits and rng.random() < 0.85:
            seed, edits = (
                [mutate_value(r, rng) if rng.random() < 0.7 else r for r in seed],
                edits - 1,
            )
        seed = json.dumps(seed) if name.endswith(".json") else "\n".join(map(json.dumps, seed))
    for _ in range(edits if rng.random() < 0.5 or seed[0] not in "[{" else 0):
        a, b = rng.randint(0, len(seed)), rng.randint(0, len(seed))
        piece = rng.choice(["", rng.choice(PIECES), rng.choice(PIECES), seed[b : b + 20]])
        seed = seed[:a] + piece + seed[a + rng.choice([0, 0, 1, 1, 5, 1000]) :]
    data = bytearray(seed.encode(rng.choice(["utf-8"] * 12 + ["utf-16", "cp1252"]), "replace"))
    if data and rng.random() < 0.05:
        data[rng.randrange(len(data))] = rng.randrange(256)
    return bytes(data)


def corpus_case(reader, folder, rng):
    name, seeds = SEEDS[reader]
    if reader == "brat":
        (folder / "a.txt").write_bytes(TEXT.encode())
    (folder / name).write_bytes(mutate(rng.choice(seeds), name, rng))
    check(folder / name, rng)


@cache
def containers():
    book, table = openpyxl.Workbook(), pyarrow.table({"tokens": [TOKENS], "tags": [TAGS]})
    book.active.append([TEXT, 1])
    book.save(workbook := io.BytesIO())
    pyarrow.parquet.write_table(table, parquet := io.BytesIO())
    with pyarrow.ipc.new_stream(arrow := io.BytesIO(), table.schema) as stream:
        stream.write_table(table)
    packed = [
        pack(TEXT.encode())
        for pack in (partial(gzip.compress, mtime=0), bz2.compress, lzma.compress)
    ]
    return [*packed, *(file.getvalue() for file in (workbook, parquet, arrow))]


def container_case(_, folder, rng):
    data = bytearray(rng.choice(containers()))
    for _ in range(rng.randint(0, 3)):
        data[rng.randrange(len(data))] = rng.randrange(256)
    (folder / "a").write_bytes(data[: rng.choice([None, None, None, rng.randrange(len(data))])])
    check(folder / "a", rng)


def check(path, rng):
    options, format = rng.choice(OPTIONS) if rng.random() < 0.2 else {}, rng.choice(FORMATS)
    corpus = read_corpus(path, **options)
    written = write_corpus(corpus, format, copy := path.with_name(f"copy.{format}"))
    for sentence in corpus:
        text, bounds = sentence.layout()
        assert sentence.tokens
        assert all(token.strip() for token in sentence.tokens)
        assert tuple(text[start:end] for start, end in bounds) == sentence.tokens
    # Odd plain tags, and a lone column of odd tokens, can rightly be read in more than one way.
    if written == len(corpus) and all(s.tags and not s.is_plain for s in corpus):
        try:
            again = read_corpus(copy)
        except InputError as error:
            raise AssertionError("what was written does not read") from error
        strip = str.strip if format == "conll" else str
        tokens = [[list(map(strip, s.tokens)) for s in c] for c in (corpus, again)]
        assert tokens[0] == tokens[1]
        assert [s.tags for s in again] == [s.tags for s in corpus]


def list_case(_, folder, rng):
    kind = rng.choice(list(LISTS))
    name, seed = rng.choice(LISTS[kind])
    path, data = folder / name, mutate(seed, name, rng)
    if name.endswith(".gz"):
        data = gzip.compress(data, mtime=0)[: rng.choice([None, None, None, 20, -3])]
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(data)
    if kind == "vectors":
        vectors = VectorEncoder(path).encode([TOKENS])
        assert len(vectors) == len(TOKENS)
        assert np.isfinite(vectors).all()
        return
    (other := path.with_name("a.lst")).write_text("flew\tV\n" if kind == "mapping" else "Zo\n")
    if kind == "gazetteer":
        tagset = TagSet(("PER", "LOC"))
        guide = open_gazetteer(path, tagset.labels)
    else:
        tagset = TagSet(("VERB", "PUNCT", "X"), "plain")
        files = (other, path) if kind == "mapping" else (path, None)
        guide = open_dictionary(files[0], tagset, files[1])
    (tags,) = guide.suggest([TOKENS])
    assert len(tags) == len(TOKENS)
    assert set(tags) <= {None, *tagset.names}


def fuzz(reader, folder, rng):
    """Yield for each case whether it read. A failing case is left in `folder`."""
    while True:
        try:
            {"lists": list_case, "containers": container_case}.get(reader, corpus_case)(
                reader, folder, rng
            )
        except InputError as error:
            message = str(error)
        else:
            yield True
            continue
        assert str(folder) in message, message
        assert len(message) < 600, message
        assert not re.search(r"[\x00-\x1f]", message), message
        yield False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", metavar="READER", help=", ".join(READERS))
    parser.add_argument("--seconds", type=float, default=600, help="of processor time for each")
    parser.add_argument("--seed", type=int, default=0)
    args, failed = parser.parse_args(), False
    warnings.simplefilter("error")
    logging.disable()
    for reader in args.readers or READERS:
        folder, outcomes = Path(tempfile.mkdtemp(prefix=f"fuzz-{reader}-")).resolve(), []
        end = time.process_time() + args.seconds
        try:
            for outcome in fuzz(reader, folder, random.Random(args.seed)):
                outcomes.append(outcome)
                if time.process_time() > end:
                    break
        except Exception:
            traceback.print_exc(-3)
            print(f"{reader}: FAILED at case {len(outcomes) + 1}, kept in {folder}", flush=True)
            failed = True
        else:
            shutil.rmtree(folder)
            print(
                f"{reader}: {len(outcomes):,} cases, {sum(outcomes):,} read, no failure", flush=True
            )
    return failed


if __name__ == "__main__":
    sys.exit(main())
