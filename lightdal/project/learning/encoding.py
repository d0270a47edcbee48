"""Encoding a project's text shard by shard, so that work starts early and a kill costs little."""

import logging
import math
import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
from filelock import FileLock, Timeout

from lightdal.corpus import offsets_of
from lightdal.encoders import Encoded, Encoder
from lightdal.progress import progress
from lightdal.project.learning.features import Features, Files, views_of
from lightdal.project.learning.start import Start, encoder_of
from lightdal.project.record.folder import FEATURES, LOCK
from lightdal.project.record.ledger import Ledger
from lightdal.project.record.shards import Shard, numbers_in, shards_of
from lightdal.project.record.store import Store

log = logging.getLogger(__name__)
FIRST_WORDS = 15_000
MOST_FITTED = 200_000
"""The start is fitted to so many words at most, and again whenever the text has doubled."""


class Encoding:
    def __init__(self, store: Store, *, shown: bool = True) -> None:
        self.store, self.shown = store, shown
        self._turn = threading.RLock()
        self._start: tuple[int | None, Start | None] = None, None
        self._seen: tuple[object, Features] | None = None

    @cached_property
    def encoder(self) -> Encoder:
        return encoder_of(self.store)

    def ready(self, ledger: Ledger) -> Features | None:
        """What is on disk now, which is nothing before the first start is fitted."""
        with self._turn:
            if (number := self.store.value("SELECT max(number) FROM starts")) != self._start[0]:
                self._start = number, Start.latest(self.store)
            if not (start := self._start[1]):
                return None
            files, lengths = Files(self.store.folder, start), ledger.text.lengths
            state = number, len(lengths), files.size("ready")
            if not self._seen or self._seen[0] != state:
                shards = files.ready(self._shards(ledger), lengths)
                offsets = offsets_of(lengths[numbers_in(shards)])
                rows = {kind: files.mapped(kind, offsets) for kind in files.widths}
                new = Features(self.store, lambda: self.encoder, files, shards, lengths, rows)
                if self._seen and self._seen[1].start is start:
                    new = replace(new, _late=self._seen[1]._late)
                self._seen = state, new
            return self._seen[1]

    def share(self, ledger: Ledger) -> float:
        """Of the text's words."""
        lengths, features = ledger.text.lengths * ledger.text.active, self.ready(ledger)
        return float(lengths[features.numbers].sum() / max(lengths.sum(), 1)) if features else 0.0

    def features(self, ledger: Ledger, words: float) -> Features:
        """With at least so many of the text's words, unless it has fewer. The text may be newer
        than the ledger.

        While another process encodes, this waits only until there are enough.
        """
        found = self.ready(ledger := ledger.updated(self.store))
        if (
            found
            and ledger.text.lengths[found.numbers] @ ledger.text.active[found.numbers] >= words
        ):
            return found
        lock, told = FileLock(self.store.folder / FEATURES / LOCK), False
        while self._missing(ledger := ledger.updated(self.store), words):
            (self.store.folder / FEATURES).mkdir(exist_ok=True)
            with suppress(Timeout), lock.acquire(timeout=0.2):
                if goal := self._missing(ledger := ledger.updated(self.store), words):
                    self._encode(ledger, goal)
                continue
            if not told:
                log.info("Waiting for another command to encode %s", self.store.folder)
            told = True
        features = self.ready(ledger)
        assert features
        return features

    def step(self, ledger: Ledger, words: int) -> Features:
        """With so many more words than now."""
        return self.features(ledger, self._words(ledger, self._done(ledger)) + words)

    def _shards(self, ledger: Ledger) -> list[Shard]:
        known = len(ledger.text.lengths)
        return [shard for shard in shards_of(self.store) if shard.numbers[-1] < known]

    def _done(self, ledger: Ledger) -> Sequence[Shard]:
        features = self.ready(ledger)
        return features.shards if features else []

    def _words(self, ledger: Ledger, shards: Sequence[Shard]) -> int:
        numbers = numbers_in(shards)
        return int(ledger.text.lengths[numbers] @ ledger.text.active[numbers])

    def _missing(self, ledger: Ledger, words: float) -> list[Shard]:
        done = self._done(ledger)
        words = min(words, int(ledger.text.lengths @ ledger.text.active)) - self._words(
            ledger, done
        )
        have, goal = {shard.digest for shard in done}, []
        for shard in self._shards(ledger) if words > 0 else ():
            if words > 0 and shard.digest not in have and (size := self._words(ledger, [shard])):
                goal.append(shard)
                words -= size
        return goal

    def _encode(self, ledger: Ledger, new: list[Shard]) -> None:
        features, lengths = self.ready(ledger), ledger.text.lengths
        start, done = (features.start, list(features.shards)) if features else (None, [])
        kept = [shard for shard in done if self._words(ledger, [shard])] + new
        fitted = start.settings["words"] if start else 0
        refit = fitted < MOST_FITTED / 2 and self._words(ledger, kept) >= 2 * fitted
        total = int(lengths[numbers_in(new)].sum())
        if total > FIRST_WORDS * 2:
            log.info("Encoding %s words, once", f"{total:,}")
        with progress("Encoding", total) if self.shown else nullcontext(int) as advance:
            unseen = {shard.digest for shard in new}

            def views(shard: Shard) -> Encoded:
                text = views_of(self.store, self.encoder, start, shard.numbers)
                advance(int(text.offsets[-1]) if shard.digest in unseen else 0)
                unseen.discard(shard.digest)
                return text

            # Until a new start has as many shards as the old, other commands go on with the old.
            takes_over = max(len(kept) - len(new), 1) if refit else None
            if refit:
                start, done, new = self._fitted(ledger, kept, views), [], kept
            assert start
            files, words = Files(self.store.folder, start), int(lengths[numbers_in(done)].sum())
            for count, shard in enumerate(new, len(done)):
                files.append(count, words, shard.digest, files.reduced(views(shard)))
                words += int(lengths[shard.numbers].sum())
                if count + 1 == takes_over:
                    start.add_to(self.store)
        files.sweep()
        self._seen = None

    def _fitted(
        self, ledger: Ledger, shards: list[Shard], views: Callable[[Shard], Encoded]
    ) -> Start:
        words = self._words(ledger, shards)
        count = math.ceil(len(shards) * min(MOST_FITTED / words, 1))
        some = [shards[i] for i in np.linspace(0, len(shards) - 1, count).round().astype(int)]
        numbers, text = numbers_in(some), Encoded.joined([*map(views, some)])
        unseen = np.isin(numbers, ledger.text.sample) | ~ledger.text.active[numbers]
        start = Start.fit(self.store, self.encoder, text, np.flatnonzero(unseen), ledger.labels)
        return replace(start, settings=start.settings | {"words": words})
