"""A `best` tagger's emissions as a linear function of what a transformer can reach.

The rich features are not linear, and they look whole words up. So while the tagger's text is still
at hand, ridge regression imitates its emissions, and the result is saved beside its encoder.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import linalg, sparse

from lightdal import crf
from lightdal.corpus import Bools, Floats, Ints, Packed, Sentence, offsets_of
from lightdal.corpus.sentence import runs
from lightdal.encoders import Encoded, Projection
from lightdal.encoders.detail import sampled, shape_of
from lightdal.progress import track
from lightdal.storage import fingerprint, open_model, save_model
from lightdal.taggers import Lattice, TextTagger
from lightdal.taggers.own_encoder import require_tunable
from lightdal.threads import one_thread

if TYPE_CHECKING:
    from lightdal.encoders.windows import Cutter
    from lightdal.encoders.word_model import WordModel

FORMAT = 1
ENOUGH_WORDS, MOST_WORDS, MADE_UP_PER_WORD = 20_000, 40_000, 4
NEIGHBOUR, SENTENCES_PER_STEP = 64, 128
LENGTHS = (1.0, 3.0, 1.5, 0.9, 0.9, 1.2)
"""The root mean square length of the features from each of `vectors`: their say under `RIDGE`."""
RIDGE, ROUNDS, WEIGHT_OF_NAMES = 1.0, 5, 3
FEWEST_STEPS, MOST_STEPS = 3, 6


@dataclass(frozen=True, eq=False)
class Digest:
    """A word's traits are its first piece's: four of shape, and whether the lexicon has it.

    At a sentence's edge, a word is its own neighbour.
    """

    weights: Floats  # (6, width, K): see `Inputs.vectors`.
    trait_weights: Floats  # (3, traits, K): of the word's, the one's before and the one's after.
    biases: Floats  # (3, K): of every word, of a sentence's first, and of its last.
    traits: Bools  # (vocabulary, traits)
    pieces: Ints  # (pieces,)
    table: Floats  # (pieces, K): a word gets the mean over its pieces.
    steps: Ints  # (): how many words away the decoder must look.

    @classmethod
    def fit(cls, tagger: TextTagger, text: Encoded) -> Self:
        model = require_tunable(tagger.encoder).load()
        text = text.take(sampled(text.first.lengths, MOST_WORDS))
        tagged = _tagged(tagger, text)
        text = Encoded.joined([text, *_more_text(tagger, tagged, model)])
        lesson = _lesson(tagger, tagger.lattice(text))
        traits = _traits(tagger, model.tokenizer)
        inputs, projections = Inputs.of(text, model.cutter, traits), _projections(tagger)

        bases = [each.basis / each.scale[:, None] for each in projections]
        with one_thread():
            blocks = [x @ basis for x, basis in zip(inputs.vectors, bases, strict=True)]
            spreads = [max(np.sqrt(block.var(0).sum()), 0.2) for block in blocks]
            gains = np.divide(LENGTHS, spreads, dtype=np.float32)
            rows = np.hstack([*map(np.multiply, blocks, gains), *inputs.traits, inputs.edges])
            weights, bias, table = _regression(rows, inputs.shares, *lesson)
        *parts, rest = np.split(weights, np.cumsum([each.dimensions for each in projections]))
        folded = [basis * gain @ x for basis, gain, x in zip(bases, gains, parts, strict=True)]
        lengths = [j - i for sentence in tagged for i, j, _ in runs(sentence.tags or ())]
        steps = np.clip(np.ceil(np.quantile(lengths or [0], 0.99)), FEWEST_STEPS, MOST_STEPS)
        return cls(
            np.stack(folded, dtype=np.float32),
            rest[:-2].reshape(3, traits.shape[1], -1),
            np.vstack([bias, rest[-2:]], dtype=np.float32),
            traits,
            inputs.pieces,
            table,
            np.array(steps, int),
        )

    def save(self, tagger: TextTagger) -> None:
        home = require_tunable(tagger.encoder).model
        save_model(home, "digest", FORMAT, {"tagger": _identity(tagger)}, vars(self))

    @classmethod
    def of(cls, tagger: TextTagger) -> Self | None:
        """None unless its encoder was fine-tuned for this very tagger."""
        home = getattr(tagger.encoder, "model", None)
        if not (isinstance(home, str) and Path(home, "digest.json").is_file()):
            return None
        with open_model(home, "digest", FORMAT) as (settings, arrays):
            return cls(**arrays) if settings["tagger"] == _identity(tagger) else None


@dataclass(frozen=True, eq=False)
class Inputs:
    """A row for each word."""

    vectors: list[Floats]
    """Its three views; its neighbours' first; and its own first again if the lexicon has it."""
    traits: list[Bools]  # Its own and its neighbours'.
    edges: Bools  # Whether it is a sentence's first, and its last.
    pieces: Ints  # Those of the text.
    shares: sparse.csr_array  # (words, pieces)

    @classmethod
    def of(cls, text: Encoded, cutter: "Cutter", traits: Bools) -> Self:
        words = [
            each.pieces[start:stop]
            for each in cutter.windows(text.words)
            for start, stop in zip(each.positions, [*each.positions[1:], each.stop], strict=True)
        ]
        lengths, places = np.array(list(map(len, words))), np.arange(len(words))
        pieces, columns = np.unique(np.concatenate(words), return_inverse=True)
        shares = np.repeat(1 / lengths, lengths).astype(np.float32)
        first, last = np.isin(places, text.offsets), np.isin(places + 1, text.offsets)
        top, own = text.views[0], traits[[word[0] for word in words]]
        before, after = places - ~first, places + ~last
        return cls(
            [*text.views, top[before], top[after], top * own[:, -1:]],
            [own, own[before], own[after]],
            np.column_stack([first, last]),
            pieces,
            sparse.csr_array((shares, columns, offsets_of(lengths))),
        )


def piece_texts(tokenizer: Any) -> list[tuple[str, str]]:
    """Each piece of the vocabulary as it is listed, and as it is written in text."""
    pieces = tokenizer.convert_ids_to_tokens(list(range(len(tokenizer))))
    return [(x or "", tokenizer.convert_tokens_to_string([x or ""]).strip()) for x in pieces]


def _traits(tagger: TextTagger, tokenizer: Any) -> Bools:
    assert tagger.recipe.detail
    texts = [text for _, text in piece_texts(tokenizer)]
    return np.column_stack([list(map(shape_of, texts)), tagger.recipe.detail.lexicon.has(texts)])


def _identity(tagger: TextTagger) -> str:
    weights = tagger.good.model.weights.astype(np.float32).tobytes() if tagger.good else b""
    return fingerprint([tagger.recipe.fingerprint, hashlib.sha256(weights).hexdigest()])


def _more_text(tagger: TextTagger, tagged: list[Sentence], model: "WordModel") -> Iterator[Encoded]:
    """A small text shows too little of the tagger, and nothing of words outside its lexicon."""
    from lightdal.takeaway.made_up import made_up  # Loads torch.

    words = sum(map(len, tagged))
    if words < ENOUGH_WORDS:
        more = made_up(tagged, min(ENOUGH_WORDS - words, MADE_UP_PER_WORD * words), model)
        for i in track(range(0, len(more), SENTENCES_PER_STEP), "Preparing for `package`"):
            yield Encoded.of(tagger.encoder, more[i : i + SENTENCES_PER_STEP])


def _tagged(tagger: TextTagger, text: Encoded) -> list[Sentence]:
    lattice = tagger.lattice(text)
    codes, decode = Packed(lattice.best_tags(), lattice.offsets), tagger.head.tagset.decode
    return [Sentence(tuple(words), tuple(decode(codes[n]))) for n, words in enumerate(text.words)]


def _projections(tagger: TextTagger) -> list[Projection]:
    detail, small = tagger.recipe.detail, tagger.projection
    assert detail
    assert detail.lower
    near = replace(small, basis=small.basis[:, :NEIGHBOUR])
    return [small, detail.upper, detail.lower, near, near, small]


def _lesson(tagger: TextTagger, lattice: Lattice) -> tuple[Floats, Floats]:
    """The scores to imitate, and how much each word matters: more in and beside entities.

    Parts of speech get no decoder, so their scores take in the transitions that they can expect.
    """
    marginals, edges = lattice.apply(crf.analyse).marginals, lattice.offsets
    if tagger.head.tagset.scheme == "plain":
        before = np.roll(marginals, 1, 0) @ lattice.transitions
        after = np.roll(marginals, -1, 0) @ lattice.transitions.T
        before[edges[:-1]], after[edges[1:] - 1] = lattice.start, lattice.end
        return lattice.emissions + before + after, np.ones(len(marginals), np.float32)
    name = 1 - marginals[:, 0]
    near = np.maximum.reduce([name, np.roll(name, 1) / 2, np.roll(name, -1) / 2])
    return lattice.emissions, 1 + WEIGHT_OF_NAMES * near


def _regression(
    rows: Floats, shares: sparse.csr_array, target: Floats, importance: Floats
) -> tuple[Floats, Floats, Floats]:
    """target ~ rows @ weights + bias + shares @ table, by solving for each part in turn."""
    say = (importance / importance.mean())[:, None]
    centre = (say * rows).mean(0)
    rows -= centre
    gram = (rows.T @ (say * rows)).astype(float)
    dense = linalg.lu_factor(gram + RIDGE * np.eye(len(gram)))
    table = np.zeros((shares.shape[1], target.shape[1]), np.float32)
    step = 1 / (shares.T @ say + RIDGE)  # A word's shares sum to 1, so this cannot overshoot.
    for _ in range(ROUNDS):
        rest = say * (target - shares @ table)
        weights, bias = linalg.lu_solve(dense, rows.T @ rest).astype(np.float32), rest.mean(0)
        rest = target - rows @ weights - bias
        for _ in range(10):
            table += step * (shares.T @ (say * (rest - shares @ table)) - RIDGE * table)
    return weights, bias - centre @ weights, table
