"""`teach`: all of a file or none of it, with the tagger's score before and after."""

import logging
from dataclasses import replace
from pathlib import Path

from lightdal.corpus import read_rows
from lightdal.corpus.notes import Notes
from lightdal.corpus.options import Options
from lightdal.errors import InputError
from lightdal.project.exchange.authorship import Authorship
from lightdal.project.exchange.claims import Reading
from lightdal.project.exchange.news import Hearing
from lightdal.project.exchange.teaching import Import, Lesson, report
from lightdal.project.learning.status import score_of
from lightdal.project.loaded import Loaded
from lightdal.project.record.folder import write_lock
from lightdal.project.record.history import add_event
from lightdal.project.record.ledger import Ledger
from lightdal.screen import counted

log = logging.getLogger(__name__)


def teach(
    space: Loaded,
    file: Path,
    options: Options,
    annotator: str | None,
    *,
    confirmed: bool,
    skip_unknown: bool,
    dry_run: bool,
    force: bool,
) -> Lesson:
    store = space.store
    rows, notes = read_rows(file, replace(options, labels=tuple(space.ledger.labels.spellings)))

    def heard(ledger: Ledger) -> Import:
        reading = Reading(store, ledger, rows, Notes(), confirmed, skip_unknown)
        return Import(Hearing(reading, Authorship(ledger, reading.claims(), file, annotator)))

    model = space.model()
    plan, before = heard(model.ledger), space.heads(model).delivered
    alarm = None if force else plan.alarm(model, before)
    if alarm and not dry_run:
        raise InputError(
            f"{file} looks like a mistake: {alarm}. Nothing was imported. --dry-run shows what "
            "would change, and --force imports it all the same."
        )
    if not dry_run:
        with write_lock(store.folder), store.transaction():
            plan = plan if (ledger := space.ledger) is model.ledger else heard(ledger)
            _keep(plan, file)
    lesson = plan.lesson()
    lesson.notes = [*notes, *lesson.notes, *[f"it needs --force, since {alarm}"] * bool(alarm)]
    report(lesson, dry_run=dry_run)
    last = (claims[-1] for claims in plan.hearing.authors.claims.values())
    anonymous = not any(c.exported or c.review or plan.hearing.authors.of(c) for c in last)
    if lesson.corrections and anonymous and not (dry_run or plan.hearing.authors.unmarked_review):
        log.info("If the file is another person's work, undo this and teach it with --annotator.")
    after = replace(model, ledger=plan.after) if dry_run else space.renew()
    if after.basis == model.basis and (now := score_of(after, space.heads(after).delivered)):
        then = score_of(after, before) if model.informed else None
        lesson.f1_before, lesson.f1_after = then["score"] if then else 0.0, now["score"]
        log.info(
            "F1 on the evaluation sample: %.1f before, %.1f after (%.1f to %.1f)",
            *(100 * x for x in (lesson.f1_before, now["score"], now["low"], now["high"])),
        )
    else:
        log.info("There is no F1 before or after: the evaluation sample has no labelled entity yet")
    return lesson


def _keep(plan: Import, file: Path) -> None:
    authors, store = plan.hearing.authors, plan.hearing.reading.store
    answers = [answer for news in plan.news.values() for answer in news]
    if answers or not authors.repeated:
        names = {answer.annotator for answer in answers}
        summary = f"{counted(len(answers), 'answer')} from {file.name}"
        who = names.pop() if len(names) == 1 else authors.annotator
        detail = {"aliases": authors.aliases} if authors.aliases else None
        event = add_event(store, "teach", summary, detail, annotator=who, file=file)
        authors.ledger.add_answers(store, event, answers)
