"""Telling a file's format from its content, and handing it to its reader."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import groupby

from lightdal.corpus import workbook
from lightdal.corpus.folders import beside
from lightdal.corpus.formats import (
    arrow,
    brat,
    conll,
    conllu,
    jsonl,
    label_studio,
    passages,
    prodigy,
    records,
    table,
    webanno,
)
from lightdal.corpus.formats.fields import Record, Records
from lightdal.corpus.formats.layout import find_layout
from lightdal.corpus.limits import brief
from lightdal.corpus.row import Row
from lightdal.corpus.source import Source
from lightdal.corpus.splitting import split_file
from lightdal.errors import InputError

MARKUP = {
    "HTML": r"(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html|head|body)\b",
    "RTF": r"\{\\rtf",
    "XML or HTML": r"<\?xml |<!doctype |<(?!s>)[a-z][\w:.-]*(?:\s[^<>]*)?>.*</[\w:.-]+>\s*$",
}
LABEL_IN_TEXT = re.compile(
    r"""(?x)
    (?<![^\s/|_'"]) [BI]-[A-Za-z][\w-]+ (?=['"]?,?\s+(?:\S{0,40}?[/|_'"])?(?:O(?![^\s'"])|[BI]-))
    | (?<![^\s/|_'"]) O['"]?,?\s+(?:\S{0,40}?[/|_'"])?[BI]-[A-Za-z][\w-]+
    | <([A-Z_]{2,})\b[^<>]{0,80}>[^<>]{1,80}</\1>
    | \[[^\[\]\n]{1,80}\]\([A-Za-z_]+\)
    | \S/[A-Z]{2,}\s+\S{1,40}/O(?!\S) | \S/O\s+\S{1,40}/[A-Z]{2,}(?!\S)
    | <START:\w+>
    | \[(?:PER|LOC|ORG|MISC|PERSON|LOCATION|ORGANIZATION|GPE)\s[^\[\]\n]{1,80}\]
    """
)
"""As in `Anna/B-PER left/O`, a line of tags, `<PER>Anna</PER>`, `[Anna](PER)`,
`Anna/PERSON left/O`, `<START:person>` and `[PER Anna]`."""


def rows_of(source: Source) -> Iterable[list[Row]]:
    """In batches, of which a whole file has one."""
    options = source.options
    if source.path.suffix.lower() == ".ann":
        source = replace(source, path=beside(source.path, ".txt"))
    if brat.recognise(source) and not options.text_only:
        _unused(source, "brat", "tag", "text", "id")
        return [brat.read(source.whole())]
    if source.data.startswith(workbook.ZIP):
        source = source.whole()
    if arrow.recognise(source):
        return source.in_batches(partial(_of_records, source), arrow.read(source))
    if records.recognise(source):
        return source.in_batches(partial(_of_records, source), records.read(source))
    tagged_rows = not options.read_as and table.has_tagged_rows(source)
    if not options.raw:
        if webanno.recognise(source):
            _unused(source, "WebAnno TSV", "text", "id")
            return [passages.rows_of(webanno.read(source.whole()), source)]
        if conllu.recognise(source):
            _unused(source, "CoNLL-U", "id")
            return conllu.read(source)
        _refuse_markup(source)
        if not tagged_rows and (layout := find_layout(source)):
            return conll.read(source, layout)
    if all(line.startswith("-DOCSTART-") or not line.strip() for line in source.all_lines()):
        return []
    if (tagged_rows or table.recognise(source)) and (found := table.read(source)):
        named, convert = replace(source, options=found.options), found.records
        return source.in_batches(lambda rows: _of_records(named, convert(rows)), found.rows)
    _unused(source, "raw text", "tag", "text", "id")
    _refuse_labels(source)
    batches = split_file(source, source.document.as_posix())
    return ([Row(each, "unlabelled") for each in batch] for batch in batches)


def has_two_tag_columns(source: Source) -> bool:
    """Whether `rows_of` takes this for CoNLL columns, of which the last two are not the tokens."""
    if any(format.recognise(source) for format in (brat, arrow, records, webanno, conllu)):
        return False
    return (layout := find_layout(source)) is not None and layout.token < layout.width - 2


def _of_records(source: Source, given: Records) -> list[Row]:
    runs = groupby(given, lambda entry: _reader(entry[1]))
    return passages.rows_of([p for read, run in runs for p in read(list(run), source)], source)


def _reader(record: Record) -> Callable[[Records, Source], list[passages.Passage]]:
    if label_studio.is_task(record):
        return label_studio.read_tasks
    if label_studio.is_flat(record):
        return label_studio.read_flat
    return prodigy.read if prodigy.recognise(record) else jsonl.read


def _unused(source: Source, format: str, *fields: str) -> None:
    for field in fields:
        if getattr(source.options, f"{field}_field") is not None:
            what = f"files read as {format}, where --{field}-field has no use"
            source.notes.add(what, str(source.path))


def _refuse_markup(source: Source) -> None:
    for name, opening in MARKUP.items() if not source.options.read_as else ():
        by_suffix = name == "HTML" and source.suffix in (".html", ".htm")
        if by_suffix or re.match(rf"(?is)\s*+(?:{opening})", source.text):
            raise InputError(
                f"{source.path} is {name}: save its text as plain text, or give --read-as prose "
                "to read the markup as words too"
            )


def _refuse_labels(source: Source) -> None:
    lines = [line[:2000] for line in source.lines[:100]] if not source.options.raw else []
    found = [(n, match) for n, line in enumerate(lines, 1) if (match := LABEL_IN_TEXT.search(line))]
    if 5 * len(found) > sum(map(bool, lines)):
        raise InputError(
            f"{source.at(found[0][0])}: {brief(found[0][1][0])} looks like a label, in a form that "
            "is not read. Save a token and its tag on each row, or give --read-as lines to read "
            "the labels as words too."
        )
