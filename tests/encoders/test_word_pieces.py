"""`CRF` and the metrics on a model of word pieces, built as transformers' users build one."""

import torch
from lightning import LightningModule, Trainer
from torch.utils.data import DataLoader
from torchmetrics import MetricCollection
from transformers import (
    AutoTokenizer,
    BertModel,
    BertPreTrainedModel,
    DataCollatorForTokenClassification,
)

from lightdal import CRF, SpanF1, SpanPrecision, SpanRecall

LABEL2ID = {"<pad>": 3, "B-PER": 1, "I-PER": 0, "O": 2}
PAIRS = [(["Anna", "Berg", "left"], [1, 0, 2]), (["see", "Bo"], [2, 1])]


class Net(BertPreTrainedModel):
    def __init__(self, config):
        super().__init__(config)
        self.bert = BertModel(config)
        self.scores = torch.nn.Linear(config.hidden_size, config.num_labels)
        self.crf = CRF(config.num_labels, batch_first=True, tags=config.id2label, scheme="BIO")
        self.post_init()

    def _init_weights(self, module):
        super()._init_weights(module)
        if isinstance(module, CRF):
            module.reset_parameters()

    def forward(self, input_ids, attention_mask, **_):
        return self.scores(self.bert(input_ids, attention_mask).last_hidden_state)


class Module(LightningModule):
    def __init__(self, net):
        super().__init__()
        self.net, kinds = net, (SpanF1, SpanPrecision, SpanRecall)
        self.scores = MetricCollection([kind(net.config.label2id, strict=True) for kind in kinds])

    def training_step(self, batch):
        return -self.net.crf(self.net(**batch), batch["labels"], batch["labels"] != -100)

    def test_step(self, batch):
        self.scores(
            self.net.crf.decode(self.net(**batch), batch["labels"] != -100), batch["labels"]
        )
        self.log_dict(self.scores)

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), 0.02)


def test_it_trains_scores_and_is_loaded_again(bert, tmp_path):
    def encoded(words, tags):
        pieces = tokenizer(words, is_split_into_words=True)
        steps = zip([None, *pieces.word_ids()], pieces.word_ids(), strict=False)
        return {**pieces, "labels": [-100 if i in (None, last) else tags[i] for last, i in steps]}

    torch.manual_seed(0)
    tokenizer, id2label = AutoTokenizer.from_pretrained(bert), {i: x for x, i in LABEL2ID.items()}
    net = Net.from_pretrained(bert, label2id=LABEL2ID, id2label=id2label)
    assert 0.05 < net.crf.transitions.abs().max() <= 0.1
    collate = DataCollatorForTokenClassification(tokenizer)
    rows = DataLoader([encoded(*pair) for pair in PAIRS], batch_size=2, collate_fn=collate)
    trainer = Trainer(max_epochs=15, accelerator="cpu", logger=False, enable_checkpointing=False)
    trainer.fit(Module(net), rows)
    net.save_pretrained(tmp_path)
    loaded = Net.from_pretrained(tmp_path)
    torch.testing.assert_close(loaded.crf.state_dict(), net.crf.state_dict(), rtol=0, atol=0)
    assert trainer.test(Module(loaded), rows) == [
        {"SpanF1": 1, "SpanPrecision": 1, "SpanRecall": 1}
    ]
