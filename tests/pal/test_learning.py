"""A task built so that choice matters: most sentences are long, and teach nothing."""

import numpy as np
import pytest
from lightning import Trainer

from lightdal import DQNModule, TransferDataModule, simulate
from lightdal.corpus import Corpus, Sentence
from lightdal.corpus.corpus import SplitCorpus
from lightdal.report import curve_area, paired_difference

TERMS = {"encoder": "hashed", "dimensions": 48, "budget": 8}


def language(seed):
    """One sentence in eight has names, which can only be learned one by one."""
    rng = np.random.default_rng(seed)
    words = ["".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz"), 6)) for _ in range(32)]
    tags = dict.fromkeys(words[:8], "O") | {w: f"B-{'XY'[i % 2]}" for i, w in enumerate(words[8:])}

    def sentence(named):
        tokens = rng.choice(words, 4) if named else rng.choice(words[:8], 9)
        return Sentence(tokens.tolist(), [tags[token] for token in tokens])

    pool = Corpus(sentence(i % 8 == 0) for i in range(240))
    dev, test = (Corpus(sentence(i % 4) for i in range(100)) for _ in range(2))
    splits = {"train": lambda: pool, "dev": lambda: dev, "test": lambda: test}
    return SplitCorpus(f"language-{seed}", splits)


def lead_over_random(folder, learning_rate):
    """With no start from the ranker, and on a language that it has not met."""
    module = DQNModule(
        imitate=False, learning_rate=learning_rate, target_rate=0.1, updates_per_label=2, window=12
    )
    quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_model_summary"], False)
    trainer = Trainer(max_epochs=25, accelerator="cpu", enable_progress_bar=False, **quiet)
    trainer.fit(module, datamodule=TransferDataModule([language(0)], **TERMS))
    module.save_policy(folder)
    target = language(1)
    runs = simulate(target, target, strategies="pal,random", policy=folder, seeds=8, **TERMS).runs
    return paired_difference(runs[:8], runs[8:], lambda run: curve_area(run, TERMS["budget"]))


@pytest.mark.parametrize(("learning_rate", "wins"), [(3e-3, True), (0, False)])
def test_a_policy_beats_random_only_if_it_learns(tmp_path, learning_rate, wins):
    lead = lead_over_random(tmp_path, learning_rate)
    assert (lead.low > 0.05) == wins, lead
