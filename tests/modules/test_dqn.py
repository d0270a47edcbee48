import json
import subprocess
import sys
from unittest.mock import Mock

import pytest
import torch
from lightning import Trainer
from lightning.pytorch.callbacks import ModelCheckpoint

from lightdal import DQNModule, InputError, TransferDataModule
from lightdal.corpus import Corpus, Sentence
from lightdal.corpus.corpus import SplitCorpus
from lightdal.pal.policy import load_policy
from lightdal.ranker.trial import transfers

SMALL = {"content_dimensions": 8, "batch_size": 4, "window": 4, "replay_size": 30}
DATA = {"encoder": "hashed", "dimensions": 24, "budget": 6, "seeds": 2}


def trainer(folder, episodes=1):
    saver = ModelCheckpoint(
        folder, "last", save_on_train_epoch_end=True, enable_version_counter=False
    )
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    return Trainer(max_epochs=episodes, callbacks=[saver], default_root_dir=folder, **quiet)


@pytest.mark.filterwarnings("ignore:Checkpoint directory")
@pytest.mark.parametrize(
    ("options", "terms"),
    [
        ({"state": "paper", "selection": "greedy"}, {}),
        ({"players": 2}, {}),
        ({"state": "both"}, {"unit": "tokens", "budget": 90}),
        ({}, {"head": "rnn"}),
    ],
)
def test_three_epochs_a_resume_and_three_more_equal_six(small_corpus, tmp_path, options, terms):
    def fit(folder, episodes, **resume):
        module = DQNModule(**SMALL, **options)
        data = TransferDataModule([small_corpus("en"), small_corpus("de")], **DATA | terms)
        trainer(tmp_path / folder, episodes).fit(module, datamodule=data, **resume)
        return module

    six, three = fit("whole", 6), fit("parts", 3)
    resumed = fit("parts", 6, ckpt_path=tmp_path / "parts/last.ckpt", weights_only=True)
    torch.testing.assert_close(resumed.state_dict(), six.state_dict(), rtol=0, atol=0)
    assert resumed.history == six.history
    assert three.policy.identity() != six.policy.identity()
    assert [row["source"] for row in six.history] == ["en", "de"] * 3 * six.players


def test_players_side_by_side_learn_what_they_would_in_turn(small_corpus, tmp_path, monkeypatch):
    def fit():
        module = DQNModule(**SMALL, players=3, transfer=True)
        data = TransferDataModule([small_corpus("en"), small_corpus("de")], **DATA)
        trainer(tmp_path, 2).fit(module, datamodule=data)
        return module.policy.identity(), module.history

    together = fit()
    monkeypatch.setattr("lightdal.modules.dqn.side_by_side", lambda calls: [f() for f in calls])
    assert fit() == together
    assert [row["episode"] for row in together[1]] == [0, 0, 0, 1, 1, 1]


@pytest.mark.filterwarnings("ignore:Checkpoint directory")
def test_resuming_trains_the_source_taggers_once(small_corpus, tmp_path, monkeypatch):
    def fit(episodes, **resume):
        data = TransferDataModule([small_corpus("en"), small_corpus("de")], **DATA)
        trainer(tmp_path, episodes).fit(DQNModule(**SMALL, transfer=True), data, **resume)

    fit(1)
    monkeypatch.setattr("lightdal.modules.dqn.transfers", counted := Mock(wraps=transfers))
    fit(2, ckpt_path=tmp_path / "last.ckpt")
    assert counted.call_count == 1


def test_a_checkpoint_opens_without_data_and_a_policy_can_be_tested(small_corpus, tmp_path):
    module = DQNModule(**SMALL)
    trainer(tmp_path).fit(module, datamodule=TransferDataModule([small_corpus("en")], **DATA))
    loaded = DQNModule.load_from_checkpoint(tmp_path / "last.ckpt", weights_only=True)
    loaded.save_policy(tmp_path / "saved")
    assert load_policy(tmp_path / "saved").identity() == module.policy.identity()

    data = TransferDataModule([], [small_corpus("nl")], baselines=["random"], **DATA)
    trainer(tmp_path / "test").test(DQNModule(policy=tmp_path / "saved"), datamodule=data)
    runs = json.loads((tmp_path / "test/results.json").read_text())["runs"]
    assert [(run["strategy"], run["sources"]) for run in runs[::2]] == [
        ("pal", ["en"]),
        ("random", []),
    ]


def test_resuming_on_other_sources_is_refused(small_corpus, tmp_path):
    def fit(language, **resume):
        data = TransferDataModule([small_corpus(language)], **DATA)
        trainer(tmp_path / language, 1 + len(resume)).fit(DQNModule(**SMALL), data, **resume)

    fit("en")
    with pytest.raises(InputError, match="was trained on en"):
        fit("de", ckpt_path=tmp_path / "en/last.ckpt")


def test_a_target_with_other_labels_and_no_dev_split_works_frozen(small_corpus, tmp_path):
    def renamed(part):
        rows = [(s.tokens, [tag.replace("PER", "WHO") for tag in s.tags]) for s in part]
        return lambda: Corpus(Sentence(*row) for row in rows)

    dutch = small_corpus("nl")
    target = SplitCorpus("other", {"train": renamed(dutch.train), "test": renamed(dutch.test)})
    data = TransferDataModule([small_corpus("en")], [target], baselines=[], **DATA)
    with pytest.raises(InputError, match=r"other has no held-out split.*fine_tune false"):
        trainer(tmp_path).fit(DQNModule(**SMALL), datamodule=data)
    module = DQNModule(**SMALL, fine_tune=False)
    trainer(tmp_path).fit(module, datamodule=data)
    module.conclude(data, tmp_path)
    assert (
        "WHO" in json.loads((tmp_path / "results.json").read_text())["runs"][0]["final"]["by_type"]
    )


TWO_RANKS = """
import sys
import torch
from lightning import Callback, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint
from lightdal import DQNModule, TransferDataModule

class Keep(Callback):
    def on_train_end(self, trainer, module):
        labels = len(module._episodes[0].learner.labelled)
        replay = module.dqn.replay.added
        torch.save((module.state_dict(), labels, replay), f"{sys.argv[1]}/{trainer.global_rank}.pt")

data = TransferDataModule(["sample/en"], encoder="hashed", dimensions=16, budget=150, unit="tokens")
saver = ModelCheckpoint(sys.argv[1], "last", save_on_train_epoch_end=True)
Trainer(
    max_epochs=2, accelerator="cpu", devices=2, strategy="ddp_fork", logger=False,
    callbacks=[Keep(), saver],
).fit(DQNModule(content_dimensions=8, batch_size=4, window=4), datamodule=data)
"""


def test_two_ranks_with_episodes_of_different_length_end_with_equal_weights(tmp_path):
    (tmp_path / "ranks.py").write_text(TWO_RANKS)
    subprocess.run([sys.executable, tmp_path / "ranks.py", tmp_path], check=True, timeout=600)
    (first, labels, replay), (second, other_labels, other_replay) = (
        torch.load(tmp_path / f"{rank}.pt") for rank in (0, 1)
    )
    assert labels != other_labels
    assert first["dqn.target.output.weight"].any()
    torch.testing.assert_close(first, second, rtol=0, atol=0)
    saved = torch.load(tmp_path / "last.ckpt")["lightdal"]
    assert [each["added"] for each in saved["replays"]] == [replay, other_replay]
    assert [row["episode"] for row in saved["history"]] == [0, 0, 1, 1]


@pytest.mark.filterwarnings("ignore:Checkpoint directory")
def test_a_saved_bonus_is_not_kept_against_the_users_word(small_corpus, tmp_path):
    data, module = TransferDataModule([small_corpus("en")], **DATA), DQNModule(**SMALL)
    trainer(tmp_path).fit(module, data)
    module.save_policy(saved := tmp_path / "policy")
    for policy, checkpoint in ((saved, None), (None, tmp_path / "last.ckpt")):
        plain = DQNModule(**SMALL, imitate=False, policy=policy)
        with pytest.raises(InputError, match="has the ranker's bonus"):
            trainer(tmp_path, 2).fit(plain, data, ckpt_path=checkpoint)


def test_a_source_of_pairs_is_told_that_it_has_no_splits():
    with pytest.raises(InputError, match="has no train split"):
        TransferDataModule([[(["Anna"], ["B-PER"])]], **DATA)
