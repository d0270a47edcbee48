"""Questions about only the words in doubt, and about a whole name where the tagger sees one."""

from collections import Counter

import numpy as np

from lightdal.active.heuristics import margins
from lightdal.corpus import Floats
from lightdal.corpus.sentence import Tags, runs
from lightdal.leaqi.frugal import THRESHOLD, TRUSTED_RECORD
from lightdal.project.learning.model import Evidence
from lightdal.project.learning.offers import Offer, beliefs
from lightdal.project.record.answering import by_the_expert, with_span
from lightdal.project.record.answers import EXPERT, GUIDE, Answer
from lightdal.project.record.guides import guide_tags
from lightdal.project.terminal.sitting import Sitting

RECORD_SENTENCES = 300
"""A guide's record is taken from so many of the latest sentences."""


class WordSitting(Sitting):
    """Each sentence gets at least one question. The evaluation sample is asked about in full."""

    help = (
        "A small letter starts an entity, and its capital continues one.   o no entity\n"
        "arrows take in more words or fewer   Tab next tag   . no more entities here"
    )

    def begin(self, offer: Offer, undone: Answer | None) -> None:
        self._asked, self._suggested = 0, "O"
        self._ask(offer)
        if undone and (places := [i for i, tag in enumerate(undone.tags or ()) if tag]):
            self._about(places[0], offer.sentence.tags or ("O",) * len(self.tags))

    def prompt(self, offer: Offer) -> str:
        text, bounds = offer.sentence.layout()
        name = text[bounds[self.start][0] : bounds[self.end - 1][1]]
        tag = self._suggested
        meaning = "no entity" if tag == "O" else tag[2:] + " (continued)" * (tag[0] == "I")
        return f"{name}: Enter for {meaning} >"

    def edit(self, offer: Offer, key: str) -> bool:
        keys = self.keys
        answers = {"enter": self._suggested, " ": self._suggested, "o": "O"}
        answers |= {letter.upper(): f"I-{label}" for letter, label in keys.items()}
        answers |= {letter: f"B-{label}" for letter, label in keys.items()}
        if key in answers and self._fits(answers[key]):
            self._answer(offer, self._tagged(answers[key]))
        elif key in answers:
            self.remark = f"{answers[key]} does not fit the word before. u takes an answer back."
        elif key == ".":
            self._answer(offer, tuple(None if tag else "O" for tag in self.tags))
        elif key in ("tab", "/"):
            names = self.space.ledger.tagset.names
            after = names.index(self._suggested) + 1 if self._suggested in names else 0
            self._suggested = next(filter(self._fits, (*names[after:], *names)))
        elif key in ("left", "right"):
            self.end = min(
                max(self.end + (1 if key == "right" else -1), self.start + 1), len(self.tags)
            )
        else:
            return False
        return True

    def _fits(self, tag: str) -> bool:
        before = ("O", *self.tags)[self.start]
        return tag[0] != "I" or before is None or before[2:] == tag[2:]

    def _tagged(self, tag: str) -> Tags:
        rest = "O" if tag == "O" else f"I{tag[1:]}"
        given = (tag, *[rest] * (self.end - self.start - 1))
        return (None,) * self.start + given + (None,) * (len(self.tags) - self.end)

    def _answer(self, offer: Offer, tags: Tags) -> None:
        self.keep(by_the_expert(offer.number, tags))
        self._asked += 1
        if not self._ask(offer):
            self.next()

    def _ask(self, offer: Offer) -> bool:
        """Whether anything is left to ask here."""
        standing = self.space.ledger.standing.get(offer.number)
        now = standing and standing.now
        self.tags = now.tags if now else (None,) * len(offer.sentence)
        if offer.reason == "recheck":
            return self._recheck(offer)
        if None not in self.tags:
            return False
        if offer.reason != "chosen":
            self.start = self.tags.index(None)
            self.end, self._suggested = self.start + 1, "O"
            return True
        best, margin = self._doubts(offer)
        settled = self._settled_by_the_guide(offer, best, margin) if self._asked else ()
        margin[list(settled)] = np.inf
        if self._asked and margin.min() >= THRESHOLD:
            if settled:
                tags = tuple(tag if i in settled else None for i, tag in enumerate(best))
                answer = Answer(offer.number, tags, tuple(tag and GUIDE for tag in tags))
                self.space.keep(lambda _: [answer], self.annotator, None)
            return False
        self._about(int(margin.argmin()), best)
        return True

    def _recheck(self, offer: Offer) -> bool:
        """The suggested entities of a newer label, and then whether that is all."""
        if self._asked:
            if not (unchecked := self.space.ledger.standing[offer.number].tally.unchecked):
                return False
            self.remark = f"Mark any other {' or '.join(sorted(unchecked))}, or press . for none."
        open_words = self.space.ledger.labelled[offer.number].open
        self.tags = tuple(None if x else tag for tag, x in zip(self.tags, open_words, strict=True))
        best = offer.sentence.tags or ()
        news = [i for i, tag in enumerate(self.tags) if tag is None]
        self._about(next((i for i in news if best[i] != "O"), news[0] if news else 0), best)
        return True

    def _about(self, position: int, best: Tags) -> None:
        self.start, self.end = position, position + 1
        for start, end, _ in runs(best):
            if start <= position < end and not any(self.tags[start:end]):
                self.start, self.end = start, end
        self._suggested = best[self.start] or "O"

    def _doubts(self, offer: Offer) -> tuple[Tags, Floats]:
        """The best tags given the answers so far, and each open word's margin."""
        model, answered = self.space.model(), np.array([tag is not None for tag in self.tags])
        if not (tagger := self.space.tagger(model)):
            return offer.sentence.tags or ("O",) * len(answered), np.where(answered, np.inf, 0.0)
        best, marginals = beliefs(model, tagger, Evidence.of(model.ledger, [offer.number]))
        tags: Tags = tuple(model.ledger.tagset.decode(best.values))
        for start, end, label in runs(offer.sentence.tags or ()):  # These include a guide's.
            if set(tags[start:end]) == {"O"} and not answered[start:end].any():
                tags = with_span(tags, start, end, label)
        return tags, np.where(answered, np.inf, margins(marginals.values))

    def _settled_by_the_guide(self, offer: Offer, best: Tags, margin: Floats) -> set[int]:
        """The doubts in which it sides with the tagger, on a tag that people have borne out."""
        store, ledger = self.space.store, self.space.ledger
        numbers = [n for n in ledger.labelled if n not in ledger.sampled][-RECORD_SENTENCES:]
        if not (guessed := guide_tags(store, ledger, store.words([*numbers, offer.number]))):
            return set()
        checked, right = Counter[str | None](), Counter[str | None]()
        for number, guesses in zip(numbers, guessed, strict=False):
            now = ledger.labelled[number]
            for guess, tag, origin in zip(guesses, now.tags, now.origins, strict=True):
                checked[guess] += origin == EXPERT
                right[guess] += origin == EXPERT and guess == tag
        return {
            i
            for i, guess in enumerate(guessed[-1])
            if margin[i] < THRESHOLD and guess == best[i]
            if (right[guess] + 1) / (checked[guess] + 2) > TRUSTED_RECORD
        }
