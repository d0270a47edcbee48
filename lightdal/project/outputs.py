"""The files that a project writes for people: batches and exports."""

import logging
import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import numpy as np

from lightdal.corpus import Sentence, label_studio_config, write_corpus
from lightdal.corpus.formats.fields import as_json
from lightdal.errors import InputError
from lightdal.project.files import digest, name_of
from lightdal.project.folder import belongs_to_a_project
from lightdal.project.selection import Batch
from lightdal.project.store import Store
from lightdal.storage import STANDARD_OUTPUT, output_folder, replacing

log = logging.getLogger(__name__)


def require_writable(store: Store, out: Path) -> None:
    """A project's own files, its texts and a batch that somebody is working in are refused."""
    if str(out) in STANDARD_OUTPUT:
        raise InputError("a project writes to files, not to standard output: name a file")
    if out.is_dir():
        raise InputError(f"{out} is a folder: name a file to write")
    if belongs_to_a_project(out.resolve()):
        raise InputError(f"{out} belongs to the project that it is in: name another file")
    if not out.exists():
        output_folder(out.parent)
    if out.is_file() and [name_of(out), digest(out)] in store.setting("texts"):
        raise InputError(f"{out} is one of the project's texts: name another file")
    if is_still_out(store, out) and not store.kinds_of(digest(out)):
        raise InputError(
            f"{out} is an earlier batch with changes that were never imported: "
            "teach it first, delete it, or name another file"
        )


def is_still_out(store: Store, file: Path) -> bool:
    """Whether a batch went out under this name, and has not all come back."""
    if not _has_content(file):
        return False
    query = "SELECT sentence FROM sent JOIN events ON event = number WHERE file = ?"
    return bool(np.isin(store.column(query, name_of(file)), store.out(store.labels())).any())


def back_up(store: Store, out: Path) -> None:
    """Anything but the project's own output, unchanged or taught since, may be somebody's work."""
    query = "SELECT number FROM events WHERE file = ? AND kind != 'teach'"
    if not _has_content(out) or (
        len(store.column(query, name_of(out))) and store.kinds_of(digest(out))
    ):
        return
    _keep_a_copy(out)


def _keep_a_copy(out: Path) -> None:
    names = (Path(f"{out.resolve()}.{n}.bak") for n in count(1))
    with replacing(backup := next(path for path in names if not path.exists())) as draft:
        shutil.copy2(out, draft)
    log.info("What %s held is kept as %s", out, backup)


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def write_batch(batch: Batch, format: str, out: Path) -> None:
    if format != "jsonl":
        # Label Studio goes on showing only the "model version" of the first batch that it got.
        by = "lightdal" if format == "label-studio" else batch.suggested_by
        write_corpus(batch.sentences, format, out, suggested_by=by)
        return
    # Here `tags` and `spans` always mean labels, so a right suggestion can be confirmed too.
    with replacing(out) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        for sentence in batch.sentences:
            print(as_json(_row(sentence, batch.suggested_by)), file=file)


def _row(sentence: Sentence, by: str) -> dict[str, object]:
    row: dict[str, object] = {"id": sentence.id, "text": sentence.text, "tokens": sentence.tokens}
    if sentence.tags:
        spans = [span._asdict() for span in sentence.spans()]
        row["suggested"] = {"by": by, "tags": sentence.tags, "spans": spans}
    if sentence.document is not None:
        row |= {"document": sentence.document, "start": sentence.start}
    return row


def write_config(labels: Sequence[str], out: Path) -> Path:
    path, config = out.with_name(f"{out.stem}.config.xml"), label_studio_config(labels)
    if _has_content(path) and path.read_bytes() != config.encode():
        _keep_a_copy(path)
    with replacing(path) as draft:
        draft.write_bytes(config.encode())
    return path
