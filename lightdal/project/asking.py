"""The one way to the next sentences, for a batch of thousands or a person at the keys."""

from functools import partial

import numpy as np

from lightdal.active import Budget
from lightdal.corpus import Bools, Ints
from lightdal.project.learning import consulting
from lightdal.project.learning.batches import Desk
from lightdal.project.learning.choosing import Chooser
from lightdal.project.learning.encoding import FIRST_WORDS
from lightdal.project.learning.model import Model
from lightdal.project.learning.offers import Offer, offers
from lightdal.project.loaded import Loaded
from lightdal.project.record import holds
from lightdal.project.record.holds import Hold, holds_in

ENCODED_PER_CHOSEN = 10
"""While text is still to be encoded, so many words are ready for each that has been chosen."""
LIVE_SPARE = 2000
"""A person waits for the encoder only when fewer words than this are left to choose from."""
WORDS_PER_SENTENCE = 20
MOST_QUEUED = {"sentences": 10, "tokens": 300}


def next_batch(
    space: Loaded,
    budget: Budget,
    chooser: Chooser,
    annotator: str | None,
    overlap: float,
    release: bool,
) -> list[Offer]:
    """If another process took one of the sentences meanwhile, they are chosen again."""
    with space.choosing:
        consulted = not space.live and _asked_ahead(space, budget, chooser, release)
        while True:
            model, desk, picks = _picked(space, budget, chooser, annotator, overlap, release)
            with space.store.transaction():
                now = Desk(space.ledger, holds_in(space.store), release=release)
                if all(now.people(pick.number) == desk.people(pick.number) for pick in picks):
                    holds.hold(space.store, picks)
                    break
    if consulted:
        consulting.ask_about(model, [pick.number for pick in picks])
        model = space.model()
    return offers(model, space.tagger(model), picks)


def _asked_ahead(space: Loaded, budget: Budget, chooser: Chooser, release: bool) -> bool:
    """Whether there are slow guides that are worth asking about the batch too."""
    if not space.panel(space.ledger) or not consulting.pending(model := space.model()):
        return False
    if not chooser.is_guided(model):
        return True
    taken = Desk(model.ledger, holds_in(space.store), release=release).taken
    rank = partial(Chooser("ranker").choose, model, space.heads(model).quick, turn=0)
    return consulting.ask_ahead(model, taken, budget, rank, quiet=False)


def _picked(
    space: Loaded,
    budget: Budget,
    chooser: Chooser,
    annotator: str | None,
    overlap: float,
    release: bool,
) -> tuple[Model, Desk, list[Hold]]:
    model = _encoded_for(space, budget)
    ledger, desk = model.ledger, Desk(model.ledger, holds_in(space.store), release=release)
    turn = sum(event.kind == "select" for event in ledger.events.values())
    live = space.live if budget.total <= MOST_QUEUED[budget.unit] else None

    def choose(taken: Bools, left: Budget) -> Ints:
        if live and len(queued := live.choose(chooser, taken, left)):
            return queued
        return chooser.choose(model, space.heads(model).quick, taken, left, turn)

    if live and (again := desk.recheck(live.rechecks(model), annotator, budget)):
        return model, desk, again
    rng = np.random.default_rng([space.store.setting("seed"), 2, ledger.last, len(desk.holds)])
    return model, desk, desk.batch(budget, annotator, overlap, choose, rng)


def _encoded_for(space: Loaded, budget: Budget) -> Model:
    """With enough to choose from. Unless it is live, each batch takes the encoding further."""
    ledger, before = space.ledger, space.encoding.ready(space.ledger)
    if space.encoded < 1:
        used = ledger.text.lengths @ Desk(ledger, holds_in(space.store)).used
        wanted = budget.total * (WORDS_PER_SENTENCE if budget.unit == "sentences" else 1)
        if before and not space.live:
            space.encoding.step(ledger, FIRST_WORDS)
        enough = used + wanted + LIVE_SPARE if space.live else ENCODED_PER_CHOSEN * (used + wanted)
        if not (before and space.live):
            space.model()
        space.encoding.features(ledger, float(enough))
    return space.model()
