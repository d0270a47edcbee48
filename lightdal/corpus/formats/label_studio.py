"""Label Studio's exports: whole tasks in JSON, or a row for each annotation in JSON-MIN and CSV."""

import re
import sys
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, NamedTuple
from xml.sax.saxutils import quoteattr

from lightdal.corpus.formats import fields, jsonl, spellings
from lightdal.corpus.formats.fields import Record, Records, expect
from lightdal.corpus.formats.passages import Passage
from lightdal.corpus.limits import brief, typed
from lightdal.corpus.offsets import CHARACTERS, Mention
from lightdal.corpus.row import About, Outgoing
from lightdal.corpus.sentence import Sentence
from lightdal.corpus.source import Source
from lightdal.errors import InputError

PATH = re.compile(r"(/data/(upload|local-files)/|(https?|s3|gs|azure-blob)://)\S+")
OTHER_KINDS = "annotations that hold only other kinds of result than spans, read as unlabelled"


class Answer(NamedTuple):
    annotation: Record
    spans: list[Record]  # Its results that are spans.
    others: list[Record]


def is_task(record: Record) -> bool:
    return isinstance(record.get("data"), dict) and "text" not in record


def is_flat(record: Record) -> bool:
    return "annotation_id" in record and "annotator" in record


def read_tasks(tasks: Records, source: Source) -> list[Passage]:
    """A passage for each annotation, the one that counts last, or one for a task without any."""
    answers = [_answers(task, where, source) for where, task in tasks]
    results = [
        (where, task["data"], result)
        for (where, task), given in zip(tasks, answers, strict=True)
        for answer in given
        for result in answer.spans
    ]
    if not any(answers):
        return jsonl.read([(where, task["data"]) for where, task in tasks], source)
    control, controls = source.options.tag_field, {str(r.get("from_name")) for *_, r in results}
    if control is not None and control not in controls:
        raise InputError(
            f"{tasks[0][0]}: no spans are named {brief(control)} (--tag-field); "
            f"the file has {brief(sorted(controls))}"
        )
    chosen = [entry for entry in results if control in (None, entry[2].get("from_name"))]
    key, targets = _text_of_spans(chosen, source)
    classified = not results and any(answer.others for given in answers for answer in given)
    passages = []
    for (where, task), given in zip(tasks, answers, strict=True):
        for annotation, spans, others in given or [Answer({}, [], [])]:
            passage = _passage(task, key, where, source)
            kept = [r for r in spans if control in (None, r.get("from_name"))]
            kept = [r for r in kept if str(r.get("to_name")) in targets]
            what = "spans outside --tag-field or --text-field left out"
            source.notes.add(what, where, len(spans) - len(kept))
            source.notes.add("results that are not spans left out", where, len(others))
            if annotation.get("was_cancelled") or annotation.get("skipped"):
                passage.status = "skipped"
            elif given and classified:
                source.notes.add(OTHER_KINDS, where)
            elif given:
                passage.mentions = [m for result in kept for m in _mentions(result, where)]
                passage.status = "blank" if others and not spans and not control else None
            person = annotation.get("completed_by")
            person = person.get("email") or person.get("id") if isinstance(person, dict) else person
            passage.annotator, passage.task = fields.name_of(person), where if given else None
            if annotation.get("ground_truth") is True:
                passage.record = {**passage.record, "ground_truth": True}
            passages.append(passage)
    return _with_texts(passages)


def read_flat(records: Records, source: Source) -> list[Passage]:
    """The rows of a task come newest first, and one without spans has no key for them."""
    given = [(where, {**record, "suggested": None}) for where, record in records]
    passages, ordered = jsonl.read(given, source), []
    spanned = any(passage.mentions for passage in passages)
    classified = not spanned and any(_other_results(passage) for passage in passages)
    for passage in passages:
        record, passage.counting, passage.status = passage.record, CHARACTERS, None
        passage.annotator = fields.name_of(record["annotator"])
        passage.id = fields.name_of(record.get(source.options.id_field or fields.OUR_ID))
        if not record["annotation_id"] or source.options.text_only:
            passage.mentions = None
        elif classified:
            source.notes.add(OTHER_KINDS, passage.where)
        elif not passage.mentions and not passage.tags:
            passage.mentions = []
            unsure = _other_results(passage) and not source.options.tag_field
            passage.status = "blank" if unsure else None
    for _, group in groupby(passages, lambda p: (p.record.get("id", p.where), p.text)):
        task = list(group)[::-1]
        for passage in sorted(task, key=lambda p: str(p.record.get("updated_at") or "")):
            passage.task = task[-1].where if passage.mentions is not None else None
            ordered.append(passage)
    return _with_texts(ordered)


def _other_results(passage: Passage) -> bool:
    """JSON-MIN has a task's data, then `id`, the results, and `annotator`. CSV sorts them."""
    keys = list(passage.record)
    if "id" in keys and keys.index("id") < keys.index("annotator"):
        keys = keys[keys.index("id") : keys.index("annotator")]
    usual = {*fields.OURS, "tokens", "annotator", "annotation_id", "lead_time", "agreement"}
    values = (passage.record[key] for key in keys if key not in usual and key[-3:] != "_at")
    return any(value and value is not passage.text for value in values)


def _answers(task: Record, where: str, source: Source) -> list[Answer]:
    given = task.get("annotations") or task.get("completions") or []
    if source.options.text_only:
        return []
    if not given and (predictions := task.get("predictions")):
        # An export may have only the numbers of the predictions.
        whole = [x for x in expect(predictions, list, "predictions", where) if type(x) is not int]
        given = whole if source.options.predictions else []
        cause = "predictions are not labels" if whole else "their predictions are only numbers"
        source.notes.add(f"tasks read as unlabelled, since {cause}", where, not given)
    answers = []
    for annotation in expect(given, list, "annotations", where):
        expect(annotation, dict, "an annotation", where)
        if "result" not in annotation and spellings.looks_like_labels([annotation], sys.maxsize):
            raise InputError(f"{where}: the spans of {brief(annotation)} belong under `result`")
        answer = Answer(annotation, [], [])
        for result in expect(annotation.get("result") or [], list, "a result", where):
            is_span = expect(result, dict, "a result", where).get("type", "labels") == "labels"
            (answer.spans if is_span else answer.others).append(result)
        for result in answer.others if not answer.spans else ():
            if isinstance(result.get("value"), dict) and "start" in result["value"]:
                raise InputError(
                    f"{where}: results of the type {brief(result['type'])} are not read, only "
                    "those of <Labels> on <Text>. --tag-field none reads the text alone."
                )
        answers.append(answer)
    return sorted(
        answers,
        key=lambda a: (a[0].get("ground_truth") is True, str(a[0].get("updated_at") or "")),
    )


def _text_of_spans(
    results: list[tuple[str, Record, Record]], source: Source
) -> tuple[str | None, set[str]]:
    """The key of the text that the spans are on, and the `to_name`s that mean it.

    A `to_name` names a tag of the interface, which may show any key. The quotes tell which.
    """
    votes: dict[str, dict[str, int]] = {}
    for where, data, result in results:
        quote = expect(result.get("value"), dict, "a result's value", where).get("text")
        tally = votes.setdefault(str(result.get("to_name")), {})
        start = result["value"].get("start")
        for key, text in data.items():
            if type(text) is str and key not in fields.OURS:
                found = type(quote) is str and quote in text
                placed = found and type(start) is int and text.startswith(quote, start)
                tally[key] = tally.get(key, 0) + found + placed
    keys: dict[str, str | None] = {}
    for name, tally in votes.items():
        best = [key for key in tally if tally[key] == max(tally.values())]
        known = (key for key in (name, *fields.TEXT_KEYS) if key in best)
        keys[name] = next(known, best[0] if len(best) == 1 else None)
    chosen, used = source.options.text_field, set(keys.values())
    if len(used) > 1 and chosen not in used:
        first = min(used - {None}, key=str)
        raise InputError(
            f"{results[0][0]}: there are spans on several texts, {brief(sorted(map(str, used)))}. "
            f"Choose one, as in --text-field {typed(first)}."
        )
    targets = {name for name in keys if len(used) == 1 or keys[name] == chosen}
    return chosen or next(iter(used), None), targets


def _passage(task: Record, key: str | None, where: str, source: Source) -> Passage:
    # Submitting an annotation confirms it, whatever a batch in another format had marked.
    data, name = {**task["data"], "suggested": None}, source.options.id_field
    key = key if key in data else source.options.text_field
    text = fields.text_of(data, fields.text_key(task["data"], where, key), where)
    if name:
        fields.require_key([(where, {**task, **data})], name, "--id-field")
        data["document"] = data[fields.OUR_ID] = data.get(name, task.get(name))
    given = data.get("tokens")
    tokens = fields.tokens_of(given, text, where) if isinstance(given, list) else None
    ours = fields.name_of(data.get(fields.OUR_ID))
    return Passage(where, data, text, tokens, counting=CHARACTERS, id=ours)


def _mentions(result: Record, where: str) -> list[Mention]:
    try:
        return spellings.mentions_in([result["value"]], keyed=False)
    except spellings.NotASpan as error:
        raise spellings.refusal(error, where) from None


def _with_texts(passages: list[Passage]) -> list[Passage]:
    """A project that was given files or addresses exports those, and not the texts in them."""
    paths = [p for p in passages if PATH.fullmatch(p.text or "") and not p.tokens]
    marked = [p for p in paths if any(m.quote != p.text for m in p.mentions or ())]
    if marked or len(paths) == len(passages):
        first = (marked or paths)[0]
        raise InputError(
            f"{first.where}: the export holds the path {brief(first.text)}, not the text that was "
            "labelled. Put each file's text in place of its path."
        )
    return passages


def write(sentences: Iterable[Outgoing]) -> Iterator[str]:
    yield "["
    for number, row in enumerate(sentences):
        yield f"{',' * bool(number)}\n{fields.as_json(task_of(*row))}"
    yield "\n]\n"


def task_of(sentence: Sentence, suggested_by: str | None, about: About) -> dict[str, Any]:
    text = sentence.layout()[0]
    task: dict[str, Any] = {"data": {"text": text, **fields.carried(sentence), **about}}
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
    return task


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
