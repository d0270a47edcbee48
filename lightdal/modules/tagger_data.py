"""Files of sentences for `TaggerModule`."""

from functools import cached_property
from pathlib import Path
from typing import Any

from torch.utils.data import DataLoader

from lightdal.active.dataset import as_corpus, sentences_of
from lightdal.corpus import Corpus, Sentence
from lightdal.corpus.names import paths_read
from lightdal.errors import InputError, require_count, require_range
from lightdal.modules.copying import DataModule
from lightdal.taggers.supervision import labelled

SAMPLE = "sample/en"


class TaggerDataModule(DataModule):
    """A corpus, or files that stand in for its splits. With neither, the bundled sample.

    Args:
        corpus: A corpus's name or folder, or a single file to train on.
        train: Labelled text to train on.
        dev: Labelled text for validation. `fit` can do without.
        test: Labelled text for `test`.
        predict: Text to tag, raw text too. By default the test split.
        batch_size: Sentences per step.
        encoding: The files' text encoding, if it is ambiguous.
        tag_field: The column or key that holds the tags, if it is ambiguous.
        text_field: The column or key that holds the text, if it is ambiguous.
        tag_names: Names for integer tags: a list, `label2id` or `id2label`.
        read_as: The files' layout, if it is ambiguous: lines, prose or columns.
        language: The code of the language whose abbreviations apply to raw text.
        id_field: The column or key that names each document.
        offsets: What the offsets of spans count, if it is ambiguous.
    """

    def __init__(
        self,
        corpus: str | Path | Corpus | None = None,
        *,
        train: str | Path | None = None,
        dev: str | Path | None = None,
        test: str | Path | None = None,
        predict: str | Path | None = None,
        batch_size: int = 16,
        encoding: str | None = None,
        tag_field: str | int | None = None,
        text_field: str | int | None = None,
        tag_names: str | list[str] | dict[Any, Any] | None = None,
        read_as: str | None = None,
        language: str | None = None,
        id_field: str | int | None = None,
        offsets: str | None = None,
    ) -> None:
        super().__init__()
        require_count("batch_size", batch_size)
        require_range("batch_size", batch_size, 1, 10**15)
        self.batch_size = batch_size
        self._name = SAMPLE if corpus is None and not (train or dev or test) else corpus
        self._files = {"train": train, "dev": dev, "test": test, "predict": predict}
        self._reading: dict[str, Any] = {
            "encoding": encoding,
            "tag_field": tag_field,
            "text_field": text_field,
            "tag_names": tag_names,
            "read_as": read_as,
            "language": language,
            "id_field": id_field,
            "offsets": offsets,
        }
        self._labelled: dict[str, list[Sentence]] = {}

    def setup(self, stage: str) -> None:
        """Reads the stage's text now: a bad file then stops it before any long work.

        An error within one of the loaders' hooks would also leave Lightning's patch on DataLoader.
        """
        if self.trainer and self.trainer.precision in ("16-true", "bf16-true", "64-true"):
            # Under these, Lightning converts each batch, and cannot convert a Sentence.
            raise InputError("the trainer's precision must be 32-true, bf16-mixed or 16-mixed")
        if stage == "fit":
            self.train_dataloader()
            if not self._has("dev"):
                if self.trainer:
                    self.trainer.limit_val_batches = 0
                return
        loaders = {"test": self.test_dataloader, "predict": self.predict_dataloader}
        loaders.get(stage, self.val_dataloader)()

    def paths(self) -> list[Path]:
        """Where the text is, so that no output takes its place."""
        named = (self._name, *self._files.values())
        return [p for name in named if isinstance(name, str | Path) for p in paths_read(str(name))]

    def train_dataloader(self) -> DataLoader[Any]:
        return self._loader(self._labelled_split("train"), shuffle=True)

    def val_dataloader(self) -> DataLoader[Any]:
        return self._loader(self._labelled_split("dev"))

    def test_dataloader(self) -> DataLoader[Any]:
        return self._loader(self._labelled_split("test"))

    def predict_dataloader(self) -> DataLoader[Any]:
        return self._loader(self._to_tag)

    @cached_property
    def _to_tag(self) -> list[Sentence]:
        if file := self._files["predict"]:
            return list(sentences_of(file, "test", **self._reading))
        if not self._has("test"):
            raise InputError("there is no text to tag: name it with --data.predict FILE")
        return list(self._split("test"))

    def _loader(self, sentences: Any, *, shuffle: bool = False) -> DataLoader[Any]:
        return DataLoader(sentences, batch_size=self.batch_size, shuffle=shuffle, collate_fn=list)

    @cached_property
    def _corpus(self) -> Corpus | None:
        return None if self._name is None else as_corpus(self._name, **self._reading)

    def _has(self, split: str) -> bool:
        return bool(self._files[split]) or (
            self._corpus is not None and split in (self._corpus.splits or ["train"])
        )

    def _split(self, split: str) -> Corpus:
        if not self._has(split):
            raise InputError(f"there is no {split} split: name one with --data.{split} FILE")
        text: Any = self._files[split] or self._corpus
        return sentences_of(text, split, **self._reading)

    def _labelled_split(self, split: str) -> list[Sentence]:
        if split not in self._labelled:
            corpus = self._split(split)
            self._labelled[split] = labelled(corpus, corpus.name)
        return self._labelled[split]
