"""Rounds of select and teach on raw text, with gold labels standing in for the annotator.

    python benchmarks/labelling_trial.py [--corpus conll2002/nl] [--seeds 3] [--rounds 8]

The pool is the start of the train split, written out as a text file with a sentence on each line.
The annotator sees only the batch file and answers with spans of characters. Each project's saved
tagger is scored on the whole test split, and on the unlabelled rest of its own text, which is what
`status` estimates. `others` is the F1 on the labels that the shipped tagger lacks.
"""

import argparse
import json
import tempfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from corpora import dataset, line

from lightdal import load_tagger
from lightdal.corpus import Packed, Sentence, Span, label_spans
from lightdal.encoders import DEFAULT_ENCODER, cached_views, open_encoder
from lightdal.metrics import Scorer
from lightdal.project import Project, Workspace
from lightdal.report.statistics import estimate
from lightdal.taggers.text import shared_labels

ARMS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {  # Options of init, and of select.
    "defaults": ({}, {}),
    "--source-tagger none": ({"source_tagger": "none"}, {}),
    "--source-tagger none, --strategy random": ({"source_tagger": "none"}, {"strategy": "random"}),
}


class Outcome(NamedTuple):
    """Scores are in points."""

    test: dict[int, tuple[float, float]]  # By the tokens labelled: on all labels, and on others.
    rest: float
    low: float
    high: float


def raw_text(sentences: Iterable[Sentence]) -> tuple[str, list[Span]]:
    text, spans = "", []
    for sentence in sentences:
        spans += [Span(len(text) + a, len(text) + b, label) for a, b, label in sentence.spans()]
        text += sentence.layout()[0] + "\n"
    return text, spans


def within(gold: list[Span], start: int, length: int) -> list[Span]:
    first = bisect_right(gold, start, key=lambda span: span.end)
    last = bisect_left(gold, start + length, key=lambda span: span.start)
    return [Span(max(a - start, 0), min(b - start, length), c) for a, b, c in gold[first:last]]


def score_on_the_rest(project: Project, gold: list[Span]) -> float:
    with Workspace(project) as space:
        model, tagset = space.model(), space.ledger.tagset
        rest = np.setdiff1d(model.features.numbers, list(space.ledger.labelled))
        sentences = (
            label_spans(s, within(gold, s.start, len(s.text or "")))[0]
            for s in space.store.sentences(rest)
        )
        scorer = Scorer(Packed.of([tagset.encode(s.tags or ()) for s in sentences]), tagset)
        tagger = space.heads(model).delivered
        return scorer(tagger.predict(model.features.delivered(rest)).best_tags())


def annotate(batch: Path, gold: list[Span]) -> None:
    rows = [json.loads(line) for line in batch.read_text("utf-8").splitlines()]
    for row in rows:
        row["spans"] = [span._asdict() for span in within(gold, row["start"], len(row["text"]))]
    batch.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")


def report(outcomes: dict[str, list[Outcome]]) -> None:
    line("project", "tokens", "test F1", "the defaults' lead", "others")
    for tokens in outcomes["defaults"][0].test:
        scores = {arm: np.array([run.test[tokens] for run in outcomes[arm]]) for arm in outcomes}
        for arm, (f1, others) in ((arm, found.T) for arm, found in scores.items()):
            lead = estimate(scores["defaults"][:, 0] - f1)
            line(arm, tokens, f1.mean(), f"{lead.mean:+.1f} ± {lead.margin:.1f}", others.mean())
    rest = np.mean([run.rest for run in outcomes["defaults"]])
    print(f"\nOn the rest of their own text the defaults score {rest:.1f}.")
    if judged := [run for runs in outcomes.values() for run in runs if not np.isnan(run.low)]:
        margin = np.mean([run.high - run.low for run in judged]) / 2
        held = sum(run.low <= run.rest <= run.high for run in judged)
        print(f"The interval of status, ±{margin:.0f}, held that score in {held} of {len(judged)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", default="conll2002/nl")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    for name, default in ("seeds", 3), ("rounds", 8), ("tokens", 500), ("words", 50_000):
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    data = dataset(args.corpus, pool_words=args.words)
    assert data.test
    text, gold = raw_text(data.pool)
    labels, scorer = data.tagset.labels, Scorer(data.gold(data.test), data.tagset)
    others = ~np.isin(labels, shared_labels(load_tagger("shipped").labels, data.tagset))
    test = cached_views(open_encoder(args.encoder), [each.tokens for each in data.test])

    def score(project: Project) -> tuple[float, float]:
        predicted = load_tagger(project.folder / "tagger").lattice(test).best_tags()
        correct, found, wanted = (counts[others].sum() for counts in scorer.counts(predicted))
        return 100 * scorer(predicted), 200 * correct / max(found + wanted, 1)

    def trial(seed: int, init: dict[str, Any], select: dict[str, Any]) -> Outcome:
        with tempfile.TemporaryDirectory() as name:
            raw, batch = Path(name, "raw.txt"), Path(name, "batch.jsonl")
            raw.write_text(text, "utf-8", newline="")
            project = Project.init(name, raw, labels, encoder=args.encoder, seed=seed, **init)
            scores = {0: score(project)} if not seed and not init else {}
            for spent in range(args.tokens, (args.rounds + 1) * args.tokens, args.tokens):
                project.select(args.tokens, batch, unit="tokens", **select)
                annotate(batch, gold)
                project.teach(batch)
                if spent in (1000, args.rounds * args.tokens):
                    scores[spent] = score(project)
            status, rest = project.status(), score_on_the_rest(project, gold)
        said = status["f1"] or {"low": np.nan, "high": np.nan}
        print(f"  seed {seed}:", *(f"{f1:.1f} at {n} tokens," for n, (f1, _) in scores.items()))
        scores.pop(0, None)
        return Outcome(scores, 100 * rest, 100 * said["low"], 100 * said["high"])

    outcomes = {}
    for arm, (init, select) in ARMS.items():
        print(arm, flush=True)
        outcomes[arm] = [trial(seed, init, select) for seed in range(args.seeds)]
    report(outcomes)


if __name__ == "__main__":
    main()
