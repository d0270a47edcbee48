"""Score predicted tags against gold tags: precision, recall and F1, overall and by type.

Given one file, its last two columns are the gold and the predicted tags, as for conlleval.
Tags that do not mark entities, such as parts of speech, are scored by accuracy.
"""

import argparse
import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from lightdal.cli.reading import add_reading_options, reading_options

if TYPE_CHECKING:
    from lightdal.metrics import Summary

EXAMPLE = "lightdal score test.conll predicted.conll"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "gold", metavar="GOLD", help="a labelled file, or a corpus (its test split)"
    )
    parser.add_argument("predicted", metavar="PREDICTED", nargs="?", help="the same text, tagged")
    parser.add_argument(
        "--strict",
        action="store_true",
        help="count only well-formed entities: under IOB2, none that opens with I-",
    )
    parser.add_argument("--json", action="store_true", help="print JSON, with scores as fractions")
    parser.add_argument(
        "--predicted-field",
        metavar="FIELD",
        help="where the predicted tags are (default: as --tag-field; in one file, the last column)",
    )
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from lightdal.corpus.options import Options
    from lightdal.metrics.corpora import score_corpus
    from lightdal.metrics.sides import one_file, two_files

    options = Options.of(**reading_options(args))
    if args.predicted is None:
        gold, predicted = one_file(args.gold, options, args.predicted_field)
    else:
        gold, predicted = two_files(args.gold, args.predicted, options, args.predicted_field)
    summary = score_corpus(gold, predicted, strict=args.strict)
    if args.json:
        by_type = {label: score._asdict() for label, score in summary.by_type.items()}
        fields = {"format": 1, "strict": args.strict, **asdict(summary), "f1": summary.score}
        print(json.dumps(fields | {"by_type": by_type}, indent=2))
    else:
        _print(summary, args.strict)


def _print(summary: "Summary", strict: bool) -> None:
    from rich.cells import cell_len

    support = sum(score.support for score in summary.by_type.values())
    rows = [
        (label if label.isprintable() else ascii(label), *score)
        for label, score in summary.by_type.items()
    ]
    rows.append(("overall", summary.precision, summary.recall, summary.score, support))
    width = max(cell_len(row[0]) for row in rows)
    print(f"{'':{width}}  precision     recall         F1    support")
    for label, *shares, count in rows:
        numbers = "".join(f"{100 * share:11.2f}" for share in shares)
        print(f"{label}{' ' * (width - cell_len(label))}{numbers}{count:11d}")
    if summary.metric == "accuracy":
        print(f"\nAccuracy {100 * summary.score:.2f}")
    else:
        print(
            f"\nEntity F1 {100 * summary.score:.2f} ({'strict' if strict else 'as conlleval'}), "
            f"token F1 {100 * summary.token_f1:.2f}, tag accuracy {100 * summary.accuracy:.2f}"
        )
