"""A tagger for text: encoder, projection and head, saved together as safetensors and JSON."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

from lightdal.corpus import Packed, Sentence, TagSet, offsets_of, tokenize
from lightdal.corpus.limits import brief
from lightdal.encoders import Encoder, Projection, open_encoder, require_same_encoder
from lightdal.errors import InputError, require_choice
from lightdal.progress import progress
from lightdal.storage import Arrays, PathLike, open_model, prefixed, save_model, section
from lightdal.taggers import own_encoder
from lightdal.taggers.base import Tagger
from lightdal.taggers.linear import CRFTagger

if TYPE_CHECKING:
    from lightdal.taggers.rnn import RNNTagger

Head: TypeAlias = "CRFTagger | RNNTagger"
TaggerFactory = Callable[[TagSet, int], Tagger]
"""Makes a user's own tagger for a tag set and a number of feature dimensions."""
FORMAT = 1
SENTENCES_PER_CHUNK = 1024


def head_class(kind: str) -> type[Head]:
    require_choice("head", kind, ("crf", "rnn"))
    if kind == "crf":
        return CRFTagger
    from lightdal.taggers.rnn import RNNTagger  # Loads torch.

    return RNNTagger


def new_head(kind: str, tagset: TagSet, dimensions: int) -> Head:
    return head_class(kind)(tagset, dimensions)


@dataclass(frozen=True, eq=False)
class TextTagger:
    encoder: Encoder
    projection: Projection
    head: Head

    @classmethod
    def of(cls, encoder: Encoder, projection: Projection, tagger: Tagger) -> "TextTagger":
        if not hasattr(tagger, "state"):
            raise InputError(
                f"only lightdal's own taggers can be saved, not {type(tagger).__name__}"
            )
        return cls(encoder, projection, cast("Head", tagger))

    @property
    def labels(self) -> tuple[str, ...]:
        return self.head.tagset.labels

    def tag(self, texts: Iterable[str | Sequence[str] | Sentence]) -> list[Sentence]:
        """One tagged sentence per item, which is raw text, a list of words or a `Sentence`."""
        several = isinstance(texts, Iterable) and not isinstance(texts, str | Mapping)
        sentences = [as_sentence(text) for text in (texts if several else [texts])]
        tagged: list[Sentence] = []
        with progress("Tagging", len(sentences)) as advance:
            for start in range(0, len(sentences), SENTENCES_PER_CHUNK):
                chunk = sentences[start : start + SENTENCES_PER_CHUNK]
                tagged += self._tag(chunk)
                advance(len(chunk))
        return tagged

    def _tag(self, sentences: list[Sentence]) -> list[Sentence]:
        words = [sentence.tokens for sentence in sentences]
        encoded = Packed(self.encoder.encode(words), offsets_of([len(each) for each in words]))
        self.require_width(encoded)
        codes = Packed(self.head.predict(self.projection(encoded)).best_tags(), encoded.offsets)
        return [
            replace(sentence, tags=tuple(self.head.tagset.decode(codes[i])), origins=None)
            for i, sentence in enumerate(sentences)
        ]

    def require_encoder(self, encoder: Encoder) -> None:
        require_same_encoder("the tagger", self.encoder.name, encoder.name)

    def require_shared_labels(self, tagset: TagSet) -> None:
        require_shared_labels(self.labels, tagset)

    def require_width(self, encoded: Packed) -> None:
        if encoded.values.shape[1] != len(self.projection.mean):
            raise InputError(
                f"the tagger was made for another encoder: it takes {len(self.projection.mean)} "
                f"numbers per word, and {self.encoder.name} gives {encoded.values.shape[1]}"
            )

    def state(self) -> tuple[dict[str, Any], Arrays]:
        head, weights = self.head.state()
        settings = {
            "encoder": self.encoder.name,
            "tags": asdict(self.head.tagset),
            "head": self.head.kind,
            "settings": head,
        }
        return settings, prefixed("projection", vars(self.projection)) | prefixed("head", weights)

    @classmethod
    def restored(cls, encoder: Encoder, settings: dict[str, Any], arrays: Arrays) -> "TextTagger":
        tagset = TagSet(tuple(settings["tags"]["labels"]), settings["tags"]["scheme"])
        projection = Projection(**section("projection", arrays))
        head = head_class(settings["head"]).restored(
            tagset, projection.dimensions, settings["settings"], section("head", arrays)
        )
        return cls(encoder, projection, head)

    def save(self, folder: PathLike) -> None:
        """A fine-tuned encoder goes along, since the tagger that it came from may change."""
        settings, arrays = self.state()
        settings["encoder"] = own_encoder.saved_name(self.encoder, Path(folder))
        save_model(folder, "tagger", FORMAT, settings, arrays)


def load_tagger(folder: PathLike, encoder: str | None = None) -> TextTagger:
    """Open a saved tagger. The files hold data only: no code in them can run.

    `encoder` says where the tagger's encoder is now, if it is a file or folder that has moved.
    """
    with open_model(folder, "tagger", FORMAT) as (settings, arrays):
        if encoder is None:
            opened = open_encoder(own_encoder.located(settings["encoder"], Path(folder)))
        else:
            opened = open_encoder(encoder)
            require_same_encoder(f"the tagger in {folder}", settings["encoder"], opened.name)
        return TextTagger.restored(opened, settings, arrays)


def require_shared_labels(source: Sequence[str], tagset: TagSet, owner: str = "the text") -> None:
    if not set(source) & set(tagset.labels):
        raise InputError(
            f"the source tagger knows {', '.join(source)}, and {owner} has only "
            f"{', '.join(tagset.labels)}. Labels match by name: rename them, or leave it out."
        )


def as_sentence(text: object) -> Sentence:
    if isinstance(text, Sentence):
        return text
    if isinstance(text, str):
        return tokenize(text)
    words = tuple(text) if isinstance(text, Iterable) and not isinstance(text, Mapping) else (text,)
    if not all(isinstance(word, str) for word in words):
        raise InputError(f"expected a text or a list of words, not {brief(text)}")
    return Sentence(words)
