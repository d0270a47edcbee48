"""Finding the files of a corpus, and its splits, in a folder."""

import logging
import re
from pathlib import Path

from lightdal.corpus.limits import brief
from lightdal.corpus.notes import Notes
from lightdal.errors import InputError

log = logging.getLogger(__name__)
OTHER_FILES = {1: 0, 2: 5, 3: 50}
"""How many other files may lie beside one, two and three splits."""
SPLITS = {
    "train": r"train(ing)?",
    "dev": r"dev(el|elopment)?|val(id|idation)?|testa",
    "test": r"testb?|testing",
}
NO_DOCUMENT = re.compile(r"^(\.|~\$|__MACOSX)|(~|Thumbs\.db|\.(ann|bak|conf))$", re.I)
BESIDE_ARROW = re.compile(r"(dataset_(dict|infos?)|state)\.json|cache-\w+\.arrow")
"""What Hugging Face's `datasets` saves with its data."""
NOT_DATA = re.compile(
    r"(readme|licen[cs]e|copying|changelog|contributing|manifest)([._-].*)?", re.I
)
NOT_DATA_SUFFIXES = {".xml", ".py", ".sh", ".log", ".yaml", ".yml", ".ini"}
PASSED_OVER = "files passed over, since their names are not those of data"


def entries(folder: Path, notes: Notes | None = None) -> list[Path]:
    """What a folder holds, without hidden files, backups and descriptions."""
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from None
    if any(path.name.startswith("dataset_") for path in paths):
        paths = [path for path in paths if not BESIDE_ARROW.fullmatch(path.name)]
    kept = []
    for path in (path for path in paths if not NO_DOCUMENT.search(path.name)):
        if not NOT_DATA.fullmatch(path.name) and path.suffix.lower() not in NOT_DATA_SUFFIXES:
            kept.append(path)
        elif notes is not None:
            notes.add(PASSED_OVER, str(path))
    return kept


def files_under(path: Path, notes: Notes | None = None) -> list[Path]:
    if not path.is_dir():
        return [path]
    inside = (x for x in entries(path, notes) if not (x.is_symlink() and x.is_dir()))
    return [file for entry in inside for file in files_under(entry, notes)]


def beside(path: Path, suffix: str) -> Path:
    """The namesake with this ending, which may be in capitals."""
    usual, upper = path.with_suffix(suffix), path.with_suffix(suffix.upper())
    return upper if not usual.is_file() and upper.is_file() else usual


def check_parts(paths: list[Path]) -> None:
    """Numbered parts are joined. Other namesakes may be copies in two formats, or predictions."""
    if len({re.sub(r"-[0-9a-f]{16}|\d+", "", path.name) for path in paths}) > 1:
        raise InputError(
            f"{paths[0].parent}: {brief([path.name for path in paths])} all name one split. "
            "Name the file that you mean, or move the others."
        )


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
    splits, others = _by_split(folder)
    if _is_corpus(splits, others):
        if others:
            names = brief([path.name for path in others])
            log.info("%s: not read, since they name no split: %s", folder, names)
        return splits
    for inner in filter(Path.is_dir, others):
        if len((found := _by_split(inner))[0]) > 1 and _is_corpus(*found):
            raise InputError(
                f"{folder} is not a corpus, but holds one, whose splits would be mixed: "
                f"name {inner} or another folder inside it"
            )
    if splits:
        names = brief([path.name for paths in splits.values() for path in paths])
        log.info("%s: all its files are joined, since only %s name a split", folder, names)
    return {}


def _by_split(folder: Path) -> tuple[dict[str, list[Path]], list[Path]]:
    """The entries that name each split, and the others."""
    found = [(split_of(path.name), path) for path in entries(folder)]
    splits = {name: [path for split, path in found if split == name] for name in SPLITS}
    others = [path for split, path in found if split is None]
    return {name: paths for name, paths in splits.items() if paths}, others


def _is_corpus(splits: dict[str, list[Path]], others: list[Path]) -> bool:
    """Documents called "test results" and "train times" do not make their folder a corpus."""
    return bool(splits) and len(others) <= OTHER_FILES[len(splits)]
