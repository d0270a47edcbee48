"""A tagger for text: a recipe for features and the heads on them, saved as safetensors and JSON."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, cast

from lightdal.corpus import Packed, Sentence, TagSet
from lightdal.corpus.synonyms import renamed
from lightdal.encoders import Encoded, Encoder, Projection, open_encoder, require_same_encoder
from lightdal.encoders.recipe import Recipe
from lightdal.errors import InputError, require_choice
from lightdal.storage import Arrays, PathLike, digests, open_model, prefixed, save_model, section
from lightdal.taggers import own_encoder
from lightdal.taggers.appraisal import Appraisal
from lightdal.taggers.base import Lattice, Tagger
from lightdal.taggers.entities import Tagged, read_off
from lightdal.taggers.linear import CRFTagger
from lightdal.taggers.training import Calibration, Training
from lightdal.taggers.using import TagsText, chunks
from lightdal.taggers.using import as_sentence as as_sentence

if TYPE_CHECKING:
    from lightdal.taggers.rnn import RNNTagger

Head: TypeAlias = "CRFTagger | RNNTagger"
TaggerFactory = Callable[[TagSet, int], Tagger]
"""Makes a user's own tagger for a tag set and a number of feature dimensions."""
Effort = Literal["quick", "good", "best"]
FORMAT = 2
SHIPPED = Path(__file__).with_name("shipped")


def head_class(kind: str) -> type[Head]:
    require_choice("head", kind, ("crf", "rnn"))
    if kind == "crf":
        return CRFTagger
    from lightdal.taggers.rnn import RNNTagger  # Loads torch.

    return RNNTagger


def new_head(kind: str, tagset: TagSet, dimensions: int) -> Head:
    return head_class(kind)(tagset, dimensions)


@dataclass(frozen=True, eq=False)
class TextTagger(TagsText):
    """`head`, on the small features, can choose sentences. `good`, if there is one, tags text."""

    recipe: Recipe
    head: Head
    good: CRFTagger | None = None
    calibration: Calibration = Calibration()  # noqa: RUF009  It is immutable.
    training: Training | None = None

    @classmethod
    def of(cls, encoder: Encoder, projection: Projection, tagger: Tagger) -> "TextTagger":
        if not hasattr(tagger, "state"):
            raise InputError(
                f"only lightdal's own taggers can be saved, not {type(tagger).__name__}"
            )
        return cls(Recipe(encoder, projection), cast("Head", tagger))

    @property
    def encoder(self) -> Encoder:
        return self.recipe.encoder

    @property
    def projection(self) -> Projection:
        return self.recipe.projection

    @property
    def labels(self) -> tuple[str, ...]:
        return self.head.tagset.labels

    def scored(self, sentences: Sequence[Sentence]) -> list[Tagged]:
        tagged = []
        for chunk in chunks(sentences):
            lattice = self.lattice(Encoded.of(self.encoder, [each.tokens for each in chunk]))
            tagged += read_off(lattice, chunk, self.head.tagset, self.calibration)
        return tagged

    def lattice(self, text: Encoded) -> Lattice:
        return (self.good or self.head).predict(self.features(text))

    def features(self, text: Encoded) -> Packed:
        """Those that it tags with."""
        self.recipe.require_width(text.first)
        if self.good and self.recipe.detail:
            return self.recipe.detail(text)
        return self.projection(text.first)

    def with_appraisal(self, appraisal: Appraisal) -> "TextTagger":
        return replace(self, calibration=appraisal.calibration, training=appraisal.training)

    def with_encoder(self, encoder: Encoder) -> "TextTagger":
        return replace(self, recipe=replace(self.recipe, encoder=encoder))

    def named_like(self, tagset: TagSet) -> "TextTagger":
        """The same tagger, with the names of `tagset` for the labels that mean the same there."""
        head, good = copy.copy(self.head), copy.copy(self.good)
        for each in (head, good) if good else (head,):
            each.tagset = replace(each.tagset, labels=renamed(self.labels, tagset.labels))
        return replace(self, head=head, good=good)

    def require_encoder(self, encoder: Encoder) -> None:
        require_same_encoder("the tagger", self.encoder.name, encoder.name)

    def require_shared_labels(self, tagset: TagSet) -> None:
        require_shared_labels(self.labels, tagset)

    def identity(self) -> object:
        """A JSON value that changes whenever its tags or confidences would."""
        settings, arrays = self.state()
        return [settings, self.encoder.identity(), digests(arrays)]

    def state(self) -> tuple[dict[str, Any], Arrays]:
        head = {"tags": asdict(self.head.tagset), "head": self.head.kind}
        settings = self.recipe.settings() | head | {"settings": self.head.state()[0]}
        own, arrays = record_of(self.calibration, self.training)
        return settings | own, self.recipe.arrays() | weights_of(self.head, self.good) | arrays

    @classmethod
    def restored(cls, encoder: Encoder, settings: dict[str, Any], arrays: Arrays) -> "TextTagger":
        tagset = TagSet(tuple(settings["tags"]["labels"]), settings["tags"]["scheme"])
        recipe = Recipe.restored(encoder, arrays)
        head = head_class(settings["head"]).restored(
            tagset, recipe.projection.dimensions, settings["settings"], section("head", arrays)
        )
        record = Calibration.restored(settings), Training.restored(settings, arrays)
        if recipe.detail is None:
            return cls(recipe, head, None, *record)
        good = CRFTagger.restored(tagset, recipe.detail.dimensions, {}, section("good", arrays))
        return cls(recipe, head, good, *record)

    def save(self, folder: PathLike) -> None:
        """A fine-tuned encoder goes along, since the tagger that it came from may change."""
        settings, arrays = self.state()
        settings["encoder"] = own_encoder.saved_name(self.encoder, Path(folder))
        save_model(folder, "tagger", FORMAT, settings, arrays)


def weights_of(head: Head, good: CRFTagger | None) -> Arrays:
    return prefixed("head", head.state()[1]) | prefixed("good", good.state()[1] if good else {})


def record_of(calibration: Calibration, training: Training | None) -> tuple[dict[str, Any], Arrays]:
    if training is None:
        return calibration.settings(), {}
    return calibration.settings() | training.settings(), training.arrays()


def load_tagger(folder: PathLike, encoder: str | None = None) -> TextTagger:
    """Open a saved tagger. The files hold data only: no code in them can run.

    `encoder` says where the tagger's encoder is now, if it is a file or folder that has moved.
    `shipped`, unless a folder has that name, is the tagger that comes with lightdal.
    """
    folder = SHIPPED if str(folder) == "shipped" and not Path(folder).is_dir() else folder
    with open_model(folder, "tagger", FORMAT) as (settings, arrays):
        name = encoder or own_encoder.located(settings["encoder"], Path(folder))
        opened = open_encoder(name, dict(settings.get("pins", {})))  # type: ignore[arg-type]
        if encoder:
            require_same_encoder(f"the tagger in {folder}", settings["encoder"], opened.name)
        tagger = TextTagger.restored(opened, settings, arrays)
        if settings["format"] > 1 and settings["recipe"] != tagger.recipe.fingerprint:
            raise ValueError("its features are not the ones that it was saved with")
        return tagger


def load_source(name: PathLike | None, encoder: str | None = None) -> TextTagger | None:
    """What `--source-tagger` names."""
    if not name or (str(name) == "none" and not Path(name).is_dir()):
        return None
    return load_tagger(name, encoder)


def shared_labels(source: Sequence[str], tagset: TagSet) -> list[str]:
    """Those of `tagset` that the source knows, by their name or a usual synonym."""
    return [label for label in renamed(source, tagset.labels) if label in tagset.labels]


def require_shared_labels(source: Sequence[str], tagset: TagSet, owner: str = "the text") -> None:
    if not shared_labels(source, tagset):
        raise InputError(
            f"the source tagger knows {', '.join(source)}, and {owner} has only "
            f"{', '.join(tagset.labels)}. Labels match by name: rename them, or leave it out."
        )
