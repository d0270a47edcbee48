"""Giving a project guides."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, replace

import numpy as np

from lightdal.corpus import TagSet
from lightdal.encoders import Words
from lightdal.errors import InputError
from lightdal.leaqi.guides import Guide
from lightdal.leaqi.guides.advice import Advice, labels_of
from lightdal.leaqi.guides.base import Foreign
from lightdal.leaqi.guides.chat import ChatModel
from lightdal.leaqi.guides.labelled_file import LabelledFile
from lightdal.leaqi.guides.named import Guides, lasting_form, named_guides, open_guide, options_in
from lightdal.leaqi.guides.public_model import PublicModel
from lightdal.leaqi.guides.tagged import Column, Reread, TaggerGuide
from lightdal.project.learning.consulting import chat_of
from lightdal.project.record.history import add_event
from lightdal.project.record.labelset import respelled
from lightdal.project.record.ledger import Ledger
from lightdal.project.record.panel import Panel, add_advice
from lightdal.project.record.store import Store

log = logging.getLogger(__name__)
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
        if name in found:
            raise InputError(f"the guide {name} is given twice")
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
        if not isinstance(guide, Foreign):
            about["keys"] = ledger.labels.keys
        if isinstance(guide, ChatModel):
            about["chat"] = _chat_settings(store, ledger, name, guide, spec)
        asked = numbers[:0] if slow else numbers
        advice = Advice.of(name, guide, store.words(asked), ledger.tagset)
        with store.transaction():
            event = add_event(store, "guide", name, {"guide": about})
            add_advice(store, event, asked, advice.said, respelled(theirs.names, own))
        if mapping := advice.mapping():
            log.info("The labels of %s: %s.", name, mapping)
        if not slow and len(advice.answered) < len(numbers):
            counts = f"{len(advice.answered):,} of the {len(numbers):,}"
            log.warning("%s has tags for %s sentences.", name, counts)
        if isinstance(guide, ChatModel):
            now = ledger.updated(store)
            if member := Panel().updated(store, now).named(name):
                terms = chat_of(store, now, member).terms(examples=True)
                log.warning("Nothing is sent until sentences are chosen. %s", terms)


def _chat_settings(
    store: Store, ledger: Ledger, name: str, chat: ChatModel, spec: str | None
) -> dict[str, object]:
    """A chat model that is given again keeps the options that are not named."""
    described = {ledger.labels.keys[x]: text for x, text in chat.settings.descriptions.items()}
    settings = asdict(replace(chat.settings, descriptions=described))
    if spec and (namesake := Panel().updated(store, ledger).named(name)):
        return {**namesake.about["chat"], **{key: settings[key] for key in options_in(spec)}}
    return settings
