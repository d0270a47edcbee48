"""Where a module writes in somebody else's Trainer, whose folder may hold anything."""

import logging
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import chain, count
from pathlib import Path

from lightning import Callback, Trainer

from lightdal.errors import InputError
from lightdal.experiment.publish import PUBLISHED
from lightdal.storage import file_digest, output_folder, read_json, write_json

log = logging.getLogger(__name__)
RECORD, FORMAT = ".lightdal-written.json", 1


class OwnFolder(Callback):
    """Says that the trainer's folder is a run of `lightdal`, whose outputs may be replaced."""


@contextmanager
def folder_for(trainer: Trainer, names: Collection[str]) -> Iterator[Path]:
    """The trainer's folder, or else a numbered one inside it, in which to write `names`.

    Only what was written in this way, and has not changed since, is ever replaced.
    """
    root = Path(trainer.default_root_dir)
    if any(isinstance(each, OwnFolder) for each in getattr(trainer, "callbacks", ())):
        yield root
        return
    if "://" in trainer.default_root_dir:
        raise InputError(f"{trainer.default_root_dir} is a URL: the output goes to a local folder")
    folders = chain([output_folder(root)], (root / f"lightdal-{n}" for n in count(1)))
    folder = next(folder for folder in folders if _is_free(folder, names))
    if folder != root:
        taken = ", ".join(name for name in names if not _is_free(root, [name]))
        log.warning("%s already has %s, so the output goes to %s", root, taken, folder)
    try:
        yield output_folder(folder)
    finally:
        if written := _digests(folder, names):
            write_json(folder / RECORD, {"format": FORMAT, "files": _recorded(folder) | written})


def report_folder(trainer: Trainer | None, out: Path) -> AbstractContextManager[Path]:
    """`out`, with the care of `folder_for` if it is only the trainer's folder."""
    if trainer and out == Path(trainer.default_root_dir):
        return folder_for(trainer, PUBLISHED)
    return nullcontext(out)


def _is_free(folder: Path, names: Collection[str]) -> bool:
    return not folder.is_file() and _digests(folder, names).items() <= _recorded(folder).items()


def _recorded(folder: Path) -> dict[str, str]:
    with suppress(InputError, KeyError):  # Without a record, nothing there is ours.
        return dict(read_json(folder / RECORD, FORMAT)["files"])
    return {}


def _digests(folder: Path, names: Collection[str]) -> dict[str, str]:
    paths = (path for name in names for path in (folder / name, *(folder / name).rglob("*")))
    return {path.relative_to(folder).as_posix(): _digest(path) for path in paths if path.exists()}


def _digest(path: Path) -> str:
    return file_digest(path) if path.is_file() else ""
