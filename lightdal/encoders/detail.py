"""The rich features of a `good` tagger, and the statistics of the text that they rest on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import numpy as np

from lightdal.corpus.packed import Floats, Ints, Packed, offsets_of
from lightdal.encoders.base import Encoded, Words
from lightdal.encoders.lexicon import Lexicon
from lightdal.encoders.projection import Projection
from lightdal.storage import Arrays, prefixed, section
from lightdal.threads import one_thread

UPPER, LOWER, MEANS, NEIGHBOUR = 512, 256, 256, 64
"""How many principal components each block of features has."""
LENGTHS = {"word": 2.4, "spelling": 1.5, "mean": 2.1, "shape": 1.0, "before": 0.9, "after": 0.9}
"""Each block is scaled to this root mean square length, which is its say under the L2 penalty."""
LANDMARKS, LANDMARK_LENGTH = 512, 3.6
SHARPNESS = 2.0
LARGEST = 1000
"""New text can be huge where a tiny one did not vary, and float16 must hold it."""
SAMPLE_WORDS = 20_000
WORDS_PER_CHUNK = 8192


@dataclass(frozen=True, eq=False)
class Detail:
    """`reduce` is linear and sees one word at a time; `expand` adds all the rest.

    The kernel block is a word's likeness exp(SHARPNESS (cosine - 1)) to some landmark words of the
    text, whitened: Nystrom's approximation of a Gaussian kernel. It lets a linear tagger learn
    that words very like a labelled one share its tag.
    """

    upper: Projection
    lower: Projection | None  # An encoder with one view has no lower layers.
    inherited: Projection | None  # A source tagger's small features, which come last.
    lexicon: Lexicon
    centre: Floats  # (blocks' width,)
    gain: Floats  # (blocks' width,)
    landmarks: Floats  # (landmarks, width of the word's own blocks), of length 1
    whitening: Floats  # (landmarks, landmarks)
    likeness: Floats  # (landmarks,): the mean

    @classmethod
    def fit(
        cls, text: Encoded, inherited: Projection | None = None, unseen: Sequence[int] = ()
    ) -> "Detail":
        """The words of the sentences `unseen` stay out of the lexicon, as new text's would."""
        upper = Projection.fit(_upper(text), dimensions=UPPER)
        lower = Projection.fit(text.view(2), dimensions=LOWER) if len(text.views) > 1 else None
        nothing = [np.empty(0, np.float32)] * 5
        draft = cls(upper, lower, inherited, _lexicon(upper, text, unseen), *nothing)
        sample = text.take(sampled(text.first.lengths, SAMPLE_WORDS))
        blocks = draft._blocks(draft.reduce(sample), sample.words)
        gains = [np.full(x.shape[1], LENGTHS[name] / _spread(x), "f") for name, x in blocks.items()]
        rows = np.hstack(list(blocks.values()))
        draft = replace(draft, centre=rows.mean(0), gain=np.concatenate(gains))
        return draft._with_landmarks((rows - draft.centre) * draft.gain, sample.words)

    def _with_landmarks(self, rows: Floats, words: Words) -> Self:
        """Every distinct word has the same chance to be one, since the rare ones matter most."""
        folded = [word.lower() for sentence in words for word in sentence]
        _, kinds, counts = np.unique(np.array(folded, object), False, True, True)
        draws = np.random.default_rng(0).exponential(counts[kinds])
        landmarks = self._directions(rows[np.argsort(draws)[:LANDMARKS]]).astype(np.float16)
        draft = replace(self, landmarks=landmarks)
        with one_thread():
            exact = landmarks.astype(np.float64)
            variances, axes = np.linalg.eigh(np.exp(SHARPNESS * (exact @ exact.T - 1)))
            whitening = (axes / np.sqrt(variances.clip(0) + 0.01)).astype(np.float32)
            likeness = draft._likeness(rows)
            whitening *= LANDMARK_LENGTH / _spread(likeness @ whitening)
        return replace(draft, whitening=whitening, likeness=likeness.mean(0))

    def fitted_to(self, text: Encoded, unseen: Sequence[int]) -> Self:
        """The same features for another language or domain, with that text's means and scales."""
        upper = self.upper.standardised_on(_upper(text))
        if upper is self.upper:
            return self
        lower = self.lower and self.lower.standardised_on(text.view(2))
        inherited = self.inherited and self.inherited.standardised_on(text.first)
        lexicon = _lexicon(upper, text, unseen)
        return replace(self, upper=upper, lower=lower, inherited=inherited, lexicon=lexicon)

    @property
    def reduced_dimensions(self) -> int:
        return sum(map(_width, (self.upper, self.lower, self.inherited)))

    @property
    def dimensions(self) -> int:
        return len(self.centre) + len(self.landmarks) + _width(self.inherited)

    def __call__(self, text: Encoded) -> Packed:
        """(words, dimensions) in float16. A row depends on its own sentence alone."""
        features = np.empty((text.offsets[-1], self.dimensions), np.float16)
        for ids in chunks(text.first.lengths):
            part = text.take(ids)
            features[text.first.rows(ids)] = self.expand(self.reduce(part), part.words).values
        return Packed(features, text.offsets)

    def reduce(self, text: Encoded) -> Packed:
        parts = [self.upper(_upper(text))]
        parts += [self.lower(text.view(2))] if self.lower else []
        parts += [self.inherited(text.first)] if self.inherited else []
        rows = np.hstack([part.values for part in parts]).clip(-LARGEST, LARGEST)
        return Packed(rows.astype(np.float16), text.offsets)

    def expand(self, reduced: Packed, words: Words) -> Packed:
        rows = (np.hstack(list(self._blocks(reduced, words).values())) - self.centre) * self.gain
        with one_thread():
            kernel = (self._likeness(rows) - self.likeness) @ self.whitening
        inherited = reduced.values[:, self.upper.dimensions + _width(self.lower) :]
        return Packed(np.hstack([rows, kernel, inherited], dtype=np.float16), reduced.offsets)

    def _blocks(self, reduced: Packed, words: Words) -> dict[str, Floats]:
        edges = np.cumsum([self.upper.dimensions, _width(self.lower)])
        upper, lower, _ = np.hsplit(reduced.values.astype(np.float32), edges)
        flat = [word for sentence in words for word in sentence]
        place = np.arange(len(flat)) - np.repeat(reduced.offsets[:-1], reduced.lengths)
        first = (place == 0)[:, None]

        def before(x: Floats) -> Floats:
            return np.roll(x, 1, 0) * ~first

        def after(x: Floats) -> Floats:
            return np.roll(x * ~first, -1, 0)

        shape = np.array(list(map(shape_of, flat)), np.float32).reshape(-1, 4)
        shape = np.hstack([shape, first, shape[:, :1] * ~first])
        return {
            "word": _unit(upper),
            "spelling": lower,
            "mean": self.lexicon(flat, upper[:, : self.lexicon.means.shape[1]]),
            "shape": np.hstack([shape, before(shape), after(shape)]),
            "before": before(upper[:, :NEIGHBOUR]),
            "after": after(upper[:, :NEIGHBOUR]),
        }

    def _directions(self, rows: Floats) -> Floats:
        return _unit(rows[:, : -2 * min(NEIGHBOUR, self.upper.dimensions)])

    def _likeness(self, rows: Floats) -> Floats:
        return np.exp(SHARPNESS * (self._directions(rows) @ self.landmarks.T.astype("f") - 1))

    def state(self) -> Arrays:
        arrays: Arrays = {}
        for name, part in vars(self).items():
            if part is not None:
                arrays |= (
                    {name: part} if isinstance(part, np.ndarray) else prefixed(name, vars(part))
                )
        return arrays

    @classmethod
    def restored(cls, arrays: Arrays) -> Self:
        lower, inherited = section("lower", arrays), section("inherited", arrays)
        return cls(
            Projection(**section("upper", arrays)),
            Projection(**lower) if lower else None,
            Projection(**inherited) if inherited else None,
            Lexicon(**section("lexicon", arrays)),
            **{name: array for name, array in arrays.items() if "." not in name},
        )


def sampled(lengths: Ints, words: int) -> Ints:
    """A fixed random choice of sentences with about so many words, in the text's order."""
    order = np.random.default_rng(0).permutation(np.flatnonzero(lengths))
    return np.sort(order[offsets_of(lengths[order])[:-1] < words])


def chunks(lengths: Ints) -> list[Ints]:
    """All sentences, in runs that are small enough to work on in memory."""
    runs = offsets_of(lengths)[:-1] // WORDS_PER_CHUNK
    return np.split(np.arange(len(lengths)), np.flatnonzero(np.diff(runs)) + 1)


def _width(projection: Projection | None) -> int:
    return projection.dimensions if projection else 0


def _upper(text: Encoded) -> Packed:
    return text.view(min(1, len(text.views) - 1))


def _lexicon(upper: Projection, text: Encoded, unseen: Sequence[int]) -> Lexicon:
    leading = replace(upper, basis=upper.basis[:, :MEANS])
    counted = np.repeat(~np.isin(np.arange(len(text)), unseen), text.first.lengths)
    return Lexicon.fit(text.words, _upper(text).values, counted, leading)


@lru_cache(maxsize=1 << 16)
def shape_of(word: str) -> tuple[bool, ...]:
    """A capital, all capitals, a digit, punctuation."""
    digit, letter = any(map(str.isdigit, word)), any(map(str.isalnum, word))
    return word[:1].isupper(), word.isupper() and len(word) > 1, digit, not letter


def _unit(rows: Floats) -> Floats:
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)


def _spread(rows: Floats) -> float:
    """The floor keeps a block that hardly varies in a tiny text from being blown up."""
    return max(float(np.sqrt(rows.var(0).sum())), 0.2)
