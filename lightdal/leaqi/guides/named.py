"""Guides by name, as `--guide` and the configs give them."""

import os
import pkgutil
from collections.abc import Callable, Sequence
from pathlib import Path

from lightdal.corpus import TagSet, sample
from lightdal.corpus.names import SAMPLES
from lightdal.encoders import Words
from lightdal.errors import InputError, require_choice
from lightdal.leaqi.guides.base import FunctionGuide, Guide, Suggestion
from lightdal.leaqi.guides.dictionary import open_dictionary
from lightdal.leaqi.guides.files import located
from lightdal.leaqi.guides.gazetteer import Gazetteer, open_gazetteer
from lightdal.leaqi.guides.keyphrases import Keyphrases
from lightdal.leaqi.guides.tagged import Reread, TaggerGuide, open_column
from lightdal.taggers import load_tagger

GuideLike = str | os.PathLike[str] | Guide | Callable[[Sequence[str]], Suggestion | None]
FORMS = {
    "gazetteer": "gazetteer:PATH",
    "dictionary": "dictionary:FILE[,MAPPING]",
    "keyphrases": "keyphrases[:LABEL]",
    "column": "column:FIELD[,ABSTENTION...]",
    "tagger": "tagger:DIR",
    "python": "python:MODULE.FUNCTION",
}


def open_guide(
    guide: GuideLike, tagset: TagSet, pool: Words, reread: Reread, encoding: str | None = None
) -> Guide:
    if isinstance(guide, Guide) and not isinstance(guide, type):
        return guide
    if callable(guide) and not isinstance(guide, type):
        return FunctionGuide(guide)
    if not isinstance(guide, str | os.PathLike):
        raise InputError(f"{guide!r} is no guide: give a name, a function, or a `suggest` method")
    kind, _, rest = os.fspath(guide).partition(":")
    if kind not in FORMS:
        kind, rest = _kind_of(os.fspath(guide), tagset), os.fspath(guide)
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
            return open_column(first, more, reread)
        case "tagger":
            return _saved_tagger(rest, tagset)
        case _:
            return open_guide(_imported(rest), tagset, pool, reread)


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


def _saved_tagger(folder: str, tagset: TagSet) -> Guide:
    tagger = load_tagger(folder)
    if unknown := [label for label in tagger.labels if label not in tagset.labels]:
        raise InputError(
            f"the guide {folder} has the labels {', '.join(unknown)}, which are not among "
            f"{', '.join(tagset.labels)}. Give the whole label set with the option `labels`."
        )
    return TaggerGuide(tagger)


def _imported(name: str) -> GuideLike:
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import the guide {name} ({error}): see PYTHONPATH") from None
    if not callable(found) and not isinstance(found, Guide):
        raise InputError(f"{name} is neither a function nor an object with a `suggest` method")
    return found
