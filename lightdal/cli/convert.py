"""Convert a corpus, a labelling tool's export or raw text to another format.

The input's format is recognised from its content. Whatever had to be repaired, adjusted or left
out is reported on standard error.
"""

import argparse
import logging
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
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from lightdal.corpus import read_corpus, write_corpus

    corpus = read_corpus(args.file, **reading_options(args))
    if args.split:
        corpus = corpus.split(args.split)
    elif len(corpus.splits) > 1:
        log.info("Joining %s; --split chooses one of them", ", ".join(corpus.splits))
    deliver(partial(write_corpus, corpus), args.format, args.out, args.file)
