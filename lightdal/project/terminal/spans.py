"""The whole sentence with its suggestion: one key accepts it, and a few more correct it."""

from lightdal.corpus.sentence import Tags, runs
from lightdal.project.learning.offers import Offer
from lightdal.project.record.answering import by_the_expert, with_span
from lightdal.project.record.answers import Answer
from lightdal.project.record.labelset import respelled
from lightdal.project.terminal.sitting import Sitting

FAR = 10**6
MOVES = {"left": -1, "right": 1, "up": -8, "down": 8, "home": -FAR, "end": FAR}
STRETCHES = {"s-left": -1, "s-right": 1, "<": -1, ">": 1, " ": 1}


class SpanSitting(Sitting):
    help = "arrows move   Space or Shift+arrows select   Tab next entity   / next label   x remove"

    def begin(self, offer: Offer, undone: Answer | None) -> None:
        tags = (undone and undone.tags) or offer.sentence.tags or (None,) * len(offer.sentence)
        self.tags = tuple(tag or "O" for tag in tags)
        self._earlier: list[Tags] = []
        self._select(0, 0)

    def prompt(self, offer: Offer) -> str:
        count = len(runs(self.tags))
        return f"Enter for {count or 'no'} {'entity' if count < 2 else 'entities'} >"

    def edit(self, offer: Offer, key: str) -> bool:
        if key == "enter":
            tags = respelled(self.tags, self.space.ledger.labels.spellings)
            self.keep(by_the_expert(offer.number, tags))
            self.next()
        elif key in MOVES:
            self._select(*[self._cursor + MOVES[key]] * 2)
        elif key in STRETCHES:
            self._select(self._anchor, self._cursor + STRETCHES[key])
            self._by_hand = True
        elif key in ("tab", "s-tab"):
            self._jump(forward=key == "tab")
        elif key in self.keys:
            self._mark(self.keys[key])
        elif key == "/":
            labels, now = self.space.ledger.tagset.labels, str(self.tags[self.start])[2:]
            self._mark(labels[(labels.index(now) + 1) % len(labels) if now in labels else 0])
        elif key in ("x", "o", "delete"):
            self._mark(None)
        elif key == "u" and self._earlier:
            self.tags = self._earlier.pop()
        else:
            return False
        return True

    def _select(self, anchor: int, cursor: int) -> None:
        self._anchor, self._cursor = (min(max(i, 0), len(self.tags) - 1) for i in (anchor, cursor))
        self.start, self.end = min(self._anchor, self._cursor), max(self._anchor, self._cursor) + 1
        self._by_hand = False

    def _jump(self, *, forward: bool) -> None:
        entities = [(i, j) for i, j, _ in runs(self.tags)][:: 1 if forward else -1]
        here = self.start, self.end
        ahead = [span for span in entities if (span > here if forward else span < here)]
        for start, end in (ahead or entities)[:1]:
            self._select(start, end - 1)

    def _mark(self, label: str | None) -> None:
        """A bare cursor inside an entity stands for all of it."""
        inside = [(i, j) for i, j, _ in runs(self.tags) if i <= self.start < j]
        if inside and self.end - self.start == 1 and not self._by_hand:
            self._select(inside[0][0], inside[0][1] - 1)
        self._earlier.append(self.tags)
        self.tags = with_span(self.tags, self.start, self.end, label)
