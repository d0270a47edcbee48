"""Where a saved tagger's encoder lies. A fine-tuned one is in the tagger's own folder."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lightdal.encoders import Encoder
from lightdal.encoders.transformer import TransformerEncoder
from lightdal.errors import InputError

FOLDER = "encoder"


def is_fine_tuned(encoder: Encoder) -> bool:
    home = _home(encoder)
    return home is not None and home.name == FOLDER and home.with_name("tagger.json").is_file()


def require_tunable(encoder: Encoder) -> TransformerEncoder:
    if not isinstance(encoder, TransformerEncoder):
        raise InputError(f"only a transformer can be fine-tuned, not {encoder.name}")
    return encoder


def saved_name(encoder: Encoder, folder: Path) -> str:
    """What `tagger.json` calls the encoder. Another tagger's own is first brought into `folder`."""
    home = _home(encoder)
    if home != (folder / FOLDER).resolve():
        if home is None or not is_fine_tuned(encoder):
            return encoder.name
        with replacing_encoder(folder) as draft:
            shutil.copytree(home, draft, copy_function=_link)
    return f"./{FOLDER}{encoder.name.removeprefix(str(home))}"


def located(name: str, folder: Path) -> str:
    """The inverse of `saved_name`, for a tagger that is now in `folder`."""
    if name.startswith("./"):
        name = str(folder.resolve() / name)
    path = name.removeprefix("vectors:")
    model, _, layer = path.rpartition("@")
    path = model if layer.isdecimal() and path == name else path
    if Path(path).is_absolute() and not Path(path).exists():
        raise InputError(
            f"the tagger in {folder} needs the encoder at {path}, which does not exist: "
            "put it back, or say where it is now with --encoder"
        )
    return name


@contextmanager
def replacing_encoder(folder: Path) -> Iterator[Path]:
    """Yield a path to make a folder at, which becomes the tagger's own encoder once it is whole."""
    home, draft = folder / FOLDER, folder / f".{uuid.uuid4().hex[:8]}.{FOLDER}"
    if home.exists() and not (folder / "tagger.json").exists():
        raise InputError(f"{home} exists and belongs to no tagger: save to another folder")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield draft
        if home.exists():
            shutil.rmtree(home)
        draft.replace(home)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _home(encoder: Encoder) -> Path | None:
    if isinstance(encoder, TransformerEncoder) and Path(encoder.model).is_absolute():
        return Path(encoder.model)
    return None


def _link(source: str, target: str) -> None:
    """The files are large and never rewritten in place, so taggers on one disk can share them."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
