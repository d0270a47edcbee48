"""A project in memory: its state at this moment, and the one way to change it."""

import math
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from lightdal.project.learning.appraising import Appraisals, appraisals, basis_of
from lightdal.project.learning.choosing import Chooser
from lightdal.project.learning.consulting import announce
from lightdal.project.learning.encoding import FIRST_WORDS, Encoding
from lightdal.project.learning.model import Heads, Model, Practice
from lightdal.project.learning.saved import is_saved, save, saved_heads
from lightdal.project.live import Live
from lightdal.project.migration import open_store
from lightdal.project.record.folder import write_lock
from lightdal.project.record.ledger import Ledger
from lightdal.project.record.panel import Panel
from lightdal.storage import PathLike
from lightdal.taggers import CRFTagger


class Loaded:
    """Each property sees what other threads and processes have written since."""

    def __init__(self, folder: PathLike, *, live: bool = False) -> None:
        self.store = open_store(Path(folder).absolute())
        self.encoding = Encoding(self.store)
        self._ledger, self._practice = Ledger(), Practice()
        self._panel = Panel()
        self._model: Model | None = None
        self._kept: dict[str, tuple[object, Any]] = {}
        self.choosing, self._changed, self._is_live = threading.Lock(), False, live
        if live:
            announce(self.store, self.ledger, self.panel(self.ledger))
        self.live = Live(self._newest, Chooser()) if live else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind and not (self.live and kind is KeyboardInterrupt):
            self.leave_tagger()
        self.close()

    def close(self) -> None:
        try:
            if self.live:
                self.live.close()
            if self._changed and self.encoding.ready(self.ledger):
                self.renew()
        finally:
            self._changed = False
            self.store.close()

    @property
    def folder(self) -> Path:
        return self.store.folder

    @property
    def ledger(self) -> Ledger:
        with self.store.turn:
            ledger = self._ledger.updated(self.store)
            if not self.store.uncommitted:
                self._ledger = ledger
        return ledger

    @property
    def encoded(self) -> float:
        return self.encoding.share(self.ledger)

    def model(self) -> Model:
        return self.live.model() if self.live else self._newest()

    def _newest(self) -> Model:
        """All the text is encoded first, unless the last was added with the wish not to wait."""
        ledger = self.ledger
        waits = [*ledger.in_force("init", "add")][-1].detail["wait"] and not self._is_live
        features = self.encoding.features(ledger, math.inf if waits else FIRST_WORDS)
        if len(features.lengths) != len((ledger := self.ledger).text.lengths):
            return self._newest()  # Text was added meanwhile.
        panel, model = self.panel(ledger), self._model
        if not model or (model.ledger, model.features, model.panel) != (ledger, features, panel):
            model = self._model = Model(ledger, features, self._practice, panel)
        return model

    def panel(self, ledger: Ledger) -> Panel:
        panel = self._panel = self._panel.updated(self.store, ledger)
        return panel

    def heads(self, model: Model) -> Heads:
        """The taggers of exactly this model."""

        def found() -> Heads:
            return (
                (self.live and self.live.heads_of(model)) or saved_heads(model) or model.trained()
            )

        return self.once("heads", model.identity, found)

    def save_tagger(self) -> Model:
        """Bring the folder's tagger up to date."""
        self.leave_tagger()
        if not is_saved(model := self._newest()):
            self._appraisals(model)  # Not under the lock, which others may be waiting for.
            with write_lock(self.folder):
                if not is_saved(model := self._newest()):
                    save(model, self.heads(model), self._appraisals(model))
        return model

    def _appraisals(self, model: Model) -> Appraisals:
        return self.once(
            "appraisals", basis_of(model), lambda: appraisals(model, self.heads(model))
        )

    def leave_tagger(self) -> None:
        """As it is, on closing too."""
        self._changed = False

    def renew(self) -> Model:
        """`save_tagger`, after a change that is safe whatever becomes of this."""
        try:
            return self.save_tagger()
        except KeyboardInterrupt:
            raise KeyboardInterrupt("The change is made, and the next command retrains.") from None
        except OSError as error:
            raise OSError(
                f"the labels are saved, but the tagger could not be ({error}). "
                "The next command will try again."
            ) from None

    def tagger(self, model: Model) -> CRFTagger | None:
        """What makes suggestions, unless it knows nothing yet."""
        if not model.informed:
            return None
        return self.live.tagger(model) if self.live else self.heads(model).delivered

    def change(self, change: Callable[[Ledger], int], key: str | None = None) -> int:
        with self.store.transaction():
            made = key and self.store.value("SELECT number FROM events WHERE key = ?", key)
            event = int(made or change(self.ledger))
        self._changed = True
        if self.live:
            self.live.wake()
        return event

    def once(self, name: str, key: object, make: Callable[[], Any]) -> Any:
        """The last result, for as long as its key stays the same."""
        if (kept := self._kept.get(name)) is None or kept[0] != key:
            kept = self._kept[name] = key, make()
        return kept[1]
