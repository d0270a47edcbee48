"""The JSON that passes between the page and the server. `static/types.d.ts` has the same shapes.

A span is `{start, end, label}` in tokens. The page never counts characters, since JavaScript counts
them differently from Python.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from lightdal.corpus import Sentence
from lightdal.corpus.limits import brief
from lightdal.corpus.sentence import Tags, runs
from lightdal.errors import InputError
from lightdal.project.learning.offers import Offer
from lightdal.project.learning.review import Record
from lightdal.project.record.answering import LONGEST_NAME

T = TypeVar("T")
Json = dict[str, Any]


@dataclass
class Body:
    """An object that the page sent, whose fields are checked as they are read."""

    fields: Json

    @classmethod
    def of(cls, sent: bytes) -> Self:
        try:
            fields = json.loads(sent)
            json.dumps(fields, ensure_ascii=False, allow_nan=False).encode()
        except (ValueError, RecursionError):
            raise InputError("the request is not JSON of well-formed text") from None
        return cls(_checked("the request", fields, dict))

    def need(self, name: str, kind: type[T]) -> T:
        return _checked(name, self.fields.get(name), kind)

    def get(self, name: str, kind: type[T]) -> T | None:
        return None if self.fields.get(name) is None else self.need(name, kind)

    def text(self, name: str, limit: int) -> str | None:
        """None if it is blank."""
        text = (self.get(name, str) or "").strip()
        if len(text) > limit:
            raise InputError(f"the {name} is longer than the limit of {limit:,} characters")
        return text or None

    def each(self, name: str) -> list["Body"]:
        return [Body(_checked(name, item, dict)) for item in self.need(name, list)]

    @property
    def annotator(self) -> str:
        if (name := self.text("name", LONGEST_NAME)) is None:
            raise InputError("give your name first")
        return " ".join(name.split())

    @property
    def signed(self) -> Json:
        """Keywords that say who makes a change, and that keep it from being made twice."""
        return {"annotator": self.annotator, "key": self.text("key", LONGEST_NAME)}

    def place(self) -> tuple[int, int]:
        return self.need("start", int), self.need("end", int)

    def answer_to(self, sentence: Sentence) -> Sentence:
        """Without `spans`, it is a skip."""
        if self.get("spans", list) is None:
            return replace(sentence, tags=None, origins=None)
        tags = ["O"] * len(sentence)
        for span in self.each("spans"):
            (start, end), label = span.place(), span.need("label", str)
            if not 0 <= start < end <= len(tags) or set(tags[start:end]) != {"O"}:
                raise InputError(
                    f"the span {start} to {end} overlaps another or the sentence's end"
                )
            tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
        return replace(sentence, tags=tuple(tags), origins=None)


def _checked(name: str, value: Any, kind: type[T]) -> T:
    if type(value) is not kind or (isinstance(value, int) and abs(value) >= 2**53):
        raise InputError(f"{name} must be of the type {kind.__name__}, not {brief(value)}")
    return value


def spans_json(tags: Tags | None) -> list[Json] | None:
    if tags is None:
        return None
    return [{"start": start, "end": end, "label": label} for start, end, label in runs(tags)]


def sentence_json(sentence: Sentence) -> Json:
    """`gaps` holds what stands before each token."""
    text, bounds = sentence.layout()
    ends = [0, *(end for _, end in bounds)]
    return {
        "id": sentence.id,
        "tokens": [text[start:end] for start, end in bounds],
        "gaps": [text[end:start] for end, (start, _) in zip(ends, bounds, strict=False)],
        "spans": spans_json(sentence.tags),
        "partial": None in (sentence.tags or ()),
        "document": sentence.document,
    }


def context_json(before: Sequence[Sentence], after: Sequence[Sentence]) -> Json:
    sides = {"before": before, "after": after}
    return {side: " ".join(s.layout()[0] for s in near) for side, near in sides.items()}


def offer_json(offer: Offer) -> Json:
    return {
        "sentence": sentence_json(offer.sentence),
        "reason": offer.reason,
        "source": offer.source,
        "doubts": [round(float(doubt), 2) for doubt in offer.doubts],
    }


def record_json(record: Record) -> Json:
    differs = record.reason and not record.disputed and record.suggestion != record.sentence.tags
    return {
        "sentence": sentence_json(record.sentence),
        "answers": [
            {"name": name, "spans": spans_json(tags)} for name, tags in record.answers.items()
        ],
        "disputed": record.disputed,
        "note": record.note,
        "unchecked": list(record.unchecked),
        "evaluation": record.for_evaluation,
        "reason": record.reason,
        "suggestion": spans_json(record.suggestion) if differs else None,
    }
