"""How fast text is encoded, what that costs in F1, and how long each effort takes to train.

    python benchmarks/tagger_speed.py [--corpus conll2002/nl] [--words 25000]

The pool and the scored text are the first --words of the train and test splits. `padded floats` is
how version 0.1 encodes. Training is `lightdal train` on 4,000 random tokens, with the pool as
--texts, timed whole once the text is encoded. Needs a POSIX system.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from corpora import dataset, line

from lightdal.active.dataset import Dataset
from lightdal.active.task import Setup
from lightdal.corpus import Floats, offsets_of, write_corpus
from lightdal.encoders import DEFAULT_ENCODER, Encoded, Words, open_encoder
from lightdal.encoders.backend import Backend
from lightdal.encoders.cache import SENTENCES_PER_CHUNK
from lightdal.encoders.precision import chosen_precision
from lightdal.encoders.transformer import TransformerEncoder
from lightdal.encoders.windows import batches, piece_ranges, word_rows
from lightdal.metrics import Scorer
from lightdal.taggers import TextTagger
from lightdal.taggers.course import Course

Way = Callable[[Words], Floats]
DRAWS = 5


def padded_floats() -> Way:
    """Every core works on each batch, and only the first view is made."""
    dtype = getattr(torch, chosen_precision(int8=False))
    model = TransformerEncoder(DEFAULT_ENCODER).load().eval().to(dtype)

    @torch.inference_mode()
    def views(sentences: Words) -> Floats:
        vectors = torch.zeros(sum(map(len, sentences)), model.width)
        for batch in batches(model.cutter.windows(sentences), 512, 1):
            first = [pieces[0] for pieces in piece_ranges(batch)]
            vectors[word_rows(batch)] = model.states(batch)[-1][first].float()
        return vectors.numpy()[None]

    return views


def encoded_in_turns(ways: dict[str, Way], words: Words) -> dict[str, tuple[Encoded, float]]:
    """The ways take turns at each chunk, so that a busy moment slows them all."""
    parts: dict[str, list[Floats]] = {name: [] for name in ways}
    seconds = dict.fromkeys(ways, 0.0)
    for start in range(0, len(words), SENTENCES_PER_CHUNK):
        for name, way in ways.items():
            before = time.perf_counter()
            parts[name].append(way(words[start : start + SENTENCES_PER_CHUNK]))
            seconds[name] += time.perf_counter() - before
    offsets = offsets_of([len(each) for each in words])
    return {
        name: (Encoded(words, np.concatenate(parts[name], 1, dtype="f2"), offsets), seconds[name])
        for name in ways
    }


def drawn(data: Dataset, seed: int) -> list[int]:
    order = np.random.default_rng(seed).permutation(len(data.pool))
    return order[np.cumsum([len(data.pool[i]) for i in order]) <= 4000].tolist()


def scores(data: Dataset, text: Encoded) -> list[float]:
    """Of `quick`, and of `good` if there are the views for it: means over random draws."""
    assert data.test
    ids, gold = np.arange(len(data.pool)), data.gold(data.pool)
    pool, test = text.take(ids), text.take(np.arange(len(ids), len(text)))
    start = TextTagger.of(open_encoder(DEFAULT_ENCODER), *Setup().fit_to(pool.first, data.tagset))
    courses, scorer = [Course(pool, start, ids)], Scorer(data.gold(data.test), data.tagset)
    courses += [courses[0].enriched(None)] if len(text.views) > 1 else []

    def score(course: Course, chosen: list[int]) -> float:
        tagger = course.tagger(ids[chosen], gold.take(ids[chosen]).values)
        return 100 * scorer(tagger.lattice(test).best_tags())

    return [float(np.mean([score(c, drawn(data, s)) for s in range(DRAWS)])) for c in courses]


def time_encoding(data: Dataset) -> None:
    assert data.test
    ways = {"padded floats": padded_floats()}
    for precision in dict.fromkeys([chosen_precision(int8=False), chosen_precision()]):
        ways[precision] = Backend(TransformerEncoder(DEFAULT_ENCODER).load(), precision).views
    words = [sentence.tokens for sentence in (*data.pool, *data.test)]
    encoded_in_turns(ways, words[:20])
    found = encoded_in_turns(ways, words)
    line("encoding", "words a second", "speed-up", "quick F1", "good F1")
    for name, (text, seconds) in found.items():
        speeds = f"{text.offsets[-1] / seconds:,.0f}", f"{found['padded floats'][1] / seconds:.2f}"
        line(name, *speeds, *(f"{x:.2f}" for x in scores(data, text)))


def time_training(data: Dataset, folder: Path) -> None:
    write_corpus([data.pool[i] for i in drawn(data, 0)], "conll", folder / "labels.conll")
    write_corpus(data.pool, "conll", folder / "texts.conll")
    command = [sys.executable, "-m", "lightdal", "train", "labels.conll", "--texts", "texts.conll"]
    subprocess.run([*command, "--out", "first"], cwd=folder, check=True, capture_output=True)
    line("effort", "seconds", "peak GB")
    for effort in ("good", "best"):
        start = time.perf_counter()
        child = subprocess.Popen([*command, "--effort", effort, "--out", effort], cwd=folder)
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        line(effort, time.perf_counter() - start, usage.ru_maxrss / 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="conll2002/nl")
    parser.add_argument("--words", type=int, default=25_000)
    args = parser.parse_args()
    data = dataset(args.corpus, pool_words=args.words)
    assert data.test
    # First, since a child's peak memory counts that of this process when it starts.
    with tempfile.TemporaryDirectory() as folder:
        time_training(data, Path(folder))
    time_encoding(replace(data, test=replace(data, pool=data.test).opening(args.words).pool))


if __name__ == "__main__":
    main()
