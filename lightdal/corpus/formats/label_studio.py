"""Label Studio's JSON tasks."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any
from xml.sax.saxutils import quoteattr

from lightdal.corpus.formats import fields
from lightdal.corpus.formats.fields import Record, expect
from lightdal.corpus.limits import brief
from lightdal.corpus.row import Outgoing, Row
from lightdal.corpus.sentence import Span
from lightdal.corpus.source import Source
from lightdal.corpus.spans import MISQUOTED
from lightdal.errors import InputError


def recognise(record: Record) -> bool:
    return isinstance(record.get("data"), dict)


def read(task: Record, where: str, source: Source, number: int) -> Iterator[Row]:
    """A row for each annotation, oldest first, or one for the text if there is none."""
    data = task["data"]
    given = task.get("annotations") or task.get("completions") or []
    if not given and source.options.predictions:
        given = task.get("predictions") or []
    answers = [
        expect(a, dict, "an annotation", where) for a in expect(given, list, "annotations", where)
    ]
    answers.sort(key=lambda a: (a.get("ground_truth") is True, str(a.get("updated_at") or "")))
    results = [_results(answer, where, source) for answer in answers]
    targets = [str(result.get("to_name")) for found in results for result in found]
    text = fields.text_of(data, where, source, [*targets[:1], *fields.TEXT_KEYS])
    if not answers:
        what = "tasks read as unlabelled, since predictions are not labels"
        source.notes.add(what, where, bool(task.get("predictions")))
        yield fields.spans_row(data, text, None, where, source)
    for answer, found in zip(answers, results, strict=True):
        if answer.get("was_cancelled") or answer.get("skipped"):
            row = replace(fields.spans_row(data, text, None, where, source), status="skipped")
        else:
            spans = [span for result in found for span in _spans(result, where)]
            misquoted = sum(not _is_quoted(result["value"], text) for result in found)
            source.notes.add(MISQUOTED, where, misquoted)
            # Submitting an annotation confirms it, whatever a batch in another format had marked.
            row = fields.spans_row({**data, "suggested": None}, text, spans, where, source)
        person = answer.get("completed_by")
        person = person.get("email") or person.get("id") if isinstance(person, dict) else person
        yield replace(row, annotator=fields.name_of(person), task=number)


def _results(answer: Record, where: str, source: Source) -> list[Record]:
    results = []
    for result in expect(answer.get("result") or [], list, "a result", where):
        result = expect(result, dict, "a result", where)
        if result.get("type", "labels") != "labels":
            source.notes.add("results that are not spans left out", where)
        elif source.options.tag_field in (None, result.get("from_name")):
            results.append(result)
        else:
            source.notes.add("spans outside --tag-field left out", where)
    return results


def _spans(result: Record, where: str) -> list[Span]:
    value = expect(result.get("value"), dict, "a result's value", where)
    labels = expect(value.get("labels"), list, "a span's labels", where) or [None]
    return [
        fields.span_of([value.get("start"), value.get("end"), label], where) for label in labels
    ]


def _is_quoted(value: Record, text: str) -> bool:
    """The editor spells a line end in its quote as a backslash and an n."""
    found = text[int(value["start"]) : int(value["end"])]
    quote, found = (re.sub(r"\s|\\[nr]", "", str(x)) for x in (value.get("text") or found, found))
    return quote == found


def write(sentences: Iterable[Outgoing]) -> Iterator[str]:
    yield "["
    for number, (sentence, suggested_by) in enumerate(sentences):
        text = sentence.layout()[0]
        task: dict[str, Any] = {"data": {"text": text, **fields.carried(sentence)}}
        result = [
            {
                "id": f"span{i}",
                "from_name": "label",
                "to_name": "text",
                "type": "labels",
                "value": {"start": start, "end": end, "text": text[start:end], "labels": [label]},
            }
            for i, (start, end, label) in enumerate(sentence.spans())
        ]
        if sentence.tags is not None and suggested_by:
            task["predictions"] = [{"model_version": suggested_by, "result": result}]
        elif sentence.tags is not None:
            task["annotations"] = [{"result": result}]
        yield f"{',' * bool(number)}\n{json.dumps(task, ensure_ascii=False)}"
    yield "\n]\n"


def label_studio_config(labels: Iterable[str]) -> str:
    """The labelling interface, in XML, that goes with the tasks of `write_corpus`."""
    lines = ["<View>", '  <Labels name="label" toName="text">']
    for label in labels:
        if re.search(r"^\$|[\x00-\x1f]", label):
            raise InputError(
                f"Label Studio cannot show the label {brief(label)}: "
                "it opens with $ or holds a control character"
            )
        lines.append(f"    <Label value={quoteattr(label)}/>")
    return "\n".join([*lines, "  </Labels>", '  <Text name="text" value="$text"/>', "</View>", ""])
