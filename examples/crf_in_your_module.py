"""`CRF` and `SpanF1` in a LightningModule of your own."""

import torch
from lightning import LightningModule, Trainer, seed_everything
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader

from lightdal import CRF, Sentence, SpanF1, read_corpus

corpus = read_corpus("sample/en")  # Generated text, in place of yours.
TAGS = sorted({tag for sentence in corpus.train for tag in sentence.tags or () if tag})
SEEN = sorted({word for sentence in corpus.train for word in sentence.tokens})
WORDS = {word: number for number, word in enumerate(SEEN, 2)}  # 0 pads, 1 is unknown.


def collate(sentences: list[Sentence]) -> tuple[Tensor, Tensor]:
    words = [torch.tensor([WORDS.get(word, 1) for word in s.tokens]) for s in sentences]
    tags = [torch.tensor([TAGS.index(str(tag)) for tag in s.tags or ()]) for s in sentences]
    return pad_sequence(words, batch_first=True), pad_sequence(tags, batch_first=True)


class WindowTagger(LightningModule):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(len(WORDS) + 2, 64, padding_idx=0)
        self.window = nn.Conv1d(64, len(TAGS), kernel_size=3, padding=1)
        self.crf = CRF(len(TAGS), batch_first=True, tags=TAGS, scheme="iob2")
        self.f1 = SpanF1(TAGS)

    def forward(self, words: Tensor) -> Tensor:
        return self.window(self.embedding(words).mT).mT  # (batch, length, tags)

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        words, tags = batch
        return -self.crf(self(words), tags, mask=words > 0, reduction="mean")

    def test_step(self, batch: tuple[Tensor, Tensor]) -> None:
        words, tags = batch
        self.f1.update(self.crf.decode(self(words), mask=words > 0), tags, mask=words > 0)
        self.log("f1", self.f1)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=0.03)


seed_everything(0)
model = WindowTagger()
trainer = Trainer(max_epochs=3, accelerator="cpu", logger=False, enable_checkpointing=False)
trainer.fit(model, DataLoader(corpus.train, batch_size=32, shuffle=True, collate_fn=collate))
(scores,) = trainer.test(model, DataLoader(corpus.test, batch_size=64, collate_fn=collate))
