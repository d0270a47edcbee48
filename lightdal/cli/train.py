"""Train a tagger on labelled text or on a project's labels, and save it.

quick is the small tagger that chooses sentences. good is the best that a frozen encoder allows,
and takes seconds. best fine-tunes the encoder, and takes minutes. The last two also learn from
unlabelled text. Partly labelled sentences count for the tags that they have.
"""

import argparse

from lightdal.cli.reading import add_reading_options, reading_options

EXAMPLE = "lightdal train sample/en --encoder hashed --out runs/en"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="labelled text, a corpus (its train split), or a project")
    add("--out", metavar="DIR", required=True, help="where the tagger goes")
    add("--texts", metavar="FILE", nargs="+", default=(), help="unlabelled text of the same kind")
    add(
        "--effort", choices=["quick", "good", "best"], help="default: good; quick with --dimensions"
    )
    add(
        "--encoder",
        metavar="E",
        help="a Hugging Face id or folder, vectors:FILE or hashed (default: multilingual BERT)",
    )
    add("--dimensions", metavar="N", type=int, help="of the quick tagger (default: 256)")
    add("--source-tagger", metavar="DIR", help="start from this saved tagger, or from `shipped`")
    add(
        "--labels",
        metavar="A,B",
        default=(),
        help="the label set, if the text lacks some of it",
    )
    add("--seed", metavar="N", type=int, default=0, help="of fine-tuning (default: 0)")
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from lightdal.jobs.training import train

    train(**vars(args) | reading_options(args))
