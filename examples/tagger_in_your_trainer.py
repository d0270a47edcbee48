"""`TaggerModule` in a plain Trainer, on your own words and tags."""

from itertools import product

from lightning import Trainer, seed_everything
from torch.utils.data import DataLoader

from lightdal import TaggerModule, load_tagger

DRUGS = ["ibuprofen", "naproxen", "warfarin", "insulin", "metformin", "codeine"]
data = [
    ([verb, amount, "mg", "of", drug, "daily"], ["O", "B-DOSE", "I-DOSE", "O", "B-DRUG", "O"])
    for verb, amount, drug in product(["Take", "Give"], ["5", "20", "400"], DRUGS)
] + [(["Stop", drug, "at", "once"], ["O", "B-DRUG", "O", "O"]) for drug in DRUGS]

seed_everything(0)
# Or: TaggerModule("google-bert/bert-base-cased", fine_tune=True)
model = TaggerModule("hashed")
trainer = Trainer(max_epochs=10, accelerator="cpu", logger=False, enable_checkpointing=False)
trainer.fit(model, DataLoader(data, batch_size=8, shuffle=True, collate_fn=list))
print(model([["Stop", "aspirin", "at", "once"]]))

model.save_tagger("runs/drugs")
(sentence,) = load_tagger("runs/drugs").tag(["Give 75 mg of aspirin daily"])
print(sentence.spans())
