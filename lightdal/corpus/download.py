"""Fetching an openly licensed corpus into the cache."""

import logging
from pathlib import Path

from filelock import FileLock

from lightdal.corpus.catalogue import Published
from lightdal.errors import InputError
from lightdal.progress import track
from lightdal.storage import cache_folder

log = logging.getLogger(__name__)
TIMEOUT_SECONDS = 30


def download(name: str, corpus: Published) -> Path:
    """The corpus's folder. A file appears there only when it is whole and has its checksum."""
    import pooch

    folder = cache_folder() / "corpora" / name
    log.info("%s is by %s. Licence: %s.", name, corpus.credit, corpus.licence)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            missing = [
                file
                for file, checksum in corpus.files.items()
                if not (folder / file).is_file() or pooch.file_hash(folder / file) != checksum
            ]
            for file in track(missing, f"Downloading {name}"):
                _fetch(name, f"{corpus.address}/{file}", corpus.files[file], folder / file)
    except OSError as error:
        raise InputError(
            f"cannot keep {name} in {folder}: {error.strerror}. "
            "LIGHTDAL_CACHE chooses another folder."
        ) from None
    return folder


def _fetch(name: str, address: str, checksum: str, path: Path) -> None:
    import pooch

    advice = f"Try again, or put the corpus's files in DIR/{name} and set LIGHTDAL_DATA=DIR."
    log.info("Downloading %s", address)
    level = pooch.get_logger().level
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=1 << 16)
        pooch.retrieve(address, f"sha256:{checksum}", path.name, path.parent, downloader=downloader)
    except OSError as error:  # The errors of requests are among these.
        cause = error.strerror if isinstance(error.strerror, str) else type(error).__name__
        if (response := getattr(error, "response", None)) is not None:
            cause = f"HTTP status {response.status_code}"
        raise InputError(f"could not download {address} ({cause}). {advice}") from None
    except ValueError:
        raise InputError(
            f"{address} has the wrong checksum, so it was not kept. {advice}"
        ) from None
    finally:
        pooch.get_logger().setLevel(level)
