"""Finding configs by name, and saying briefly what is wrong with them."""

import re
from importlib.resources import files
from pathlib import Path

import yaml

from lightdal.errors import InputError

PACKAGED = Path(str(files("lightdal.configs")))
NOISE = re.compile(
    r"Does not validate against|Subtypes:|Errors:|Given value type"
    r"|Given value: (NestedArg|Namespace)|Problem with given class_path"
    r"|Expected a <class 'NoneType'>|Expected a path but"
)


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


def packaged_configs() -> list[str]:
    return sorted(str(path.relative_to(PACKAGED)) for path in PACKAGED.rglob("*.yaml"))


def find_config(name: str) -> str:
    """A local file if there is one, else the packaged config of that name."""
    for path in (Path(name), PACKAGED / name):
        if path.is_file():
            _require_readable(path)
            return str(path)
    packaged = ", ".join(packaged_configs())
    raise InputError(f"{name} is neither a file nor one of the packaged configs: {packaged}")


def _require_readable(path: Path) -> None:
    """jsonargparse would not say which file it could not read."""
    try:
        with path.open(encoding="utf-8") as file:
            settings = yaml.compose(file, yaml.SafeLoader)
    except UnicodeDecodeError:
        raise InputError(f"the config {path} is not UTF-8 text: save it as that") from None
    except yaml.YAMLError as error:
        raise InputError(f"the config is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, yaml.MappingNode):
        raise InputError(f"the config {path} has no settings, such as model:, data: or trainer:")


def brief_complaint(message: str) -> str:
    """jsonargparse's message without the alternatives that it tried."""
    lines = [line.strip().removeprefix("- ") for line in message.splitlines()]
    keys = [match[1] for line in lines if (match := re.fullmatch(r'Parser key "(.*)":', line))]
    cause = " ".join(
        line for line in lines if line and not (NOISE.match(line) or line.startswith("Parser key"))
    )
    cause = re.sub(r"<class '[\w.]*Sequence'>", "list, such as '[A,B]'", cause)
    cause = re.sub(r"<class '([\w.]+)'>", r"value of type \1", cause)
    cause = re.sub(r"a typing\.Literal\[(.*?)\]", r"one of \1", cause)
    cause = re.sub(r"the following arguments are required: (?:\w+\.)?", "the config lacks ", cause)
    return f"--{'.'.join(keys)}: {cause}" if keys else cause
