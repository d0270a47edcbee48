"""A tagger for text: encoder, projection and head, saved together as safetensors and JSON."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, cast

from lightdal.corpus import Packed, Sentence, TagSet, offsets_of
from lightdal.encoders import Encoder, Projection, open_encoder, require_same_encoder
from lightdal.errors import InputError, require_choice
from lightdal.progress import progress
from lightdal.storage import PathLike, open_model, prefixed, save_model, section
from lightdal.taggers.base import Tagger
from lightdal.taggers.linear import CRFTagger

if TYPE_CHECKING:
    from lightdal.taggers.rnn import RNNTagger

Head: TypeAlias = "CRFTagger | RNNTagger"
TaggerFactory = Callable[[TagSet, int], Tagger]
"""Makes a user's own tagger for a tag set and a number of feature dimensions."""
FORMAT = 1
OWN_ENCODER = "./encoder"
"""The saved name of a fine-tuned encoder, which lies in the tagger's own folder."""
SENTENCES_PER_CHUNK = 1024


def head_class(kind: str) -> type[Head]:
    require_choice("tagger", kind, ("crf", "rnn"))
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
        sentences = [_sentence(text) for text in ([texts] if isinstance(texts, str) else texts)]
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
        if not set(self.labels) & set(tagset.labels):
            raise InputError(
                f"the source tagger knows {', '.join(self.labels)}, and none of these is among "
                f"{', '.join(tagset.labels)}. Labels match by name: rename them, or leave it out."
            )

    def require_width(self, encoded: Packed) -> None:
        if encoded.values.shape[1] != len(self.projection.mean):
            raise InputError(
                f"the tagger was made for another encoder: it takes {len(self.projection.mean)} "
                f"numbers per word, and {self.encoder.name} gives {encoded.values.shape[1]}"
            )

    def save(self, folder: PathLike) -> None:
        own = self.encoder.name.startswith(str(Path(folder, OWN_ENCODER).resolve()))
        head, weights = self.head.state()
        settings = {
            "encoder": f"./{Path(self.encoder.name).name}" if own else self.encoder.name,
            "tags": asdict(self.head.tagset),
            "head": self.head.kind,
            "settings": head,
        }
        arrays = prefixed("projection", vars(self.projection)) | prefixed("head", weights)
        save_model(folder, "tagger", FORMAT, settings, arrays)


def load_tagger(folder: PathLike) -> TextTagger:
    """Open a saved tagger. The files hold data only: no code in them can run."""
    with open_model(folder, "tagger", FORMAT) as (settings, arrays):
        tagset = TagSet(tuple(settings["tags"]["labels"]), settings["tags"]["scheme"])
        projection = Projection(**section("projection", arrays))
        head = head_class(settings["head"]).restored(
            tagset, projection.dimensions, settings["settings"], section("head", arrays)
        )
        name = settings["encoder"]
        encoder = open_encoder(str(Path(folder, name)) if name.startswith(OWN_ENCODER) else name)
        return TextTagger(encoder, projection, head)


def _sentence(text: str | Sequence[str] | Sentence) -> Sentence:
    from lightdal.corpus import tokenize

    if isinstance(text, Sentence):
        return text
    return tokenize(text) if isinstance(text, str) else Sentence(tuple(text))
