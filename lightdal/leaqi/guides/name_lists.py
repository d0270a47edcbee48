"""Reading a gazetteer's files, and matching their types to a label set."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from lightdal.corpus.folders import files_under
from lightdal.corpus.formats.grid import TITLE_LINES
from lightdal.corpus.limits import brief
from lightdal.corpus.synonyms import synonyms_of
from lightdal.errors import InputError
from lightdal.leaqi.guides.files import Rows, located, names_in, numbered_lines, opened, two_columns
from lightdal.storage import PathLike

log = logging.getLogger(__name__)
INDEX = "lists.def"
SURNAME = "*"
HEADER = re.compile(r"(?i)(^|[\W_])(label|type|tag|category|class)$")
FEATURES = re.compile(r"(?:[:\t][\w-]+=[^:\t]*)+$")  # GATE's "Austria:ISO2=AT".


def read_name_lists(
    path: PathLike, labels: Sequence[str], encoding: str | None = None
) -> dict[str, list[str]]:
    """The names of each label, in the order of `labels`."""
    path = located(path, "gazetteer")
    path = path.parent if path.name == INDEX else path
    names: dict[str, list[str]] = {label: [] for label in labels}
    for label, name in (_folder if path.is_dir() else _table)(path, labels, encoding):
        names[label].append(name)
    if not any(names.values()):
        log.warning("The gazetteer %s holds no names, so it abstains everywhere", path)
    return names


def label_for(kind: str, labels: Sequence[str]) -> str | None:
    """The label that a type such as `person_full` means: by name, by synonym, by its first part."""
    if kind in labels:
        return kind
    known = {label.casefold(): label for label in labels}
    parts = re.split(r"[_.\s-]", kind.casefold())
    for name in (kind.casefold(), *("_".join(parts[:n]) for n in range(len(parts), 0, -1))):
        group = synonyms_of(name)
        if found := next((known[word] for word in (name, *group) if word in known), None):
            return found
        if group:  # `country_adj` is not a kind of `country`.
            break
    return None


def _folder(folder: Path, labels: Sequence[str], encoding: str | None) -> Iterator[tuple[str, str]]:
    """A general collection has more types than any one task, so those left over are only named."""
    kinds = {file: file.stem for file in files_under(folder) if file.name != INDEX}
    if (folder / INDEX).is_file():
        with opened(folder / INDEX, encoding) as source:
            rows = [line.split(":") for _, line in numbered_lines(source)]
        listed = {folder / row[0]: row[1] for row in rows if len(row) > 1}
        kinds = {file: listed.get(file, kind) for file, kind in kinds.items()}
    found = {file: label_for(kind, labels) for file, kind in kinds.items()}
    if unmatched := ", ".join(sorted({brief(kinds[file]) for file in kinds if not found[file]})):
        if not any(found.values()):
            raise InputError(
                f"the lists in {folder} have the types {unmatched}, and the labels are "
                f"{', '.join(labels)}. Name each list after its label, as in {labels[0]}.txt."
            )
        log.info("%s: lists left out because no label matches their type: %s", folder, unmatched)
    for file, label in found.items():
        if label is None:
            continue
        with opened(file, encoding) as source:
            for line in names_in(source):
                yield label, (name := FEATURES.sub("", line))
                if kinds[file] == "person_first":
                    yield label, f"{name} {SURNAME}"


def _table(file: Path, labels: Sequence[str], encoding: str | None) -> Iterator[tuple[str, str]]:
    """Name and label in either order, or Prodigy's patterns. A list named after a label is one."""
    with opened(file, encoding) as source:
        lines = numbered_lines(source)
        rows = _patterns(file, lines) if lines and lines[0][1][0] == "{" else two_columns(source)
    kinds = [[row and label_for(row[i], labels) for _, row in rows] for i in (1, 0)]
    label_first = sum(map(bool, kinds[1])) > sum(map(bool, kinds[0]))
    found = kinds[label_first]
    if 2 * sum(map(bool, found)) < len(rows) and (own := label_for(file.stem, labels)):
        yield from ((own, FEATURES.sub("", name)) for name in names_in(source))
        return
    top = _top(rows[:TITLE_LINES], found)
    if top > 1 or (top and not _is_header(rows[0][1])):
        log.info("%s: rows above the table left out: %d", file, top)
    for (number, row), label in zip(rows[top:], found[top:], strict=True):
        if row is None:
            raise InputError(f"{file}:{number}: expected a name and its label, with a tab between")
        name, kind = row[::-1] if label_first else row
        if label is None:
            raise InputError(
                f"{file}:{number}: the gazetteer's label {brief(kind)} is not among "
                f"{', '.join(labels)}"
            )
        yield label, name


def _top(rows: Rows, labels: Sequence[object]) -> int:
    """How many rows stand above the names: titles, and then a header."""
    above = list(takewhile(lambda entry: not entry[1], zip(rows, labels, strict=False)))
    headers = [i + 1 for i, ((_, row), _) in enumerate(above) if _is_header(row)]
    titles = len(list(takewhile(lambda entry: entry[0][1] is None, above)))
    return headers[-1] if headers else titles * (titles < len(rows))


def _is_header(row: tuple[str, str] | None) -> bool:
    return any(HEADER.search(cell) for cell in row or ())


def _patterns(file: Path, lines: list[tuple[int, str]]) -> Rows:
    rows: Rows = []
    for number, line in lines:
        try:
            row = json.loads(line)
            pattern, label = row["pattern"], str(row["label"])
            words = [pattern] if isinstance(pattern, str) else [_word(token) for token in pattern]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise InputError(f'{file}:{number}: expected JSON with "pattern" and "label"') from None
        if all(words):
            rows.append((number, (" ".join(words), label)))
    if left_out := len(lines) - len(rows):
        log.info("%s: patterns left out, since they are rules and not names: %d", file, left_out)
    return rows


def _word(token: dict[str, object]) -> str:
    """The word that a token's pattern asks for, or "" if it asks for anything else."""
    words = [word for key, word in token.items() if key.lower() in ("lower", "orth", "text")]
    return words[0] if len(words) == len(token) == 1 and isinstance(words[0], str) else ""
