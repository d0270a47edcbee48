"""Guides by name, as `--guide` and the configs give them."""

import os
import pkgutil
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, cast

from lightdal.corpus import TagSet, sample
from lightdal.corpus.names import SAMPLES, on_disk
from lightdal.corpus.options import Options
from lightdal.encoders import Words
from lightdal.errors import InputError, require_choice
from lightdal.leaqi.guides.base import FunctionGuide, Guide, Suggestion
from lightdal.leaqi.guides.chat import REPLIES, ChatModel, ChatSettings, require_client
from lightdal.leaqi.guides.dictionary import open_dictionary
from lightdal.leaqi.guides.files import located, numbered_lines, opened
from lightdal.leaqi.guides.gazetteer import Gazetteer, open_gazetteer
from lightdal.leaqi.guides.keyphrases import Keyphrases
from lightdal.leaqi.guides.labelled_file import open_labelled_file
from lightdal.leaqi.guides.public_model import PublicModel
from lightdal.leaqi.guides.tagged import Reread, TaggerGuide, open_column
from lightdal.storage import cache_folder
from lightdal.taggers import load_tagger

GuideLike = str | os.PathLike[str] | Guide | Callable[[Sequence[str]], Suggestion | None]
Guides = GuideLike | Sequence[GuideLike] | None
FORMS = {
    "gazetteer": "gazetteer:PATH",
    "dictionary": "dictionary:FILE[,MAPPING]",
    "keyphrases": "keyphrases[:LABEL]",
    "column": "column:FIELD[,ABSTENTION...]",
    "tagger": "tagger:DIR[,THEIRS=OURS...]",
    "file": "file:PATH[,THEIRS=OURS...]",
    "hf": "hf:MODEL[,THEIRS=OURS...]",
    "llm": "llm:MODEL@URL[,OPTION=VALUE...]",
    "python": "python:MODULE.FUNCTION",
}
READING = ("encoding", "tag_field", "text_field", "tag_names", "read_as", "offsets")
NUMBERS = {"requests": int, "examples": int, "timeout": float, "retries": int, "parallel": int}


def named_guides(guides: Guides) -> dict[str, GuideLike]:
    """One or several, each under a name for messages and reports."""
    if guides is None:
        return {}
    named: dict[str, GuideLike] = {}
    for guide in guides if isinstance(guides, list | tuple) else [cast(GuideLike, guides)]:
        if isinstance(guide, str | os.PathLike):
            if (name := os.fspath(guide)) in named:
                raise InputError(f"the guide {name} is given twice")
        elif (name := getattr(guide, "__name__", type(guide).__name__)) in named:
            name = f"{name} {len(named) + 1}"
        named[name] = guide
    return named


def open_guide(
    guide: GuideLike,
    tagset: TagSet,
    pool: Words = (),
    reread: Reread | None = None,
    encoding: str | None = None,
) -> Guide:
    if isinstance(guide, Guide) and not isinstance(guide, type):
        return guide
    if callable(guide) and not isinstance(guide, type):
        return FunctionGuide(guide)
    if not isinstance(guide, str | os.PathLike):
        raise InputError(f"{guide!r} is no guide: give a name, a function, or a `suggest` method")
    kind, rest = _parts(os.fspath(guide), tagset)
    if not rest and kind != "keyphrases":
        raise InputError(f"this guide is written {FORMS[kind]}")
    if tagset.scheme == "plain" and kind in ("gazetteer", "keyphrases"):
        raise InputError(f"the guide {kind} finds entities, and these tags are not entity tags")
    first, *more = rest.split(",")
    match kind:
        case "gazetteer" if rest in SAMPLES:
            names = sample.gazetteer(rest.removeprefix("sample/"))
            return Gazetteer({label: names.get(label, []) for label in tagset.labels})
        case "gazetteer":
            return open_gazetteer(rest, tagset.labels, encoding)
        case "dictionary":
            return open_dictionary(first, tagset, ",".join(more) or None, encoding)
        case "keyphrases":
            if rest:
                require_choice("label for keyphrases", rest, tagset.labels)
            return Keyphrases(pool, rest or (tagset.labels[0] if len(tagset.labels) == 1 else None))
        case "column":
            if reread is None:
                raise InputError(f"here a column is named as in file:PATH,--tag-field={first}")
            return open_column(first, more, reread)
        case "tagger":
            folder, renames = _with_pairs(rest)
            return TaggerGuide(load_tagger(folder), renames)
        case "file":
            return _labelled_file(*_with_pairs(rest))
        case "hf":
            return PublicModel(*_with_pairs(rest))
        case "llm":
            return ChatModel(chat_settings(rest, tagset), tagset, cache_folder() / REPLIES)
        case _:
            return open_guide(_imported(rest), tagset, pool, reread)


def lasting_form(guide: GuideLike, tagset: TagSet) -> str | None:
    """How to open it again from any folder. None if that needs more than its name, or runs code."""
    if not isinstance(guide, str | os.PathLike):
        return None
    kind, rest = _parts(os.fspath(guide), tagset)
    if kind in ("python", "column", "keyphrases"):
        return None
    if kind == "dictionary":
        return f"{kind}:{','.join(map(_absolute, rest.split(',', 1)))}"
    first = _with_pairs(rest)[0]
    return f"{kind}:{_absolute(first)}{rest.removeprefix(first)}"


def options_in(name: str) -> set[str]:
    """Those that a guide's name sets."""
    return set(_with_pairs(name.partition(":")[2])[1])


def _absolute(name: str) -> str:
    return str(path.resolve()) if (path := on_disk(name)) else name


def _parts(name: str, tagset: TagSet) -> tuple[str, str]:
    kind, _, rest = name.partition(":")
    return (kind, rest) if kind in FORMS else (_kind_of(name, tagset), name)


def _kind_of(path: str, tagset: TagSet) -> str:
    try:
        found = Path(path) if path in SAMPLES else located(path, "guide")
    except InputError as error:
        raise InputError(f"{error}. A guide is one of {', '.join(FORMS.values())}.") from None
    if found.suffix == ".py":
        raise InputError(f"a guide in {found.name} is written python:{found.stem}.FUNCTION")
    if (found / "tagger.json").is_file():
        return "tagger"
    return "dictionary" if tagset.scheme == "plain" else "gazetteer"


def _with_pairs(text: str) -> tuple[str, dict[str, str]]:
    """`A,B=C,D=E`. A comma that no `=` follows belongs to what comes before it. So does one that
    a slash follows first, unless `A` is a whole path already.
    """
    first, *pairs = re.split(r",(?=[^,=]+=)", text)
    if on_disk(text):
        first, pairs = text, []
    elif not on_disk(first):
        first, *pairs = re.split(r",(?=[^,=/]+=)", text)
    return first, {k.strip(): v.strip() for k, _, v in (pair.partition("=") for pair in pairs)}


def _labelled_file(path: str, pairs: dict[str, str]) -> Guide:
    flags = {f"--{name.replace('_', '-')}": name for name in READING}
    for flag in (key for key in pairs if key.startswith("--")):
        require_choice("option of a guide's file", flag, flags)
    options = Options.of(**{name: pairs.pop(flag, None) for flag, name in flags.items()})
    return open_labelled_file(path, options, pairs)


def chat_settings(text: str, tagset: TagSet) -> ChatSettings:
    """From `MODEL@URL[,OPTION=VALUE...]`."""
    require_client()
    address, pairs = _with_pairs(text)
    model, _, url = address.partition("@http")
    options: dict[str, Any] = {}
    for name, value in pairs.items():
        require_choice("option of a chat model", name, (*NUMBERS, "descriptions"))
        if name == "descriptions":
            options[name] = _descriptions(value, tagset)
            continue
        try:
            options[name] = NUMBERS[name](value)
        except ValueError:
            raise InputError(f"{name}={value}: expected a number, such as {name}=5") from None
    return ChatSettings(model, f"http{url}".rstrip("/"), **options)


def _descriptions(path: str, tagset: TagSet) -> dict[str, str]:
    """A line has a label, a tab or a colon, and what the label is for."""
    with opened(located(path, "file of descriptions"), None) as source:
        lines = numbered_lines(source)
    found = {}
    for number, line in lines:
        fitting = [x for x in tagset.labels if re.match(rf"{re.escape(x)}\s*[:\t]", line)]
        if not fitting:
            raise InputError(
                f"{path}:{number}: expected one of {', '.join(tagset.labels)}, a colon, and what "
                "it is for"
            )
        label = max(fitting, key=len)
        found[label] = line.removeprefix(label).lstrip(" :\t")
    return found


def _imported(name: str) -> GuideLike:
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import the guide {name} ({error}): see PYTHONPATH") from None
    if not callable(found) and not isinstance(found, Guide):
        raise InputError(f"{name} is neither a function nor an object with a `suggest` method")
    return found
