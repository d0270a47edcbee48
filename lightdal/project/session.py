"""One sitting of `annotate`: which token to ask about next, and keeping each answer."""

from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, cast

import numpy as np

from lightdal.active.heuristics import margin
from lightdal.corpus import UNKNOWN, Ints, Packed, Sentence
from lightdal.corpus.sentence import Tags
from lightdal.leaqi import Frugal
from lightdal.project import evaluation
from lightdal.project.labels import EXPERT, GUIDE, Answer
from lightdal.project.model import Model
from lightdal.taggers import CRFTagger

LARGEST_BLOCK = 4096
LONGEST_SAMPLED = 200
"""Tokens. Longer sentences of the evaluation sample wait for a batch."""


class Prompt(NamedTuple):
    number: int
    sentence: Sentence
    tags: Tags
    position: int
    suggestion: str
    for_evaluation: bool

    def fits(self, tag: str) -> bool:
        """Whether `tag` here can stand between the answers on either side."""
        before, _, after = ("O", *self.tags, None)[self.position : self.position + 3]
        return all(
            first is None or second is None or second[:2] != "I-" or first[2:] == second[2:]
            for first, second in ((before, tag), (tag, after))
        )


class _InBackground(CRFTagger):
    """It answers from its last weights while it refits, so that no question has to wait."""

    def __init__(self, untrained: CRFTagger, worker: ThreadPoolExecutor) -> None:
        vars(self).update(vars(untrained))
        self.worker = worker
        self.refit: Future[None] = worker.submit(lambda: None)

    def update(self, features: Packed, tags: Ints) -> None:
        if self.refit.done():
            self.refit.result()  # Raises what the last refit raised.
        self.refit.cancel()  # One that has not started is out of date.
        self.refit = self.worker.submit(super().update, features, tags)


class Session:
    """`prompt` is the question to show, or None once the learner has no doubts left."""

    def __init__(self, model: Model, worker: ThreadPoolExecutor) -> None:
        self.store, self.features = model.store, model.features
        self.event, self.labels = self.store.add_event("annotate"), self.store.labels()
        self.sample, out = set(self.store.sample.tolist()), self.store.out(self.labels)
        sittings = set(self.store.events("annotate"))
        given = (a for answers in self.labels.answers.values() for a in answers)
        self.history = sorted((a for a in given if a.event in sittings), key=lambda a: a.number)
        self.answered = 0

        self.learner = Frugal(
            self.features, _InBackground(model.untrained, worker), self.store.guide
        )
        tags = Packed(np.full(len(self.features.values), UNKNOWN, np.int32), self.features.offsets)
        asked = Packed(np.zeros(len(tags.values), bool), tags.offsets)
        for number, codes in model.examples(self.labels).items():
            tags[number][:] = codes
            asked[number][:] = [origin == EXPERT for origin in self.labels.current[number].origins]
        self.learner.restore(tags.values, asked.values)
        cast(_InBackground, self.learner.tagger).refit.result()

        order = model.rng(-self.event % 2**32).permutation(len(self.features))
        self.ahead = order[~np.isin(order, [*self.sample, *self.labels.answers, *out])]
        self.waiting = self.store.sample[~np.isin(self.store.sample, out)].tolist()
        self.postponed = deque(a.sentence for a in self.history[-1:] if EXPERT in (a.origins or ()))
        self.prompt = self._next()

    def answer(self, tag: str) -> None:
        assert self.prompt
        self._take({self.prompt.position: tag})

    def no_more_entities(self) -> None:
        assert self.prompt
        self._take({i: "O" for i, tag in enumerate(self.prompt.tags) if tag is None})

    def skip(self) -> None:
        assert self.prompt
        self._keep(Answer(self.prompt.number))
        self.answered += 1
        self.prompt = self._next()

    def undo(self) -> bool:
        """Take back the last answer, from an earlier sitting too, and ask its question again."""
        own = [i for i, a in enumerate(self.history) if GUIDE not in (a.origins or ())]
        if not own:
            return False
        undone, self.history = self.history[own[-1] :], self.history[: own[-1]]
        with self.store.transaction():
            for answer in undone:
                self.store.add_undo(answer, self.event)
        for answer in undone:
            self.labels.take_back(answer)
            for i, tag in enumerate(answer.tags or ()):
                if (
                    tag
                    and answer.sentence not in self.sample
                    and not self._tags(answer.sentence)[i]
                ):
                    self.learner.answer(answer.sentence, i, UNKNOWN)
        self.answered -= undone[0].event == self.event
        self.postponed.extendleft([self.prompt.number] if self.prompt else [])
        asked = [i for i, tag in enumerate(undone[0].tags or ()) if tag]
        self.prompt = self._ask(undone[0].sentence, *asked[:1]) or self._next()
        return True

    def _take(self, given: Mapping[int, str]) -> None:
        assert self.prompt
        number, tagset = self.prompt.number, self.store.tagset
        self._keep(self._answer(number, given, EXPERT))
        self.answered += 1
        if number not in self.sample:
            for position, tag in given.items():
                self.learner.answer(number, position, tagset.codes[tag])
        if prompt := self._ask(number):
            self.prompt = prompt
            return
        if number not in self.sample:
            self.learner.finish(number)
            codes, known = self.learner.tags[number].tolist(), self._tags(number)
            taken = {i: tagset.names[c] for i, c in enumerate(codes) if c >= 0 and not known[i]}
            if taken:
                self._keep(self._answer(number, taken, GUIDE))
        self.prompt = self._next()

    def _answer(self, number: int, given: Mapping[int, str], origin: str) -> Answer:
        tags = tuple(given.get(i) for i in range(self.store.lengths[number]))
        return Answer(number, tags, tuple(tag and origin for tag in tags))

    def _keep(self, answer: Answer) -> None:
        with self.store.transaction():
            answer = self.store.add_answer(answer, self.event)
        self.labels.add(answer)
        self.history.append(answer)

    def _tags(self, number: int) -> Tags:
        now = self.labels.current.get(number)
        return now.tags if now else (None,) * int(self.store.lengths[number])

    def _ask(self, number: int, position: int | None = None) -> Prompt | None:
        """The sample is asked about in full and without the tagger's opinion, which it judges."""
        if self.labels.settled(number):
            return None
        tags, suggestion = self._tags(number), "O"
        if number in self.sample:
            position = tags.index(None)
        elif position is not None:
            best = self.learner.tagger.predict(self.features.take(np.array([number]))).best_tags()
            question = self.learner.question(number)
            same = question and question.position == position
            code = question.suggestion if question and same else best[position]
            suggestion = self.store.tagset.names[code]
        elif question := self.learner.question(number):
            position, suggestion = question.position, self.store.tagset.names[question.suggestion]
        else:
            return None
        sentence = self.store.sentence(number)
        return Prompt(number, sentence, tags, position, suggestion, number in self.sample)

    def _next(self) -> Prompt | None:
        return next(filter(None, map(self._ask, self._candidates())), None)

    def _candidates(self) -> Iterator[int]:
        while self.postponed:
            yield self.postponed.popleft()
        work = {n: now.origins.count(EXPERT) for n, now in self.labels.current.items()}
        owed = evaluation.SHARE * sum(work.values()) - sum(work.get(n, 0) for n in self.sample)
        # A large import leaves a debt, which is not paid all at once.
        if self.history and self.history[-1].sentence not in self.sample:
            yield from self._sampled(owed)
        # While questions are plentiful this is the shuffled order. As they get rare, ever larger
        # blocks are searched at once, for their most doubtful sentence.
        size = 1
        while len(block := self.ahead[:size]):
            best = margin(self.learner.tagger.predict(self.features.take(block))).argmax()
            self.ahead = np.delete(self.ahead, best)
            yield int(block[best])
            self.ahead, size = self.ahead[size - 1 :], min(2 * size, LARGEST_BLOCK)
        yield from self._sampled(np.inf)

    def _sampled(self, owed: float) -> list[int]:
        waiting = (n for n in self.waiting if not self.labels.settled(n))
        return evaluation.due(waiting, self.store.lengths, owed, LONGEST_SAMPLED)[:1]
