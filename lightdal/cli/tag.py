"""Tag text with a saved tagger.

Raw text is split into sentences. In jsonl, a span's offsets count from its row's `start` in the
untouched `document`. Tags that the file already has are replaced.
"""

import argparse
import io
import logging
import sys
from pathlib import Path

from lightdal.cli.reading import add_reading_options, reading_options
from lightdal.errors import InputError

EXAMPLE = "lightdal tag --tagger runs/en news.txt --out news.jsonl"
log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="raw or tokenised text, a folder, or a corpus's name")
    add("--tagger", metavar="DIR", required=True, help="a saved tagger")
    add(
        "--format",
        choices=["conll", "jsonl", "label-studio", "doccano"],
        help="the format to write (default: jsonl, or conll if --out ends in .conll)",
    )
    add("--out", metavar="FILE", help="where to write (default: standard output)")
    add("--split", choices=["train", "dev", "test"], help="the part of a corpus (default: test)")
    add("--encoder", metavar="E", help="where the tagger's encoder is, if it has moved")
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from lightdal.corpus import read_corpus
    from lightdal.corpus.names import find
    from lightdal.taggers import load_tagger
    from lightdal.taggers.predictions import write_predictions

    out = None if args.out in (None, "-") else Path(args.out)
    format = args.format or ("conll" if out and out.suffix.lower() == ".conll" else "jsonl")
    tagger = load_tagger(args.tagger, args.encoder)
    corpus = read_corpus(args.file, **reading_options(args))
    if args.split:
        corpus = corpus.split(args.split)
    elif "test" in corpus.splits:
        log.info("Tagging the test split of %s; --split chooses another", corpus.name)
        corpus = corpus.test
    if out:
        _require_writable(out, find(args.file))
        count = write_predictions(tagger.tag(corpus), format, out)
        log.info("Wrote %s sentences to %s", f"{count:,}", out)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    write_predictions(tagger.tag(corpus), format, sys.stdout)


def _require_writable(out: Path, text: Path | None) -> None:
    from lightdal.storage import output_folder

    if out.is_dir():
        raise InputError(f"{out} is a folder: name a file to write")
    if out.is_file() and text and (out.samefile(text) or text.resolve() in out.resolve().parents):
        raise InputError(f"{out} is in the text to tag, and would be lost: name another --out")
    if out.is_file() or not out.exists():  # A pipe or a device needs no room beside it.
        output_folder(out.parent)
