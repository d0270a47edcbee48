"""Writing what a tagger found."""

from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from lightdal.corpus import Sentence, write_corpus

LABELLING_TOOLS = ("label-studio", "doccano")


def write_predictions(sentences: Iterable[Sentence], format: str, out: Path | TextIO) -> int:
    """A labelling tool gets suggestions, so that unchecked ones never come back as labels."""
    suggested_by = "tagger" if format in LABELLING_TOOLS else None
    return write_corpus(sentences, format, out, suggested_by=suggested_by)
