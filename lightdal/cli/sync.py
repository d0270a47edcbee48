"""Keep a Label Studio project in step: pull its answers, retrain, and top up its tasks.

The first run creates the project there. The access token comes from LABEL_STUDIO_API_KEY. It is
safe to repeat or interrupt, and so to run from a timer.
"""

import argparse

EXAMPLE = "lightdal sync news --label-studio http://localhost:8080"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="the project")
    add("--label-studio", metavar="URL", required=True, help="the server's address")
    add("--budget", metavar="N", type=int, default=50, help="open tasks to keep (default: 50)")
    add("--strategy", metavar="S", help="as in select")
    add("--policy", metavar="DIR", help="as in select")
    add("--force", action="store_true", help="as in teach")


def run(args: argparse.Namespace) -> None:
    from lightdal.project.studio import sync

    sync(**vars(args))
