"""A `TextTagger` as torch modules that gradients can train, and the way back."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from lightdal.corpus import UNKNOWN, Ints, Packed, Sentence, TagSet, offsets_of
from lightdal.encoders import Encoder, Projection, Words, cached_features
from lightdal.encoders.detail import sampled
from lightdal.encoders.transformer import TransformerEncoder
from lightdal.errors import InputError
from lightdal.taggers.appraisal import PLAIN, Appraisal, Trial, appraised
from lightdal.taggers.base import Lattice
from lightdal.taggers.heads import CRFHead, RNNHead, as_array
from lightdal.taggers.linear import CRFTagger
from lightdal.taggers.own_encoder import FOLDER, replacing_encoder, require_tunable
from lightdal.taggers.supervision import codes_of
from lightdal.taggers.text import TextTagger
from lightdal.taggers.training import Training
from lightdal.taggers.using import chunks

if TYPE_CHECKING:
    from lightdal.encoders.word_model import WordModel

CALIBRATION_WORDS = 20_000


class FrozenWords:
    """An encoder that looks in the cache for the sentences it was told of, and encodes the rest."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self._known: dict[tuple[str, ...], tuple[Packed, int]] = {}

    def expect(self, sentences: Words, what: str) -> None:
        if any(words and tuple(words) not in self._known for words in sentences):
            features = cached_features(self.encoder, sentences, what)
            self._known |= {tuple(words): (features, i) for i, words in enumerate(sentences)}

    def __call__(self, sentences: Words) -> Tensor:
        places = [self._known.get(tuple(words)) for words in sentences if words]
        if None in places:
            return torch.from_numpy(self.encoder.encode(sentences))
        rows = [features[i] for features, i in filter(None, places)]
        return torch.from_numpy(np.concatenate(rows))


class TrainableTagger(nn.Module):
    """The projection stays fixed. A frozen encoder is no submodule, so no checkpoint holds it."""

    mean: Tensor
    scale: Tensor
    basis: Tensor

    def __init__(self, start: TextTagger, *, fine_tune: bool) -> None:
        super().__init__()
        self.start = start
        self.tagset: TagSet = start.head.tagset
        self.words = (
            _tunable(require_tunable(start.encoder)) if fine_tune else FrozenWords(start.encoder)
        )
        self.head = (
            CRFHead(start.head) if isinstance(start.head, CRFTagger) else RNNHead(start.head)
        )
        for name, values in vars(start.projection).items():
            self.register_buffer(name, torch.tensor(values))
        self.sample: Words = ()  # Training text, on which a fine-tuned encoder is measured again.
        self.labelled: list[Sentence] = []  # All that it is trained on.
        self.held_out: list[Sentence] = []  # What it is validated on, and calibrated when saved.
        self.ancestor: Training | None = None  # That of the tagger that it started from.

    @property
    def fine_tunes(self) -> bool:
        return not isinstance(self.words, FrozenWords)

    def encoder_parameters(self) -> list[nn.Parameter]:
        if isinstance(self.words, FrozenWords):
            return []
        return [weights for weights in self.words.parameters() if weights.requires_grad]

    def freeze(self, share: float) -> None:
        if not isinstance(self.words, FrozenWords):
            self.words.freeze(share)

    def expect(self, sentences: Words, what: str) -> None:
        if isinstance(self.words, FrozenWords) and not self.start.good:
            self.words.expect(sentences, what)

    def forward(self, sentences: Words) -> Tensor:
        """(words, K) emissions, the sentences one after another. There must be a word."""
        encoded = self.words(sentences).to(self.mean)
        self.start.recipe.require_width(Packed(np.empty((0, encoded.shape[1])), _offsets([])))
        features = (encoded - self.mean) / self.scale @ self.basis
        return self.head(features, _offsets(sentences)).float()

    def loss(self, sentences: Words, tags: Ints) -> Tensor:
        """The negative log-likelihood per sentence."""
        if not len(tags):  # DDP still waits for this rank's gradients.
            return 0 * self.loss([["."]], np.array([UNKNOWN]))
        codes = torch.tensor(tags, dtype=torch.long, device=self.mean.device)
        return self.head.loss(self(sentences), codes, _offsets(sentences)) / len(sentences)

    def tag(self, sentences: Words) -> list[list[str]]:
        if not any(sentences):
            return [[] for _ in sentences]
        if self.start.good:  # It was loaded to be scored: training starts from the small head.
            return [list(map(str, each.tags or ())) for each in self.start.tag(sentences)]
        lattice = self._lattice(sentences)
        codes = Packed(lattice.best_tags(), lattice.offsets)
        return [self.tagset.decode(codes[i]) for i in range(len(codes))]

    def exported(self) -> TextTagger:
        """Fine-tuning moves the encoder's mean and scale, and whoever starts from this tagger will
        replace them with their own text's. So store the true ones, and keep the function:
        (x - m) / s @ B  =  (x - m') / s' @ (B s' / s)  +  (m' - m) / s @ B.
        """
        if self.start.good:
            return self.start
        mean, scale, basis = map(as_array, (self.mean, self.scale, self.basis))
        now = self.start.projection
        if self.fine_tunes and self.sample:
            with self._evaluating():
                encoded = as_array(self.words(self.sample))
            now = now.standardised_on(Packed(encoded, _offsets(self.sample)))
        projection = Projection(now.mean, now.scale, basis * (now.scale / scale)[:, None])
        head = self.head.exported((now.mean - mean) / scale @ basis)
        return TextTagger.of(self.start.encoder, projection, head)

    def save(self, folder: Path) -> None:
        tagger = self.exported()
        if self.labelled:
            tagger = tagger.with_appraisal(self._appraisal())
        else:  # It was only loaded.
            tagger = replace(
                tagger, calibration=self.start.calibration, training=self.start.training
            )
        if not isinstance(self.words, FrozenWords):
            with replacing_encoder(folder) as draft:
                self.words.save(draft)
            own = TransformerEncoder(str(folder / FOLDER), self.words.layer, tagger.encoder.pins())
            tagger = tagger.with_encoder(own)
        tagger.save(folder)

    def _appraisal(self) -> Appraisal:
        usable = [x for x in self.held_out if x.tags and {*x.tags} <= self.tagset.codes.keys()]
        ids = sampled(np.array([len(each) for each in usable], int), CALIBRATION_WORDS)
        trials = []
        for part in chunks([usable[i] for i in ids]):
            lattice, gold = self._lattice([x.tokens for x in part]), codes_of(part, self.tagset)
            trials.append(Trial.of(lattice, gold, self.tagset, is_fold=False))
        training = Training.of(self.labelled, self.start.encoder.name, self.ancestor)
        return appraised(training, trials, PLAIN, "{} sentences of its validation data")

    def _lattice(self, sentences: Words) -> Lattice:
        with self._evaluating():
            return Lattice(as_array(self(sentences)), _offsets(sentences), *self.head.chain())

    @contextmanager
    def _evaluating(self) -> Iterator[None]:
        training = self.training
        try:
            with torch.no_grad():
                self.eval()
                yield
        finally:
            self.train(training)


def _tunable(encoder: TransformerEncoder) -> "WordModel":
    model = encoder.load()
    if not model.is_whole:
        raise InputError(f"{encoder.name} has a decoder: it works frozen, but cannot be fine-tuned")
    return model.train()


def _offsets(sentences: Words) -> Ints:
    return offsets_of([len(words) for words in sentences])
