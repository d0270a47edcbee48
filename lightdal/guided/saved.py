"""A tagger that keeps its guides. It lies in the folder of the one that stands alone."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from lightdal.corpus import UNKNOWN, Packed, Sentence, TagSet
from lightdal.crf.linear import Linear
from lightdal.encoders import Encoded, Words
from lightdal.errors import InputError
from lightdal.guided.corrector import Corrector, Examples
from lightdal.guided.hints import SHAPES
from lightdal.leaqi.guides.advice import Advice, covered
from lightdal.leaqi.guides.base import Foreign, Guide, suggestions
from lightdal.leaqi.guides.chat import REPLIES, ChatModel
from lightdal.leaqi.guides.labelled_file import LabelledFile
from lightdal.leaqi.guides.named import GuideLike, Guides, named_guides, open_guide
from lightdal.progress import track
from lightdal.storage import PathLike, digests, open_model, prefixed, save_model, section
from lightdal.taggers import CRFTagger, TextTagger, load_tagger
from lightdal.taggers.entities import Tagged, read_off
from lightdal.taggers.training import Calibration
from lightdal.taggers.using import TagsText, chunks

log = logging.getLogger(__name__)
FORMAT = 1
FILES = ("guided.json", "guided.safetensors")


def save_guided(
    folder: PathLike,
    recipe: str,
    corrector: Corrector,
    calibration: Calibration,
    advice: Sequence[Advice],
    notes: Mapping[str, Mapping[str, object]] | None = None,
) -> None:
    """`recipe` is the fingerprint of the features that the folder's own tagger tags with.

    By a guide's name, `notes` may have the `spellings` of `Kept` and a chat model's `descriptions`.
    """
    guides = [{"name": x.name, **asdict(x.theirs), **(notes or {}).get(x.name, {})} for x in advice]
    arrays = prefixed("model", corrector.model._asdict()) | {"leaning": corrector.leaning}
    settings = {"recipe": recipe, "guides": guides} | calibration.settings()
    save_model(folder, "guided", FORMAT, settings, arrays)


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
class Kept:
    """A guide as it is now, and what the tagger knows of it."""

    name: str
    guide: Guide
    speaks: TagSet
    known: TagSet  # Its labels when the tagger learned.
    spellings: Mapping[str, str]  # The known label for a name, where the two may differ.

    def __post_init__(self) -> None:
        met = {self.spellings.get(label, label) for label in self.speaks.labels}
        if met and not met & set(self.known.labels):
            raise InputError(
                f"the guide {self.name} has the labels {', '.join(self.speaks.labels)}, and the "
                f"tagger learned from one with {', '.join(self.known.labels)}"
            )

    def advice(self, sentences: Words, ours: TagSet) -> Advice:
        """A label that the tagger never met is no answer."""
        said = suggestions(self.guide, sentences, self.speaks)
        tags = (x[:2] + self.spellings.get(x[2:], x[2:]) for x in self.speaks.names)
        codes = np.array([*(self.known.codes.get(tag, UNKNOWN) for tag in tags), UNKNOWN])
        strange = (self.speaks.names[x] for x in np.unique(said.values) if x >= 0 > codes[x])
        if listed := ", ".join(strange):
            log.warning("The tagger never met these tags of %s: %s", self.name, listed)
        return Advice(self.name, Packed(codes[said.values], said.offsets), self.known, ours, {})


@dataclass(frozen=True, eq=False)
class GuidedTagger(TagsText):
    standalone: TextTagger
    corrector: Corrector
    guides: Sequence[Kept]
    calibration: Calibration

    @property
    def labels(self) -> tuple[str, ...]:
        return self.standalone.labels

    def identity(self) -> object:
        """As the standalone tagger's, which leaves out what the guides are now."""
        weights = self.corrector.model._asdict() | {"leaning": self.corrector.leaning}
        return [self.standalone.identity(), digests(weights), self.calibration]

    def scored(self, sentences: Sequence[Sentence]) -> list[Tagged]:
        return self.corrected(sentences, self.advice_on(sentences))

    def _with_progress(self, sentences: Sequence[Sentence]) -> list[Tagged]:
        advice = self.advice_on(sentences)
        tagged: list[Tagged] = []
        for chunk in track(list(chunks(sentences)), "Tagging"):
            ids = len(tagged) + np.arange(len(chunk))
            tagged += self.corrected(chunk, [each.take(ids) for each in advice])
        return tagged

    def advice_on(self, sentences: Sequence[Sentence], *, is_all: bool = True) -> list[Advice]:
        """If this `is_all` the text, guides that know none of it are a mistake."""
        for kept in self.guides:
            if isinstance(kept.guide, ChatModel):
                kept.guide.ask(sentences)
        words, tagset = [each.tokens for each in sentences], self.standalone.head.tagset
        advice = [kept.advice(words, tagset) for kept in self.guides]
        if not (rest := (~covered(advice) & (advice[0].said.lengths > 0)).sum()):
            return advice
        # A dictionary may know no word of a short text. These two answer for whole sentences.
        whole = all(isinstance(kept.guide, LabelledFile | ChatModel) for kept in self.guides)
        if is_all and whole and not covered(advice).any():
            raise InputError(
                f"there are no tags for any of this text from {', '.join(x.name for x in advice)}: "
                "name a guide that has some, or tag without a guide"
            )
        log.warning(
            "No guide has tags for %s of %s %s sentences, so they are tagged without one.",
            *(f"{rest:,}", "the" if is_all else "the next", f"{len(sentences):,}"),
        )
        return advice

    def corrected(self, sentences: Sequence[Sentence], advice: Sequence[Advice]) -> list[Tagged]:
        """The tagger that stands alone tags what no guide has answered."""
        guided, alone = covered(advice), self.standalone
        ids, rest = np.flatnonzero(guided), np.flatnonzero(~guided)
        tagged: list[Tagged] = []
        for chunk in chunks([sentences[i] for i in ids.tolist()]):
            text = Encoded.of(alone.encoder, [each.tokens for each in chunk])
            said = [each.take(ids[len(tagged) :][: len(chunk)]) for each in advice]
            lattice = self.corrector.lattice(Examples(alone.features(text), said))
            tagged += read_off(lattice, chunk, alone.head.tagset, self.calibration)
        parts = iter(alone.scored([sentences[i] for i in rest.tolist()])), iter(tagged)
        return [next(parts[flag]) for flag in guided.tolist()]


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
        notes_of_all = [
            {part: dict(each.get(part, {})) for part in ("spellings", "descriptions")}
            for each in settings["guides"]
        ]
        if len(known) != len(given):
            names = ", ".join(each["name"] for each in settings["guides"])
            raise InputError(f"the tagger in {folder} needs its guides, in this order: {names}")
        if not isinstance(head, CRFTagger):
            raise ValueError("the folder's tagger is no CRF")
        corrector, calibration = saved_corrector(folder, head), Calibration.restored(settings)
        if len(corrector.leaning) != sum(len(each) + SHAPES for each in known):
            raise ValueError("the weights do not match the guides")
    kept = [
        _kept(name, each, theirs, notes, tagset, Path(folder))
        for (name, each), theirs, notes in zip(given.items(), known, notes_of_all, strict=True)
    ]
    return GuidedTagger(tagger, corrector, kept, calibration)


def _kept(
    name: str, given: GuideLike, known: TagSet, notes: Mapping[str, Any], ours: TagSet, folder: Path
) -> Kept:
    """A guide with no labels of its own may use today's, or those from before a rename."""
    speaks = replace(ours, labels=tuple(dict.fromkeys([*ours.labels, *notes["spellings"]])))
    guide = open_guide(given, speaks)
    if isinstance(guide, Foreign):
        speaks = guide.tagset
    elif isinstance(guide, ChatModel) and guide is not given:  # A project may have paid already.
        described = {**notes["descriptions"], **guide.settings.descriptions}
        settings, speaks = replace(guide.settings, descriptions=described), ours
        guide = ChatModel(settings, ours, guide.folder, folder.resolve().parent / REPLIES)
    return Kept(name, guide, speaks, known, notes["spellings"])
