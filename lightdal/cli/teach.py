"""Import a labelling tool's export, or any labelled file, and retrain the tagger.

Importing twice changes nothing, and a correction replaces. Another person's different answer is a
dispute. Skips, unread examples and suggestions that nobody confirmed are not labels. If any row is
wrong, nothing is imported. `lightdal undo` takes an import back.

To label a row of a jsonl batch, give it `tags` or `spans`: its `suggested` key is never read.
"""

import argparse

from lightdal.cli.reading import add_reading_options, reading_options

EXAMPLE = "lightdal teach news export.json"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="the project")
    parser.add_argument("file", metavar="FILE", help="the export, as the tool wrote it")
    parser.add_argument(
        "--confirmed",
        action="store_true",
        help="somebody read every row of this file, so unchanged suggestions and rows without "
        "spans are labels too",
    )
    parser.add_argument(
        "--skip-unknown",
        action="store_true",
        help="leave out rows whose text is not in the project, instead of refusing the file",
    )
    parser.add_argument("--annotator", metavar="NAME", help="whose answers these are")
    parser.add_argument("--dry-run", action="store_true", help="only show what would change")
    parser.add_argument(
        "--force", action="store_true", help="import it even if it looks like rows nobody read"
    )
    add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    from lightdal.project import Project

    options = vars(args) | reading_options(args)
    Project(options.pop("folder")).teach(**options)
