"""The front door. It imports only the command that is asked for, so that help is instant."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from lightdal.errors import InputError
from lightdal.screen import harmless

__all__: list[str] = []

LIGHTNING_COMMANDS = {
    "fit": "train what a config describes, then compare it with the baselines",
    "validate": "score a trained module on the dev split",
    "test": "score a trained module on the test split",
    "predict": "write a trained module's predictions",
}
COMMANDS = {
    "simulate": "compare strategies on a labelled corpus",
    "train": "train a tagger on labelled text, or on a project's labels",
    "tag": "tag text with a saved tagger",
    "package": "write a best tagger as a model for transformers",
    "score": "precision, recall and F1 of predicted tags",
    "convert": "write a file in another format",
    "bench": "time the CRF kernels on this machine",
    "init": "start a labelling project from raw text",
    "add": "add text to a project",
    "labels": "list, add, rename, merge or drop a project's labels",
    "select": "write the next batch to label",
    "teach": "import labels and retrain",
    "serve": "label in a browser, with the tagger learning as you go",
    "sync": "keep a Label Studio project in step",
    "annotate": "label in the terminal",
    "review": "write labelled sentences to check: suspect, disputed, or found",
    "history": "list a project's changes",
    "undo": "take a change back",
    "status": "labels spent, and how good the tagger is",
    "export": "write a project's labels",
}


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in ("stdout", "stderr"):
        if getattr(sys, stream) is None:  # Closed, as by `>&-`.
            setattr(sys, stream, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A label that the terminal cannot show.
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    name = _front_parser().parse_args(arguments[:1]).command
    handler = logging.StreamHandler()
    handler.setFormatter(_PlainFormatter())
    handler.addFilter(_Once())
    log = logging.getLogger("lightdal")
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        _run(name, arguments[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # As in `lightdal tag ... | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        log.error("lightdal %s: %s", name, error)
        return 2
    except MemoryError as error:
        log.error("lightdal %s: out of memory. %s", name, error)
        return 2
    except KeyboardInterrupt as stop:
        advice = stop.args[0] if stop.args else "Run the same command to go on."
        log.error("\nStopped; what was finished is kept. %s", advice)
        return 130
    finally:
        log.removeHandler(handler)
    return 0


def _run(name: str, arguments: list[str]) -> None:
    if name in LIGHTNING_COMMANDS:
        import_module("lightdal.cli.fit").run(name, arguments)
        return
    command = import_module(f"lightdal.cli.{name}")
    parser = argparse.ArgumentParser(
        prog=f"lightdal {name}",
        description=command.__doc__,
        epilog=f"example:\n  {command.EXAMPLE}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # Otherwise a new option could break an old script.
    )
    command.add_arguments(parser)
    command.run(parser.parse_args(arguments))


def _front_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lightdal",
        description="Train sequence taggers on few labels.",
        epilog="example: lightdal fit --config bilingual.yaml",
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in (LIGHTNING_COMMANDS | COMMANDS).items():
        commands.add_parser(name, help=summary)
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"lightdal {version('lightdal')}")
        parser.exit()


class _Once(logging.Filter):
    """A message that is marked `once` is shown the first time only."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        if not getattr(record, "once", False):
            return True
        is_new = record.getMessage() not in self.shown
        self.shown.add(record.getMessage())
        return is_new


class _PlainFormatter(logging.Formatter):
    """Messages quote users' text, which must not steer the terminal."""

    def format(self, record: logging.LogRecord) -> str:
        return harmless(super().format(record))
