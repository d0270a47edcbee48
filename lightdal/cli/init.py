"""Start a labelling project from raw text.

The text is split into sentences and encoded once, duplicates are merged, and a random sample is
set aside to judge the tagger by. If the encoding is interrupted, the same command goes on.

`add` and `labels` change a project later. For another encoder, list the project among the texts of
a new one, which carries all its history over.
"""

import argparse

from lightdal.cli.reading import add_reading_options, reading_options
from lightdal.cli.simulate import GUIDES

EXAMPLE = "lightdal init news --texts articles/ --labels PER,LOC,ORG"
NO_WAIT_HELP = "return once the text is stored; select, annotate and serve encode as they go"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="where the project goes")
    add(
        "--texts",
        metavar="FILE",
        nargs="+",
        required=True,
        help="files, folders, corpus names, a project",
    )
    add("--labels", metavar="A,B", required=True, help="the entity types")
    add("--encoder", metavar="E", help="a Hugging Face id or folder, vectors:FILE or hashed")
    add(
        "--source-tagger",
        metavar="DIR",
        help="a saved tagger, `shipped` or `none` (default: shipped, if it knows a label)",
    )
    add("--guide", metavar="G", action="append", help=GUIDES)
    add("--gazetteer", metavar="PATH", help="name lists that only suggest; see also --guide")
    add(
        "--evaluation",
        metavar="N",
        type=int,
        help="sentences to set aside (default: a tenth, at most 200)",
    )
    add("--seed", metavar="N", type=int, default=0, help="of the sample and of ties (default: 0)")
    add("--no-wait", action="store_true", help=NO_WAIT_HELP)
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from lightdal.project import Project

    Project.init(**vars(args) | reading_options(args))
