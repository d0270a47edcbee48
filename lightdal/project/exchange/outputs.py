"""The files that a project writes for people: batches, reviews and exports."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from lightdal.corpus import Sentence, label_studio_config
from lightdal.corpus.formats.fields import as_json
from lightdal.corpus.sentence import Tags
from lightdal.corpus.write import format_for, write_rows
from lightdal.errors import InputError
from lightdal.project.learning.offers import Offer
from lightdal.project.learning.review import Record, records
from lightdal.project.record.files import digest, name_of
from lightdal.project.record.folder import belongs_to_a_project, write_lock
from lightdal.project.record.history import add_event
from lightdal.project.record.ledger import Ledger
from lightdal.project.record.store import Store
from lightdal.screen import counted
from lightdal.storage import STANDARD_OUTPUT, output_folder, replacing

log = logging.getLogger(__name__)


def require_writable(ledger: Ledger, out: Path) -> None:
    """A project's own files, its texts and a batch that somebody is working in are refused."""
    if str(out) in STANDARD_OUTPUT:
        raise InputError("a project writes to files, not to standard output: name a file")
    if out.is_dir():
        raise InputError(f"{out} is a folder: name a file to write")
    if belongs_to_a_project(out.resolve()):
        raise InputError(f"{out} belongs to the project that it is in: name another file")
    if not out.exists():
        output_folder(out.parent)
    texts = (file for event in ledger.events.values() for file in event.detail.get("files", ()))
    if out.is_file() and [name_of(out), digest(out)] in texts:
        raise InputError(f"{out} is one of the project's texts: name another file")
    if is_still_out(ledger, out) and not ledger.kinds_of(digest(out)):
        raise InputError(
            f"{out} is an earlier batch with changes that were never imported: "
            "teach it first, delete it, or name another file"
        )


def is_still_out(ledger: Ledger, file: Path) -> bool:
    """Whether a batch went out under this name, and has not all come back."""
    names = {batch.file for batches in ledger.out.values() for batch in batches}
    return _has_content(file) and name_of(file) in names


def write_batch(
    ledger: Ledger, batch: Sequence[Offer], annotator: str | None, format: str, out: Path
) -> None:
    _make_way(ledger, out, format)
    about = {"annotator": annotator} if annotator else {}
    if format != "jsonl":
        # Label Studio goes on showing only the "model version" of the first batch that it got.
        source = next((offer.source for offer in batch if offer.source), "guide")
        by, sentences = (
            "lightdal" if format == "label-studio" else source,
            [o.sentence for o in batch],
        )
        write_rows(sentences, format, out, by, {sentence.id: about for sentence in sentences})
        return
    # Here `tags` and `spans` always mean labels, so a right suggestion can be confirmed too.
    with replacing(out) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.writelines(as_json(_row(offer) | about) + "\n" for offer in batch)


def write_review(
    store: Store, found: Sequence[Record], detail: Mapping[str, str], format: str, out: Path
) -> None:
    """The rows name their review, whose event therefore comes first."""
    with write_lock(store.folder), store.transaction():
        ledger = Ledger().updated(store)
        require_writable(ledger, out)
        _make_way(ledger, out, format)
        about = {}
        for record in found:
            more = {"review": ledger.last + 1, "reason": record.reason}
            if format == "jsonl" and record.suggestion not in (None, record.sentence.tags):
                more["suggested"] = _suggested(record.sentence, record.suggestion, "tagger")
            about[record.sentence.id] = more | _answers(record, format)
        write_rows([record.sentence for record in found], format, out, None, about)
        event = add_event(store, "review", out.name, detail, file=out)
        store.insert("sent", [(event, record.number) for record in found])


def export(store: Store, ledger: Ledger, out: Path, format: str | None) -> int:
    format, found = format_for(out, format), records(store, ledger, sorted(ledger.labelled))
    require_writable(ledger, out)
    _make_way(ledger, out)
    about: dict[str | None, dict[str, Any]] = {}
    for record in found:
        more = {"annotator": record.annotator, "unchecked": list(record.unchecked)}
        about[record.sentence.id] = {k: x for k, x in more.items() if x} | _answers(record, format)
    written = write_rows([record.sentence for record in found], format, out, None, about)
    log.info("Wrote %s to %s as %s", counted(written, "sentence"), out, format)
    for label in ledger.tagset.labels:
        if old := sum(label in record.unchecked for record in found):
            log.warning(
                "%s of them were answered before %s was added, and may hold it unmarked. "
                "`lightdal review --label` offers them.",
                *(f"{old:,}", label),
            )
    if disputed := sum(record.disputed for record in found):
        log.warning(
            "%s of them are disputed, and have the latest answer's tags. "
            "`lightdal review --disputed` settles them.",
            f"{disputed:,}",
        )
    with suppress(OSError):  # Labels get out even of a read-only folder.
        add_event(store, "export", out.name, file=out)
    return written


def _answers(record: Record, format: str) -> dict[str, Any]:
    if len(record.answers) < 2 or format != "jsonl":
        return {}
    each = [{"annotator": name, "tags": tags} for name, tags in record.answers.items()]
    return {"answers": each, "disputed": record.disputed}


def _row(offer: Offer) -> dict[str, object]:
    sentence = offer.sentence
    row: dict[str, object] = {"id": sentence.id, "text": sentence.text, "tokens": sentence.tokens}
    if sentence.tags:
        row["suggested"] = _suggested(sentence, sentence.tags, offer.source)
    if sentence.document is not None:
        row |= {"document": sentence.document, "start": sentence.start}
    return row


def _suggested(sentence: Sentence, tags: Tags | None, by: str | None) -> dict[str, object]:
    spans = [span._asdict() for span in replace(sentence, tags=tags).spans()]
    return {"by": by, "tags": tags, "spans": spans}


def _make_way(ledger: Ledger, out: Path, format: str | None = None) -> None:
    """Anything but the project's own output, unchanged or taught since, may be somebody's work."""
    if format == "label-studio":
        log.info(
            "Label Studio's labelling config is in %s", write_config(ledger.tagset.labels, out)
        )
    written = (event for event in ledger.events.values() if event.kind != "teach")
    own = any(event.file == name_of(out) for event in written) if _has_content(out) else False
    if _has_content(out) and not (own and ledger.kinds_of(digest(out))):
        _keep_a_copy(out)


def _keep_a_copy(out: Path) -> None:
    names = (Path(f"{out.resolve()}.{n}.bak") for n in count(1))
    with replacing(backup := next(path for path in names if not path.exists())) as draft:
        shutil.copy2(out, draft)
    log.info("What %s held is kept as %s", out, backup)


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def write_config(labels: Sequence[str], out: Path) -> Path:
    path, config = out.with_name(f"{out.stem}.config.xml"), label_studio_config(labels)
    if _has_content(path) and path.read_bytes() != config.encode():
        _keep_a_copy(path)
    with replacing(path) as draft:
        draft.write_bytes(config.encode())
    return path
