"""A project's arrays with a row for each token. They are derived, and rebuilt if lost."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from lightdal.corpus import Ints, Packed
from lightdal.encoders import Encoded
from lightdal.encoders.detail import chunks
from lightdal.progress import track
from lightdal.project.folder import write_lock
from lightdal.storage import replacing

log = logging.getLogger(__name__)
Reduction = Callable[[Encoded], Packed]


def mapped(
    path: Path, offsets: Ints, width: int, reduce: Reduction, encoded: Callable[[], Encoded]
) -> Packed:
    with suppress(OSError, ValueError, EOFError):
        values = np.load(path, mmap_mode="r")
        if values.shape == (offsets[-1], width):
            return Packed(np.asarray(values), offsets)
    log.info("Rebuilding %s", path)
    write(path, width, reduce, encoded())
    return Packed(np.asarray(np.load(path, mmap_mode="r")), offsets)


def write(path: Path, width: int, reduce: Reduction, text: Encoded) -> None:
    header = {"descr": "<f2", "fortran_order": False, "shape": (int(text.offsets[-1]), width)}
    with write_lock(path.parent), replacing(swept(path)) as draft, draft.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for ids in track(chunks(text.first.lengths), f"Writing {path.name}"):
            file.write(reduce(text.take(ids)).values.astype("<f2").tobytes())


def swept(path: Path) -> Path:
    """Remove the drafts of this file that killed commands left."""
    for draft in path.parent.glob(f".????????.{path.name}"):
        draft.unlink()
    return path
