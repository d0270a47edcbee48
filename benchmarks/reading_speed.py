"""Reading's processor time against another commit's, and its growth at ten times the size.

python benchmarks/reading_speed.py [--against 27f7033] [--sentences 4000] [--turns 5]
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from lightdal.corpus import FORMATS, Sentence, read_corpus, write_corpus

ROOT = Path(__file__).parents[1]
MEASURE = """
import gc, sys, time, tracemalloc
start = time.process_time()
from lightdal.corpus import read_corpus
read_corpus(sys.argv[1])
first = time.process_time() - start

def seconds(path):
    start = time.process_time()
    read_corpus(path)
    return time.process_time() - start

def memory(path):
    gc.collect()  # Empties the free lists, whose reuse would hide part of a small file's memory.
    tracemalloc.start()
    read_corpus(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak

for line in sys.stdin:
    what, path = line.rstrip("\\n").split(" ", 1)
    print({"start": lambda _: first, "time": seconds, "memory": memory}[what](path), flush=True)
"""


def write_files(folder: Path, count: int) -> dict[str, Path]:
    # Every size repeats the same sentences, so that ten times as many are ten times the text.
    given = islice(cycle(read_corpus("sample/de").train[:400]), count)
    # A number makes each sentence differ, as real ones do.
    sentences = [
        Sentence((*s.tokens, f"{n:06}"), (*(s.tags or ()), "O")) for n, s in enumerate(given)
    ]
    texts = [sentence.layout()[0] for sentence in sentences]
    names = [*FORMATS, "tokens", "spans", "table", "text", "brat"]
    paths = {name: folder / (name + ".csv" * (name == "table")) for name in names}
    paths["brat"].mkdir(parents=True)
    for format in FORMATS:
        write_corpus(sentences, format, paths[format])
    rows = {
        "tokens": ({"tokens": s.tokens, "ner_tags": s.tags} for s in sentences),
        "spans": ({"text": s.layout()[0], "entities": s.spans()} for s in sentences),
    }
    for name, records in rows.items():
        paths[name].write_text("\n".join(map(json.dumps, records)))
    with paths["table"].open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
    paths["text"].write_text("\n".join(texts), "utf-8")
    for first in range(0, count, 20):
        text, lines = "", list[str]()
        for sentence, line in zip(sentences[first : first + 20], texts[first:], strict=False):
            for a, b, label in sentence.spans():
                lines.append(f"T{len(lines)}\t{label} {len(text) + a} {len(text) + b}\t{line[a:b]}")
            text += line + "\n"
        (paths["brat"] / f"{first}.txt").write_text(text, "utf-8")
        (paths["brat"] / f"{first}.ann").write_text("\n".join(lines), "utf-8")
    return paths


class Reader:
    """A process with the lightdal that is under `root`."""

    def __init__(self, root: Path, first: Path) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-c", MEASURE, first],
            cwd=root,
            env=os.environ | {"PYTHONPATH": str(root)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def ask(self, what: str, path: Path) -> float:
        assert self.process.stdin
        assert self.process.stdout
        print(what, path, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", default="27f7033", help="a commit (default: release 0.1.0)")
    parser.add_argument("--sentences", type=int, default=4_000)
    parser.add_argument("--turns", type=int, default=5, help="the fastest of so many counts")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        archive = subprocess.check_output(["git", "archive", args.against, "lightdal"], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        tiny, small, large = (
            write_files(folder / str(n), args.sentences // n) for n in (100, 10, 1)
        )
        old, new = Reader(folder, tiny["conll"]), Reader(ROOT, tiny["conll"])
        before, now = old.ask("start", folder), new.ask("start", folder)
        print(f"Imports and a first small file: {before:.2f} s before, {now:.2f} s now\n")
        print(
            "| File | Before | Now | Ratio | Time at 10 times the size | Memory |\n"
            + "|---" * 6
            + "|"
        )
        for kind, path in large.items():
            turns = [(old, path), (new, path), (new, small[kind])]
            times = [
                [reader.ask("time", file) for reader, file in turns] for _ in range(args.turns)
            ]
            before, now, tenth = map(min, zip(*times, strict=True))
            memory = new.ask("memory", path) / new.ask("memory", small[kind])
            print(
                f"| {kind} | {before:.2f} s | {now:.2f} s | {now / before:.2f} "
                f"| {now / tenth:.1f} | {memory:.1f} |"
            )
        for reader in (old, new):
            reader.process.communicate()


if __name__ == "__main__":
    main()
