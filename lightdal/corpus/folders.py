"""Finding the files of a corpus, and its splits, in a folder."""

import re
from pathlib import Path

from lightdal.errors import InputError

SPLITS = {
    "train": r"train(ing)?",
    "dev": r"dev(el|elopment)?|val(id|idation)?|testa",
    "test": r"testb?|testing",
}
NOT_DATA = re.compile(
    r"(readme|licen[cs]e|copying|changelog|contributing|manifest)([._-].*)?", re.I
)
NOT_DATA_SUFFIXES = {".ann", ".conf", ".xml", ".py", ".sh", ".log", ".bak", ".yaml", ".yml", ".ini"}


def entries(folder: Path) -> list[Path]:
    """What a folder holds, without hidden files, backups and descriptions."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from None
    return [
        path
        for path in paths
        if not path.name.startswith((".", "~$", "__MACOSX"))
        and not path.name.endswith(("~", "Thumbs.db"))
        and not NOT_DATA.fullmatch(path.name)
        and path.suffix.lower() not in NOT_DATA_SUFFIXES
    ]


def files_under(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    inside = (entry for entry in entries(path) if not (entry.is_symlink() and entry.is_dir()))
    return [file for entry in inside for file in files_under(entry)]


def split_of(name: str) -> str | None:
    """The split that a name says; of several, the last."""
    for word in reversed(
        re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", name).lower())
    ):
        for split, pattern in SPLITS.items():
            if re.fullmatch(pattern, word):
                return split
    return None


def find_splits(folder: Path) -> dict[str, list[Path]]:
    """The files or subfolders of each split. Empty for a folder of documents."""
    found = [(split_of(path.name), path) for path in entries(folder)]
    splits = {name: [path for split, path in found if split == name] for name in SPLITS}
    splits = {name: paths for name, paths in splits.items() if paths}
    # One document called "test results" or "train times" does not make its folder a corpus.
    if len(splits) == 1 and sum(split is None for split, _ in found) >= sum(
        map(len, splits.values())
    ):
        return {}
    return splits
