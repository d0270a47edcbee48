"""Asking a project's guides about its sentences."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from filelock import FileLock, Timeout

from lightdal.active import Budget
from lightdal.corpus import Bools, Ints, TagSet
from lightdal.errors import InputError
from lightdal.leaqi.guides import Guide, suggestions
from lightdal.leaqi.guides.base import Foreign
from lightdal.leaqi.guides.chat import REPLIES, ChatModel, ChatSettings
from lightdal.leaqi.guides.named import lasting_form, open_guide
from lightdal.project.learning.evaluation import judges
from lightdal.project.learning.model import Model
from lightdal.project.record.answers import EXPERT
from lightdal.project.record.labelset import respelled
from lightdal.project.record.ledger import Ledger
from lightdal.project.record.panel import Member, Panel, add_advice
from lightdal.project.record.store import Store

log = logging.getLogger(__name__)
BACKLOG = 100
"""At a time, a slow guide is asked about so many answered sentences, and as many of the sample."""


def catch_up(store: Store, ledger: Ledger, panel: Panel, *, slow_too: bool) -> None:
    """Ask all but chat models about every sentence that they have not seen."""
    for member in panel.members:
        if "chat" not in member.about and (slow_too or not member.about["slow"]):
            _ask(store, ledger, member, np.flatnonzero(ledger.text.active & ~member.asked))


def pending(model: Model) -> list[Member]:
    """The slow guides that have sentences left to see, and may still be asked."""
    slow = (each for each in model.panel.members if each.about["slow"])
    left = (each for each in slow if (model.ledger.text.active & ~each.asked).any())
    return [each for each in left if "chat" not in each.about or each.requests_left]


def ask_ahead(
    model: Model,
    taken: Bools,
    budget: Budget,
    rank: Callable[[Bools, Budget], Ints],
    *,
    quiet: bool,
) -> bool:
    """Ask the slow guides about what matters most, and say whether that worked.

    First come the sentences that `rank` wants: enough for the budget, and once there are answers
    as many again, so that the person is spared those that the guide has right. Then come the
    answered ones, which show where it errs. In a sitting, all this is `quiet` and in small steps.
    """
    ledger, worked = model.ledger, True
    costs, answered = budget.costs(ledger.text.lengths), model.examples.numbers
    for member in pending(model):
        spare = budget.total + costs[answered] @ member.asked[answered] if len(answered) else 0
        ready, done = costs @ (member.asked & ~taken), taken | member.asked
        short = min(int(budget.total + spare - ready), 2 * budget.total)
        parts = [rank(done, Budget(short, budget.unit))] if short > 0 and not done.all() else []
        parts += [x[~member.asked[x]][-BACKLOG:] for x in (answered, judges(ledger))]
        numbers = np.concatenate(parts)[: budget.total if quiet else None]
        worked &= _ask(model.store, ledger, member, numbers, quiet=quiet)
    return worked


def ask_about(model: Model, numbers: Sequence[int]) -> None:
    for member in pending(model):
        new = np.array([number for number in numbers if not member.asked[number]], int)
        _ask(model.store, model.ledger, member, new)


def unseen(model: Model, taken: Bools, budget: Budget) -> Bools:
    """`taken`, and what the slow guides have yet to see, unless that leaves too little."""
    narrowed = np.any([taken, *(~each.asked for each in pending(model))], axis=0)
    enough = budget.costs(model.ledger.text.lengths) @ ~narrowed >= budget.total
    return narrowed if enough else taken


def announce(store: Store, ledger: Ledger, panel: Panel) -> None:
    """For a sitting, in which chat models are asked in the background."""
    for member in panel.members:
        if "chat" in member.about and member.requests_left:
            log.warning("%s", chat_of(store, ledger, member).terms(examples=True))


def _ask(
    store: Store, ledger: Ledger, member: Member, numbers: Ints, *, quiet: bool = False
) -> bool:
    """A guide that fails abstains, and stops nobody's work."""
    if not len(numbers):
        return True
    try:
        if "chat" in member.about:
            return _ask_in_turn(store, ledger, member.name, numbers, quiet)
        keys = ledger.labels.keys | member.spellings(ledger.labels)
        spec, tagset = member.about["spec"], TagSet(tuple(keys))
        if not (spec and lasting_form(spec, tagset)):  # Whoever wrote the store, it runs no code.
            raise InputError("it is not kept in the project")
        guide = (_kept_open if member.about["slow"] else open_guide)(spec, tagset)
        theirs = guide.tagset if isinstance(guide, Foreign) else tagset
        said = suggestions(guide, store.words(numbers), theirs)
    except InputError as error:
        log.warning(
            "The guide %s cannot be asked: %s\nMend that, or `lightdal add --guide` it again.",
            *(member.name, error),
        )
        return False
    tags = theirs.names if isinstance(guide, Foreign) else respelled(theirs.names, keys)
    add_advice(store, member.event.number, numbers, said, tags)
    return True


def _ask_in_turn(store: Store, ledger: Ledger, name: str, numbers: Ints, quiet: bool) -> bool:
    """One asker at a time, who first reads what the others have spent. A sitting does not wait."""
    lock = FileLock(store.folder / REPLIES / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if quiet:
            return True
        log.info("Waiting for another command that is asking a chat model")
        lock.acquire()
    try:
        ledger = ledger.updated(store)
        member = Panel().updated(store, ledger).named(name)
        return member is None or _ask_chat(store, ledger, member, numbers, quiet)
    finally:
        lock.release()


def _ask_chat(store: Store, ledger: Ledger, member: Member, numbers: Ints, quiet: bool) -> bool:
    """The sample's answers are never examples, since they judge the guide."""
    chat, sentences = chat_of(store, ledger, member), store.sentences(numbers)
    shown = [
        n
        for n, now in ledger.labelled.items()
        if set(now.origins) == {EXPERT} and not now.unchecked and n not in ledger.sampled
    ]
    answers = [
        replace(each, tags=ledger.labelled[n].tags)
        for n, each in zip(shown, store.sentences(shown), strict=True)
    ]
    stored, tags = Counter(member.counts), respelled(ledger.tagset.names, ledger.labels.keys)

    def record(replied: Ints = numbers[:0]) -> None:
        said, spent = suggestions(chat, store.words(replied), ledger.tagset), chat.counts - stored
        if spent or len(replied):
            add_advice(store, member.event.number, replied, said, tags, spent)
            stored.update(spent)

    try:
        chat.ask(sentences, answers, quiet=quiet, after_round=record)
    finally:  # What was paid for counts, even after Ctrl-C.
        silent = {each.tokens for each in chat.unasked(sentences)}
        replied = np.array([each.tokens not in silent for each in sentences])
        record(numbers[replied])
    if chat.counts["requests"] >= chat.settings.requests:
        log.warning(
            "%s has reached its cap. For more: lightdal add DIR --guide %s,requests=N",
            *(chat.settings.model, member.name),
        )
    news = chat.counts - member.counts
    return bool(news["answered"] or (replied.any() and not news))


def chat_of(store: Store, ledger: Ledger, member: Member) -> ChatModel:
    described = member.descriptions(ledger.labels)
    settings = replace(ChatSettings(**member.about["chat"]), descriptions=described)
    chat = ChatModel(settings, ledger.tagset, store.folder / REPLIES)
    chat.counts = Counter(member.counts)
    return chat


@lru_cache(maxsize=4)
def _kept_open(spec: str, tagset: TagSet) -> Guide:
    return open_guide(spec, tagset)
