"""Sentences made up from others, on which a tagger shows what it does with words new to it."""

from collections.abc import Sequence

import numpy as np
import torch

from lightdal.corpus import Sentence
from lightdal.encoders.word_model import WordModel
from lightdal.taggers.lessons import lessons

ALIKE = 30
CHANGED_OUTSIDE, CHANGED_IN_NAMES = 0.25, 0.6


def made_up(tagged: Sequence[Sentence], words: int, model: WordModel) -> list[tuple[str, ...]]:
    """About so many words. Names are swapped, and pieces replaced by some with like embeddings."""
    rng, tokenizer = np.random.default_rng(0), model.tokenizer
    known = sorted({word for sentence in tagged for word in sentence.tokens if word.isalnum()})
    pieces = {word: tokenizer.encode(word, add_special_tokens=False) for word in known}
    alike = _alike(sorted({piece for each in pieces.values() for piece in each}), model)

    def varied(word: str, tag: str | None) -> str:
        share = CHANGED_IN_NAMES if (tag or "")[:2] in ("B-", "I-") else CHANGED_OUTSIDE
        if not (own := list(pieces.get(word, ()))) or rng.random() > share:
            return word
        for i in sorted({0, int(rng.integers(len(own)))}):
            own[i] = rng.choice(alike[own[i]])
        spelled = tokenizer.decode(own, skip_special_tokens=True)
        return "".join(spelled.replace("##", "").split()) or word

    sentences: list[tuple[str, ...]] = []
    for sentence in (each for batch in lessons(tagged, rng) for each in batch):
        if (words := words - len(sentence)) < 0:
            break
        sentences.append(tuple(map(varied, sentence.tokens, sentence.tags or ())))
    return sentences


@torch.no_grad()
def _alike(pieces: list[int], model: WordModel) -> dict[int, list[int]]:
    table = model.model.get_input_embeddings().weight[: len(model.tokenizer)]
    table = torch.nn.functional.normalize(table - table.mean(0))
    nearest = (
        (table[some] @ table.T).topk(min(ALIKE + 1, len(table))).indices[:, 1:].tolist()
        for some in torch.tensor(pieces, dtype=torch.long).split(256)
    )
    return dict(zip(pieces, (row for rows in nearest for row in rows), strict=True))
