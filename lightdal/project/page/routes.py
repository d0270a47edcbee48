"""What the page can ask. Each route takes a JSON object and returns one; they are internal."""

import base64
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lightdal.corpus import FORMATS, read_corpus
from lightdal.errors import InputError, require_choice, require_range
from lightdal.project.answering import number_of
from lightdal.project.offers import Offer
from lightdal.project.page.wire import (
    NAME_CHARACTERS,
    NOTE_CHARACTERS,
    Body,
    Json,
    context_json,
    offer_json,
    record_json,
    sentence_json,
)
from lightdal.project.review import Record, records
from lightdal.project.workspace import NothingNew, Workspace

NEIGHBOURS = 3
MOST_ROWS = 5000
TRIAL_CHARACTERS = 20_000


@dataclass
class Desk:
    space: Workspace
    title: str
    identity: str
    choose: Callable[..., list[Offer]]


Handler = Callable[[Desk, Body], Json]
ROUTES: dict[str, Handler] = {}


def route(handler: Handler) -> Handler:
    ROUTES[handler.__name__] = handler
    return handler


@route
def project(desk: Desk, body: Body) -> Json:
    return {
        "title": desk.title,
        "identity": desk.identity,
        "counts": desk.space.counts(),
        **news(desk, body),
    }


@route
def news(desk: Desk, body: Body) -> Json:
    """What the Label view needs of the project. Unlike the counts, it is quick at any size."""
    ledger = desk.space.ledger
    descriptions = ledger.labels.descriptions
    return {
        "labels": [
            {"name": name, "description": descriptions.get(key)}
            for name, key in ledger.labels.keys.items()
        ],
        "tally": {"labelled": len(ledger.labelled), "encoded": desk.space.encoded},
    }


@route
def offer(desk: Desk, body: Body) -> Json:
    """The sentence that this person holds, or else a new one. So asking twice takes only one."""
    space, name = desk.space, body.annotator
    if not (offers := space.held(name) or desk.choose(annotator=name)):
        return {"offer": None, **news(desk, body)}
    around = _around(desk, _stored(desk, offers[0].sentence.id))
    return {"offer": offer_json(offers[0]) | around, **news(desk, body)}


@route
def answer(desk: Desk, body: Body) -> Json:
    sentence = body.answer_to(_stored(desk, body.need("id", str)).sentence)
    require_range("milliseconds", milliseconds := body.get("milliseconds", int) or 0, 0, 10**9)
    settles, seconds = bool(body.get("settles", bool)), milliseconds / 1000 or None
    return {
        "change": desk.space.submit([sentence], seconds=seconds, settles=settles, **body.signed)
    }


@route
def flag(desk: Desk, body: Body) -> Json:
    note = body.text("note", NOTE_CHARACTERS)
    return {"change": desk.space.flag(body.need("id", str), note, **body.signed)}


@route
def undo(desk: Desk, body: Body) -> Json:
    return {"change": desk.space.undo(body.need("change", int), **body.signed).id}


@route
def leave(desk: Desk, body: Body) -> Json:
    desk.space.release(body.annotator)
    return {}


@route
def trail(desk: Desk, body: Body) -> Json:
    """This person's latest answers that stand, oldest first, for going back."""
    name = body.annotator
    own = [c for c in desk.space.history() if c.kind == "answer" and c.annotator == name]
    steps = [c for c in own if len(c.sentences) == 1 and not c.undone][-MOST_ROWS:]
    return {"trail": [{"change": c.id, "id": c.sentences[0]} for c in steps]}


@route
def record(desk: Desk, body: Body) -> Json:
    found = _stored(desk, body.need("id", str))
    return record_json(found) | _around(desk, found)


@route
def search(desk: Desk, body: Body) -> Json:
    limit = _limit(body)
    hits = desk.space.search(_term(body), limit=limit + 1)
    shown = [
        {"sentence": sentence_json(hit.sentence), "start": hit.start, "end": hit.end}
        for hit in hits[:limit]
    ]
    return {"hits": shown, "more": len(hits) > limit}


@route
def similar(desk: Desk, body: Body) -> Json:
    return {"words": desk.space.similar(_term(body))}


@route
def mark(desk: Desk, body: Body) -> Json:
    places = [(place.need("id", str), *place.place()) for place in body.each("places")]
    return {"change": desk.space.mark(places, body.get("label", str), **body.signed)}


@route
def review(desk: Desk, body: Body) -> Json:
    limit, kind = _limit(body), body.get("kind", str)
    found = desk.space.review(
        suspect=kind == "suspect",
        disputed=kind == "disputed",
        flagged=kind == "flagged",
        label=body.get("label", str),
        annotator=body.get("annotator", str),
        search=body.text("term", NOTE_CHARACTERS),
        budget=limit + 1,
    )
    return {"records": list(map(record_json, found[:limit])), "more": len(found) > limit}


@route
def status(desk: Desk, body: Body) -> Json:
    return desk.space.status()


@route
def history(desk: Desk, body: Body) -> Json:
    """Newest first. Holding and releasing sentences is left out, and answers if asked."""
    limit, hidden = _limit(body), {"select", "release"}
    hidden |= set() if body.get("answers", bool) else {"answer", "flag"}
    changes = [change for change in reversed(desk.space.history()) if change.kind not in hidden]
    shown = [change._replace(sentences=())._asdict() for change in changes[:limit]]
    return {"changes": shown, "more": len(changes) > limit}


@route
def relabel(desk: Desk, body: Body) -> Json:
    """`old` alone drops a label, `new` alone adds one, and both rename, merge or describe it."""
    old, new = body.get("old", str), body.text("new", NAME_CHARACTERS)
    described = new and body.get("description", str) is not None
    change = desk.space.relabel(
        add=[new] if new and not old else [],
        drop=[old] if old and not new else [],
        rename={old: new} if old and new and old != new else {},
        describe={new: body.text("description", NOTE_CHARACTERS) or ""}
        if described and new
        else {},
        annotator=body.annotator,
    )
    return {"change": change}


@route
def add(desk: Desk, body: Body) -> Json:
    """A file in any format that `lightdal add` reads. Pasted text comes as one too."""
    name = Path(body.text("file", 2 * NAME_CHARACTERS) or "").name
    before = desk.space.counts()["sentences"]
    with tempfile.TemporaryDirectory() as folder:
        try:
            Path(folder, name).write_bytes(base64.b64decode(body.need("content", str)))
            sentences = read_corpus(Path(folder, name))
        except (ValueError, OSError) as error:
            raise InputError(str(error).replace(f"{folder}/", "")) from None
    try:
        change = desk.space.add(sentences, annotator=body.annotator)
    except NothingNew:
        change = None
    added = desk.space.counts()["sentences"] - before
    return {"change": change, "read": len(sentences), "added": added}


@route
def export(desk: Desk, body: Body) -> Json:
    require_choice("format", format := body.need("format", str), FORMATS)
    with tempfile.TemporaryDirectory() as folder:
        count = desk.space.export(out := Path(folder, "download"), format=format)
        return {"count": count, "content": out.read_bytes().decode()}


@route
def tag(desk: Desk, body: Body) -> Json:
    text = body.text("text", TRIAL_CHARACTERS)
    return {"sentences": list(map(sentence_json, desk.space.tag(text) if text else []))}


def _stored(desk: Desk, id: str | None) -> Record:
    """Without the suggestion, which takes milliseconds."""
    store, ledger = desk.space.store, desk.space.ledger
    return records(store, ledger, [number_of(store, ledger, str(id))])[0]


def _around(desk: Desk, record: Record) -> Json:
    near = context_json(*desk.space.context(str(record.sentence.id), NEIGHBOURS))
    return near | {"note": record.note, "unchecked": record.unchecked}


def _limit(body: Body) -> int:
    require_range("limit", limit := body.need("limit", int), 1, MOST_ROWS)
    return limit


def _term(body: Body) -> str:
    if (term := body.text("term", NOTE_CHARACTERS)) is None:
        raise InputError("give a word to search for")
    return term
