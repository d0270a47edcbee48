"""What both ways of asking share: the sentence at hand, saving, undoing and the screen."""

import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from string import ascii_lowercase, digits

from prompt_toolkit.formatted_text import StyleAndTextTuples

from lightdal.corpus.sentence import Tags, runs
from lightdal.project.learning.offers import Offer, offers
from lightdal.project.record import holds
from lightdal.project.record.answers import EXPERT, Answer
from lightdal.project.record.history import Event
from lightdal.project.record.holds import Hold
from lightdal.project.workspace import Workspace
from lightdal.screen import harmless

RESERVED = "oqsux"
CONTEXT = 150
"""Tokens shown on either side of the selection."""
REASONS = {
    "chosen": "",
    "evaluation": "evaluation sample, so nothing is suggested",
    "overlap": "another person labels it too",
    "recheck": "answered before a label was added",
}


def label_keys(labels: Sequence[str]) -> dict[str, str]:
    """A key for each label, from its own name if possible. `/` reaches any that get none."""
    keys, usable = dict[str, str](), ascii_lowercase + digits
    for label in labels:
        free = (c for c in label.lower() + usable if c in usable and c not in (*RESERVED, *keys))
        if key := next(free, None):
            keys[key] = label
    return keys


class Sitting(ABC):
    """An answer is on disk before the next screen shows. Tokens `start:end` are selected."""

    help: str

    def __init__(self, space: Workspace, annotator: str | None) -> None:
        self.space, self.annotator = space, annotator
        self.offer: Offer | None = None
        self.tags: Tags = ()
        self.start, self.end, self.saved, self.remark = 0, 1, 0, ""
        self._postponed: list[Hold] = []
        self._own: set[int] = set()
        self._shown_at = time.monotonic()
        self.next()

    @abstractmethod
    def begin(self, offer: Offer, undone: Answer | None) -> None:
        """Show a sentence, perhaps again because this answer about it was taken back."""

    @abstractmethod
    def edit(self, offer: Offer, key: str) -> bool:
        """Whether the key means anything."""

    @abstractmethod
    def prompt(self, offer: Offer) -> str: ...

    @property
    def keys(self) -> dict[str, str]:
        return label_keys(self.space.ledger.tagset.labels)

    def press(self, key: str) -> bool:
        """Whether any sentence is left."""
        assert self.offer
        self.remark = ""
        if key == "s":
            self.keep(Answer(self.offer.number))
            self.next()
        elif not self.edit(self.offer, key):
            self.remark = self._undo() if key == "u" else "That key does nothing here."
        return self.offer is not None

    def keep(self, answer: Answer) -> None:
        seconds, self._shown_at = time.monotonic() - self._shown_at, time.monotonic()
        timed = answer._replace(seconds=min(seconds, holds.SECONDS))
        self._own.add(self.space.keep(lambda _: [timed], self.annotator, None))
        self.saved += 1

    def next(self) -> None:
        if self.offer:
            holds.let_go(self.space.store, self.annotator, [self.offer.number])
        while self._postponed and self.space.ledger.finished(self._postponed[-1].number):
            self._postponed.pop()
        if self._postponed:
            self._show(self._postponed.pop(), None)
            return
        self.offer = next(iter(self.space.next_batch(annotator=self.annotator)), None)
        self._shown_at = time.monotonic()
        if self.offer:
            self.begin(self.offer, None)

    def leave(self) -> None:
        numbers = [each.number for each in (*self._postponed, self.offer) if each]
        holds.let_go(self.space.store, self.annotator, numbers)

    def screen(self) -> StyleAndTextTuples:
        if not (offer := self.offer):
            return []
        about = [f"Saved {self.saved:,}", f"sentence {offer.sentence.id}", REASONS[offer.reason]]
        labels = "   ".join(f"{key} {label}" for key, label in self.keys.items())
        parts = [
            ("italic", f"{', '.join(filter(None, about))}\n\n"),
            *self._sentence(offer),
            ("", f"\n\n{labels}\n{self.help}\ns skip   u undo   q quit\n\n"),
            ("ansiyellow", f"{self.remark}\n"),
            ("bold", self.prompt(offer)),
        ]
        return [(style, _shown(text)) for style, text in parts]

    def _sentence(self, offer: Offer) -> list[tuple[str, str]]:
        """Brackets mark the selection and braces the entities, for terminals without colour."""
        text, bounds = offer.sentence.layout()
        first, stop = max(self.start - CONTEXT, 0), min(self.end + CONTEXT, len(bounds))
        entities = runs(self.tags)
        opens, closes = {i for i, *_ in entities}, {j - 1: label for _, j, label in entities}
        parts = [("", "... " * (first > 0))]
        for i in range(first, stop):
            style = "" if self.tags[i] in (None, "O") else "ansicyan"
            word = "[" * (i == self.start) + text[slice(*bounds[i])] + "]" * (i == self.end - 1)
            parts += [
                ("", " " * (i > first and bounds[i][0] > bounds[i - 1][1])),
                (style, "{" * (i in opens)),
                (f"{style} reverse" if self.start <= i < self.end else style, word),
                (f"{style} bold", f" {closes[i]}}}" if i in closes else ""),
            ]
        return [*parts, ("", " ..." * (stop < len(bounds)))]

    def _undo(self) -> str:
        """This person's last answer, from an earlier sitting too, with what a guide added to it."""
        undone = None
        while not (undone and (undone.tags is None or EXPERT in (undone.origins or ()))):
            if not (event := self._last_event()):
                return "There is nothing to undo."
            answers = self.space.ledger.standing[event.detail["numbers"][0]].answers
            undone = next(answer for answer in answers if answer.event == event.number)
            self.space.undo(event.number, annotator=self.annotator)
            self.saved -= event.number in self._own
        if self.offer and self.offer.number != undone.sentence:
            self._postponed.append(Hold(self.offer.number, self.annotator, self.offer.reason))
        ledger, number = self.space.ledger, undone.sentence
        reason: holds.Reason = "evaluation" if number in ledger.sampled else "chosen"
        if ledger.finished(number) and ledger.standing[number].now:
            reason = "recheck"
        self._show(Hold(number, self.annotator, reason), undone)
        return ""

    def _last_event(self) -> Event | None:
        ledger = self.space.ledger
        own = (e for e in reversed([*ledger.in_force("answer")]) if e.annotator == self.annotator)
        single = (e for e in own if len(e.detail["numbers"]) == 1)
        return next((e for e in single if e.detail["numbers"][0] in ledger.standing), None)

    def _show(self, hold: Hold, undone: Answer | None) -> None:
        model = self.space.model()
        (self.offer,) = offers(model, self.space.tagger(model), [hold])
        self._shown_at = time.monotonic()
        self.begin(self.offer, undone)


def _shown(text: str) -> str:
    """Never an escape sequence, and only what the terminal can carry."""
    encoding = sys.stdout.encoding or "utf-8"
    return harmless(text).encode(encoding, "backslashreplace").decode(encoding)
