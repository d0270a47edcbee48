"""What a file says about one text, before anything is decided about it."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Literal

from lightdal.corpus.notes import Notes
from lightdal.corpus.sentence import Sentence, Span, Tags, runs
from lightdal.corpus.spans import Adjustment

Status = Literal["labelled", "unlabelled", "skipped", "rejected", "unread", "blank", "suggested"]
UNCONFIRMED = "tagger"
"""The origin of a suggestion that came back unchanged, whoever made it."""
About = Mapping[str, Any]
"""What a project says of a row: its `annotator`, the `review` that it is in, `unchecked` labels."""
Outgoing = tuple[Sentence, str | None, About]
"""A sentence to write, who suggested its tags unless they are labels, and what else is known."""


@dataclass(frozen=True, slots=True)
class Row:
    """One person's answer about one text, or the text alone.

    Attributes:
        sentence: The tokens and tags, with the id and the whole untouched text if the file has
            them. A labelling tool's own ids are not kept.
        status: `labelled`: somebody gave these tags, all `O` for "no entities".
            `unlabelled`: no tags; a tool's predictions and drafts are not tags.
            `skipped`: cancelled in Label Studio or ignored in Prodigy; no tags.
            `rejected`: rejected in Prodigy; no tags.
            `unread`: all `O`, from a tool that exports unread examples in just that way.
            `blank`: all `O`, but nothing shows that anybody looked for entities: an empty brat
            file, or an annotation that holds only a class.
            `suggested`: the tags that `write_corpus` suggested, unchanged. Nothing in the file
            says whether anybody read them.
        annotator: The tool's name or number for the person.
        spans: The spans as given, in code points; None if tags were given instead.
        adjusted: The spans that did not fit the tokens.
        task: The same for the several answers to one Label Studio task, of which the last counts.
        raw: Whether the text had no tokens and may be several sentences.
        about: What a project wrote beside the row, and `ground_truth` if the tool calls it so.
    """

    sentence: Sentence
    status: Status
    annotator: str | None = None
    spans: tuple[Span, ...] | None = None
    adjusted: tuple[Adjustment, ...] = ()
    task: str | None = None
    raw: bool = False
    about: About | None = None


def checksum(tags: Tags) -> str:
    return f"{zlib.crc32(ascii(runs(tags)).encode()):08x}"


def suggestion_mark(origin: str, tags: Tags) -> str:
    """Written beside suggested tags, so that a reader can tell whether anybody changed them."""
    return f"{origin} {checksum(tags)}"


def is_suggestion(mark: object, tags: Tags | None) -> bool:
    return isinstance(mark, str) and tags is not None and mark.endswith(f" {checksum(tags)}")


def is_unconfirmed(sentence: Sentence) -> bool:
    return set(sentence.origins or ()) == {UNCONFIRMED}


def confirmed(sentence: Sentence) -> Sentence:
    return replace(sentence, origins=None) if is_unconfirmed(sentence) else sentence


def row_of(
    sentence: Sentence,
    mark: object = None,
    spans: tuple[Span, ...] | None = None,
    adjusted: tuple[Adjustment, ...] = (),
) -> Row:
    """The row of a sentence that came with this suggestion mark, or with none."""
    if is_suggestion(mark, sentence.tags):
        origins = (UNCONFIRMED,) * len(sentence)
        return Row(replace(sentence, origins=origins), "suggested", None, spans, adjusted)
    return Row(
        sentence, "labelled" if any(sentence.tags or ()) else "unlabelled", None, spans, adjusted
    )


def without_blanks(sentence: Sentence, notes: Notes) -> Sentence:
    """Tokens of white space can be neither shown nor selected. The rest of their entity stays."""
    kept = [bool(token.strip()) for token in sentence.tokens]
    notes.add("tokens of white space left out", sentence.where, kept.count(False))
    tags = list(sentence.tags or ())
    for start, end, kind in runs(tags):
        if not kept[start] and True in kept[start:end]:
            tags[kept.index(True, start)] = f"B-{kind}"
    return replace(
        sentence,
        tokens=tuple(compress(sentence.tokens, kept)),
        tags=tuple(compress(tags, kept)) or None,
        bounds=tuple(compress(sentence.bounds or (), kept)) or None,
        origins=tuple(compress(sentence.origins or (), kept)) or None,
    )
