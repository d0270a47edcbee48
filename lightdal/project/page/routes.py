"""What the page can ask. Each route takes a JSON object and returns one; they are internal."""

import base64
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lightdal.corpus import FORMATS, read_corpus
from lightdal.errors import InputError, require_choice, require_range
from lightdal.project.learning.offers import Offer
from lightdal.project.learning.review import Record, records
from lightdal.project.page.wire import (
    Body,
    Json,
    context_json,
    offer_json,
    record_json,
    sentence_json,
    spans_json,
)
from lightdal.project.record import holds
from lightdal.project.record.answering import LONGEST_NAME, number_of
from lightdal.project.record.answers import Answer
from lightdal.project.workspace import LONGEST_NOTE, NothingNew, Workspace

NEIGHBOURS = 3
MOST_ROWS = 5000
TRIAL_CHARACTERS = 20_000


@dataclass
class Site:
    space: Workspace
    title: str
    identity: str
    choose: Callable[..., list[Offer]]


class Overtaken(InputError):
    """The page showed a sentence as it was before its latest answer."""


Handler = Callable[[Site, Body], Json]
ROUTES: dict[str, Handler] = {}


def route(handler: Handler) -> Handler:
    ROUTES[handler.__name__] = handler
    return handler


@route
def project(site: Site, body: Body) -> Json:
    return {
        "title": site.title,
        "identity": site.identity,
        "counts": site.space.counts(),
        **news(site, body),
    }


@route
def news(site: Site, body: Body) -> Json:
    """What the Label view needs of the project. Unlike the counts, it is quick at any size."""
    ledger = site.space.ledger
    descriptions = ledger.labels.descriptions
    return {
        "labels": [
            {"name": name, "description": descriptions.get(key)}
            for name, key in ledger.labels.keys.items()
        ],
        "former": [pair for pair in ledger.labels.spellings.items() if pair[0] != pair[1]],
        "tally": {"labelled": len(ledger.labelled), "encoded": site.space.encoded},
    }


@route
def offer(site: Site, body: Body) -> Json:
    """The sentence that this person holds, or else a new one. So asking twice takes only one."""
    space, name, seen = site.space, body.annotator, site.space.ledger.last
    if not (offers := space.held(name) or site.choose(annotator=name)):
        return {"offer": None, **news(site, body)}
    around = _around(site, _stored(site, offers[0].sentence.id))
    return {"offer": offer_json(offers[0]) | around | {"seen": seen}, **news(site, body)}


@route
def answer(site: Site, body: Body) -> Json:
    """`seen` is the project's latest change when the page was given the sentence."""
    found = _stored(site, body.need("id", str))
    sentence = body.answer_to(found.sentence)
    require_range("milliseconds", milliseconds := body.get("milliseconds", int) or 0, 0, 10**9)
    settles, seconds = bool(body.get("settles", bool)), milliseconds / 1000 or None
    if (seen := body.get("seen", int)) is not None and not _is_repeated(site, body):
        rivals = _answers(site, found.number, None if settles else body.annotator)
        if any(each.event > seen and None not in (each.tags or ()) for each in rivals):
            raise Overtaken("it was answered meanwhile, elsewhere. That answer stands.")
    return {
        "change": site.space.submit([sentence], seconds=seconds, settles=settles, **body.signed)
    }


@route
def flag(site: Site, body: Body) -> Json:
    note = body.text("note", LONGEST_NOTE)
    return {"change": site.space.flag(body.need("id", str), note, **body.signed)}


@route
def undo(site: Site, body: Body) -> Json:
    return {"change": site.space.undo(body.need("change", int), **body.signed).id}


@route
def leave(site: Site, body: Body) -> Json:
    site.space.release(body.annotator)
    return {}


@route
def trail(site: Site, body: Body) -> Json:
    """This person's latest answers that stand, oldest first, for going back."""
    name, ledger = body.annotator, site.space.ledger
    own = (
        e for e in ledger.in_force("answer") if e.annotator == name and len(e.detail["ids"]) == 1
    )
    rulings = {a.event for each in ledger.standing.values() for a in each.answers if a.settles}
    steps = [{"change": e.number, "id": e.detail["ids"][0]} for e in own if e.number not in rulings]
    return {"trail": steps[-MOST_ROWS:]}


@route
def stay(site: Site, body: Body) -> Json:
    """A page that is in use keeps its sentence."""
    now, query = time.time(), "UPDATE holds SET until = ? WHERE annotator = ? AND until > ?"
    site.space.store.sql(query, now + holds.SECONDS, body.annotator, now)
    return {}


@route
def record(site: Site, body: Body) -> Json:
    seen, found = site.space.ledger.last, _stored(site, body.need("id", str))
    own = [each.tags for each in _answers(site, found.number, body.annotator) if not each.settles]
    more = {"seen": seen, "own": spans_json(own[-1] if own else None)}
    return record_json(found) | _around(site, found) | more


@route
def search(site: Site, body: Body) -> Json:
    limit = _limit(body)
    hits = site.space.search(_term(body), limit=limit + 1)
    shown = [
        {"sentence": sentence_json(hit.sentence), "start": hit.start, "end": hit.end}
        for hit in hits[:limit]
    ]
    return {"hits": shown, "more": len(hits) > limit}


@route
def similar(site: Site, body: Body) -> Json:
    return {"words": [x for x in site.space.similar(_term(body)) if any(map(str.isalpha, x))]}


@route
def mark(site: Site, body: Body) -> Json:
    places = [(place.need("id", str), *place.place()) for place in body.each("places")]
    return {"change": site.space.mark(places, body.get("label", str), **body.signed)}


@route
def review(site: Site, body: Body) -> Json:
    limit, kind, seen = _limit(body), body.get("kind", str), site.space.ledger.last
    found = site.space.review(
        suspect=kind == "suspect",
        disputed=kind == "disputed",
        flagged=kind == "flagged",
        label=body.get("label", str),
        annotator=body.get("annotator", str),
        search=body.text("term", LONGEST_NOTE),
        budget=limit + 1,
    )
    shown = [record_json(each) | {"seen": seen} for each in found[:limit]]
    return {"records": shown, "more": len(found) > limit}


@route
def status(site: Site, body: Body) -> Json:
    return site.space.status()


@route
def history(site: Site, body: Body) -> Json:
    """Newest first. Holding and releasing sentences is left out, and answers if asked."""
    limit, hidden = _limit(body), {"select", "release"}
    hidden |= set() if body.get("answers", bool) else {"answer", "flag"}
    changes = [change for change in reversed(site.space.history()) if change.kind not in hidden]
    shown = [vars(change) | {"sentences": ()} for change in changes[:limit]]
    return {"changes": shown, "more": len(changes) > limit}


@route
def relabel(site: Site, body: Body) -> Json:
    """`old` alone drops a label, `new` alone adds one, and both rename, merge or describe it."""
    old, new = body.get("old", str), body.text("new", LONGEST_NAME)
    described = new and body.get("description", str) is not None
    change = site.space.relabel(
        add=[new] if new and not old else [],
        drop=[old] if old and not new else [],
        rename={old: new} if old and new and old != new else {},
        describe={new: body.text("description", LONGEST_NOTE) or ""} if described and new else {},
        annotator=body.annotator,
    )
    return {"change": change}


@route
def add(site: Site, body: Body) -> Json:
    """A file in any format that `lightdal add` reads. Pasted text comes as one too."""
    name = Path(body.text("file", LONGEST_NAME) or "").name
    if name in ("", ".."):
        raise InputError("the file has no name")
    before = site.space.counts()["sentences"]
    with tempfile.TemporaryDirectory() as folder:
        try:
            Path(folder, name).write_bytes(base64.b64decode(body.need("content", str)))
            sentences = read_corpus(Path(folder, name))
        except (ValueError, OSError) as error:
            raise InputError(str(error).replace(f"{folder}/", "")) from None
    try:
        change = site.space.add(sentences, annotator=body.annotator)
    except NothingNew:
        change = None
    added = site.space.counts()["sentences"] - before
    return {"change": change, "read": len(sentences), "added": added}


@route
def export(site: Site, body: Body) -> Json:
    require_choice("format", format := body.need("format", str), FORMATS)
    with tempfile.TemporaryDirectory() as folder:
        count = site.space.export(out := Path(folder, "download"), format=format)
        return {"count": count, "content": out.read_bytes().decode()}


@route
def tag(site: Site, body: Body) -> Json:
    text = body.text("text", TRIAL_CHARACTERS)
    return {"sentences": list(map(sentence_json, site.space.tag(text) if text else []))}


def _stored(site: Site, id: str | None) -> Record:
    """Without the suggestion, which takes milliseconds."""
    store, ledger = site.space.store, site.space.ledger
    return records(store, ledger, [number_of(store, ledger, str(id))])[0]


def _answers(site: Site, number: int, name: str | None) -> list[Answer]:
    """Those in force, of this person or else of everybody."""
    standing = site.space.ledger.standing.get(number)
    return [a for a in standing.answers if name in (None, a.annotator)] if standing else []


def _is_repeated(site: Site, body: Body) -> bool:
    return bool(site.space.store.value("SELECT 1 FROM events WHERE key = ?", body.signed["key"]))


def _around(site: Site, record: Record) -> Json:
    near = context_json(*site.space.context(str(record.sentence.id), NEIGHBOURS))
    return near | {"note": record.note, "unchecked": record.unchecked}


def _limit(body: Body) -> int:
    require_range("limit", limit := body.need("limit", int), 1, MOST_ROWS)
    return limit


def _term(body: Body) -> str:
    if (term := body.text("term", LONGEST_NOTE)) is None:
        raise InputError("give a word to search for")
    return term
