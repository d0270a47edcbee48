"""Tag text with a saved tagger.

Raw text is split into sentences. In jsonl, a span's offsets count from its row's `start` in the
untouched `document`. Tags that the file already has are replaced.
"""

import argparse
import logging
from pathlib import Path
from typing import TextIO

from lightdal.cli.reading import add_reading_options, reading_options
from lightdal.cli.writing import FORMATS, SPLITS, add_out_option, deliver

EXAMPLE = "lightdal tag --tagger runs/en news.txt --out news.jsonl"
log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="raw or tokenised text, a folder, or a corpus's name")
    add("--tagger", metavar="DIR", required=True, help="a saved tagger")
    add(
        "--format",
        choices=FORMATS,
        help="the format to write (default: conll for .conll, label-studio for .json, else jsonl)",
    )
    add_out_option(parser)
    add("--split", choices=SPLITS, help="the part of a corpus (default: test)")
    add("--encoder", metavar="E", help="where the tagger's encoder is, if it has moved")
    add("--guide", metavar="G", action="append", help="each guide that it learned with, to keep it")
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from lightdal.corpus import read_corpus
    from lightdal.corpus.write import format_for
    from lightdal.taggers import load_tagger
    from lightdal.taggers.predictions import write_predictions

    format = format_for(Path(args.out or ""), args.format)
    if args.guide:
        from lightdal.guided import load_guided

        tag = load_guided(args.tagger, args.guide, args.encoder).tag
    else:
        tag = load_tagger(args.tagger, args.encoder).tag
    corpus = read_corpus(args.file, **reading_options(args))
    if args.split:
        corpus = corpus.split(args.split)
    elif "test" in corpus.splits:
        log.info("Tagging the test split of %s; --split chooses another", corpus.name)
        corpus = corpus.test

    def write(format: str, out: Path | TextIO) -> int:
        return write_predictions(tag(corpus), format, out)

    saved = (f"{args.tagger}/tagger.{part}" for part in ("json", "safetensors"))
    deliver(write, format, args.out, args.file, *saved)
