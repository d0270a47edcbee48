"""Giving a project guides, and asking them about its sentences."""

import logging
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from functools import lru_cache

import numpy as np

from lightdal.active import Budget
from lightdal.corpus import Bools, Ints, TagSet
from lightdal.corpus.sentence import Tags
from lightdal.encoders import Words
from lightdal.errors import InputError
from lightdal.leaqi.guides import Guide, suggestions
from lightdal.leaqi.guides.advice import Advice, labels_of
from lightdal.leaqi.guides.base import Foreign
from lightdal.leaqi.guides.chat import ChatModel, ChatSettings
from lightdal.leaqi.guides.labelled_file import LabelledFile
from lightdal.leaqi.guides.named import Guides, lasting_form, named_guides, open_guide
from lightdal.leaqi.guides.public_model import PublicModel
from lightdal.leaqi.guides.tagged import Column, Reread, TaggerGuide
from lightdal.progress import track
from lightdal.project.answers import EXPERT
from lightdal.project.evaluation import judges
from lightdal.project.history import add_event
from lightdal.project.labelset import respelled
from lightdal.project.ledger import Ledger
from lightdal.project.model import Model
from lightdal.project.panel import Member, Panel, add_advice
from lightdal.project.store import Store

log = logging.getLogger(__name__)
REPLIES = "replies"
SENTENCES_PER_ROW = 2048
BACKLOG = 100
"""At a time, a slow guide is asked about so many answered sentences, and as many of the sample."""
Opened = Mapping[str, tuple[Guide, str | None]]
"""By name, each guide and the form in which it can be opened again."""


def opened(
    guides: Guides, tagset: TagSet, pool: Words, reread: Reread | None, encoding: str | None
) -> Opened:
    """Whatever is wrong with them shows here, before anything is stored."""
    found: dict[str, tuple[Guide, str | None]] = {}
    for name, given in named_guides(guides).items():
        guide = open_guide(given, tagset, pool, reread, encoding)
        if isinstance(guide, Column):  # The project has merged and renumbered those sentences.
            guide = LabelledFile([sentence for part in guide.parts for sentence in part], {})
        elif isinstance(guide, ChatModel):
            name = f"llm:{guide.settings.model}@{guide.settings.url}"
        labels_of(name, guide, tagset)
        found[name] = guide, lasting_form(given, tagset)
    return found


def add_guides(store: Store, ledger: Ledger, guides: Opened) -> None:
    """The quick ones are asked about all the text at once, and the slow ones not yet."""
    keys, numbers = {**ledger.labels.keys, "O": "O"}, np.flatnonzero(ledger.text.active)
    for name, (guide, spec) in guides.items():
        theirs, table = labels_of(name, guide, ledger.tagset)
        own = {x: x for x in theirs.labels} if isinstance(guide, Foreign) else keys
        slow = isinstance(guide, ChatModel | PublicModel | TaggerGuide) and spec is not None
        about: dict[str, object] = {"name": name, "spec": spec, "slow": slow}
        about["table"] = {own[old]: new and keys[new] for old, new in table.items()}
        if isinstance(guide, ChatModel):
            described = {keys[label]: text for label, text in guide.settings.descriptions.items()}
            about["chat"] = asdict(replace(guide.settings, descriptions=described))
        asked = numbers[:0] if slow else numbers
        advice = Advice.of(name, guide, store.words(asked), ledger.tagset)
        with store.transaction():
            event = add_event(store, "guide", name, {"guide": about})
            add_advice(store, event, asked, advice.said, respelled(theirs.names, own))
        if mapping := advice.mapping():
            log.info("The labels of %s: %s.", name, mapping)
        if not slow and len(advice.answered) < len(numbers):
            say = log.info if len(advice.answered) else log.warning
            say(
                "%s has tags for %s of the %s sentences.",
                name,
                f"{len(advice.answered):,}",
                f"{len(numbers):,}",
            )
        if isinstance(guide, ChatModel):
            log.warning(
                "Nothing is sent until sentences are chosen. %s", guide.terms(examples=True)
            )


def catch_up(store: Store, ledger: Ledger, panel: Panel, *, slow_too: bool) -> None:
    """Ask all but chat models about every sentence that they have not seen."""
    for member in panel.members:
        new = np.flatnonzero(ledger.text.active & ~member.asked)
        if len(new) and "chat" not in member.about and (slow_too or not member.about["slow"]):
            for first in track(range(0, len(new), SENTENCES_PER_ROW), f"Asking {member.name}"):
                if not _ask(store, ledger, member, new[first : first + SENTENCES_PER_ROW]):
                    break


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
    answered ones, which show where it errs.
    """
    ledger, worked = model.ledger, True
    costs, answered = budget.costs(ledger.text.lengths), model.examples.numbers
    for member in pending(model):
        spare = budget.total + costs[answered] @ member.asked[answered] if len(answered) else 0
        short = int(budget.total + spare - costs @ (member.asked & ~taken))
        free = ~(taken | member.asked)
        short = min(short, 2 * budget.total)
        wanted = (
            rank(~free, Budget(short, budget.unit)) if short > 0 and free.any() else answered[:0]
        )
        backlog = (x[~member.asked[x]][-BACKLOG:] for x in (answered, judges(ledger)))
        numbers = np.concatenate([wanted, *backlog])
        worked &= _ask(
            model.store, ledger, member, numbers[: budget.total] if quiet else numbers, quiet=quiet
        )
    return worked


def ask_about(model: Model, numbers: Sequence[int]) -> None:
    for member in pending(model):
        _ask(
            model.store,
            model.ledger,
            member,
            np.array([n for n in numbers if not member.asked[n]], int),
        )


def unseen(model: Model, taken: Bools, budget: Budget) -> Bools:
    """`taken`, and what the slow guides have yet to see, unless that leaves too little."""
    narrowed = np.any([taken, *(~each.asked for each in pending(model))], axis=0)
    enough = budget.costs(model.ledger.text.lengths) @ ~narrowed >= budget.total
    return narrowed if enough else taken


def announce(store: Store, ledger: Ledger, panel: Panel) -> None:
    """For a sitting, in which chat models are asked in the background."""
    for member in panel.members:
        if "chat" in member.about and member.requests_left:
            log.warning("%s", _chat(store, ledger, member).terms(examples=True))


def _ask(
    store: Store, ledger: Ledger, member: Member, numbers: Ints, *, quiet: bool = False
) -> bool:
    """A guide that fails abstains, and stops nobody's work."""
    if not len(numbers):
        return True
    try:
        if "chat" in member.about:
            return _ask_chat(store, ledger, member, numbers, quiet)
        if not (spec := member.about["spec"]):
            raise InputError("it is not kept in the project")
        guide = (
            _reopened(spec, ledger.tagset)
            if member.about["slow"]
            else open_guide(spec, ledger.tagset)
        )
        theirs = guide.tagset if isinstance(guide, Foreign) else ledger.tagset
        said = suggestions(guide, store.words(numbers), theirs)
    except InputError as error:
        log.warning(
            "The guide %s cannot be asked: %s\nMend that, or `lightdal add --guide` it again.",
            *(member.name, error),
        )
        return False
    add_advice(store, member.event.number, numbers, said, _stored_tags(guide, ledger))
    return True


def _ask_chat(store: Store, ledger: Ledger, member: Member, numbers: Ints, quiet: bool) -> bool:
    """The sample's answers are never examples, since they judge the guide."""
    chat, sentences = _chat(store, ledger, member), store.sentences(numbers)
    shown = [
        n
        for n, now in ledger.labelled.items()
        if set(now.origins) == {EXPERT} and not now.unchecked and n not in ledger.sampled
    ]
    answers = [
        replace(each, tags=ledger.labelled[n].tags)
        for n, each in zip(shown, store.sentences(shown), strict=True)
    ]
    try:
        chat.ask(sentences, answers, quiet=quiet)
    finally:  # What was paid for counts, even after Ctrl-C.
        silent = {each.tokens for each in chat.unasked(sentences)}
        replied = np.array([each.tokens not in silent for each in sentences])
        said = suggestions(chat, store.words(numbers[replied]), ledger.tagset)
        spent = chat.counts - member.counts
        add_advice(
            store, member.event.number, numbers[replied], said, _stored_tags(chat, ledger), spent
        )
    if chat.counts["requests"] >= chat.settings.requests:
        log.warning(
            "%s has reached its cap. For more: lightdal add DIR --guide %s,requests=N",
            *(chat.settings.model, member.name),
        )
    return bool(replied.any())


def _chat(store: Store, ledger: Ledger, member: Member) -> ChatModel:
    settings, labels = ChatSettings(**member.about["chat"]), ledger.labels
    by_key = {**settings.descriptions, **labels.descriptions}
    described = {name: by_key[key] for name, key in labels.keys.items() if key in by_key}
    chat = ChatModel(
        replace(settings, descriptions=described), ledger.tagset, store.folder / REPLIES
    )
    chat.counts = Counter(member.counts)
    return chat


def _stored_tags(guide: Guide, ledger: Ledger) -> Tags:
    """A guide that speaks in the project's labels is stored under their keys."""
    if isinstance(guide, Foreign):
        return guide.tagset.names
    return respelled(ledger.tagset.names, ledger.labels.keys)


@lru_cache(maxsize=4)
def _reopened(spec: str, tagset: TagSet) -> Guide:
    return open_guide(spec, tagset)
