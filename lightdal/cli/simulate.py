"""Compare strategies on a labelled corpus, with its gold labels standing in for the expert.

Every strategy gets the same tagger and seeds. Finished runs are kept under --out, so the same
command goes on after an interruption.

Strategies that choose sentences: random, longest, entropy, mean-entropy, mnlp, margin, variance,
pal, ranker, guided. Token-level learners, for which --budget caps the expert's answers: dagger,
active-dagger, dagger-feat, active-dagger-feat, leaqi, leaqi-no-tasting, leaqi-noisy,
margin-threshold, frugal.
"""

import argparse

from lightdal.cli.reading import add_reading_options, reading_options

EXAMPLE = (
    "lightdal simulate --pool sample/nl --test sample/nl --strategies random,entropy "
    "--budget 50 --encoder hashed --out runs/nl"
)
GUIDES = (
    "any number of file:PATH, hf:MODEL[,THEIRS=OURS...], llm:MODEL@URL[,requests=N], "
    "gazetteer:PATH, tagger:DIR, python:MODULE.FUNCTION, dictionary:FILE[,MAPPING], "
    "keyphrases[:LABEL], column:FIELD[,ABSTENTION...]"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    def add(flag: str, metavar: str, about: str, **more: object) -> None:
        parser.add_argument(flag, metavar=metavar, help=about, default=argparse.SUPPRESS, **more)  # type: ignore[arg-type]

    add(
        "--pool",
        "FILE",
        "labelled text to choose from, or a corpus (its train split)",
        required=True,
    )
    add("--test", "FILE", "labelled text to score on, or a corpus (its test split)", required=True)
    add("--out", "DIR", "where results.json and report.html go", required=True)
    add("--strategies", "A,B", "default: random,entropy,ranker")
    add(
        "--budget",
        "N",
        "how much to label (default: 200; for token-level learners, a whole pass)",
        type=int,
    )
    add("--unit", "UNIT", "what the budget counts: sentences (default) or tokens")
    add("--query-size", "N", "sentences labelled between updates (default: 1)", type=int)
    add("--seeds", "N", "runs per strategy (default: 5)", type=int)
    add("--effort", "E", "the tagger that is scored: quick (default), good or best")
    add("--encoder", "E", "a Hugging Face id or folder, vectors:FILE or hashed")
    add("--dimensions", "N", "principal components to keep (default: 256)", type=int)
    add("--head", "KIND", "the tagger: crf (default) or rnn")
    add("--source-tagger", "DIR", "start from this saved tagger, or from `shipped`")
    add("--policy", "DIR", "a PAL policy or a ranker, in place of the shipped one")
    add(
        "--guide",
        "G",
        f"for guided and the token-level learners: {GUIDES}",
        action="append",
    )
    add("--mistakes", "RATE", "the share of entities that the expert gets wrong", type=float)
    add("--b", "X,Y", "how readily leaqi and active-dagger want labels (default: 0.5)")
    add("--threshold", "X,Y", "the margin under which frugal and margin-threshold ask")
    add("--dev", "FILE", "held-out text whose rewards fine-tune pal; without it, pal is frozen")
    add("--labels", "A,B", "the label set, if the pool lacks some of it")
    add("--jobs", "N", "runs at a time; -1 for every core (default: 1)", type=int)
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from lightdal.jobs.simulation import simulate

    simulate(**vars(args) | reading_options(args))
