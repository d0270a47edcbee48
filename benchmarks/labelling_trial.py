"""Ten rounds of select and teach on raw text, with gold labels standing in for the annotator.

    python benchmarks/labelling_trial.py [--corpus conll2002/nl] [--seeds 5]

The pool is the train split, written out as a text file with a sentence on each line.
The annotator sees only the batch file and answers with spans of characters. Each project's saved
tagger is scored on the whole test split, and on the unlabelled rest of its own text, which is what
`status` estimates.
"""

import argparse
import json
import tempfile
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lightdal import load_tagger, read_corpus
from lightdal.corpus import Packed, Sentence, Span, label_spans
from lightdal.encoders import DEFAULT_ENCODER, cached_features, open_encoder
from lightdal.metrics import Scorer
from lightdal.project import Project
from lightdal.project.model import Model
from lightdal.project.store import open_store
from lightdal.report.statistics import estimate

ARMS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {  # Options of init, and of select.
    "defaults": ({}, {}),
    "--strategy random": ({}, {"strategy": "random"}),
    "--strategy random, --evaluation 0": ({"evaluation": 0}, {"strategy": "random"}),
}


class Outcome(NamedTuple):
    """Scores are in points. Without a sample, the interval of `status` is NaN."""

    trained_tokens: int
    test: float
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
    with open_store(project.folder) as store:
        model, tagset = Model(store), store.tagset
        rest = np.setdiff1d(np.arange(len(store.lengths)), list(store.labels().current))
        sentences = (
            label_spans(s, within(gold, s.start, len(s.text or "")))[0]
            for s in map(store.sentence, rest)
        )
        scorer = Scorer(Packed.of([tagset.encode(s.tags or ()) for s in sentences]), tagset)
        return scorer(model.current().predict(model.features.take(rest)).best_tags())


def annotate(batch: Path, gold: list[Span]) -> None:
    rows = [json.loads(line) for line in batch.read_text("utf-8").splitlines()]
    for row in rows:
        row["spans"] = [span._asdict() for span in within(gold, row["start"], len(row["text"]))]
    batch.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")


def report(outcomes: dict[str, list[Outcome]]) -> None:
    print("\n| Project | Trains on | Test F1 | The defaults' lead |\n|---|---|---|---|")
    scores = {arm: np.array([run.test for run in runs]) for arm, runs in outcomes.items()}
    for arm, runs in outcomes.items():
        f1, lead = estimate(scores[arm]), estimate(scores["defaults"] - scores[arm])
        gap = "" if arm == "defaults" else f"{lead.mean:+.1f} ± {lead.margin:.1f}"
        tokens = np.mean([run.trained_tokens for run in runs])
        print(f"| {arm} | {tokens:,.0f} tokens | {f1.mean:.1f} ± {f1.margin:.1f} | {gap} |")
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
    for name, default in ("seeds", 5), ("rounds", 10), ("tokens", 400):
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    corpus = read_corpus(args.corpus)
    text, gold = raw_text(corpus.train)
    labels = sorted({span.label for span in gold})
    test = cached_features(open_encoder(args.encoder), [s.tokens for s in corpus.test])

    def score(project: Project) -> float:
        tagger = load_tagger(project.folder / "tagger")
        tagset = tagger.head.tagset
        scorer = Scorer(Packed.of([tagset.encode(s.tags or ()) for s in corpus.test]), tagset)
        return 100 * scorer(tagger.head.predict(tagger.projection(test)).best_tags())

    def trial(seed: int, init: dict[str, Any], select: dict[str, Any]) -> Outcome:
        with tempfile.TemporaryDirectory() as name:
            raw, batch = Path(name, "raw.txt"), Path(name, "batch.jsonl")
            raw.write_text(text, "utf-8", newline="")
            project = Project.init(name, raw, labels, encoder=args.encoder, seed=seed, **init)
            for _ in range(args.rounds):
                project.select(args.tokens, batch, unit="tokens", **select)
                annotate(batch, gold)
                project.teach(batch)
            status, f1, rest = project.status(), score(project), score_on_the_rest(project, gold)
        said = status["f1"] or {"low": np.nan, "high": np.nan}
        trained = status["curve"][-1]["tokens"] if status["curve"] else status["read_tokens"]
        outcome = Outcome(trained, f1, 100 * rest, 100 * said["low"], 100 * said["high"])
        print(f"  seed {seed}: {status['read_tokens']} tokens, test F1 {f1:.1f}", end=", ")
        print(f"on the rest {outcome.rest:.1f}, status {outcome.low:.1f} to {outcome.high:.1f}")
        return outcome

    outcomes = {}
    for arm, (init, select) in ARMS.items():
        print(arm, flush=True)
        outcomes[arm] = [trial(seed, init, select) for seed in range(args.seeds)]
    report(outcomes)


if __name__ == "__main__":
    main()
