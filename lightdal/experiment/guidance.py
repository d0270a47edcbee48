"""The guides' tags for a dataset, worked out and checked before any long work."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lightdal.active import Budget, query
from lightdal.active.dataset import Dataset, Text, sentences_of
from lightdal.active.task import Task
from lightdal.corpus import UNKNOWN, Corpus, Packed
from lightdal.errors import InputError
from lightdal.leaqi.guides import suggestions
from lightdal.leaqi.guides.advice import Advice, voted
from lightdal.leaqi.guides.chat import ChatModel
from lightdal.leaqi.guides.named import Guides, named_guides, open_guide
from lightdal.ranker import shipped_ranker
from lightdal.storage import fingerprint

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Guidance:
    """The guides' vote on each token, -1 where all abstain. `notes` say how good each one is."""

    pool: Packed
    test: Packed
    notes: tuple[str, ...] = ()
    on_pool: Sequence[Advice] = ()
    on_test: Sequence[Advice] = ()

    @classmethod
    def of(
        cls,
        guides: Guides,
        dataset: Dataset,
        pool: Text,
        test: Text,
        task: Callable[[], Task] | None = None,
        **reading: Any,
    ) -> Self:
        """`pool` and `test` are where the dataset came from, for a guide that is their column.

        `task()` encodes it, which only a chat model that cannot be asked about all of it needs.
        """

        def reread(**changes: str) -> list[Corpus]:
            if not all(isinstance(text, str | os.PathLike) for text in (pool, test)):
                raise InputError("a guide's column is read from files, and these are sentences")
            options = reading | changes
            return [sentences_of(pool, "train", **options), sentences_of(test, "test", **options)]

        tagset, encoding = dataset.tagset, reading.get("encoding")
        words = [[s.tokens for s in part or ()] for part in (dataset.pool, dataset.test)]
        named = named_guides(guides)
        if not named:
            return cls(suggestions(None, words[0], tagset), suggestions(None, words[1], tagset))
        opened = {
            name: open_guide(x, tagset, words[0], reread, encoding) for name, x in named.items()
        }
        on_pool, on_test, notes = [], [], []
        for name, guide in opened.items():
            if isinstance(guide, ChatModel):
                notes.append(_consulted(guide, dataset, task))
            on_pool.append(Advice.of(name, guide, words[0], tagset))
            on_test.append(Advice.of(name, guide, words[1], tagset))
            subject = "The guide" if len(opened) == 1 else f"The guide {name}"
            log.info("%s", note := _quality(subject, on_pool[-1], on_test[-1], dataset))
            notes.append(note)
        votes = (
            Packed(voted([x.tags.values for x in part], len(tagset)), part[0].said.offsets)
            for part in (on_pool, on_test)
        )
        return cls(next(votes), next(votes), tuple(notes), on_pool, on_test)

    def at_random(self, tags: int, seed: int) -> "Guidance":
        rng = np.random.default_rng([seed, 0, 2])
        pool, test = (
            Packed(rng.integers(tags, size=len(part.values), dtype=np.int32), part.offsets)
            for part in (self.pool, self.test)
        )
        return Guidance(pool, test)

    def identity(self) -> str:
        """Of the votes, which are all that a token-level learner sees."""
        return fingerprint([self.pool.values.tolist(), self.test.values.tolist()])


def _consulted(chat: ChatModel, dataset: Dataset, task: Callable[[], Task] | None) -> str:
    """Half of the cap goes to the test sentences, and half to those that the ranker wants first.

    It gets no examples: every run shares its replies, and no run has paid for a label yet.
    """
    pool, test, cap = list(dataset.pool), list(dataset.test or ()), chat.settings.requests
    test = test[: max(cap // 2, cap - len(pool))]
    if 0 < (room := cap - len(test)) < len(pool) and task:
        learner, _ = task().start(Budget(room), np.random.default_rng(0))
        pool = [pool[i] for i in query(learner, shipped_ranker(), room)]
    chat.ask(sentences := [*test, *pool[:room]])
    return chat.summary_of(sentences)


def _quality(subject: str, advice: Advice, on_test: Advice, dataset: Dataset) -> str:
    gold, guesses = dataset.gold(dataset.pool), advice.guesses.values
    if not (answered := guesses != UNKNOWN).any():
        return f"{subject} abstains on every word of the pool."
    right = (guesses == gold.values)[answered].mean()
    note = f"{subject} answers for {answered.mean():.1%} of the pool's words, {right:.1%} rightly"
    if dataset.tagset.scheme != "plain":
        correct, found, total = (int(each.sum()) for each in advice.counts(gold))
        if found and total:
            note += f"; on entities, precision {correct / found:.1%}, recall {correct / total:.1%}"
    if mapping := advice.mapping():
        note += f". Its labels: {mapping}"
    if silent := len(on_test.said) - len(on_test.answered):
        note += f". It says nothing of {silent:,} of the {len(on_test.said):,} test sentences"
    return f"{note}."
