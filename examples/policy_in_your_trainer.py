"""`DQNModule` in a plain Trainer: learn a policy on one corpus of yours, and use it on another."""

from pathlib import Path

from lightning import Trainer

from lightdal import DQNModule, TransferDataModule, read_corpus, simulate

# A corpus is a folder with train and dev files. Here generated text stands in for yours.
folder = Path("runs/my-corpus")
folder.mkdir(parents=True, exist_ok=True)
for split, size in (("train", 200), ("dev", 50)):
    with (folder / f"{split}.conll").open("w", encoding="utf-8") as file:
        for sentence in read_corpus("sample/en").split(split)[:size]:
            rows = zip(sentence.tokens, sentence.tags or (), strict=True)
            print(*(f"{word}\t{tag}" for word, tag in rows), "", sep="\n", file=file)

model = DQNModule()
data = TransferDataModule(sources=[folder], encoder="hashed", budget=10)
# An epoch is an episode. Two show the calls; the configs play thirty.
trainer = Trainer(max_epochs=2, accelerator="cpu", logger=False, enable_checkpointing=False)
trainer.fit(model, datamodule=data)
model.save_policy("runs/policy")

results = simulate(
    "sample/nl",
    "sample/nl",
    strategies=["pal", "random"],
    policy="runs/policy",
    encoder="hashed",
    budget=10,
    seeds=1,
)
for run in results.runs:
    print(run.strategy, run.curve[-1])
