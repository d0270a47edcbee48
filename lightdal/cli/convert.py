"""Convert a corpus, a labelling tool's export or raw text to another format.

The input's format is recognised from its content. Whatever had to be repaired, adjusted or left
out is reported on standard error.
"""

import argparse
import logging
from dataclasses import replace
from functools import partial

from lightdal.cli.reading import add_reading_options, reading_options
from lightdal.cli.writing import FORMATS, SPLITS, add_out_option, deliver

EXAMPLE = "lightdal convert export.json --format conll --out labels.conll"
log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="a file, a folder, or a corpus's name")
    add("--format", required=True, choices=FORMATS, help="the format to write")
    add_out_option(parser)
    add("--split", choices=SPLITS, help="only this part of a corpus (default: all)")
    add(
        "--confirmed",
        action="store_true",
        help="write suggestions, predictions and empty annotations as labels",
    )
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from lightdal.corpus import write_corpus
    from lightdal.corpus.options import Options
    from lightdal.corpus.read import open_corpus
    from lightdal.corpus.row import confirmed

    options = replace(Options.of(**reading_options(args)), predictions=args.confirmed)
    corpus = open_corpus(args.file, options)
    if args.split:
        corpus = corpus.split(args.split)
    elif len(corpus.splits) > 1:
        log.info("Joining %s; --split chooses one of them", ", ".join(corpus.splits))
    sentences = map(confirmed, corpus) if args.confirmed else corpus
    deliver(partial(write_corpus, sentences), args.format, args.out, args.file)
