"""Label in a browser, with the tagger learning from each answer.

The first line printed is the address to open. Several people can use it at once, and other
commands can run on the project meanwhile.
"""

import argparse
import signal

EXAMPLE = "lightdal serve news"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="the project")
    add("--port", metavar="N", type=int, default=8417, help="default: 8417; 0 takes a free one")
    add("--host", metavar="H", default="127.0.0.1", help="0.0.0.0 lets other machines in")
    add("--strategy", metavar="S", help="as in select")
    add("--policy", metavar="DIR", help="as in select")
    add("--overlap", metavar="SHARE", type=float, default=0.0, help="what two people both label")
    add("--new-token", action="store_true", help="make earlier addresses stop working")


def run(args: argparse.Namespace) -> None:
    from lightdal.project.page import serve

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So the tagger is saved then too.
    serve(**vars(args))
