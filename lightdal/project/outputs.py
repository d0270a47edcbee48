"""The files that a project writes for people: batches and exports."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lightdal.corpus import FORMATS, Sentence, label_studio_config, write_corpus
from lightdal.errors import InputError, require_choice
from lightdal.project.model import FEATURES, TAGGER
from lightdal.project.selection import Batch
from lightdal.project.store import FILE, Store
from lightdal.project.teaching import digest
from lightdal.storage import output_folder, replacing

SUFFIXES = {".conll": "conll", ".json": "label-studio"}


def format_for(out: Path, format: str | None) -> str:
    format = format or SUFFIXES.get(out.suffix.lower(), "jsonl")
    require_choice("format", format, FORMATS)
    return format


def require_writable(store: Store, out: Path) -> None:
    """Neither the project's own files nor a batch that somebody is working in are written over."""
    path, home = out.resolve(), store.folder.resolve()
    if out == Path("-"):
        raise InputError("a project writes to files, not to standard output: name a file")
    if path.is_dir():
        raise InputError(f"{out} is a folder: name a file to write")
    if any(path.is_relative_to(home / name) for name in (FILE, FEATURES, TAGGER)):
        raise InputError(f"{out} belongs to the project itself: name another file")
    if not path.exists():
        output_folder(out.parent)
    query = "SELECT sentence FROM sent JOIN events ON event = number WHERE file = ?"
    if (
        path.is_file()
        and path.stat().st_size
        and np.isin(store.column(query, path.as_uri()), store.out(store.labels())).any()
        and not len(store.column("SELECT number FROM events WHERE digest = ?", digest(path)))
    ):
        raise InputError(
            f"{out} is an earlier batch with changes that were never imported: "
            "teach it first, delete it, or name another file"
        )


def write_batch(batch: Batch, format: str, out: Path) -> None:
    if format != "jsonl":
        # Label Studio goes on showing only the "model version" of the first batch that it got.
        by = "lightdal" if format == "label-studio" else batch.suggested_by
        write_corpus(batch.sentences, format, out, suggested_by=by)
        return
    # Here `tags` and `spans` always mean labels, so a right suggestion can be confirmed too.
    with replacing(out) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        for sentence in batch.sentences:
            print(json.dumps(_row(sentence, batch.suggested_by), ensure_ascii=False), file=file)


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
    with replacing(path) as draft:
        draft.write_text(config, encoding="utf-8")
    return path
