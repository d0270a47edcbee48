"""Take back a change to a project, and retrain.

An undo is a change too, so a second `undo` brings back what the first took. To go further back,
give a number from `lightdal history`.
"""

import argparse

EXAMPLE = "lightdal undo news 7"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the project")
    parser.add_argument("id", metavar="ID", type=int, nargs="?", help="default: the latest change")


def run(args: argparse.Namespace) -> None:
    from lightdal.project import Project

    Project(args.folder).undo(args.id)
