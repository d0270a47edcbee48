"""Writing what a tagger found."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from lightdal.corpus import Sentence, write_corpus
from lightdal.corpus.formats import fields, label_studio
from lightdal.corpus.row import Outgoing
from lightdal.corpus.write import WRITERS
from lightdal.taggers.entities import Tagged

FRAMES = {"csv": ("id,start,end,label,text,confidence\n", ""), "label-studio": ("[", "\n]\n")}
"""What stands before and after all the rows."""
FORMULA = re.compile(r"'*(?:[\t\r\n]|\s*[-=+@\uff0d\uff1d\uff0b\uff20])")
"""With any apostrophes before it, so that taking one away always gives the text back."""
NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
"""Where a spreadsheet parts cells at semicolons or tabs, a formula could start after one."""


def write_predictions(sentences: Iterable[Sentence], format: str, out: Path | TextIO) -> int:
    return write_corpus(sentences, format, out, suggested_by=_origin(format))


def rendered(tagged: Tagged, format: str, *, is_first: bool) -> str:
    """The rows of one sentence, which has an id."""
    if format == "csv":
        return "".join(_entity_rows(tagged))
    spans = {} if format != "jsonl" or tagged.sentence.is_plain else {"spans": tagged.entities()}
    row: Outgoing = tagged.sentence, _origin(format), spans
    if format == "label-studio":
        return f"{',' * (not is_first)}\n{fields.as_json(label_studio.task_of(*row))}"
    return "".join(WRITERS[format]([row]))


def _origin(format: str) -> str | None:
    """Tags are marked as suggestions where the format can, so that unchecked ones are no labels."""
    return None if format == "conll" else "tagger"


def _entity_rows(tagged: Tagged) -> Iterator[str]:
    """Tokens that came without a text have no known place in their document."""
    sentence = tagged.sentence
    placed = sentence.document is not None and sentence.text is not None
    for each in tagged.entities(sentence.start if placed else 0):
        name = _cell(str(sentence.document if placed else sentence.id))
        cells = name, each.start, each.end, _cell(each.label), _cell(each.text), each.confidence
        yield ",".join(map(str, cells)) + "\n"


def _cell(text: str) -> str:
    """An apostrophe tells a spreadsheet that what follows is text."""
    text = f"'{text}" if FORMULA.match(text) else text
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text
