"""CoNLL columns: a token per line, and a blank line between sentences."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple, TypeVar

from lightdal.corpus.formats.layout import COMMENT, Layout, by_spaces, by_tabs
from lightdal.corpus.limits import brief, check_sentence
from lightdal.corpus.row import Outgoing, Row, row_of, suggestion_mark, without_blanks
from lightdal.corpus.schemes import is_entity_tag, to_iob2
from lightdal.corpus.sentence import Sentence, Tags, align
from lightdal.corpus.source import Source
from lightdal.errors import InputError

T = TypeVar("T")
Paragraph = tuple[int, list[str]]
UNWRITABLE = re.compile(r"[\t\r\n\0]|(?<![^ ])-DOCSTART-")


class Block(NamedTuple):
    line: int
    comments: dict[str, str]
    tokens: tuple[str, ...]
    tags: Tags
    document: str | None = None


def paragraphs(source: Source, blank: str = " \t", top: int = 0) -> Iterator[Paragraph]:
    """Each run of lines between blank lines or document marks, and its first line's number."""
    lines: list[str] = []
    first = 1  # The number of the first of `lines`.
    for block in chain(source.line_blocks(), [[""]]):
        known, start = len(lines), 0
        lines += block
        for i, line in enumerate(block, known):
            if not line.strip(blank) or line[:10] == "-DOCSTART-" or first + i <= top:
                if i > start:
                    yield first + start, lines[start:i]
                start = i + 1
        del lines[:start]
        first += start


def read(source: Source, layout: Layout) -> Iterator[list[Row]]:
    above = sum(bool(line.strip(layout.blank)) for line in source.lines[: layout.top])
    source.notes.add("rows above the table left out", source.at(1), above)
    if quoted := _is_quoted(source, layout):
        source.notes.say("a spreadsheet's quotes around tokens were removed")
    return _batches(source, layout, lambda x: rows_of(source, _unquoted(x) if quoted else x))


def _batches(
    source: Source, layout: Layout, convert: Callable[[list[Block]], list[T]]
) -> Iterator[list[T]]:
    if layout.sentence is None:
        return source.in_batches(
            lambda some: convert(list(_blocks(source, layout, some))),
            paragraphs(source, layout.blank, layout.top),
        )
    return source.in_batches(
        lambda some: convert([_block(source, layout, rows, {}) for rows in some]),
        _named_runs(source, layout, layout.sentence),
    )


def rows_of(source: Source, blocks: Sequence[Block]) -> list[Row]:
    def locate(block: int, token: int) -> str:
        return source.at(blocks[block].line + token)

    raw = [block.tags for block in blocks]
    seen = {tag for tags in set(raw) for tag in tags}
    if seen <= {"_", None} or source.options.text_only:
        raw = [() for _ in raw]
    elif all(tag and tag.isascii() and tag.isdigit() and len(tag) < 9 for tag in seen):
        named = source.options.tag_name
        raw = [
            tuple(named(int(tag or 0), locate(i, j)) for j, tag in enumerate(tags))
            for i, tags in enumerate(raw)
        ]
    rows = []
    converted = to_iob2(raw, source.notes, locate, source.options.repair, source.options.labels)
    for block, tags in zip(blocks, converted, strict=True):
        comments, text = block.comments, block.comments.get("text") or None
        sentence = Sentence(
            block.tokens,
            tags or None,
            text=text,
            bounds=align(block.tokens, text) if text else None,
            id=comments.get("sent_id") or comments.get("id"),
            where=source.at(block.line),
            document=block.document,
        )
        if not all(map(str.strip, block.tokens)):
            sentence = without_blanks(sentence, source.notes)
        rows.append(row_of(sentence, comments.get("suggested")))
    return rows


def _blocks(source: Source, layout: Layout, found: Iterable[Paragraph]) -> Iterator[Block]:
    for number, lines in found:
        check_sentence(source.at(number), len(lines))
        comments: dict[str, str] = {}
        skip = 0
        for line in lines:
            if line[0] == "#" and _is_comment(line, layout):
                if match := COMMENT.match(line):
                    comments[match[1]] = match[2].strip(layout.blank)
                else:
                    source.notes.add("comment lines left out", source.at(number + skip))
            elif not layout.is_header(line):
                break
            skip += 1
        number, lines = number + skip, lines[skip:]
        if layout.document is None and (cells := _tidy_cells(lines, layout)):
            step = layout.width + 1
            tags = () if layout.tag is None else tuple(cells[layout.tag :: step])
            yield Block(number, comments, tuple(cells[layout.token :: step]), tags)
        elif lines:
            rows = {n: _even(source, layout, n, line) for n, line in enumerate(lines, number)}
            yield _block(source, layout, rows, comments)


def _named_runs(
    source: Source, layout: Layout, column: int
) -> Iterator[dict[int, list[str]] | InputError]:
    """A sentence column names the sentence on each of its rows, or only on the first."""
    keys = [column] if layout.document is None else [column, layout.document]
    names, rows = dict[int, str](), dict[int, list[str]]()
    for number, line in enumerate(islice(source.all_lines(), layout.top, None), layout.top + 1):
        if not line.strip(layout.blank) or layout.is_header(line):
            continue
        if line[0] == "#" and _is_comment(line, layout):
            source.notes.add("comment lines left out", source.at(number))
            continue
        try:
            row = _even(source, layout, number, line)
        except InputError as error:
            yield error
            continue
        if changed := {i: row[i] for i in keys if row[i] not in ("", names.get(i))}:
            yield from [rows] if rows else []
            names, rows = names | changed, {}
        rows[number] = row
    yield from [rows] if rows else []


def _block(
    source: Source, layout: Layout, rows: dict[int, list[str]], comments: dict[str, str]
) -> Block:
    """`rows` are by line number."""
    tokens = tuple(row[layout.token].strip(" ") or row[layout.token] for row in rows.values())
    tags = () if layout.tag is None else tuple(row[layout.tag].strip() for row in rows.values())
    for what, column in (("token", tokens), ("tag", tags)):
        if "" in column:
            where = source.at(list(rows)[column.index("")])
            raise InputError(f"{where}: this row's {what} is empty")
    document = None if layout.document is None else rows[min(rows)][layout.document].strip()
    return Block(min(rows), comments, tokens, tags, document or None)


def _tidy_cells(lines: list[str], layout: Layout) -> list[str] | None:
    """The cells with a line end after each row, if one split can find them: three times faster."""
    if not lines or layout.split not in (by_tabs, by_spaces):
        return None
    separator, other = "\t " if layout.split is by_tabs else " \t"
    text = f"{separator}\n{separator}".join(lines) + f"{separator}\n"
    cells = text.split(separator)
    even = cells[layout.width :: layout.width + 1] == ["\n"] * len(lines)
    tidy = even and other not in text and all(cells)
    return (
        cells if tidy and all(map(str.strip, cells[layout.tag or 0 :: layout.width + 1])) else None
    )


def _is_comment(line: str, layout: Layout) -> bool:
    """`#` and hashtags are tokens too, when the rest of their line looks like any other."""
    if layout.numbered:
        return True
    if layout.split is by_tabs and "\t" in line.rstrip("\t"):
        return False
    cells = by_spaces(line)
    if len(cells) == layout.width > 1 and is_entity_tag(cells[layout.tag or -1]):
        return False
    if len(cells) > 1 and COMMENT.match(line):
        return True
    return cells[0] == "#" and len(cells) > 1 and len(layout.split(line)) != layout.width


def _even(source: Source, layout: Layout, number: int, line: str) -> list[str]:
    """A row's cells, allowing for empty last cells, spaces typed for a tab, and a blank token."""
    if len(cells := layout.split(line)) == layout.width and cells[layout.token]:
        return cells
    spaced = [" "] * (line[:2] == "  " and layout.split is by_spaces) + by_spaces(line)
    ways = [cells, line.split(layout.blank[-1]), spaced]
    if fitting := [cells for cells in ways if len(cells) == layout.width]:
        return next((cells for cells in fitting if cells[layout.token]), fitting[0])
    count = len(cells)
    raise InputError(
        f"{source.at(number)}: {brief(line)} has {count} column{'s' * (count != 1)} where other "
        f"rows have {layout.width}. Each row needs its token and its tag; "
        "if tokens hold spaces, put tabs between the columns. For raw text, give --read-as lines."
    )


def _is_quoted(source: Source, layout: Layout) -> bool:
    """A spreadsheet saves the token `"` as four quotes, and may put quotes around a comma."""
    texts = map("\n".join, source.line_blocks())
    if not any(mark in text for text in texts for mark in ('""""\t', '","\t', '";"\t')):
        return False
    blocks = chain.from_iterable(_batches(source.aside(), layout, list))
    quoted = (token for block in blocks for token in block.tokens if '"' in token)
    return all(len(token) > 2 and token[0] == token[-1] == '"' for token in quoted)


def _unquoted(blocks: list[Block]) -> list[Block]:
    def plain(token: str) -> str:
        return token[1:-1].replace('""', '"') if '"' in token else token

    return [block._replace(tokens=tuple(map(plain, block.tokens))) for block in blocks]


def write(sentences: Iterable[Outgoing]) -> Iterator[str]:
    """Comments carry a batch's ids and marks. Labels go without, since many programs take none."""
    for sentence, suggested_by, _ in sentences:
        tags = sentence.tags or (("O",) * len(sentence) if suggested_by else None)
        cells = [*sentence.tokens, *map(str, tags or ()), str(sentence.id) if suggested_by else ""]
        if UNWRITABLE.search(" ".join(cells)):
            bad = next(filter(UNWRITABLE.search, cells))
            raise InputError(
                f"{sentence.where or f'sentence {sentence.id}'}: conll cannot hold {brief(bad)}. "
                "Use --format jsonl."
            )
        if suggested_by and tags:
            yield f"# id = {sentence.id}\n# suggested = {suggestion_mark(suggested_by, tags)}\n"
        lines = map("{}\t{}".format, sentence.tokens, tags) if tags else sentence.tokens
        # The space keeps a token's U+FEFF from passing for a byte-order mark.
        yield re.sub("(?m)^\ufeff", " \ufeff", "\n".join(lines)) + "\n\n"
