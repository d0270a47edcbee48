"""Write the next batch to label, with suggestions from the tagger and the guides.

Its sentences are not chosen again while they are out. A quarter of the budget goes to the
evaluation sample, until that is labelled.
"""

import argparse

EXAMPLE = "lightdal select news --budget 400 --unit tokens --format label-studio --out batch.json"
FORMAT_HELP = (
    "conll, jsonl, label-studio or doccano (default: conll for a .conll file, label-studio for "
    "a .json file, else jsonl)"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="DIR", help="the project")
    add("--budget", metavar="N", type=int, required=True, help="the most that the batch may hold")
    add("--unit", metavar="U", default="sentences", help="sentences (default) or tokens")
    add("--strategy", metavar="S", help="as in simulate (default: ranker, or with a guide, guided)")
    add("--policy", metavar="DIR", help="a PAL policy or a ranker, in place of the shipped one")
    add("--format", metavar="F", help=FORMAT_HELP)
    add("--out", metavar="FILE", required=True, help="where to write")
    add("--release", action="store_true", help="first put back the sentences that are still out")
    add("--annotator", metavar="NAME", help="whom the batch is for")
    add(
        "--overlap",
        metavar="SHARE",
        type=float,
        default=0.0,
        help="the share of it that another person has too, to measure agreement (default: 0)",
    )


def run(args: argparse.Namespace) -> None:
    from lightdal.project import Project

    options = vars(args)
    Project(options.pop("folder")).select(**options)
