"""Reading a gazetteer's files, and matching their types to a label set."""

import json
import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from lightdal.corpus.folders import files_under
from lightdal.corpus.limits import brief
from lightdal.corpus.synonyms import synonyms_of
from lightdal.errors import InputError
from lightdal.leaqi.guides.files import located, numbered_lines, two_columns
from lightdal.storage import PathLike

log = logging.getLogger(__name__)
INDEX = "lists.def"
SURNAME = "*"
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
        rows = (line.split(":") for _, line in numbered_lines(folder / INDEX, encoding))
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
        for _, line in numbered_lines(file, encoding) if label else ():
            yield str(label), (name := FEATURES.sub("", line))
            if kinds[file] == "person_first":
                yield str(label), f"{name} {SURNAME}"


def _table(file: Path, labels: Sequence[str], encoding: str | None) -> Iterator[tuple[str, str]]:
    """Name and label in either order, or Prodigy's patterns. A list named after a label is one."""
    lines = numbered_lines(file, encoding)
    texts = [line for _, line in lines]
    if texts and texts[0].startswith("{"):
        rows = _patterns(file, lines)
    else:
        rows = list(zip((number for number, _ in lines), two_columns(texts), strict=True))
    matches = [sum(bool(row and label_for(row[i], labels)) for _, row in rows) for i in (0, 1)]
    if 2 * max(matches) < len(rows) and (own := label_for(file.stem, labels)):
        yield from ((own, FEATURES.sub("", line)) for _, line in lines)
        return
    for number, row in rows:
        if row is None:
            raise InputError(f"{file}:{number}: expected a name and its label, with a tab between")
        name, kind = row[::-1] if matches[0] > matches[1] else row
        if label := label_for(kind, labels):
            yield label, name
        elif number != rows[0][0] or not {"label", "type", "tag"} & {*map(str.lower, row)}:
            raise InputError(
                f"{file}:{number}: the gazetteer's label {brief(kind)} is not among "
                f"{', '.join(labels)}"
            )


def _patterns(file: Path, lines: list[tuple[int, str]]) -> list[tuple[int, tuple[str, str] | None]]:
    rows: list[tuple[int, tuple[str, str] | None]] = []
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
