"""The help of `fit`, `validate`, `test` and `predict`."""

import argparse
import textwrap
from typing import Any

from jsonargparse import DefaultHelpFormatter

from lightdal.cli import LIGHTNING_COMMANDS
from lightdal.cli.configs import packaged_configs


class _Formatter(DefaultHelpFormatter, argparse.RawDescriptionHelpFormatter):
    """Keeps the example on one line."""


def parser_kwargs(command: str) -> dict[str, Any]:
    about = (
        f"{LIGHTNING_COMMANDS[command].capitalize()}. --config takes a file, or one of "
        f"{', '.join(packaged_configs())}. Add --print_config to see a config's options."
    )
    return {
        "prog": "lightdal",
        "usage": f"lightdal {command} --config NAME [options]",
        "description": textwrap.fill(about, 79),
        "epilog": f"example:\n  {example(command)}",
        "formatter_class": _Formatter,
    }


def example(command: str) -> str:
    if command == "fit":
        return "lightdal fit --config bilingual.yaml --data.budget 50"
    return f"lightdal fit --config tagger.yaml && lightdal {command} --config tagger.yaml"
