"""A tagger that keeps its guides. It lies in the folder of the one that stands alone."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from lightdal.corpus import UNKNOWN, Packed, Sentence, TagSet
from lightdal.crf.linear import Linear
from lightdal.encoders import Encoded
from lightdal.errors import InputError
from lightdal.guided.corrector import Corrector, Examples
from lightdal.guided.hints import SHAPES
from lightdal.leaqi.guides.advice import Advice
from lightdal.leaqi.guides.base import Guide
from lightdal.leaqi.guides.chat import ChatModel
from lightdal.leaqi.guides.named import Guides, named_guides, open_guide
from lightdal.progress import track
from lightdal.storage import PathLike, open_model, prefixed, save_model, section
from lightdal.taggers import CRFTagger, TextTagger, load_tagger
from lightdal.taggers.text import SENTENCES_PER_CHUNK, as_sentences

FORMAT = 1
FILES = ("guided.json", "guided.safetensors")


def save_guided(
    folder: PathLike, recipe: str, corrector: Corrector, advice: Sequence[Advice]
) -> None:
    """`recipe` is the fingerprint of the features that the folder's own tagger tags with."""
    guides = [{"name": each.name, **asdict(each.theirs)} for each in advice]
    arrays = prefixed("model", corrector.model._asdict()) | {"leaning": corrector.leaning}
    save_model(folder, "guided", FORMAT, {"recipe": recipe, "guides": guides}, arrays)


def saved_corrector(folder: PathLike, start: CRFTagger) -> Corrector:
    with open_model(folder, "guided", FORMAT) as (_, arrays):
        model, leaning = Linear(**section("model", arrays)), arrays["leaning"]
        width, tags = start.model.weights.shape
        shapes = [(width + len(leaning), tags), *(x.shape for x in start.model[1:])]
        if [x.shape for x in model] != shapes or leaning.shape[1:] != (tags,):
            raise ValueError("the weights do not match the labels and the features")
    return Corrector(start, model, leaning)


def remove_guided(folder: PathLike) -> None:
    for name in FILES:
        Path(folder, name).unlink(missing_ok=True)


@dataclass(frozen=True, eq=False)
class GuidedTagger:
    standalone: TextTagger
    corrector: Corrector
    guides: Mapping[str, Guide]
    known: Sequence[TagSet]  # Each guide's labels when the tagger learned.

    @property
    def labels(self) -> tuple[str, ...]:
        return self.standalone.labels

    def tag(self, texts: Iterable[str | Sequence[str] | Sentence]) -> list[Sentence]:
        """As `load_tagger(...).tag` does."""
        sentences, tagset = as_sentences(texts), self.standalone.head.tagset
        advice = []
        for (name, guide), known in zip(self.guides.items(), self.known, strict=True):
            if isinstance(guide, ChatModel):
                guide.ask(sentences)
            given = Advice.of(name, guide, [each.tokens for each in sentences], tagset)
            advice.append(_in_terms_of(known, given))
        tagged = []
        for start in track(range(0, len(sentences), SENTENCES_PER_CHUNK), "Tagging"):
            chunk = sentences[start : start + SENTENCES_PER_CHUNK]
            text = Encoded.of(self.standalone.encoder, [each.tokens for each in chunk])
            said = [each.take(start + np.arange(len(chunk))) for each in advice]
            lattice = self.corrector.lattice(Examples(self.standalone.features(text), said))
            codes = Packed(lattice.best_tags(), lattice.offsets)
            tagged += [
                replace(each, tags=tuple(tagset.decode(codes[i])), origins=None)
                for i, each in enumerate(chunk)
            ]
        return tagged


def load_guided(folder: PathLike, guide: Guides, encoder: str | None = None) -> GuidedTagger:
    """The guides are named anew, in the same order, so that no file can start a program or a
    request by being opened. A `file:` guide is then that of the new text.
    """
    tagger, given = load_tagger(folder, encoder), named_guides(guide)
    if not Path(folder, "guided.json").is_file():
        raise InputError(f"the tagger in {folder} learned without a guide, so it can use none")
    tagset, head = tagger.head.tagset, tagger.good or tagger.head
    with open_model(folder, "guided", FORMAT) as (settings, _):
        if settings["recipe"] != tagger.recipe.fingerprint:
            raise ValueError("it belongs to an earlier tagger in that folder")
        known = [TagSet(tuple(each["labels"]), each["scheme"]) for each in settings["guides"]]
        if len(known) != len(given):
            names = ", ".join(each["name"] for each in settings["guides"])
            raise InputError(f"the tagger in {folder} needs its guides, in this order: {names}")
        if not isinstance(head, CRFTagger):
            raise ValueError("the folder's tagger is no CRF")
        corrector = saved_corrector(folder, head)
        if len(corrector.leaning) != sum(len(each) + SHAPES for each in known):
            raise ValueError("the weights do not match the guides")
    opened = {name: open_guide(each, tagset) for name, each in given.items()}
    return GuidedTagger(tagger, corrector, opened, known)


def _in_terms_of(known: TagSet, advice: Advice) -> Advice:
    """Labels match by name. One that the tagger never met is no answer."""
    if not set(known.labels) & set(advice.theirs.labels):
        raise InputError(
            f"the guide {advice.name} has the labels {', '.join(advice.theirs.labels)}, and the "
            f"tagger learned from one with {', '.join(known.labels)}"
        )
    codes = np.array([*(known.codes.get(tag, UNKNOWN) for tag in advice.theirs.names), UNKNOWN])
    return replace(
        advice, theirs=known, said=Packed(codes[advice.said.values], advice.said.offsets)
    )
