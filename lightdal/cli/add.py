"""Add text or a guide to a project. Only the new sentences are encoded, and they get their share of
the evaluation sample.

Without --texts, this encodes whatever --no-wait or an interruption has left.
"""

import argparse

from lightdal.cli.init import NO_WAIT_HELP
from lightdal.cli.reading import add_reading_options, reading_options
from lightdal.cli.simulate import GUIDES

EXAMPLE = "lightdal add news --texts more-articles/"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="the project")
    add("--texts", metavar="FILE", nargs="+", default=(), help="files, folders or corpus names")
    add("--guide", metavar="G", action="append", help=GUIDES)
    add("--no-wait", action="store_true", help=NO_WAIT_HELP)
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from lightdal.project import Project

    options = vars(args) | reading_options(args)
    Project(options.pop("folder")).add(**options)
