"""`tag` against transformers' own pipeline on multilingual BERT, with the same cores and text.

    python benchmarks/tag_speed.py [--words 12000] [--taggers DIR ...] [--model ID]

Both go from lines of raw text to entities with offsets and confidences; `tag` also reads and writes
its files. Loading is left out. They take turns at each third of the text, so that a busy moment
slows them all. Speed does not depend on the weights' values, so the taggers are trained on a few
sentences. Without a fine-tuned --model, the pipeline gets an untrained head that finds no entity,
which spares it some work.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from corpora import line
from transformers import AutoModelForTokenClassification, AutoTokenizer, pipeline

from lightdal import load_tagger, read_corpus, train
from lightdal.corpus import Sentence
from lightdal.corpus.options import Options
from lightdal.corpus.stream import open_stream
from lightdal.encoders import DEFAULT_ENCODER
from lightdal.encoders.precision import chosen_precision
from lightdal.jobs.tagging import Tagging, Writer
from lightdal.taggers import TextTagger

TURNS, TRAINING_WORDS = 3, 600


def opening(sentences: list[Sentence], words: int) -> list[Sentence]:
    return sentences[: np.searchsorted(np.cumsum([len(each) for each in sentences]), words) + 1]


def their_pipeline(name: str | None) -> Any:
    if name:
        return pipeline("token-classification", name, aggregation_strategy="simple", device="cpu")
    tags = ["O", *(f"{mark}-{label}" for label in ("PER", "LOC", "ORG", "MISC") for mark in "BI")]
    model = AutoModelForTokenClassification.from_pretrained(
        DEFAULT_ENCODER, id2label=dict(enumerate(tags))
    )
    model.classifier.bias.data[0] = 100
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_ENCODER)
    return pipeline(
        "token-classification",
        model,
        tokenizer=tokenizer,
        aggregation_strategy="simple",
        device="cpu",
    )


def by_pipeline(theirs: Any, batch_size: int, path: Path) -> None:
    theirs(path.read_text("utf-8").splitlines(), batch_size=batch_size)


def by_tag(tagger: TextTagger, path: Path) -> None:
    with open_stream(str(path), Options.of(read_as="lines"), None) as stream:
        Tagging(stream, Writer(tagger, "csv", 0), 1).write(path.with_suffix(".csv"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="conll2002/nl")
    parser.add_argument("--words", type=int, default=12_000)
    parser.add_argument("--batch-sizes", nargs="+", type=int, default=[1, 8, 32])
    parser.add_argument("--taggers", nargs="+", help="default: a good one and a best one")
    parser.add_argument("--model", help="a multilingual BERT that is fine-tuned for entities")
    args = parser.parse_args()
    corpus, ways = read_corpus(args.corpus), dict[str, Callable[[Path], None]]()
    text = opening(list(corpus.test), args.words)
    with tempfile.TemporaryDirectory() as name:
        few = opening(list(corpus.train), TRAINING_WORDS)
        for each in args.taggers or ("good", "best"):
            tagger = (
                load_tagger(each) if args.taggers else train(few, f"{name}/{each}", effort=each)
            )
            ways[f"tag, {each}"] = partial(by_tag, tagger)
        theirs = their_pipeline(args.model)
        ways |= {
            f"pipeline, batches of {n}": partial(by_pipeline, theirs, n) for n in args.batch_sizes
        }
        seconds, path = {way: np.zeros(2) for way in ways}, Path(name, "text.txt")
        size = -(-len(text) // TURNS)
        parts = [text[:3], *(text[i : i + size] for i in range(0, len(text), size))]
        for turn, part in enumerate(parts):  # The first only loads.
            path.write_text("".join(" ".join(each.tokens) + "\n" for each in part), "utf-8")
            for way, run in ways.items():
                before = np.array([time.perf_counter(), time.process_time()])
                run(path)
                seconds[way] += bool(turn) * ([time.perf_counter(), time.process_time()] - before)
    words = sum(map(len, text))
    best = np.min([seconds[way] for way in ways if way.startswith("pipeline")], axis=0)
    print(f"{words:,} words, {torch.get_num_threads()} threads; tag is in {chosen_precision()}")
    line("", "words a second", "times the fastest pipeline", "the same, by CPU time")
    for way, spent in seconds.items():
        line(way, f"{words / spent[0]:,.0f}", *(f"{x:.2f}" for x in best / spent))


if __name__ == "__main__":
    main()
