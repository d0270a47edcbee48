"""Working out from its first lines whether a file has a token per line, and in which columns."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from lightdal.corpus.formats.grid import TITLE_LINES
from lightdal.corpus.schemes import OTHER_OUTSIDE, is_entity_tag, mostly_entity_tags
from lightdal.corpus.source import Source

Splitter = Callable[[str], list[str]]
SUFFIXES = {".conll", ".conll03", ".conll2003", ".iob", ".iob1", ".iob2", ".bio", ".bioes", ".bmes"}
TOKEN_NAMES = ("token", "tokens", "word", "words", "form", "text")
TAG_NAMES = ("ner", "ner_tag", "ner_tags", "ne", "tag", "tags", "label", "labels", "gold", "upos")
SENTENCE_NAME = re.compile(r"sent(ence)?[-_ ]?(id|idx|index|n[or]\.?|num|number|#)?")
SAMPLE_LINES = 2000
SAMPLE_WIDTH = 10_000
COMMENT = re.compile(r"# *([\w.:-]+(?: id)?) ?=(?: (?=.)|(?=\S))(.*)")
MARKED = re.compile(r"[BISUb]-|[BI]_|i-|.+[-_][BI]$")
GUESSED = "files read as a token a row; --read-as lines or --read-as prose reads raw text"


def by_tabs(line: str) -> list[str]:
    return line.rstrip(" ").rstrip("\t").split("\t")


def by_spaces(line: str) -> list[str]:
    # str.split alone would cut tokens at no-break spaces.
    return line.split() if line.isascii() else re.findall(r"[^ \t]+", line)


def by_label_studio(line: str) -> list[str]:
    """Its rows are `token -X- _ tag`, and a tag may have spaces."""
    return re.split("[ \t]+", line.strip(" \t"), maxsplit=3)


def by_csv(delimiter: str) -> Splitter:
    def split(line: str) -> list[str]:
        line = line.rstrip(delimiter + " ")
        try:
            return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            return [line]

    return split


@dataclass(frozen=True)
class Layout:
    split: Splitter
    blank: str
    """The characters that a line between sentences may hold. The last parts the cells."""
    width: int
    header: Sequence[str] = ()
    numbered: bool = False
    token: int = 0
    tag: int | None = None
    sentence: int | None = None
    document: int | None = None
    top: int = 0
    """How many lines, such as a title, stand above the header."""

    def is_header(self, line: str) -> bool:
        return bool(self.header) and [cell.strip() for cell in self.split(line)] == self.header


@dataclass(frozen=True)
class Sample:
    """The first rows, parted in one way, without those of another width."""

    split: Splitter
    delimiter: str  # A spreadsheet's; empty for tabs and spaces.
    header: list[str]
    columns: list[tuple[str, ...]]
    evenness: float  # The share of the rows that have this width.
    parted: bool  # Whether there are blank lines among them.


def find_layout(source: Source) -> Layout | None:
    """None if this is not a file of columns."""
    options, head = source.options, source.lines[:SAMPLE_LINES]
    lines = [x[:SAMPLE_WIDTH] for x in head if x.strip() and not x.startswith("-DOCSTART-")]
    lines = [line for line in lines if line[0] != "#"] or [x for x in lines if not COMMENT.match(x)]
    if not lines:
        return None
    head = "\n".join(head).strip().split("\n")
    for sample in _samples(source, lines, head):
        if certainty := _certainty(source, sample):
            source.notes.add(GUESSED, str(source.path), certainty == "likely")
            layout = _choose_columns(source, sample)
            tops = (i for i, x in enumerate(source.lines[:TITLE_LINES]) if layout.is_header(x))
            return replace(layout, top=next(tops, 0))
    declared = source.suffix in SUFFIXES or options.read_as == "columns"
    if not (declared or _one_token_per_line(head, lines)):
        return None
    if any(MARKED.match(cell) for line in lines for cell in by_spaces(line)[1:]):
        return Layout(by_spaces, " \t", 2, tag=1)  # The first row that lacks its tag is refused.
    if options.tag_field is not None:
        source.column("--tag-field", options.tag_field, [], 1)
    source.notes.add(GUESSED, str(source.path), not declared)
    return Layout(by_csv(source.delimiter) if source.delimiter else by_tabs, " \t", 1)


def _samples(source: Source, lines: list[str], head: list[str]) -> Iterator[Sample]:
    """Each way of parting the lines that gives most of them one width."""
    tabs = (by_csv("\t"), "\t") if re.fullmatch(r'"[^"]+"\t".*"', lines[0]) else (by_tabs, "")
    ways = [tabs, (by_spaces, ""), (by_csv(","), ","), (by_csv(";"), ";")]
    ways += [(by_csv("|"), "|")] * any("|B-" in line or "|I-" in line for line in lines)
    if source.delimiter:
        ways = [(by_csv(source.delimiter), source.delimiter)]
    elif source.suffix == ".csv":
        ways.append(ways.pop(1))
    elif all(" -X- _ " in line for line in lines) and any(line.count(" ") > 3 for line in lines):
        ways = [(by_label_studio, "")]
    for split, delimiter in ways:
        blank = f" \t{delimiter}"
        rows = [split(line) for line in lines if line.strip(blank)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths or 2 * max(widths.values()) < len(rows):
            continue
        if split is by_spaces and 10 * sum(map(_ends_a_cell, rows)) > 8 * len(rows):
            continue
        width, count = widths.most_common(1)[0]
        even = [[cell.strip() for cell in row] for row in rows if len(row) == width]
        header = even.pop(0) if _is_header(source, even, bool(delimiter)) else []
        if columns := list(zip(*even, strict=True)):
            parted = any(not line.strip(blank) for line in head)
            yield Sample(split, delimiter, header, columns, count / len(rows), parted)


def _certainty(source: Source, sample: Sample) -> Literal["sure", "likely"] | None:
    """That these are tokens and tags."""
    field, header, columns = source.options.tag_field, sample.header, sample.columns
    if source.options.read_as or (source.suffix in SUFFIXES and not sample.delimiter):
        return "sure"
    named = any(name.lower() in TOKEN_NAMES and name.lower() != "text" for name in header)
    chosen = field is not None and (bool(header) or field.lstrip("-").isdigit())
    phrases = any(10 * sum(" " in cell for cell in x) > 3 * len(x) for x in columns[:-1])
    if _holds_entity_tags(sample) and (named or not (phrases and sample.delimiter)):
        marked = any(MARKED.match(cell) for column in columns for cell in set(column))
        return "sure" if marked or header or chosen else "likely"
    if phrases or (sample.split is by_spaces and source.suffix == ".csv"):
        return None
    return "sure" if named or chosen else "likely" if _may_hold_tags(sample) else None


def _ends_a_cell(words: list[str]) -> bool:
    """As in `Anna, B-PER`, where the space only follows the separator."""
    return len(words[0]) > 1 and words[0][-1] in ",;"


def _is_header(source: Source, rows: list[list[str]], spreadsheet: bool) -> bool:
    options, names = source.options, {cell.lower() for cell in rows[0]}
    if any(map(is_entity_tag, rows[0])) or rows[0][-1].lower() in OTHER_OUTSIDE:
        return False
    above_tags = len(rows) > 1 and mostly_entity_tags(row[-1] for row in rows[1:])
    if not names & {*TOKEN_NAMES, (options.text_field or "token").lower()} - {*"123456789"}:
        marked = any(MARKED.match(row[-1]) for row in rows[1:])
        return spreadsheet and above_tags and marked and not rows[0][-1].isupper()
    return above_tags or bool(names & {*TAG_NAMES, "pos", (options.tag_field or "tag").lower()})


def _holds_entity_tags(sample: Sample) -> bool:
    columns, rows = sample.columns, len(sample.columns[0])
    if _are_entity_tags(columns[-1]) and (rows > 1 or len(columns) <= 5):
        return True
    even = sample.split is by_tabs or (rows > 2 and sample.evenness > 0.9)
    return even and any(map(_are_entity_tags, columns))


def _are_entity_tags(column: Sequence[str]) -> bool:
    """`I`, `o` and `e-mail` could be tags, but are words unless plainer tags stand among them."""
    clear = any(tag in ("O", "B") or MARKED.match(tag) for tag in set(column))
    return clear and mostly_entity_tags(column)


def _may_hold_tags(sample: Sample) -> bool:
    """Whether these are tokens and other tags, not lines that happen to have as many words."""
    columns, split = sample.columns, sample.split
    tags, rows = columns[-1], len(columns[0])
    tokens = columns[len(columns) > 2 and (_counts_up(columns[0]) or _names_runs(columns[0]) > 0)]
    if sample.evenness < 0.65 or rows < 2 or sum(map(len, tokens)) > 12 * rows:
        return False
    if rows > 3 and 4 * sum(tag.lower() in ("other", "none") for tag in tags) >= rows:
        return True
    if split not in (by_tabs, by_spaces) or 2 * sum(map(str.isdigit, tokens)) > rows:
        return False
    if split is by_spaces and not sample.parted and (len(columns) > 3 or rows > 200):
        return False
    if 2 * sum(tag[-1:] in ".!?。" or " " in tag for tag in tags) > rows:
        return False
    numbers = all(len(tag) < 3 and tag.isdigit() for tag in tags)
    return numbers or "".join(tags).isupper() or 4 * len(set(tags)) <= len(set(tokens))


def _one_token_per_line(sample: list[str], lines: list[str]) -> bool:
    words = sum(
        len(line) <= 30 and not re.search(r"\s|.[。！？，、]", line.strip()) for line in lines
    )
    short = sum(map(len, lines)) < 12 * len(lines)
    parted = not all(map(str.strip, sample))
    return parted and short and len(lines) > 2 and words >= 0.98 * len(lines)


def _counts_up(column: Sequence[str]) -> bool:
    """Whether these are the numbers of tokens in their sentences."""
    if not all(cell.isascii() and cell.isdigit() and len(cell) < 9 for cell in column):
        return False
    numbers = [int(cell) for cell in column]
    steps = sum(b in (0, 1, a + 1) for a, b in zip([-1, *numbers], numbers, strict=False))
    return steps >= 0.9 * len(numbers)


def _names_runs(column: Sequence[str]) -> int:
    """How many sentences a column names, on each of their rows or on the first; else 0."""
    runs = [name for name, _ in groupby(filter(None, column))]
    numbered = all(re.search("[0-9]", name) for name in runs)
    once = len(set(runs)) == len(runs) and (numbered or not "".join(runs).isupper())
    fitting = len(runs) <= len(column) / 2 if numbered != once else once and len(runs) < len(column)
    return len(runs) if fitting and len(runs) > 1 else 0


def _choose_columns(source: Source, sample: Sample) -> Layout:
    options, header, columns = source.options, sample.header, sample.columns
    width, names = len(columns), [name.lower() for name in header]

    def find(option: str, field: str | None, choices: Sequence[str] = ()) -> int | None:
        if field is not None:
            return source.column(option, field, header, width)
        return next((names.index(name) for name in choices if name in names), None)

    token = find("--text-field", options.text_field, TOKEN_NAMES)
    tag = find("--tag-field", options.tag_field, TAG_NAMES)
    document = find("--id-field", options.id_field)
    sentence = _sentence_column(source, sample, (token, tag))
    numbered = width > 2 and _counts_up(columns[0])
    if token is None and width == 2:
        token = int(_are_entity_tags(columns[0]) and not mostly_entity_tags(columns[1]))
    elif token is None:  # The first column after those that number sentences and tokens.
        token = int(numbered or sentence == 0)
        token += token == 1 and width > 3 and (sentence == 1 or _counts_up(columns[1]))
    if tag is None:
        entities = [i for i in range(width) if i != token and mostly_entity_tags(columns[i])]
        # Phrase chunks share the entity tags' shape, and stand beside them in CoNLL-2003.
        entities = [i for i in entities if not {"B-NP", "I-NP", "I-NC"} & {*columns[i]}] or entities
        tag = entities[0 if numbered else -1] if entities else width - 1
        if len(entities) > 1:
            source.notes.say(f"tags were read from column {tag + 1}; --tag-field chooses another")
    elif tag == token:
        source.notes.say("no tags were read, since --tag-field names the tokens' column")
    tag = None if tag == token or options.text_only else tag
    blank = f" \t{sample.delimiter}"
    return Layout(sample.split, blank, width, header, numbered, token, tag, sentence, document)


def _sentence_column(source: Source, sample: Sample, taken: Sequence[int | None]) -> int | None:
    """By its name, or where no blank lines part the sentences, by its runs of one value."""
    for i, name in enumerate(sample.header):
        if SENTENCE_NAME.fullmatch(name.lower()):
            return i
    if sample.parted or (width := len(sample.columns)) < 3:
        return None
    others = [i for i in range(width - 1 if sample.header else 2) if i not in taken]
    runs, column = max(((_names_runs(sample.columns[i]), i) for i in others), default=(0, 0))
    if runs:
        source.notes.say(f"sentences end where column {column + 1} changes")
    elif len(sample.columns[0]) > 50:
        source.notes.say("no blank line and no column named `sentence` ends a sentence")
    return column if runs else None
