"""A task that the small features cannot hold: two of them, for a dozen names of three kinds."""

import numpy as np

from lightdal import TransferDataModule
from lightdal.corpus import Corpus, Sentence
from lightdal.corpus.corpus import SplitCorpus
from lightdal.experiment.effort import Good


def language(name, seed):
    rng = np.random.default_rng(seed)
    tags = {f"{letter}{letter}name": f"B-{'XYZ'[i % 3]}" for i, letter in enumerate("ABCDEFGHIJKL")}
    tags |= dict.fromkeys(["we", "saw", "met", "and", "then", "left"], "O")
    rows = [rng.choice(list(tags), 6).tolist() for _ in range(300)]
    corpus = Corpus(Sentence(words, [tags[word] for word in words]) for words in rows)
    return SplitCorpus(name, dict.fromkeys(["train", "test"], lambda: corpus))


def test_a_good_tagger_starts_from_an_rnn_on_the_rich_features():
    def target(effort):
        terms = {"encoder": "hashed", "dimensions": 2, "head": "rnn", "effort": effort}
        data = TransferDataModule([], [language("to", 1)], pretrain=language("from", 0), **terms)
        return data.task_setup.prepare(*data.targets)[0]

    small, rich = target("quick"), target("good")
    assert small.test.score(small.untrained) == rich.test.score(rich.untrained)
    assert small.identity != rich.identity
    poor, good = (t.test.scorer(Good().predictions(t, np.arange(0), 0)) for t in (small, rich))
    assert poor < 0.8
    assert good > 0.95
