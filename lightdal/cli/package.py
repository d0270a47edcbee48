"""Write a tagger of the effort best as a model that transformers loads, without lightdal.

The folder's README.md gives the labels, the size of the data, the measured score and an example.
"""

import argparse

EXAMPLE = "lightdal package --tagger runs/best --format transformers --out runs/model"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--tagger", metavar="DIR", required=True, help="from `lightdal train --effort best`")
    add("--format", choices=["transformers"], default="transformers", help="the kind of folder")
    add("--out", metavar="DIR", required=True, help="where the model goes; other files there stay")


def run(args: argparse.Namespace) -> None:
    from lightdal.takeaway.packaging import package

    package(**vars(args))
