"""Working out from its first lines whether a file has a token per line, and in which columns."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from lightdal.corpus.schemes import is_entity_tag, mostly_entity_tags
from lightdal.corpus.source import Source

Splitter = Callable[[str], list[str]]
SUFFIXES = {".conll", ".conll03", ".conll2003", ".iob", ".iob1", ".iob2", ".bio", ".bioes", ".bmes"}
TOKEN_NAMES = ("token", "tokens", "word", "words", "form", "text")
TAG_NAMES = ("ner", "ner_tag", "ner_tags", "ne", "tag", "tags", "label", "labels", "gold", "upos")
SENTENCE_NAMES = ("sentence", "sentence_id", "sentence id", "sentence #", "sent_id", "sent")
SAMPLE_LINES = 2000
SAMPLE_WIDTH = 10_000
TITLE_LINES = 10
COMMENT = re.compile(r"# *([\w.:-]+(?: id)?) ?=(?: (?=.)|(?=\S))(.*)")


def by_tabs(line: str) -> list[str]:
    return line.strip(" ").rstrip("\t").split("\t")


def by_spaces(line: str) -> list[str]:
    # str.split alone would cut tokens at no-break spaces.
    return line.split() if line.isascii() else re.findall(r"[^ \t]+", line)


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
    """The characters that a line between sentences may hold."""
    width: int
    header: Sequence[str]
    numbered: bool
    token: int
    tag: int | None
    sentence: int | None
    top: int = 0
    """How many lines, such as a title, stand above the header."""

    def is_header(self, line: str) -> bool:
        return bool(self.header) and [cell.strip() for cell in self.split(line)] == self.header


def find_layout(source: Source) -> Layout | None:
    """None if this is not a file of columns."""
    lines = [line[:SAMPLE_WIDTH] for line in source.lines[:SAMPLE_LINES] if line.strip()]
    lines = [line for line in lines if not line.startswith("-DOCSTART-")]
    lines = [line for line in lines if line[0] != "#"] or [x for x in lines if not COMMENT.match(x)]
    declared = source.path.suffix.lower() in SUFFIXES
    candidates = [(by_tabs, ""), (by_spaces, ""), (by_csv(","), ","), (by_csv(";"), ";")]
    if lines and re.fullmatch(r'"[^"]+"\t".*"', lines[0]):
        candidates[0] = (by_csv("\t"), "\t")
    for split, delimiter in candidates if lines else []:
        rows = [split(line) for line in lines if line.strip(f" \t{delimiter}")]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if not widths or 2 * widths.total() < len(rows):
            continue
        if split is by_spaces and 10 * sum(map(_ends_a_cell, rows)) > 8 * len(rows):
            continue
        width = widths.most_common(1)[0][0]
        even = [[cell.strip() for cell in row] for row in rows if len(row) == width]
        names = {cell.lower() for cell in even[0]}
        header = even.pop(0) if names & {*TOKEN_NAMES} and _is_header(source, even) else []
        if not even or 2 * widths[width] < len(rows):
            continue
        columns = list(zip(*even, strict=True))
        field = source.options.tag_field
        chosen = field is not None and (bool(header) or field.lstrip("-").isdigit())
        sure = not delimiter and (declared or chosen)
        if sure or _holds_tags(columns, widths[width] / len(rows), bool(delimiter)):
            layout = _choose_columns(source, split, f" \t{delimiter}", header, columns)
            tops = (
                i for i, line in enumerate(source.lines[:TITLE_LINES]) if layout.is_header(line)
            )
            return replace(layout, top=next(tops, 0))
    if lines and (declared or _one_token_per_line(source, lines)):
        if source.options.tag_field is not None:
            source.column("--tag-field", source.options.tag_field, [], 1)
        return Layout(by_tabs, " \t", 1, [], False, 0, None, None)
    return None


def _ends_a_cell(words: list[str]) -> bool:
    """As in `Anna, B-PER`, where the space only follows the separator."""
    return len(words[0]) > 1 and words[0][-1] in ",;"


def _is_header(source: Source, rows: list[list[str]]) -> bool:
    names = {*TAG_NAMES, "pos", (source.options.tag_field or "tag").lower()}
    if any(map(is_entity_tag, rows[0])):
        return False
    return any(cell.lower() in names for cell in rows[0]) or (
        len(rows) > 1 and mostly_entity_tags(row[-1] for row in rows[1:])
    )


def _holds_tags(columns: list[tuple[str, ...]], evenness: float, spreadsheet: bool) -> bool:
    """Whether these are tokens and tags, not prose whose lines happen to have as many words."""
    tags, rows = columns[-1], len(columns[0])
    if any(10 * sum(" " in cell for cell in column) > 3 * rows for column in columns):
        return not spreadsheet and any(map(_are_entity_tags, columns))
    if _are_entity_tags(tags) and (rows > 1 or len(columns) <= 5):
        return True
    if rows > 2 and evenness > 0.9 and any(map(_are_entity_tags, columns)):
        return True
    tokens = columns[len(columns) > 2 and _counts_up(columns[0])]
    if spreadsheet or evenness < 0.65 or rows < 2 or sum(map(len, tokens)) > 12 * rows:
        return False
    if 2 * sum(tag[-1:] in ".!?。" for tag in tags) > rows:
        return False
    numbers = all(len(tag) < 3 and tag.isdigit() for tag in tags)
    return numbers or "".join(tags).isupper() or 4 * len(set(tags)) <= len(set(tokens))


def _are_entity_tags(column: Sequence[str]) -> bool:
    """`I`, `o` and `e-mail` could be tags, but are words unless plainer tags stand among them."""
    clear = any(tag in ("O", "B") or re.match(r"[BISUb]-|i-", tag) for tag in column)
    return clear and mostly_entity_tags(column)


def _one_token_per_line(source: Source, lines: list[str]) -> bool:
    words = sum(
        len(line) <= 30 and not re.search(r"\s|.[。！？，、]", line.strip()) for line in lines
    )
    breaks = any(not line.strip() for line in source.lines[:SAMPLE_LINES][:-1])
    short = sum(map(len, lines)) < 12 * len(lines)
    return breaks and short and len(lines) > 2 and words >= 0.98 * len(lines)


def _counts_up(column: Sequence[str]) -> bool:
    """Whether these are the numbers of tokens in their sentences."""
    if not all(cell.isascii() and cell.isdigit() and len(cell) < 9 for cell in column):
        return False
    numbers = [int(cell) for cell in column]
    steps = sum(b in (0, 1, a + 1) for a, b in zip([-1, *numbers], numbers, strict=False))
    return steps >= 0.9 * len(numbers)


def _choose_columns(
    source: Source, split: Splitter, blank: str, header: list[str], columns: list[tuple[str, ...]]
) -> Layout:
    options, width = source.options, len(columns)
    names = [name.lower() for name in header]

    def named(choices: Sequence[str]) -> int | None:
        return next((names.index(name) for name in choices if name in names), None)

    numbered = width > 2 and _counts_up(columns[0])
    tag_first = width == 2 and _are_entity_tags(columns[0]) and not mostly_entity_tags(columns[1])
    if options.text_field is not None:
        token = source.column("--text-field", options.text_field, header, width)
    else:
        token = int(numbered or tag_first) if (i := named(TOKEN_NAMES)) is None else i
    if options.tag_field is not None:
        tag: int | None = source.column("--tag-field", options.tag_field, header, width)
        if tag == token:
            source.notes.say("no tags were read, since --tag-field names the tokens' column")
    elif (tag := named(TAG_NAMES)) is None:
        entities = [i for i in range(width) if i != token and mostly_entity_tags(columns[i])]
        # Phrase chunks share the entity tags' shape, and stand beside them in CoNLL-2003.
        entities = [i for i in entities if not {"B-NP", "I-NP", "I-NC"} & {*columns[i]}] or entities
        tag = entities[0 if numbered else -1] if entities else width - 1
        if len(entities) > 1:
            source.notes.say(f"tags were read from column {tag + 1}; --tag-field chooses another")
    sentence = named(SENTENCE_NAMES)
    return Layout(
        split, blank, width, header, numbered, token, None if tag == token else tag, sentence
    )
