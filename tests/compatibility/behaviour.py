"""What each stored thing holds and does, as plain values. The working folder is a stored set.

These follow the code when it is rearranged. The values that they gave at a release never change.
Nothing here records the outcome of new training, which a later version may improve.
"""

import json
import re
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import torch
import yaml
from lightning import Trainer
from torch.utils.data import DataLoader, TensorDataset
from transformers import pipeline

import lightdal
from lightdal import Project, crf, load_tagger, read_corpus, simulate
from lightdal.active import Budget, Learner
from lightdal.cli import main
from lightdal.encoders import cached_features, cached_views
from lightdal.metrics.names import name_keys
from lightdal.pal.policy import load_policy
from lightdal.project import Workspace
from lightdal.project.record.guides import guide_tags
from lightdal.ranker import load_ranker
from lightdal.report import Results, curve_area, write_report

TEXT = "text/test.conll"


def words():
    return [sentence.tokens for sentence in read_corpus(TEXT)]


def joined(rows):
    return [" ".join(map(str, row)) for row in rows]


def tags(folder):
    tagger = load_tagger(folder)
    return {"labels": tagger.labels, "tags": joined(s.tags for s in tagger.tag(words()))}


def tagger(folder):
    loaded = load_tagger(folder)
    lattice = loaded.lattice(cached_views(loaded.encoder, words()))
    return tags(folder) | {"confidence": lattice.apply(crf.confidence).tolist()}


def entities():
    """A tagger's calibration, and what it knows of its training."""
    loaded = load_tagger("good")
    names = name_keys(read_corpus("text").train)  # Stored hashes must go on matching.
    return loaded.training.settings() | {
        "entities": loaded.entities(joined(words())[:8]),
        "known": int(np.isin(names, loaded.training.names).sum()),
    }


def packaged():
    tagging = pipeline("token-classification", str(lightdal.package("best", "model")), device="cpu")
    found = tagging(joined(words())[:4], aggregation_strategy="simple")
    return {"entities": [[(x["entity_group"], x["start"], x["end"]) for x in row] for row in found]}


def choices(strategy, folder):
    """One batch, on a stored tagger's predictions."""
    options = {"source_tagger": "crf", "budget": 5, "query_size": 5, "seeds": 1}
    (run,) = simulate(TEXT, TEXT, strategies=strategy, policy=folder, **options).runs
    return {"chosen": run.chosen, "sources": run.sources}


def policy(folder):
    source, loaded = load_tagger("crf"), load_policy(folder)
    encoded, head = cached_features(source.encoder, words()), source.head
    start = head.transferred(head.tagset)
    learner = Learner(source.projection(encoded), start, Budget(5), np.random.default_rng(0))
    stream = loaded.stream(loaded.words(encoded, head.tagset), len(encoded))
    states = stream.observe(learner, np.arange(10))
    values = loaded.network(states).flatten().tolist()
    found = {"q": values, "advantages": loaded.network.advantages(states).tolist()}
    return choices("pal", folder) | found | {"settings": asdict(loaded.settings)}


def ranker(folder):
    return choices("ranker", folder) | {"size": float(np.abs(load_ranker(folder).weights).sum())}


def project():
    opened = Project("project")
    found = {"status": counts(opened), "tagger": tagger("project/tagger")}
    found["history"] = [change["summary"] for change in opened.history()]
    opened.export("labels.jsonl")
    found["labels"] = [
        {"id": s.id, "text": s.text, "tags": joined([s.tags]), "origins": joined([s.origins])}
        for s in read_corpus("labels.jsonl")
    ]
    with Workspace(opened) as space:
        store, ledger = space.store, space.ledger
        found["evaluation"] = ledger.text.sample.tolist()
        guessed = guide_tags(store, ledger, store.words(np.flatnonzero(ledger.text.active)))
        found["guide"] = joined([ledger.tagset.encode(tag for tags in guessed for tag in tags)])
    out = {sentence.tokens for sentence in read_corpus("out.conll")}
    again = [s.text for s in opened.select(100, "next.jsonl") if s.tokens in out]
    unread, read = (opened.teach("out.conll", confirmed=flag).added for flag in (False, True))
    return found | {"chosen_twice": again, "added_if_unread": unread, "added_if_read": read}


def guided():
    """A project with a guide, and its tagger that keeps the guide."""
    kept = lightdal.load_guided("guided/tagger", "gazetteer:names.tsv")
    tags = joined([sentence.tags for sentence in kept.tag(read_corpus("text").train[:8])])
    guides = Project("guided").status()["guides"]
    return {"tags": tags, "guides": list(guides), "status": counts(Project("guided"))}


def counts(project):
    status = project.status()
    exact = {name: x for name, x in status.items() if isinstance(x, int)}
    return exact | {"entities": status["entities"], "f1": status["f1"]["score"]}


def results(path):
    loaded = Results.load(path)
    page = write_report(loaded, "report").read_text("utf-8")
    finals = [f"{100 * run.curve[-1].score:.1f}" for run in loaded.runs]
    return {
        "content": asdict(loaded),
        "areas": [curve_area(run, 10, loaded.unit) for run in loaded.runs],
        "scores_on_the_page": sorted(set(finals) & set(re.findall(r"\d+\.\d", page))),
    }


def restored(run):
    name = config(run)["model"]["class_path"].rpartition(".")[2]
    return getattr(lightdal, name).load_from_checkpoint(f"{run}/last.ckpt", map_location="cpu")


def config(run):
    return yaml.safe_load(Path(run, "config.yaml").read_text("utf-8"))


def resumed(run, *longer):
    """The checkpoint after `lightdal fit` has gone on from the stored one, by the stored config."""
    stored = ["--config", f"{run}/config.yaml", "--ckpt_path", f"{run}/last.ckpt"]
    assert main(["fit", *stored, "--trainer.default_root_dir", "more", *longer]) == 0
    (path,) = Path("more/checkpoints").iterdir()
    return torch.load(path, weights_only=True)


def steps(checkpoint):
    """A new optimiser would have counted from 0."""
    state = checkpoint["optimizer_states"][0]["state"].values()
    return [checkpoint["global_step"], *{int(each["step"]) for each in state if "step" in each}]


def tagger_checkpoint():
    restored("TaggerModule").save_tagger("saved")
    more = resumed("TaggerModule", "--trainer.max_epochs=16")
    return tagger("saved") | {"steps": steps(more)}


def dqn_checkpoint():
    model = restored("DQNModule")
    model.save_policy("saved")
    more = resumed("DQNModule", "--trainer.max_epochs=3")
    return policy("saved") | {
        "replay": [[t.action, t.reward] for t in model.dqn.replay.transitions],
        "history": more["lightdal"]["history"][:-1],
        "steps": steps(more),
    }


def ranker_checkpoint():
    restored("RankerModule").save_policy("saved")
    more = resumed("RankerModule", "--trainer.max_epochs=3")
    return ranker("saved") | {"history": more["lightdal"]["history"][:-1], "steps": steps(more)}


def leaqi_checkpoint():
    model = restored("LeaqiModule")
    data = lightdal.StreamDataModule(**config("LeaqiModule")["data"]["init_args"])
    (scores,) = quiet_trainer().test(model, datamodule=data, verbose=False)
    so_far, blocks = len(model.curve), model.difference().blocks
    more = resumed("LeaqiModule", "--trainer.max_steps=-1")["lightdal"]
    return {
        "scores": scores,
        "difference": blocks.abs().sum(1).tolist(),
        "curve": more["curve"][:so_far],
        "read": more["position"],
    }


def difference_checkpoint():
    path = "DifferenceModule/last.ckpt"
    model = lightdal.DifferenceModule.load_from_checkpoint(path, map_location="cpu")
    odds = model(*disagreements().dataset[:][:2]).tolist()
    trainer = quiet_trainer(max_epochs=4)
    trainer.fit(model, disagreements(), ckpt_path=path)
    trainer.save_checkpoint("more.ckpt")
    return {"odds": odds, "steps": steps(torch.load("more.ckpt", weights_only=True))}


def disagreements():
    states = torch.arange(48.0).reshape(12, 4).sin()
    return DataLoader(TensorDataset(states, torch.arange(12) % 3, states[:, 0] > 0), batch_size=6)


def quiet_trainer(**options):
    off = dict.fromkeys(
        ["enable_checkpointing", "enable_progress_bar", "enable_model_summary"], False
    )
    return Trainer(accelerator="cpu", logger=False, **off, **options)


CHECKS = {
    "crf": partial(tagger, "crf"),
    "rnn": partial(tagger, "rnn"),
    "fine-tuned": partial(tags, "fine-tuned"),  # Some CPUs run a transformer in bfloat16.
    "good": partial(tagger, "good"),
    "best": partial(tags, "best"),
    "entities": entities,
    "packaged": packaged,
    "policy": partial(policy, "policy"),
    "ranker": partial(ranker, "ranker"),
    "project": project,
    "guided": guided,
    "sentences.json": partial(results, "sentences.json"),
    "tokens.json": partial(results, "tokens.json"),
    "TaggerModule": tagger_checkpoint,
    "DQNModule": dqn_checkpoint,
    "RankerModule": ranker_checkpoint,
    "LeaqiModule": leaqi_checkpoint,
    "DifferenceModule": difference_checkpoint,
}


def observe(name):
    return json.loads(json.dumps(CHECKS[name]()))
