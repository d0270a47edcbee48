"""Refitting, choosing and encoding in the background, so that no key has to wait for them."""

import logging
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lightdal.active import Budget
from lightdal.corpus import Bools, Ints
from lightdal.project.learning.appraising import appraisals
from lightdal.project.learning.batches import Desk
from lightdal.project.learning.choosing import Chooser
from lightdal.project.learning.consulting import ask_ahead
from lightdal.project.learning.model import Heads, Model
from lightdal.project.learning.offers import nudged
from lightdal.project.learning.review import likely_holders, unchecked_sample
from lightdal.project.learning.saved import is_saved, save, saved_heads
from lightdal.project.record.history import root_of
from lightdal.project.record.holds import holds_in
from lightdal.taggers import CRFTagger

log = logging.getLogger(__name__)
QUEUE = Budget(500, "tokens")
AMONG = 4000
"""The queue is chosen from so many random sentences, new ones each time."""
AHEAD = Budget(8)
RECENT = 8
SECONDS_BETWEEN_LOOKS, SECONDS_BETWEEN_SAVES = 1.0, 60.0
FIRST_PAUSE = 15.0
"""Seconds for which guides are left alone after a failure. It doubles with each further one."""
SECONDS_TO_GIVE_WAY = 0.15
"""After an answer, the person's next sentence has the processor first."""


class Snapshot(NamedTuple):
    model: Model
    heads: Heads
    rechecks: list[int]


class Live:
    """One thread keeps a queue of chosen sentences, another trains the next snapshot, and a third
    asks the guides that are slow.

    Suggestions come from the last snapshot, nudged by the answers that it has not seen.
    """

    def __init__(self, newest: Callable[[], Model], chooser: Chooser) -> None:
        self.newest, self.chooser = newest, chooser
        self._steady: Model | None = None
        self._closing, self._training = threading.Event(), threading.Lock()
        self._choosing = threading.Lock()
        self._snapshot: Snapshot | None = None
        self._nudged: tuple[object, CRFTagger] | None = None
        self._quick: tuple[Model, CRFTagger] | None = None
        self._queue: Ints = np.empty(0, np.int64)
        self._encoder: subprocess.Popen[bytes] | None = None
        self._saved_at = time.monotonic()
        self._pause, self._paused_until = 0.0, 0.0
        jobs = self._renew_queue, self._renew_snapshot, self._consult
        self._wakers = [threading.Event() for _ in jobs]
        self._threads = [
            threading.Thread(target=self._repeat, args=pair, daemon=True)
            for pair in zip(jobs, self._wakers, strict=True)
        ]
        for thread in self._threads:
            thread.start()

    def model(self) -> Model:
        """The newest, except that features which were fitted anew wait for a tagger of theirs."""
        model, steady, snapshot = self.newest(), self._steady, self._snapshot
        trained = snapshot and snapshot.model.features.start
        refitted = steady and steady.features.start is trained is not model.features.start
        if steady and refitted and model.ledger.text is steady.ledger.text:
            same = (model.ledger, model.panel) == (steady.ledger, steady.panel)
            model = steady if same else replace(model, features=steady.features)
        self._steady = model
        return model

    def wake(self) -> None:
        for waker in self._wakers:
            waker.set()

    def close(self) -> None:
        self._closing.set()
        self.wake()
        for thread in self._threads:
            thread.join()
        if self._encoder:
            self._encoder.communicate()

    def choose(self, chooser: Chooser, taken: Bools, budget: Budget) -> Ints:
        """From the queue, which is renewed here only if people have been faster than its thread."""
        if chooser != self.chooser:
            with self._choosing:
                self.chooser, self._queue = chooser, self._queue[:0]
        if not len(chosen := self._head(taken, budget)):
            with self._choosing:
                if not len(self._head(taken, budget)):
                    self._fill(self.model(), taken)
            chosen = self._head(taken, budget)
        return chosen

    def snapshot(self, model: Model) -> Snapshot:
        """One with the model's labels and features, if perhaps not with all its answers."""
        if self._snapshot is None or self._snapshot.model.basis != model.basis:
            with self._training:
                if self._snapshot is None or self._snapshot.model.basis != model.basis:
                    self._snapshot = self._trained(model)
        return self._snapshot

    def tagger(self, model: Model) -> CRFTagger:
        snapshot, ledger = self.snapshot(model), model.ledger
        seen = snapshot.model.ledger.last
        news = [root_of(ledger.events[n], ledger.events) for n in range(seen + 1, ledger.last + 1)]
        answered = (n for event in reversed(news) for n in event.detail.get("numbers", ()))
        recent = [n for n in dict.fromkeys(answered) if n not in ledger.sampled][:RECENT]
        key = id(snapshot.heads), ledger.last
        if (kept := self._nudged) is None or kept[0] != key:
            numbers = np.array([n for n in recent if n in ledger.standing], int)
            kept = self._nudged = key, nudged(model, snapshot.heads.delivered, numbers)
        return kept[1]

    def rechecks(self, model: Model) -> list[int]:
        """The old sentences in which the tagger finds a new label, and the sample's among them."""
        likely = self._snapshot.rechecks if self._snapshot else []
        sample = unchecked_sample(model.ledger, model.ledger.tagset.labels)
        return (sample + likely) if model.ledger.last % 2 else (likely + sample)

    def heads_of(self, model: Model) -> Heads | None:
        """If the last snapshot is of this very model."""
        snapshot = self._snapshot
        return snapshot.heads if snapshot and snapshot.model.identity == model.identity else None

    def _head(self, taken: Bools, budget: Budget) -> Ints:
        queue = self._queue[self._queue < len(taken)]
        queue = queue[~taken[queue]]
        costs = budget.costs(self.model().ledger.text.lengths[queue])
        return queue[np.cumsum(costs) <= budget.total]

    def _repeat(self, renew: Callable[[Model], None], waker: threading.Event) -> None:
        """It rests for as long as it worked, which leaves the keys a share of the processor."""
        complained = ""
        while not self._closing.is_set():
            waker.clear()
            started = time.monotonic()
            try:
                renew(self.model())
            except Exception as error:  # If the person needs this work, it fails again there.
                if complained != (complained := str(error)):
                    log.warning("Work in the background failed: %s", error)
            self._closing.wait(time.monotonic() - started)
            if waker.wait(SECONDS_BETWEEN_LOOKS):
                self._closing.wait(SECONDS_TO_GIVE_WAY)

    def _renew_queue(self, model: Model) -> None:
        self._keep_encoding(model)
        with self._choosing:
            taken = Desk(model.ledger, holds_in(model.store)).taken
            stale = self._quick is None or self._quick[0].ledger is not model.ledger
            stale = stale or bool(self._quick and self._quick[0].panel is not model.panel)
            if stale or taken[self._queue].sum() * 2 > len(self._queue):
                self._fill(model, taken)

    def _fill(self, model: Model, taken: Bools) -> None:
        warm = self._quick[1] if self._quick and self._quick[0].basis == model.basis else None
        quick = model.quick_after(model.examples, warm)
        self._queue = self.chooser.choose(model, quick, taken, QUEUE, model.ledger.last, AMONG)
        self._quick = model, quick

    def _consult(self, model: Model) -> None:
        """Slow guides keep a few sentences ahead of the person."""
        due = time.monotonic() >= self._paused_until
        if model.panel and due and self._quick and self._quick[0].basis == model.basis:
            taken, ranker = Desk(model.ledger, holds_in(model.store)).taken, Chooser("ranker")
            rank = partial(
                ranker.choose, model, self._quick[1], turn=model.ledger.last, among=AMONG
            )
            worked = ask_ahead(model, taken, AHEAD, rank, quiet=True)
            self._pause = 0.0 if worked else max(2 * self._pause, FIRST_PAUSE)
            self._paused_until = time.monotonic() + self._pause

    def _renew_snapshot(self, _: Model) -> None:
        with self._training:
            model, last = self.newest(), self._snapshot and self._snapshot.model
            if not last or last.ledger is not model.ledger or last.basis != model.basis:
                self._snapshot = self._trained(model)
            assert self._snapshot
            heads = self._snapshot.heads
        if time.monotonic() > self._saved_at + SECONDS_BETWEEN_SAVES:
            self._saved_at = time.monotonic()
            if not is_saved(model):
                save(model, heads, appraisals(model, heads))

    def _trained(self, model: Model) -> Snapshot:
        heads = self.heads_of(model) or (self._snapshot is None and saved_heads(model))
        heads = heads or model.trained()
        chances = likely_holders(model, heads.delivered, model.ledger.tagset.labels)
        return Snapshot(model, heads, [n for n, chance in chances.items() if chance > 0.5])

    def _keep_encoding(self, model: Model) -> None:
        """A process that failed is not started again: it has said why, on standard error."""
        text, process = model.ledger.text, self._encoder
        if (text.active & (model.features.places < 0)).any() and (
            not process or not _busy(process)
        ):
            program = [
                sys.executable,
                "-m",
                "lightdal.project.learning.background",
                str(model.store.folder),
            ]
            # Not a session: Linux shares the processor among those equally, whatever their nice.
            self._encoder = subprocess.Popen(program, stdin=subprocess.PIPE, process_group=0)


def _busy(process: subprocess.Popen[bytes]) -> bool:
    if process.poll() != 0:
        return True
    process.communicate()
    return False
