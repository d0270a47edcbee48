"""A project's folder: which files are its own, and the lock on them."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from lightdal.errors import InputError

log = logging.getLogger(__name__)
STORE = "project.db"
BACKUP = "project.format1.db"
FEATURES = "features"
TAGGER = "tagger"
LOCK = ".lock"


def is_project(folder: Path) -> bool:
    return (folder / STORE).is_file()


def belongs_to_a_project(path: Path) -> bool:
    own = (STORE, f"{STORE}-journal", BACKUP, FEATURES, TAGGER, LOCK)
    return any(part.name in own and is_project(part.parent) for part in (path, *path.parents))


def require_project(folder: Path) -> None:
    if is_project(folder):
        return
    if belongs_to_a_project(folder):
        raise InputError(f"{folder} is only a part of a project: name the project's folder")
    reason = "it is a file" if folder.is_file() else "there is no such folder"
    reason = f"it has no {STORE}" if folder.is_dir() else reason
    raise InputError(f"{folder} is not a project: {reason}. Name a folder that `init` made.")


def require_free(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: name a folder for the project")
    if is_project(folder):
        raise InputError(
            f"{folder} is already a project: name another folder, or give it more with "
            "`lightdal add` and `lightdal labels`"
        )
    for name in (STORE, FEATURES, TAGGER):
        if (folder / name).exists():
            raise InputError(f"{folder} already has a {name} in it: name another folder")


def unmake(folder: Path) -> None:
    """Take back an `init` that failed, in a folder that `require_free` had passed."""
    for name in (TAGGER, FEATURES):
        shutil.rmtree(folder / name, ignore_errors=True)
    (folder / STORE).unlink(missing_ok=True)


@contextmanager
def write_lock(folder: Path) -> Iterator[None]:
    """For work that goes beyond one transaction. The lock can be nested, and dies with us."""
    lock = _lock(folder.resolve())
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another command on %s", folder)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@cache
def _lock(folder: Path) -> BaseFileLock:
    return FileLock(folder / LOCK)
