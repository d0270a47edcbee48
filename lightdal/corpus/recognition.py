"""Telling a file's format from its content, and handing it to its reader."""

from collections.abc import Iterator
from dataclasses import replace

from lightdal.corpus.formats import (
    brat,
    conll,
    conllu,
    doccano,
    jsonl,
    label_studio,
    prodigy,
    records,
    table,
)
from lightdal.corpus.formats.fields import Record, expect
from lightdal.corpus.formats.layout import find_layout
from lightdal.corpus.limits import brief
from lightdal.corpus.row import Row
from lightdal.corpus.schemes import to_iob2
from lightdal.corpus.source import Source
from lightdal.corpus.splitting import split_document
from lightdal.errors import InputError


def rows_of(source: Source) -> list[Row]:
    if source.path.suffix.lower() == ".ann":
        source = replace(source, path=source.path.with_suffix(".txt"))
    if brat.recognise(source):
        _unused(source, "brat", "--tag-field", "--text-field")
        return brat.read(source)
    if records.recognise(source):
        return list(_json_rows(source))
    if conllu.recognise(source):
        return conllu.read(source)
    if layout := find_layout(source):
        return conll.read(source, layout)
    if all(line.startswith("-DOCSTART-") or not line.strip() for line in source.lines):
        return []
    if table.recognise(source):
        _unused(source, "a table of raw text", "--tag-field")
        return list(table.read(source))
    _unused(source, "raw text", "--tag-field", "--text-field")
    sentences = split_document(source.text, source.document.as_posix(), source.at)
    return [Row(sentence, "unlabelled") for sentence in sentences]


def has_two_tag_columns(source: Source) -> bool:
    """Whether `rows_of` takes this for CoNLL columns, of which the last two are not the tokens."""
    if any(format.recognise(source) for format in (brat, records, conllu)):
        return False
    return (layout := find_layout(source)) is not None and layout.token < layout.width - 2


def _fields(source: Source) -> dict[str, str | None]:
    return {"--tag-field": source.options.tag_field, "--text-field": source.options.text_field}


def _unused(source: Source, format: str, *flags: str) -> None:
    for flag in flags:
        if _fields(source)[flag] is not None:
            source.notes.add(f"files read as {format}, where {flag} has no use", str(source.path))


def _json_rows(source: Source) -> Iterator[Row]:
    given: list[tuple[str, Record]] = [
        (where, {"text": value} if isinstance(value, str) else expect(value, dict, "a row", where))
        for where, value in records.read(source)
    ]
    for flag, field in _fields(source).items():
        if field and given and not any(field in r or label_studio.recognise(r) for _, r in given):
            where, record = given[0]
            raise InputError(f"{where}: no key {brief(field)} ({flag}) in {brief(list(record))}")
    keys = [doccano.span_key(record, source) for _, record in given]
    if usual := next(filter(None, keys), None):
        submitted = [doccano.is_submitted(record) for _, record in given]
        keys = [key or (usual if done else None) for key, done in zip(keys, submitted, strict=True)]
    raw = [
        () if key or prodigy.recognise(record) else jsonl.raw_tags(record, where, source) or ()
        for key, (where, record) in zip(keys, given, strict=True)
    ]
    tags = to_iob2(raw, source.notes, lambda row, _: given[row][0], source.options.repair)
    for number, (where, record) in enumerate(given):
        if "pattern" in record and "text" not in record:
            raise InputError(
                f"{where}: this is a file of match patterns, not a corpus. "
                "Give the annotations instead, as `prodigy db-out` writes them."
            )
        if label_studio.recognise(record):
            yield from label_studio.read(record, where, source, number)
        elif prodigy.recognise(record):
            yield prodigy.read(record, where, source)
        elif key := keys[number]:
            yield doccano.read(record, key, where, source)
        else:
            yield jsonl.read(record, tags[number] or None, where, source)
