"""Files that are whole or absent, carry a version, and hold data only."""

import hashlib
import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray
from platformdirs import user_cache_path

from lightdal.errors import InputError

Arrays = dict[str, NDArray[Any]]
PathLike = str | os.PathLike[str]
STANDARD_OUTPUT = ("-", "/dev/stdout", "/dev/fd/1")
"""Opening it anew would empty a file that the shell is appending to."""
MAY_FORBID = (".transitions", ".start", ".end")
"""The saved arrays in which -inf has a meaning."""


def cache_folder() -> Path:
    return Path(os.environ.get("LIGHTDAL_CACHE") or user_cache_path("lightdal"))


def fingerprint(value: object) -> str:
    """A file name that stands for this JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digests(arrays: Arrays) -> dict[str, str]:
    return {name: hashlib.sha256(array.tobytes()).hexdigest() for name, array in arrays.items()}


def output_folder(out: Path) -> Path:
    """Fails now, rather than after the work, if nothing can be written there."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=out).close()
    except OSError as error:
        raise InputError(f"cannot write to the folder {out}: {error.strerror}") from None
    return out


def output_file(out: Path, *texts: Path) -> Path:
    """Likewise for a file, which may not be one of `texts` or lie in one of those folders."""
    if out.is_dir():
        raise InputError(f"{out} is a folder: name a file to write")
    for text in texts if out.is_file() else ():
        if out.samefile(text) or text.resolve() in out.resolve().parents:
            raise InputError(f"{out} is in the text to read, and would be lost: name another file")
    if out.is_file() and _is_database(out):
        raise InputError(f"{out} is a database, such as a project's labels: name another file")
    if out.is_file() or not out.exists():  # A pipe or a device needs no room beside it.
        output_folder(out.parent)
    return out


def _is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` once the block has succeeded."""
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a file to write")
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        yield path
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        with suppress(OSError):  # It may be new, or on a file system without permissions.
            shutil.copymode(path, temporary)
        temporary.replace(path)
    except OSError as error:
        if error.errno and error.filename is None:  # A failed write does not name its file.
            error.filename = str(path)
        raise
    finally:
        temporary.unlink(missing_ok=True)


def write_json(path: PathLike, value: Mapping[str, Any], *, indent: int | None = None) -> None:
    with replacing(path) as temporary:
        temporary.write_text(json.dumps(value, indent=indent) + "\n", encoding="utf-8")


def read_json(path: PathLike, version: int) -> dict[str, Any]:
    """A JSON object whose "format" is `version` or older."""
    try:
        value = json.loads(Path(path).read_bytes())
    except FileNotFoundError:
        raise InputError(f"{path} does not exist") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is truncated or damaged: {error}") from None
    if not isinstance(value, dict) or type(value.get("format")) is not int:
        raise InputError(f'{path} was not written by lightdal: it has no "format" number')
    if value["format"] > version:
        raise InputError(
            f"{path} has format {value['format']}, newer than the {version} that this "
            "lightdal reads: upgrade lightdal"
        )
    return value


def save_model(
    folder: PathLike, kind: str, version: int, settings: Mapping[str, Any], arrays: Arrays
) -> None:
    """Write `KIND.safetensors` and `KIND.json`."""
    with replacing(Path(folder, f"{kind}.safetensors")) as temporary:
        contiguous = {name: np.array(array, order="C") for name, array in arrays.items()}
        temporary.write_bytes(safetensors.numpy.save(contiguous))
    write_json(Path(folder, f"{kind}.json"), {"format": version, **settings}, indent=2)


@contextmanager
def open_model(
    folder: PathLike, kind: str, version: int
) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """Yield what `save_model` wrote. If the block finds parts missing, the file is blamed."""
    if "://" in os.fspath(folder):
        raise InputError(f"{folder} is a URL: download the {kind} and name its folder")
    if not Path(folder, f"{kind}.json").is_file():
        raise InputError(f"{folder} is not a saved {kind}: expected a folder with {kind}.json")
    settings = read_json(Path(folder, f"{kind}.json"), version)
    weights = Path(folder, f"{kind}.safetensors")
    try:
        arrays = safetensors.numpy.load(weights.read_bytes())
    except (OSError, KeyError, safetensors.SafetensorError) as error:
        raise InputError(f"{weights} is missing, truncated or damaged: {error}") from None
    for name, array in arrays.items():
        if not (np.isfinite(array) | (np.isneginf(array) & name.endswith(MAY_FORBID))).all():
            raise InputError(f"{weights} is damaged: it holds NaN or infinite values")
    try:
        yield settings, arrays
    except InputError:
        raise
    except (KeyError, TypeError, ValueError, RuntimeError, AttributeError) as error:
        raise InputError(
            f"the {kind} in {folder} is damaged: its parts do not fit together ({error!r})"
        ) from None


def prefixed(prefix: str, arrays: Mapping[str, NDArray[Any]]) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def section(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of `prefixed`."""
    start = f"{prefix}."
    return {name[len(start) :]: array for name, array in arrays.items() if name.startswith(start)}
