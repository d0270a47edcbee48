"""A small generated corpus of news-like text, so that every command runs without a download.

The grammars and name lists were written by a model and the tags come from the grammars, so the
sample is model-labelled. It shows that things work; it says nothing about scores on real text.
"""

from functools import cache
from importlib.resources import files
from random import Random

from lightdal.corpus.sample.grammar import Grammar, Sentence, read_sections
from lightdal.errors import require_choice

__all__: list[str] = []

LANGUAGES = ("en", "de", "nl", "es")
SPLITS = {"train": 1000, "dev": 250, "test": 300}
LENGTHS = range(3, 46)
GAZETTEER = "gazetteer "


def generate(language: str, split: str) -> list[tuple[list[str], list[str]]]:
    """Tokens and IOB2 tags (PER, LOC, ORG, MISC): the same on every machine, none repeated."""
    require_choice("split", split, SPLITS)
    return [(list(tokens), list(tags)) for tokens, tags in _splits(language)[split]]


def gazetteer(language: str) -> dict[str, list[str]]:
    """Well-known names by label, with words split by spaces: partial, and wrong in places."""
    return {
        name.removeprefix(GAZETTEER): entries
        for name, entries in _sections(language).items()
        if name.startswith(GAZETTEER)
    }


def _sections(language: str) -> dict[str, list[str]]:
    require_choice("sample language", language, LANGUAGES)
    texts = [(files(__name__) / f"{name}.txt").read_text("utf-8") for name in ("common", language)]
    return read_sections("\n".join(texts))


@cache
def _splits(language: str) -> dict[str, list[Sentence]]:
    sections = _sections(language)
    splits: dict[str, list[Sentence]] = {}
    seen = set()
    for split, size in SPLITS.items():
        grammar = Grammar(sections, Random(f"{language}/{split}"), hold_out=split == "train")
        sentences = splits[split] = []
        while len(sentences) < size:
            tokens, tags = grammar.sentence()
            if len(tokens) in LENGTHS and tokens not in seen:
                seen.add(tokens)
                sentences.append((tokens, tags))
    return splits
