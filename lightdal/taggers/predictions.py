"""Writing what a tagger found."""

from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from lightdal.corpus import Sentence, write_corpus


def write_predictions(sentences: Iterable[Sentence], format: str, out: Path | TextIO) -> int:
    """Marked as suggestions where the format can, so that unchecked ones are never labels."""
    suggested_by = None if format == "conll" else "tagger"
    return write_corpus(sentences, format, out, suggested_by=suggested_by)
