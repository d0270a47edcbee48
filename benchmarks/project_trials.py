"""Three checks of a project on real corpora, whose own labels stand in for the annotator.

    python benchmarks/project_trials.py suspects [CORPUS...] [--seeds 2] [--sentences 1000]
    python benchmarks/project_trials.py new-label [CORPUS...]
    python benchmarks/project_trials.py forecast [CORPUS...] [--seeds 2]

`suspects` plants one mistake in 5% of the sentences, and counts how many the review lists early.
`new-label` withholds a label for the first half of the work. `forecast` compares what `status`
expects of twice the labels with what they then give on sentences that no project has seen.

A planted mistake is a missed, mistyped or false entity, or a moved edge. The way to find them was
chosen on English, Portuguese and WNUT 17, and not on the default corpora.
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from corpora import line

from lightdal import Project, Sentence, Workspace, read_corpus
from lightdal.corpus import Packed, TagSet
from lightdal.corpus.sentence import Tags, runs
from lightdal.encoders import cached_views
from lightdal.metrics import Scorer
from lightdal.project.record.answering import with_span
from lightdal.project.record.labelset import respelled

CORPORA = ("conll2002/nl", "conll2003/de", "conll2002/es")
PLANTED, LISTED = 0.05, 0.075
POOL_WORDS, UNSEEN_WORDS = 30_000, 15_000
HALF, ROUND = 2000, 1000
STAGES = (0, 1000, 2000, 4000, 8000)


def distinct(corpus: str) -> list[Sentence]:
    train = read_corpus(corpus).train
    return list({s.tokens: Sentence(s.tokens, s.tags) for s in train}.values())


def labels_of(sentences: Sequence[Sentence]) -> tuple[str, ...]:
    return TagSet.of(tag for sentence in sentences for tag in sentence.tags or ()).labels


@contextmanager
def project(
    sentences: Sequence[Sentence], labels: Sequence[str], **options: Any
) -> Iterator[Workspace]:
    with (
        tempfile.TemporaryDirectory() as folder,
        Workspace(Project.init(folder, sentences, labels, **options)) as space,
    ):
        yield space
        space.leave_tagger()


def slipped(tags: Tags, labels: Sequence[str], rng: np.random.Generator) -> Tags:
    """An entity is missed, mistyped or has an edge moved, or a word is marked that is none."""
    entities, outside = runs(tags), [i for i, tag in enumerate(tags) if tag == "O"]
    while True:
        kind = rng.choice(["missed", "mistyped", "edge", "spurious"], p=[0.3, 0.3, 0.3, 0.1])
        start, end, label = entities[rng.integers(len(entities))]
        other = str(rng.choice(labels))
        if kind == "missed":
            return with_span(tags, start, end, None)
        if kind == "mistyped" and other != label:
            return with_span(tags, start, end, other)
        if kind == "spurious" and outside:
            return with_span(tags, place := int(rng.choice(outside)), place + 1, other)
        i, j = [(start - 1, end), (start + 1, end), (start, end - 1), (start, end + 1)][
            rng.integers(4)
        ]
        if kind == "edge" and i < j and {*range(i, j)} <= {*outside, *range(start, end)}:
            return with_span(with_span(tags, start, end, None), i, j, label)


def with_mistakes(gold: list[Sentence], seed: int) -> tuple[list[Sentence], set[tuple[str, ...]]]:
    rng, labels, answers = np.random.default_rng(seed), labels_of(gold), gold.copy()
    named = [i for i, sentence in enumerate(gold) if runs(sentence.tags or ())]
    wrong = rng.choice(named, round(PLANTED * len(gold)), replace=False)
    for i in wrong:
        answers[i] = replace(gold[i], tags=slipped(gold[i].tags or (), labels, rng))
    return answers, {gold[i].tokens for i in wrong}


def suspects(corpus: str, args: argparse.Namespace) -> None:
    gold, shares = distinct(corpus)[: args.sentences], []
    with project(gold, labels_of(gold), source_tagger="none") as space:
        for seed in range(args.seeds):
            answers, wrong = with_mistakes(gold, seed)
            change = space.submit(answers)
            listed = space.review(suspect=True, budget=round(LISTED * len(gold)))
            shares.append(100 * sum(x.sentence.tokens in wrong for x in listed) / len(wrong))
            space.undo(change)
    line(corpus, len(gold), float(np.mean(shares)), min(shares), max(shares))


class Trial:
    """A pool, and other sentences of the same text on which a project's tagger is judged."""

    def __init__(self, corpus: str) -> None:
        sentences = distinct(corpus)
        words = np.cumsum([len(sentence) for sentence in sentences])
        sentences = sentences[: np.searchsorted(words, POOL_WORDS + UNSEEN_WORDS)]
        self.pool = [s for i, s in enumerate(sentences) if i % 3]
        self.unseen, self.labels = sentences[::3], labels_of(sentences)
        self.gold = {sentence.tokens: sentence.tags or () for sentence in sentences}

    def answer(self, space: Workspace, sentences: Sequence[Sentence]) -> int:
        known = {label: label for label in space.ledger.tagset.labels}
        return space.submit(
            replace(s, tags=respelled(self.gold[s.tokens], known)) for s in sentences
        )

    def label(self, space: Workspace, tokens: int) -> list[int]:
        batches = (space.next_batch(ROUND, "tokens") for _ in range(tokens // ROUND))
        return [self.answer(space, [offer.sentence for offer in batch]) for batch in batches]

    def scores(self, space: Workspace) -> tuple[float, dict[str, float]]:
        """F1 in points, overall and by label."""
        model, tagset = space.model(), space.ledger.tagset
        tagger = model.for_text(space.heads(model))
        text = cached_views(tagger.encoder, [sentence.tokens for sentence in self.unseen])
        scorer = Scorer(Packed.of([tagset.encode(s.tags or ()) for s in self.unseen]), tagset)
        correct, found, wanted = scorer.counts(best := tagger.lattice(text).best_tags())
        each = 200 * correct / np.maximum(found + wanted, 1)
        return 100 * scorer(best), dict(zip(tagset.labels, each.tolist(), strict=True))


def new_label(corpus: str, args: argparse.Namespace) -> None:
    """Each label is withheld in turn. Without the old answers, the second half is the same."""
    trial = Trial(corpus)
    for seed, new in enumerate(trial.labels):
        old = [label for label in trial.labels if label != new]
        with project(trial.pool, old, seed=seed, source_tagger="none", evaluation=0) as space:
            first = trial.label(space, HALF)
            space.relabel(add=[new])
            trial.label(space, HALF)
            kept = trial.scores(space)
            stale = [record.sentence for record in space.review() if record.unchecked]
            as_evidence = space.submit(stale)
            naive = trial.scores(space)
            for change in as_evidence, *first:
                space.undo(change)
            without = trial.scores(space)
        line(corpus, new, *(x for f1, each in (kept, without, naive) for x in (f1, each[new])))


def forecast(corpus: str, args: argparse.Namespace) -> None:
    trial = Trial(corpus)
    for seed in range(args.seeds):
        source, ahead = ("none", None)[seed % 2], None
        with project(trial.pool, trial.labels, seed=seed, source_tagger=source) as space:
            for before, tokens in pairwise(STAGES):
                trial.label(space, tokens - before)
                true = trial.scores(space)[0]
                if ahead:
                    low, expected, high = (100 * ahead[key] for key in ("low", "score", "high"))
                    line(corpus, seed, tokens, expected, low, high, true, low <= true <= high)
                ahead = space.status()["forecast"] if tokens < STAGES[-1] else None


TRIALS = {
    "suspects": (suspects, "corpus, sentences, % found, least, most"),
    "new-label": (new_label, "corpus, label, kept, its F1, without, its F1, as evidence, its F1"),
    "forecast": (forecast, "corpus, seed, tokens, forecast, low, high, true, held"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=TRIALS)
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--sentences", type=int, default=1000)
    args = parser.parse_args()
    run, columns = TRIALS[args.trial]
    line(*columns.split(", "))
    for corpus in args.corpora:
        run(corpus, args)


if __name__ == "__main__":
    main()
