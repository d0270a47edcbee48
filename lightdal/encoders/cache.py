"""Encode a text once: features on disk, memory-mapped, resumable."""

import logging
import math
import shutil
from contextlib import nullcontext
from pathlib import Path

import numpy as np
from filelock import FileLock

from lightdal.corpus.packed import Ints, Packed, offsets_of
from lightdal.encoders.base import Encoded, Encoder, Words
from lightdal.errors import InputError
from lightdal.progress import progress
from lightdal.storage import cache_folder, fingerprint, replacing

log = logging.getLogger(__name__)
LAYOUT = 2
SENTENCES_PER_CHUNK = 1024
LARGEST = float(np.finfo(np.float16).max)


def cached_features(encoder: Encoder, sentences: Words, what: str = "text") -> Packed:
    return cached_views(encoder, sentences, what).first


def cached_views(
    encoder: Encoder, sentences: Words, what: str | None = "text", folder: Path | None = None
) -> Encoded:
    """Read-only and float16, keyed by the encoder, its settings and the words.

    Without `what`, it shows no progress.
    """
    offsets = offsets_of([len(sentence) for sentence in sentences])
    if not offsets[-1]:
        raise InputError(f"{what or 'the text'} has no words to encode")
    key = fingerprint([LAYOUT, encoder.identity(), sentences])
    path = (folder or cache_folder() / "features") / f"{key}.npy"
    if not _is_whole(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not _is_whole(path):
                if what:
                    log.info("Encoding %s: %s words, once", what, f"{offsets[-1]:,}")
                _fill(path, encoder, sentences, offsets, what)
    return Encoded(sentences, np.asarray(np.load(path, mmap_mode="r")), offsets)


def _is_whole(path: Path) -> bool:
    try:
        np.load(path, mmap_mode="r")
    except (OSError, ValueError, EOFError):
        return False
    return True


def _fill(path: Path, encoder: Encoder, sentences: Words, offsets: Ints, what: str | None) -> None:
    """`.part` holds the rows so far and `.done` how many sentences they cover."""
    part, mark = path.with_suffix(".part"), path.with_suffix(".done")
    count = mark.read_bytes() if mark.exists() and _is_whole(part) else b""
    done = int(count) if count.isdigit() and int(count) <= len(sentences) else 0
    features = np.load(part, mmap_mode="r+") if done else None
    shown = progress(f"Encoding {what}", int(offsets[-1])) if what else nullcontext(lambda _: None)
    with shown as advance:
        advance(int(offsets[done]))
        for start in range(done, len(sentences), SENTENCES_PER_CHUNK):
            stop = min(start + SENTENCES_PER_CHUNK, len(sentences))
            views = encoder.views(sentences[start:stop]).clip(-LARGEST, LARGEST)
            if features is None:
                mark.unlink(missing_ok=True)
                features = _allocate(part, (len(views), int(offsets[-1]), views.shape[2]))
            features[:, offsets[start] : offsets[stop]] = views
            features.flush()
            with replacing(mark) as temporary:
                temporary.write_text(str(stop))
            advance(views.shape[1])
    part.replace(path)
    mark.unlink()


def _allocate(path: Path, shape: tuple[int, ...]) -> np.memmap[tuple[int, ...], np.dtype[np.half]]:
    # Writing to a mapped file on a full disk kills the process, so look first.
    if shutil.disk_usage(path.parent).free < (size := 2 * math.prod(shape)):
        raise InputError(
            f"the features need {size / 1e6:,.0f} MB and {path.parent} has less free: "
            "make room, or set LIGHTDAL_CACHE to another folder"
        )
    return np.lib.format.open_memmap(path, "w+", np.float16, shape)
