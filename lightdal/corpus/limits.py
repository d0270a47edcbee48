"""Sizes far beyond real use, which get a quick refusal."""

from lightdal.errors import InputError

LINE_CHARACTERS = 10_000_000
SENTENCE_CHARACTERS = 1_000_000
SENTENCE_TOKENS = 20_000
NESTING = 100


def check_sentence(where: str, tokens: int, characters: int = 0) -> None:
    if tokens > SENTENCE_TOKENS or characters > SENTENCE_CHARACTERS:
        raise InputError(
            f"{where or 'the text'}: a sentence is longer than the limit of {SENTENCE_TOKENS:,} "
            f"tokens or {SENTENCE_CHARACTERS:,} characters. Are the breaks between sentences there?"
        )


def brief(value: object) -> str:
    """A user's value for a message: short, and with control characters spelled out."""
    shown = repr(value)
    return shown if len(shown) <= 60 else f"{shown[:57]}..."
