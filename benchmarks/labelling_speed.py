"""How long a person waits for the labelling commands on a large project. Needs a POSIX system.

    python benchmarks/labelling_speed.py DIR [--sentences 100000] [--labelled 2000] [--policy DIR]

The project, of generated text, is made in DIR once and then used again; `--prepare` stops there.
Commands are timed whole, from outside. `annotate` is timed on a pseudo-terminal from a key to the
next question, and gets the right answer to each as soon as it shows. `--policy` also times a PAL
policy, which must have been trained with the encoder `hashed`.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import numpy as np

from lightdal.corpus import Sentence
from lightdal.corpus.sample import gazetteer, generate
from lightdal.project import Project
from lightdal.project.store import open_store
from lightdal.project.terminal import label_keys

LABELS = ("PER", "LOC", "ORG", "MISC")
PROMPT = re.compile(rb"sentence (\w+) .*\n(.+): Enter for .* >", re.DOTALL)
Gold = dict[tuple[str, ...], list[str]]


def generated(count: int) -> Gold:
    """Sentences of the bundled sample, as long as in news, with a third of the words respelled."""
    rng, gold = Random(0), Gold()
    seeds = [pair for pair in generate("en", "train") if 12 <= len(pair[0]) <= 40]
    while len(gold) < count:
        words, tags = rng.choice(seeds)
        gold[tuple(w + rng.choice("aeinorst") * (rng.random() < 1 / 3) for w in words)] = tags
    return gold


def answer(batch: Path, gold: Gold) -> None:
    rows = map(json.loads, batch.read_bytes().splitlines())
    batch.write_text("\n".join(json.dumps(r | {"tags": gold[tuple(r["tokens"])]}) for r in rows))


def prepare(folder: Path, gold: Gold, labelled: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    names = [f"{name}\t{label}\n" for label, some in gazetteer("en").items() for name in some]
    (folder / "names.tsv").write_text("".join(names), "utf-8")
    texts = map(Sentence, gold)
    project = Project.init(folder, texts, LABELS, encoder="hashed", gazetteer=folder / "names.tsv")
    project.select(labelled, folder / "batch.jsonl", strategy="random")
    answer(folder / "batch.jsonl", gold)
    project.teach(folder / "batch.jsonl")
    shutil.copy(folder / "project.db", folder / "start.db")


def timed(*arguments: str | Path) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "lightdal", *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def annotate(folder: Path, gold: Gold, questions: int) -> list[float]:
    """Seconds to the first question, and then to each of the others."""
    keys = {"O": "o"}
    for key, label in label_keys(LABELS).items():
        keys |= {f"B-{label}": key, f"I-{label}": key.upper()}
    master, slave = os.openpty()
    command, waits = [sys.executable, "-m", "lightdal", "annotate", str(folder)], list[float]()
    environment, start = os.environ | {"TERM": "dumb"}, time.perf_counter()
    with (
        subprocess.Popen(command, stdin=slave, stdout=slave, stderr=slave, env=environment),
        open_store(folder) as store,
    ):
        os.close(slave)
        while len(waits) <= questions:
            screen = b""
            while not (shown := PROMPT.search(screen)):
                screen += os.read(master, 1 << 16)
            waits.append(time.perf_counter() - start)
            (number,) = store.column("SELECT number FROM sentences WHERE id = ?", shown[1].decode())
            words = store.sentence(number).tokens
            # The words before the bracket give its position.
            position = len(screen.split(b"\n", 1)[1].split(b"[")[0].split())
            start = time.perf_counter()
            os.write(master, keys[gold[words][position]].encode())
        os.write(master, b"q")
    return waits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--policy")
    parser.add_argument("--prepare", action="store_true")
    for name, default in ("sentences", 100_000), ("labelled", 2000), ("questions", 300):
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    folder, batch, gold = args.folder, args.folder / "next.jsonl", generated(args.sentences)
    if not (folder / "start.db").exists():
        prepare(folder, gold, args.labelled)
    if args.prepare:
        return
    shutil.copy(folder / "start.db", folder / "project.db")
    shutil.rmtree(folder / "tagger")
    status = Project(folder).status()
    print(
        "{sentences:,} sentences, {tokens:,} tokens, {labelled_sentences:,} labelled".format_map(
            status
        )
    )
    with_policy = [["200", "--policy", args.policy]] if args.policy else []
    for options in (*with_policy, ["400", "--unit", "tokens"], ["200"]):
        seconds = timed("select", folder, "--out", batch, "--budget", *options)
        print(f"select --budget {' '.join(options)}: {seconds:.1f} s", flush=True)
    answer(batch, gold)
    print(f"teach: {timed('teach', folder, batch):.1f} s")
    print(f"status: {timed('status', folder):.1f} s", flush=True)
    first, *waits = annotate(folder, gold, args.questions)
    print(f"annotate, first question: {first:.1f} s")
    print(f"annotate, next question: median {1e3 * np.median(waits):.0f} ms, ", end="")
    print(f"longest {1e3 * max(waits):.0f} ms of {len(waits)}")


if __name__ == "__main__":
    main()
