"""Prodigy's JSON Lines: rows of spans, each with an answer."""

from lightdal.corpus.formats import fields, jsonl
from lightdal.corpus.formats.fields import Record, Records
from lightdal.corpus.formats.passages import Passage
from lightdal.corpus.limits import brief
from lightdal.corpus.offsets import CHARACTERS
from lightdal.corpus.row import Status
from lightdal.corpus.source import Source
from lightdal.errors import InputError

ANSWERS = ("accept", "reject", "ignore")
NO_LABELS: dict[str | None, Status] = {"reject": "rejected", "ignore": "skipped"}
SPAN_VIEWS = ("ner", "ner_manual", "spans", "spans_manual", "pos", "pos_manual")
MIXED_VIEWS = (None, "blocks", "review", "relations")
ASIDE = {"answer", "versions", "options", "accept", "relations", "suggested"}


def recognise(record: Record) -> bool:
    return record.get("answer") in ANSWERS or "_task_hash" in record or "_view_id" in record


def read(records: Records, source: Source) -> list[Passage]:
    passages = jsonl.read([(where, _accepted(r, where, source)) for where, r in records], source)
    for passage, (where, record) in zip(passages, records, strict=True):
        answer = record.get("answer")
        if answer is not None and answer not in ANSWERS:
            raise InputError(f"{where}: the answer {brief(answer)} is none of {', '.join(ANSWERS)}")
        passage.annotator = fields.name_of(record.get("_annotator_id") or record.get("_session_id"))
        passage.counting = passage.counting or CHARACTERS
        if not _asks_for_spans(record):
            source.notes.add("answers that are not about spans, read as unlabelled", where)
            answer = None
        if answer != "accept" or source.options.text_only:
            passage.mentions = passage.tags = None
            passage.status = NO_LABELS.get(answer)
        elif record.get("_is_binary", record.get("_view_id") == "ner"):
            # Binary teaching asks about one span, and says nothing of the other tokens.
            passage.rest = None
            source.notes.add("binary answers, whose other tokens are unknown", where)
        elif passage.mentions is None and passage.tags is None:
            passage.mentions = []
    return passages


def _accepted(record: Record, where: str, source: Source) -> Record:
    """Without the spans that were turned down, and what else is no answer about spans."""
    kept = {key: value for key, value in record.items() if key not in ASIDE}
    if given := fields.expect(record.get("spans") or [], list, "spans", where):
        kept["spans"] = spans = [
            span
            for span in given
            if not isinstance(span, dict) or span.get("answer", "accept") == "accept"
        ]
        source.notes.add("spans that were not accepted left out", where, len(given) - len(spans))
    return kept


def _asks_for_spans(record: Record) -> bool:
    """A classification may show spans, but only to draw the eye."""
    view = record.get("_view_id")
    if view not in MIXED_VIEWS:
        return view in SPAN_VIEWS
    if "label" in record and "tokens" not in record:
        return False
    return "spans" in record or "tokens" in record or not {"accept", "options"} & record.keys()
