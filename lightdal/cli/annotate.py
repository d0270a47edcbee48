"""Label in the terminal, one key for each word that the tagger is in doubt about.

Enter takes the suggestion, u undoes and q quits. Each answer is saved as it is given, and the same
command carries on.
"""

import argparse

EXAMPLE = "lightdal annotate news"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the project")


def run(args: argparse.Namespace) -> None:
    from lightdal.project import Project

    Project(args.folder).annotate()
