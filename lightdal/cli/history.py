"""List every change to a project, oldest first. `lightdal undo` takes one back by its number."""

import argparse
import json

from lightdal.screen import harmless

EXAMPLE = "lightdal history news"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the project")
    parser.add_argument("--json", action="store_true", help="for programs")


def run(args: argparse.Namespace) -> None:
    from lightdal.project import Project

    changes = Project(args.folder).history()
    if args.json:
        print(json.dumps(changes, indent=2))
        return
    for change in changes:
        time, summary = change["time"][:16].replace("T", " "), " ".join(change["summary"].split())
        who = f"{change['annotator']}: " if change["annotator"] else ""
        line = f"{change['id']:>5}  {time} UTC  {change['kind']:<7}  {who}{summary}"
        print(harmless(line + " (undone)" * change["undone"]))
