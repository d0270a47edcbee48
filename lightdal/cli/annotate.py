"""Label in the terminal. Each sentence shows with its suggestion, which Enter accepts.

Each answer is saved as it is given. u undoes, q quits, and the same command carries on.
"""

import argparse

EXAMPLE = "lightdal annotate news --annotator ana"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the project")
    parser.add_argument("--annotator", metavar="NAME", help="who is labelling")
    parser.add_argument(
        "--words", action="store_true", help="ask only about the words and names in doubt"
    )


def run(args: argparse.Namespace) -> None:
    from lightdal.project import Project

    Project(args.folder).annotate(annotator=args.annotator, words=args.words)
