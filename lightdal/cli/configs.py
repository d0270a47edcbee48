"""Config names: a local file if there is one, else the packaged config of that name."""

from importlib.resources import files
from pathlib import Path

from lightdal.errors import InputError


def resolve_configs(arguments: list[str]) -> list[str]:
    """The same arguments, with the value of each `--config` a path that exists."""
    resolved = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        if before in ("--config", "-c"):
            resolved.append(find_config(argument))
        elif argument.startswith("--config="):
            resolved += ["--config", find_config(argument.removeprefix("--config="))]
        else:
            resolved.append(argument)
    return resolved


def find_config(name: str) -> str:
    folder = Path(str(files("lightdal.configs")))
    for path in (Path(name), folder / name):
        if path.is_file():
            return str(path)
    packaged = ", ".join(sorted(str(path.relative_to(folder)) for path in folder.rglob("*.yaml")))
    raise InputError(f"{name} is neither a file nor one of the packaged configs: {packaged}")
