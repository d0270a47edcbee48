"""Writing sentences in one of the output formats."""

import logging
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from lightdal.corpus.formats import conll, doccano, jsonl, label_studio
from lightdal.corpus.row import UNCONFIRMED, About, Outgoing, is_unconfirmed
from lightdal.corpus.sentence import Sentence
from lightdal.errors import InputError, require_choice
from lightdal.screen import harmless
from lightdal.storage import replacing

log = logging.getLogger(__name__)
WRITERS = {
    "conll": conll.write,
    "jsonl": jsonl.write,
    "label-studio": label_studio.write,
    "doccano": doccano.write,
}
FORMATS = tuple(WRITERS)
SUFFIXES = {".conll": "conll", ".json": "label-studio"}


def write_corpus(
    sentences: Iterable[Sentence],
    format: str,
    out: str | os.PathLike[str] | TextIO,
    *,
    suggested_by: str | None = None,
) -> int:
    """Write UTF-8, and return how many sentences were written. A file is replaced all at once.

    Only `jsonl` can hold a partly labelled sentence, and `conll` cannot mix labelled sentences
    with unlabelled ones. What a format cannot hold is left out, and the log says how much.

    Args:
        sentences: One without an id is given its position, counted from 1.
        format: `conll`, `jsonl`, `label-studio` or `doccano`.
        out: A path or an open text stream.
        suggested_by: Such as `tagger` or `guide`: the tags are pre-annotations, not labels.
            Label Studio gets them as predictions. The other formats mark them, so that
            lightdal can tell whether anybody changed them. Suggestions that were read back
            unchanged have the origin `tagger`, and stay suggestions until `origins` is cleared.
    """
    return write_rows(sentences, format, out, suggested_by, {})


def write_rows(
    sentences: Iterable[Sentence],
    format: str,
    out: str | os.PathLike[str] | TextIO,
    suggested_by: str | None,
    about: Mapping[str | None, About],
) -> int:
    """`write_corpus`, with more keys for the sentences of these ids, except in `conll`."""
    require_choice("format", format, FORMATS)
    given = [s if s.id is not None else replace(s, id=str(i)) for i, s in enumerate(sentences, 1)]
    if suggested_by:
        given = [replace(s, tags=s.tags and tuple(t or "O" for t in s.tags)) for s in given]
    kept = [sentence for sentence in given if sentence.tokens]
    _left_out(given, kept, "they have no tokens")
    if format != "jsonl":
        given, kept = kept, [sentence for sentence in kept if None not in (sentence.tags or ())]
        _left_out(given, kept, f"{format} cannot hold partly labelled ones (jsonl can)")
    if format == "conll" and not suggested_by and any(sentence.tags for sentence in kept):
        given, kept = kept, [sentence for sentence in kept if sentence.tags]
        _left_out(given, kept, "conll cannot hold unlabelled ones beside labelled ones (jsonl can)")
    chunks = WRITERS[format](_outgoing(s, suggested_by, about.get(s.id, {})) for s in kept)
    if not isinstance(out, str | os.PathLike):
        out.writelines(map(harmless, chunks) if out.isatty() else chunks)
        return len(kept)
    try:
        with replacing(Path(out)) as draft, draft.open("w", encoding="utf-8", newline="") as file:
            file.writelines(chunks)
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}") from None
    return len(kept)


def format_for(out: Path, format: str | None) -> str:
    """The format that is named, or else the one that the file's ending implies."""
    format = format or SUFFIXES.get(out.suffix.lower(), "jsonl")
    require_choice("format", format, FORMATS)
    return format


def _outgoing(sentence: Sentence, suggested_by: str | None, about: About) -> Outgoing:
    if not suggested_by and is_unconfirmed(sentence):
        suggested_by = UNCONFIRMED
    return replace(sentence, origins=None) if suggested_by else sentence, suggested_by, about


def _left_out(given: list[Sentence], kept: list[Sentence], reason: str) -> None:
    if len(kept) < len(given):
        log.info(
            "%s of %s sentences left out: %s",
            f"{len(given) - len(kept):,}",
            f"{len(given):,}",
            reason,
        )
