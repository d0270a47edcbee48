"""Score predicted tags against gold tags: precision, recall and F1, overall and by type.

Given one file, its last two columns are the gold and the predicted tags, as for conlleval.
Tags that do not mark entities, such as parts of speech, are scored by accuracy.

--report writes a page on where the tagger errs. It tells seen names from unseen ones by --train,
or else by what --tagger remembers, or else by the train split that belongs with GOLD.
"""

import argparse
import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from lightdal.cli.reading import add_reading_options, reading_options
from lightdal.errors import InputError

if TYPE_CHECKING:
    from lightdal.corpus.options import Options
    from lightdal.metrics import Summary
    from lightdal.report.seen import Seen
    from lightdal.taggers import TextTagger

EXAMPLE = "lightdal score test.conll predicted.conll --report mistakes.html"
log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "gold", metavar="GOLD", help="a labelled file, or a corpus (its test split)"
    )
    parser.add_argument("predicted", metavar="PREDICTED", nargs="?", help="the same text, tagged")
    parser.add_argument("--tagger", metavar="DIR", help="a saved tagger, in place of PREDICTED")
    parser.add_argument("--report", metavar="FILE", help="also write an HTML page of the mistakes")
    parser.add_argument(
        "--train",
        metavar="FILE",
        help="for --report: the labelled text that the tagger learned from, or the saved tagger",
    )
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
    from lightdal.corpus.corpus import FileCorpus
    from lightdal.corpus.options import Options
    from lightdal.metrics.corpora import score_corpus
    from lightdal.metrics.sides import one_file, read_side, two_files

    _check(args)
    options = Options.of(**reading_options(args))
    tagger = None
    if args.tagger:
        from lightdal.taggers import load_tagger

        tagger, gold = load_tagger(args.tagger), read_side(args.gold, options)
    elif args.predicted is None:
        gold, predicted = one_file(args.gold, options, args.predicted_field)
    else:
        gold, predicted = two_files(args.gold, args.predicted, options, args.predicted_field)
    seen = _seen(args, tagger, options) if args.report else None
    if tagger:
        predicted = FileCorpus(tagger.tag(gold), f"by {args.tagger}", notes=())
    summary = score_corpus(gold, predicted, strict=args.strict)
    if args.report:
        from lightdal.report.mistakes import write_mistakes

        write_mistakes(Path(args.report), gold, predicted, summary, seen, args.strict)
        log.info("Wrote the report to %s", args.report)
    if args.json:
        by_type = {label: score._asdict() for label, score in summary.by_type.items()}
        fields = {"format": 1, "strict": args.strict, **asdict(summary), "f1": summary.score}
        print(json.dumps(fields | {"by_type": by_type}, indent=2))
    else:
        _print(summary, args.strict)


def _check(args: argparse.Namespace) -> None:
    from lightdal.corpus.names import paths_read
    from lightdal.storage import STANDARD_OUTPUT, output_file

    if args.predicted and Path(args.predicted, "tagger.json").is_file():
        raise InputError(f"{args.predicted} is a saved tagger: write --tagger before it")
    if args.tagger and (args.predicted or args.predicted_field):
        raise InputError("--tagger makes the predictions: name no others")
    if args.report is None:
        if args.train:
            raise InputError("--train serves only the page: add --report FILE")
        return
    if args.report in STANDARD_OUTPUT:
        raise InputError("the scores go to standard output: name a file for --report")
    inputs = filter(None, (args.gold, args.predicted, args.tagger, args.train))
    output_file(Path(args.report), *(path for name in inputs for path in paths_read(name)))


def _seen(
    args: argparse.Namespace, tagger: "TextTagger | None", options: "Options"
) -> "Seen | None":
    from lightdal.report.seen import seen_by, seen_in, seen_with
    from lightdal.taggers import load_tagger

    if not args.train:
        return (seen_by(tagger, args.tagger) if tagger else None) or seen_with(args.gold, options)
    if args.train != "shipped" and not Path(args.train, "tagger.json").is_file():
        return seen_in(args.train, options)
    if seen := seen_by(load_tagger(args.train), args.train):
        return seen
    raise InputError(f"{args.train} does not remember its names: give --train its training text")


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
