"""Write labelled sentences to look at again. Correct the file, and `teach` it.

What comes back is a ruling: it takes the place of everybody's earlier answers. A row that comes
back unchanged counts as checked, so delete those that you have not read.
"""

import argparse

from lightdal.cli.select import FORMAT_HELP

EXAMPLE = "lightdal review news --suspect --budget 50 --out suspects.jsonl"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the project")
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--suspect", action="store_true", help="the likeliest mistakes first")
    add("--disputed", action="store_true", help="those on which two people disagree")
    add("--label", metavar="L", help="those that have it, after those older than it that may")
    add("--search", metavar="TEXT", help="those with these words")
    add = parser.add_argument
    add("--budget", metavar="N", type=int, help="the most sentences to write (default: all)")
    add("--format", metavar="F", help=FORMAT_HELP)
    add("--out", metavar="FILE", required=True, help="where to write")


def run(args: argparse.Namespace) -> None:
    from lightdal.project import Project

    options = vars(args)
    Project(options.pop("folder")).review(**options)
