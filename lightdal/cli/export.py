"""Write a project's labels. The current tagger needs no export: it is always at DIR/tagger.

Only jsonl holds partly labelled sentences, and conll alone cannot say who gave each tag.
"""

import argparse

from lightdal.cli.select import FORMAT_HELP

EXAMPLE = "lightdal export news --out labels.jsonl"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the project")
    parser.add_argument("--format", metavar="F", help=FORMAT_HELP)
    parser.add_argument("--out", metavar="FILE", required=True, help="where to write")


def run(args: argparse.Namespace) -> None:
    from lightdal.project import Project

    Project(args.folder).export(args.out, format=args.format)
