"""How long a person waits for the labelling commands, and their peak memory. Needs a POSIX system.

    python benchmarks/labelling_speed.py commands DIR [--sentences 100000] [--labelled 2000]
    python benchmarks/labelling_speed.py growth DIR [--sizes 10000 100000 1000000] [--words 6]
    python benchmarks/labelling_speed.py first-batch DIR [--sentences 100000]

The text is generated, and commands are timed whole, from outside. `commands` makes its project in
DIR once, and `--prepare` stops there. `first-batch` has the default encoder and an empty cache of
features; the others have `hashed`. Memory is the peak of what a command has allocated, which leaves
out the feature files that the system maps for it and can drop at any time.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
from corpora import line

from lightdal import Project, Sentence, Workspace
from lightdal.corpus.sample import gazetteer, generate

LABELS = "PER,LOC,ORG,MISC"
Gold = dict[tuple[str, ...], list[str]]


def generated(count: int, words: int | None = None) -> Gold:
    """Sentences of the bundled sample, as long as in news, with a third of the words respelled."""
    rng, gold = Random(0), Gold()
    seeds = [pair for pair in generate("en", "train") if 12 <= len(pair[0]) <= 40]
    while len(gold) < count:
        tokens, tags = (each[:words] for each in rng.choice(seeds))
        gold[tuple(w + rng.choice("aeinorst") * (rng.random() < 1 / 3) for w in tokens)] = tags
    return gold


def answer(batch: Path, gold: Gold) -> None:
    rows = map(json.loads, batch.read_bytes().splitlines())
    batch.write_text("\n".join(json.dumps(r | {"tags": gold[tuple(r["tokens"])]}) for r in rows))


def timed(*arguments: str | Path) -> tuple[float, float]:
    """Seconds, and megabytes where the system shows them."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "lightdal", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while process.poll() is None:
            with suppress(OSError):
                found = re.findall(
                    r"RssAnon:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()
                )
                peak = max([peak, *map(int, found)])
            time.sleep(0.02)
        assert process.stderr
        if process.returncode:
            sys.exit(process.stderr.read().decode())
    return time.perf_counter() - start, peak / 1000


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
    shutil.copytree(folder / "tagger", folder / "start")


def commands(args: argparse.Namespace) -> None:
    folder, batch, gold = args.folder, args.folder / "next.jsonl", generated(args.sentences)
    if not (folder / "start").exists():
        prepare(folder, gold, args.labelled)
    if args.prepare:
        return
    shutil.copy(folder / "start.db", folder / "project.db")
    shutil.copytree(folder / "start", folder / "tagger", dirs_exist_ok=True)
    line("command", "seconds", "MB")
    for options in ["400", "--unit", "tokens"], ["200"]:
        batch.unlink(missing_ok=True)
        line(
            f"select {' '.join(options)}",
            *timed("select", folder, "--out", batch, "--budget", *options),
        )
    answer(batch, gold)
    line("teach", *timed("teach", folder, batch))
    line("status", *timed("status", folder))
    line("review --suspect", *timed("review", folder, "--suspect", "--budget=100", "--out", batch))
    waits = []
    with Workspace(folder, live=True) as space:
        for _ in range(101):
            start = time.perf_counter()
            sentence = space.next_batch()[0].sentence
            space.submit(replace(sentence, tags=tuple(gold[sentence.tokens])))
            waits.append(1e3 * (time.perf_counter() - start))
            time.sleep(0.05)
        space.leave_tagger()
    print(f"One at a time: first {waits[0]:.0f} ms, then median {np.median(waits[1:]):.0f} ms")


def growth(args: argparse.Namespace) -> None:
    names = ("init", "select", "teach", "status")
    line("sentences", *(f"{name}, {unit}" for name in names for unit in ("s", "MB")))
    for size in args.sizes:
        work, gold = args.folder / str(size), generated(size, args.words)
        folder, text, batch = work / "project", work / "text.jsonl", work / "batch.jsonl"
        work.mkdir(parents=True)
        text.write_text("\n".join(json.dumps({"tokens": tokens}) for tokens in gold))
        os.environ["LIGHTDAL_CACHE"] = str(work / "cache")
        costs = [timed("init", folder, "--texts", text, "--labels", LABELS, "--encoder=hashed")]
        shutil.rmtree(work / "cache")
        Project(folder).select(400, batch, strategy="random")
        answer(batch, gold)
        taught = timed("teach", folder, batch)
        costs += [timed("select", folder, "--budget=200", "--out", batch), taught]
        line(f"{size:,}", *(x for cost in (*costs, timed("status", folder)) for x in cost))
        shutil.rmtree(work)


def first_batch(args: argparse.Namespace) -> None:
    folder, text, gold = (
        args.folder / "project",
        args.folder / "text.txt",
        generated(args.sentences),
    )
    args.folder.mkdir(parents=True)
    text.write_text("\n".join(map(" ".join, gold)), "utf-8")
    os.environ["LIGHTDAL_CACHE"] = str(args.folder / "cache")
    stored, _ = timed("init", folder, "--texts", text, "--labels", LABELS, "--no-wait")
    chosen, _ = timed("select", folder, "--budget=400", "--unit=tokens", "--out", args.folder / "b")
    words = sum(map(len, gold))
    print(f"{words:,} words: init {stored:.1f} s + select {chosen:.1f} s = {stored + chosen:.1f} s")
    shutil.rmtree(args.folder)


def main() -> None:
    jobs = {"commands": commands, "growth": growth, "first-batch": first_batch}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--prepare", action="store_true")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10**4, 10**5, 10**6])
    for name, default in ("sentences", 100_000), ("labelled", 2000), ("words", 6):
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    jobs[args.job](args)


if __name__ == "__main__":
    main()
