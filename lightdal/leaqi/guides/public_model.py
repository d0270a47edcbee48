"""A guide that is a Hugging Face token-classification model."""

import logging
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lightdal.corpus import Packed, TagSet, offsets_of
from lightdal.corpus.notes import Notes
from lightdal.corpus.schemes import is_entity_tag, is_marked, to_iob2
from lightdal.corpus.sentence import Tags
from lightdal.encoders import Words
from lightdal.encoders.hub import fetching, revision_of
from lightdal.encoders.transformer import TransformerEncoder
from lightdal.errors import InputError
from lightdal.leaqi.guides.base import Foreign
from lightdal.progress import progress
from lightdal.storage import cache_folder, fingerprint, read_json, write_json

if TYPE_CHECKING:
    from lightdal.leaqi.guides.word_classifier import WordClassifier

log = logging.getLogger(__name__)
FORMAT = 1
SENTENCES_PER_CHUNK = 512


class PublicModel(Foreign):
    """Its output is cached, so a long run can resume."""

    def __init__(self, name: str, renames: Mapping[str, str]) -> None:
        from transformers import AutoConfig

        revision = None if Path(name).is_dir() else revision_of(name, "model")
        self._source = TransformerEncoder(name, pins={"revision": revision, "int8": True})
        with fetching(name, "model"):
            config = AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False)
        kinds = config.architectures or []
        if not any(kind.endswith("ForTokenClassification") for kind in kinds):
            raise InputError(
                f"{name} is no token-classification model: it is {', '.join(kinds) or 'untrained'}"
            )
        self.name = name
        classes = [str(config.id2label[i]) for i in range(len(config.id2label))]
        tags = {old: new for old, new in renames.items() if old in classes and is_entity_tag(new)}
        classes = [tags.get(each, each) for each in classes]
        marked = any(map(is_marked, classes))  # Then a class such as `<pad>` is no answer.
        self._classes = tuple(x if is_entity_tag(x) or not marked else None for x in classes)
        others = {old: new for old, new in renames.items() if old not in tags}
        super().__init__(TagSet.of(self._as_iob2([self._classes])[0]), others)

    def suggest(self, sentences: Words) -> list[Tags]:
        rows: list[list[int]] = []
        with progress(f"Running {self.name}", len(sentences)) as advance:
            for start in range(0, len(sentences), SENTENCES_PER_CHUNK):
                rows += self._cached(chunk := sentences[start : start + SENTENCES_PER_CHUNK])
                advance(len(chunk))
        return self._as_iob2([tuple(self._classes[code] for code in row) for row in rows])

    def _as_iob2(self, rows: list[Tags]) -> list[Tags]:
        """A reader judges the scheme by how common each tag is. A model's `O` is its commonest."""
        outside = ("O",) * (sum(map(len, rows)) + len(self._classes)) * ("O" in self._classes)
        return to_iob2([*rows, self._classes, outside], Notes(), lambda *_: self.name)[:-2]

    def _cached(self, sentences: Words) -> list[list[int]]:
        key = fingerprint([self._source.identity(), [list(words) for words in sentences]])
        path = cache_folder() / "guides" / f"{key}.json"
        try:
            return read_json(path, FORMAT)["classes"]
        except (InputError, KeyError):
            offsets = offsets_of([len(words) for words in sentences])
            found = Packed(self._classifier(sentences), offsets)
            rows = [found[i].tolist() for i in range(len(found))]
            write_json(path, {"format": FORMAT, "classes": rows})
            return rows

    @cached_property
    def _classifier(self) -> "WordClassifier":
        from lightdal.leaqi.guides.word_classifier import WordClassifier  # Loads torch.

        log.info("Loading the guide %s", Path(self.name).name)
        return WordClassifier(self._source.model, self._source.revision, self._source.precision)
