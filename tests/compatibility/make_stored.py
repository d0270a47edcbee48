"""Makes this version's stored set: `python -m tests.compatibility.make_stored`.

`stored/VERSION.zip` gets one of everything that lightdal stores, made from the bundled sample, and
`stored/VERSION.json` gets what each does.
"""

import json
import os
import shutil
import string
import sys
import zipfile
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import safetensors.torch
import torch
import yaml
from lightning import seed_everything
from torch.utils.data import DataLoader
from transformers import BertConfig, BertModel, BertTokenizer

from lightdal import DifferenceModule, Project, Sentence, TaggerModule, read_corpus, simulate, train
from lightdal.cli import main
from lightdal.corpus import sample, write_corpus
from lightdal.encoders import detail
from lightdal.leaqi import open_gazetteer
from lightdal.project import Workspace

from . import behaviour

STORED = Path(__file__).with_name("stored")
SIZES = {"train": 60, "dev": 20, "test": 20}
SMALL = {"encoder": "hashed", "dimensions": 12}
EPISODES = SMALL | {"sources": ["text"], "budget": 6}
RUNS = {
    "TaggerModule": (SMALL | {"head": "rnn"}, "Tagger", {"corpus": "text"}, {"max_epochs": 15}),
    "DQNModule": (
        {"content_dimensions": 2, "window": 4, "batch_size": 4, "updates_per_label": 1}
        | {"learning_rate": 0.01, "target_rate": 0.5},
        "Transfer",
        EPISODES,
        {"max_epochs": 2},
    ),
    "RankerModule": ({}, "Transfer", EPISODES, {"max_epochs": 2}),
    "LeaqiModule": (
        {},
        "Stream",
        SMALL
        | {"pool": "text", "guide": "gazetteer:names.tsv", "baselines": ["dagger"], "seeds": 1},
        {"max_epochs": -1, "max_steps": 30},
    ),
}
"""Each module's arguments, its data module and that one's arguments, and the trainer's."""
LEFT = {
    "rnn": "TaggerModule/tagger",
    "policy": "DQNModule/policy",
    "ranker": "RankerModule/policy",
    "tokens.json": "LeaqiModule/results.json",
}


def make_text():
    for split, size in SIZES.items():
        write_corpus(read_corpus("sample/en").split(split)[:size], "conll", f"text/{split}.conll")
    names = [
        f"{name}\t{label}\n" for label, each in sample.gazetteer("en").items() for name in each
    ]
    Path("names.tsv").write_text("".join(names), "utf-8")


def make_run(name, arguments, data, data_arguments, length):
    """Keeps the checkpoint, and the config as saved but for Lightning's own defaults."""
    trainer = length | {"accelerator": "cpu", "logger": False, "enable_progress_bar": False}
    config = {
        "seed_everything": 0,
        "model": {"class_path": f"lightdal.{name}", "init_args": arguments},
        "data": {"class_path": f"lightdal.{data}DataModule", "init_args": data_arguments},
        "trainer": trainer | {"enable_model_summary": False},
    }
    Path(name).mkdir()
    (path := Path(name, "config.yaml")).write_text(yaml.safe_dump(config))
    assert main(["fit", "--config", str(path), "--trainer.default_root_dir", f"../{name}"]) == 0
    saved = yaml.safe_load(Path("..", name, "config.yaml").read_text())
    path.write_text(yaml.safe_dump(config | {part: saved[part] for part in ("model", "data")}))

    (written,) = Path("..", name, "checkpoints").iterdir()
    checkpoint = torch.load(written, weights_only=True)
    checkpoint["callbacks"] = {}  # Lightning's own, with absolute paths.
    torch.save(thinned(checkpoint), f"{name}/last.ckpt")


def thinned(value):
    """The Q-network's widest layer keeps 2 of its 256 rows, so that the archive is small."""
    if isinstance(value, torch.Tensor) and value.ndim == 2 and len(value) == 256:
        value[2 if value.shape[1] > 100 else 32 :] = 0
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            thinned(part)
    return value


def make_difference():
    trainer = behaviour.quiet_trainer(max_epochs=3)
    trainer.fit(DifferenceModule(4, 3), behaviour.disagreements())
    trainer.save_checkpoint("DifferenceModule/last.ckpt")


def make_fine_tuned():
    """A random BERT that learns the test text by heart, so that no tag is a close call."""
    seed_everything(0)
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.punctuation]
    pieces = dict.fromkeys([*pieces, *(word for words in behaviour.words() for word in words)])
    vocabulary = {piece: i for i, piece in enumerate(pieces)}
    BertTokenizer(vocabulary, do_lower_case=False).save_pretrained("../bert")
    shape = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = BertConfig(
        vocab_size=len(pieces), **shape, intermediate_size=16, max_position_embeddings=64
    )
    BertModel(config).save_pretrained("../bert")
    model = TaggerModule("../bert", fine_tune=True, dimensions=16, encoder_learning_rate=0.02)
    loader = DataLoader(read_corpus(behaviour.TEXT), batch_size=5, collate_fn=list)
    behaviour.quiet_trainer(max_epochs=20).fit(model, loader)
    model.save_tagger("fine-tuned")


def make_project():
    """With a batch taught, a correction, a guide's labels, an undo, a skip and a batch out."""
    gold = {s.tokens: s.tags for s in read_corpus("text").train}
    texts = [*map(Sentence, gold), Sentence(["Zoë", "🙂", "left", "東京"])]
    gold[texts[-1].tokens] = ("B-PER", "O", "O", "B-LOC")
    options = {"source_tagger": "crf", "gazetteer": "names.tsv", "evaluation": 6}
    project = Project.init("project", texts, "PER,LOC,ORG,MISC", **options)
    batch = dict.fromkeys(s.tokens for s in [*project.select(12, "../first.jsonl"), texts[-1]])
    for answers in ({t: ("O",) * len(t) for t in list(batch)[:2]}, {t: gold[t] for t in batch}):
        write_corpus([Sentence(*answer) for answer in answers.items()], "conll", "../done.conll")
        project.teach("../done.conll")
    tokens = next(tokens for tokens in reversed(gold) if tokens not in batch)
    tags, origins = gold[tokens][:-1], ("expert", *["guide"] * (len(tokens) - 2))
    partial = Sentence(tokens, (*tags, None), origins=(*origins, None))
    write_corpus([partial], "jsonl", "../partial.jsonl")
    project.teach("../partial.jsonl")
    project.add([Sentence(["On", "3", "May", "."])])
    project.labels(add="DATE,SPARE", rename={"MISC": "OTHER"}, describe={"DATE": "Days"})
    project.labels(rename={"OTHER": "MISC"}, drop="SPARE")
    with Workspace(project) as space:
        skipped, disputed = (offer.sentence for offer in space.next_batch(2, annotator="ana"))
        space.submit(Sentence(skipped.tokens), annotator="ana", seconds=2.5)
        for name, tag in ("ana", "O"), ("bo", "B-DATE"), ("cy", "B-PER"):
            space.submit(Sentence(disputed.tokens, [tag] * len(disputed)), annotator=name)
        space.undo()
        space.flag(disputed.id, "Is this a date?")
    project.select(5, "out.conll")
    kinds = ("guide_labels", "partly_labelled_sentences", "skipped_sentences", "out_sentences")
    kinds += ("disputed_sentences", "flagged_sentences", "unchecked")
    assert all(map(project.status().get, kinds)), project.status()


def make_guided():
    sentences = read_corpus("text").train
    guide = open_gazetteer("names.tsv", ["PER", "LOC", "ORG", "MISC"])  # A path would be stored.
    options = {"source_tagger": "crf", "guide": guide, "evaluation": 6}
    with Workspace(Project.init("guided", sentences, "PER,LOC,ORG,MISC", **options)) as space:
        space.submit(sentences[:24])


def make_all():
    detail.UPPER, detail.LOWER, detail.LANDMARKS = 12, 6, 8  # So that the archive is small.
    make_text()
    assert main(["train", "text", "--encoder=hashed", "--dimensions=12", "--out=crf"]) == 0
    simulate("text", "text", strategies="random,entropy", budget=4, seeds=1, out="../s", **SMALL)
    shutil.move("../s/results.json", "sentences.json")
    for name, run in RUNS.items():
        make_run(name, *run)
    for name, path in LEFT.items():
        shutil.move(f"../{path}", name)
    weights = Path("policy/policy.safetensors")
    weights.write_bytes(
        safetensors.torch.save(thinned(safetensors.torch.load(weights.read_bytes())))
    )
    make_difference()
    make_fine_tuned()
    train("text", "good", source_tagger="crf")
    train(behaviour.TEXT, "best", source_tagger="fine-tuned", effort="best")
    make_project()
    make_guided()


def run():
    archive, record = (STORED / f"{version('lightdal')}.{ending}" for ending in ("zip", "json"))
    if archive.exists() or record.exists():
        sys.exit(f"{archive.name} is made. If that version is not released, delete both its files.")
    with TemporaryDirectory() as temporary:
        os.environ["LIGHTDAL_CACHE"] = f"{temporary}/cache"
        (folder := Path(temporary, "set")).mkdir()
        with chdir(folder):
            make_all()
        observed = {}
        for name in behaviour.CHECKS:
            with chdir(shutil.copytree(folder, Path(temporary, "copies", name))):
                observed[name] = behaviour.observe(name)
        STORED.mkdir(exist_ok=True)
        with zipfile.ZipFile(archive, "w") as file:
            for path in sorted(path for path in folder.rglob("[!.]*") if path.is_file()):
                entry = zipfile.ZipInfo(path.relative_to(folder).as_posix())  # With no date.
                file.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED, 9)
    lines = (f"{json.dumps(name)}: {json.dumps(found)}" for name, found in observed.items())
    record.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
    print(f"Wrote {archive.name} ({archive.stat().st_size:,} bytes) and {record.name}")


if __name__ == "__main__":
    run()
