"""Whole episodes of 200 labels on CoNLL English, with a refit and F1 on testb after each label.

    LIGHTDAL_DATA=... OMP_NUM_THREADS=1 python benchmarks/episode.py

Both sides get their features ready-made. The peer is python-crfsuite on word features, which
cannot start from earlier weights, scored by seqeval. lightdal has 256 dense dimensions of
multilingual BERT, which explains its higher F1.
"""

import argparse
import tempfile
import time
from collections.abc import Sequence

import numpy as np
import pycrfsuite
from lightning import Callback, LightningModule, Trainer
from seqeval.metrics import f1_score

from lightdal import DQNModule, TransferDataModule, crf
from lightdal.active import HEURISTICS, Budget, active_learning
from lightdal.active.task import Task

LABELS = 200
SETTLED = 4
"""The first episode whose share of random choices is the final one."""
REPEATS = 5


def word_features(words: Sequence[str]) -> pycrfsuite.ItemSequence:
    around = ["<s>", *words, "</s>"]
    return pycrfsuite.ItemSequence(
        [
            [
                f"w={w.lower()}",
                f"s={w[-3:]}",
                f"t={w.istitle()}",
                f"-={a.lower()}",
                f"+={b.lower()}",
            ]
            for a, w, b in zip(around, words, around[2:], strict=False)
        ]
    )


def peer_episode(task: Task) -> tuple[float, float]:
    order = np.random.default_rng(0).permutation(len(task.pool.gold))[:LABELS]
    pool = [(word_features(s.tokens), s.tags) for s in (task.pool.sentences[i] for i in order)]
    held_out = [word_features(sentence.tokens) for sentence in task.held_out.sentences]
    gold = [list(sentence.tags or ()) for sentence in task.held_out.sentences]
    trainer = pycrfsuite.Trainer(params={"c2": 0.1, "max_iterations": 25}, verbose=False)
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        for features, tags in pool:
            trainer.append(features, tags)
            trainer.train(f"{folder}/model")
            tagger = pycrfsuite.Tagger()
            with tagger.open(f"{folder}/model"):
                score = f1_score(gold, [tagger.tag(features) for features in held_out])
        return time.perf_counter() - start, score


def our_episode(task: Task, seed: int) -> tuple[float, float]:
    start = time.perf_counter()
    learner, expert = task.start(Budget(LABELS), np.random.default_rng(seed))
    rescore = task.held_out.rescorer()
    for _ in active_learning(learner, HEURISTICS["random"], expert):
        score = rescore(learner.tagger)
    return time.perf_counter() - start, score


class Stopwatch(Callback):
    """A random episode follows each of PAL's, so that a slow spell of the machine hits both."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.seconds: list[tuple[float, float]] = []

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.start = time.perf_counter()

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        pal = time.perf_counter() - self.start
        if trainer.current_epoch >= SETTLED:
            self.seconds.append((pal, our_episode(self.task, trainer.current_epoch)[0]))


def training(data: TransferDataModule, players: int) -> tuple[float, float, float]:
    """The median seconds of an episode of PAL's and of a random one, and PAL's last score."""
    module, watch = DQNModule(players=players), Stopwatch(data.source_tasks[0])
    Trainer(
        accelerator="cpu",
        max_epochs=SETTLED + REPEATS,
        callbacks=[watch],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    ).fit(module, datamodule=data)
    pal, random = np.median(watch.seconds, axis=0)
    return pal / players, random, module.history[-1]["score"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="conll2003/en")
    data = TransferDataModule([parser.parse_args().corpus], reward_split="test", report_split="dev")
    (task,) = data.source_tasks
    (pal, random, score), (paired, _, paired_score) = training(data, 1), training(data, 2)
    rows = {
        "python-crfsuite and seqeval": (peer := peer_episode(task)),
        "lightdal, the same sentences": sorted(our_episode(task, 0) for _ in range(3))[1],
        "PAL training": (pal, score),
        "PAL training, each of two players on two cores": (paired, paired_score),
    }
    print(f"ISA {crf.isa()}, K = {len(task.tagset)}, {task.projection.dimensions} dimensions\n")
    print("| Episode | Seconds | Times the peer | Final F1 |\n|---|--:|--:|--:|")
    for name, (seconds, score) in rows.items():
        print(f"| {name} | {seconds:.2f} | {peer[0] / seconds:.1f} | {100 * score:.1f} |")
    print(f"\nPAL's episode costs {pal / random:.2f} random ones, which take {random:.2f} s.")
    print(f"10,000 take {pal / 0.36:.1f} hours, or {paired / 0.36:.1f} with two players.")


if __name__ == "__main__":
    main()
