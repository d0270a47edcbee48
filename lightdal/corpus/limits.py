"""Sizes far beyond real use, which get a quick refusal, and large ones, which get a remark."""

import logging
import shlex
from pathlib import Path

from lightdal.errors import InputError

log = logging.getLogger(__name__)

UNPACKED_BYTES = 500_000_000
LINE_CHARACTERS = 10_000_000
SENTENCE_CHARACTERS = 1_000_000
SENTENCE_TOKENS = 20_000
NESTING = 100
LABELS = 1_000

MANY_LABELS = 100
LONG_SENTENCE = 500


def check_sentence(where: str, tokens: int, characters: int = 0) -> None:
    if tokens > SENTENCE_TOKENS or characters > SENTENCE_CHARACTERS:
        raise InputError(
            f"{where or 'the text'}: a sentence is longer than the limit of {SENTENCE_TOKENS:,} "
            f"tokens or {SENTENCE_CHARACTERS:,} characters. Are the breaks between sentences there?"
        )


def check_unpacked(path: Path, size: int) -> None:
    if size > UNPACKED_BYTES:
        raise InputError(
            f"{path} unpacks to more than the limit of {UNPACKED_BYTES // 10**6:,} MB: "
            "save a part of it, or several smaller files"
        )


def check_labels(where: str, count: int, advice: str) -> None:
    """Training's time and memory grow with the square of the labels."""
    if count > LABELS:
        raise InputError(f"{where} has {count:,} labels, and the limit is {LABELS:,}. {advice}")
    if count > MANY_LABELS:
        log.warning("%s has %s labels, so training will be slow. %s", where, f"{count:,}", advice)


def typed(value: object) -> str:
    """A user's value for a command that a message advises."""
    return shlex.quote(name) if (name := str(value)).isprintable() and len(name) < 60 else "FIELD"


def brief(value: object) -> str:
    """A user's value for a message: short, and with control characters spelled out."""
    shown = repr(value)
    return shown if len(shown) <= 60 else f"{shown[:57]}..."
