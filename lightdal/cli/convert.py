"""Convert a corpus, a labelling tool's export or raw text to another format.

The input's format is recognised from its content. Whatever had to be repaired, adjusted or left
out is reported on standard error.
"""

import argparse
import io
import logging
import sys

from lightdal.cli.reading import add_reading_options, reading_options

EXAMPLE = "lightdal convert export.json --format conll --out labels.conll"
log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file, a folder, or a corpus's name")
    parser.add_argument(
        "--format",
        required=True,
        choices=["conll", "jsonl", "label-studio", "doccano"],
        help="the format to write",
    )
    parser.add_argument("--out", metavar="FILE", help="where to write (default: standard output)")
    parser.add_argument(
        "--split",
        choices=["train", "dev", "test"],
        help="only this part of a corpus (default: all)",
    )
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from lightdal.corpus import read_corpus, write_corpus

    corpus = read_corpus(args.file, **reading_options(args))
    if args.split:
        corpus = corpus.split(args.split)
    elif len(corpus.splits) > 1:
        log.info("Joining %s; --split chooses one of them", ", ".join(corpus.splits))
    if args.out not in (None, "-"):
        count = write_corpus(corpus, args.format, args.out)
        log.info("Wrote %s sentences to %s", f"{count:,}", args.out)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    write_corpus(corpus, args.format, sys.stdout)
