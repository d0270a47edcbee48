"""List a project's labels, or change them. Every change can be undone.

Older answers are no evidence against a label that is added. Renaming a label to one that exists
merges the two. The entities of a dropped label become no entities.
"""

import argparse
import json

from lightdal.errors import InputError
from lightdal.screen import harmless

EXAMPLE = "lightdal labels news --add DATE --rename COMPANY=ORG"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="the project")
    for flag, metavar, meaning in (
        ("--add", "A,B", "new labels"),
        ("--rename", "OLD=NEW", "rename a label, or merge it into another"),
        ("--drop", "A", "labels to do without"),
        ("--describe", "LABEL=TEXT", "what a label is for, which annotators see"),
    ):
        add(flag, metavar=metavar, action="append", default=[], help=meaning)
    add("--json", action="store_true", help="print the labels as a list, for programs")


def run(args: argparse.Namespace) -> None:
    from lightdal.corpus.options import listed
    from lightdal.project import Project, Workspace

    added, dropped, renamed = (
        [each for given in option for each in listed(given)]
        for option in (args.add, args.drop, args.rename)
    )
    names = Project(args.folder).labels(
        add=added,
        drop=dropped,
        rename=_pairs(renamed, "--rename OLD=NEW"),
        describe=_pairs(args.describe, "--describe LABEL=TEXT"),
    )
    if args.json:
        print(json.dumps(names))
        return
    with Workspace(args.folder) as space:
        entities, width = space.counts()["entities"], max(map(len, names))
        for name, description, unchecked in space.labels():
            older = f"{unchecked:,} sentences not checked for it" if unchecked else ""
            rest = "  ".join(filter(None, (description, older)))
            print(harmless(f"{name:<{width}}  {entities[name]:>7,} entities  {rest}").rstrip())


def _pairs(given: list[str], form: str) -> dict[str, str]:
    pairs = {name: value for name, sign, value in (x.partition("=") for x in given) if sign}
    if len(pairs) < len(given):
        raise InputError(f"write {form}, once for each label")
    return pairs
