"""What the user says about files that could be read in more than one way."""

import locale
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from lightdal.corpus.limits import brief
from lightdal.corpus.numbering import TagNames, numbered
from lightdal.corpus.offsets import Counting
from lightdal.errors import InputError, require_choice

T = TypeVar("T")
LAYOUTS = ("lines", "prose", "columns")


def listed(names: str | Iterable[T]) -> list[str | T]:
    """Wherever a list is wanted, `"A,B"` will do, as on the command line."""
    if isinstance(names, str):
        return [name.strip() for name in names.split(",") if name.strip()]
    return list(names)


def language_code(language: str | None) -> str:
    """`pt-BR` is `pt`. English is the default."""
    code = re.split("[-_]", language or "en")[0].lower()
    if language and not any(x.startswith(f"{code}_") for x in locale.locale_alias.values()):
        raise InputError(
            f"unknown --language {brief(language)}: give a code such as de or hi, or leave it out"
        )
    return code


def _tag_names(given: str | TagNames) -> dict[int, str]:
    if isinstance(given, Mapping):
        return numbered(given)
    names: dict[int, str] = {}
    for place, entry in enumerate(listed(given)):
        pair = re.fullmatch(r"(\d{1,9}) *= *(.+)", name := str(entry).strip())
        names |= {int(pair[1]): pair[2]} if pair else {place: name}
    return names


@dataclass(frozen=True)
class Options:
    encoding: str | None = None
    tag_field: str | None = None
    text_field: str | None = None
    tag_names: Mapping[int, str] | None = None
    read_as: str | None = None
    language: str = "en"
    id_field: str | None = None
    offsets: Counting | None = None
    text_only: bool = False
    """`--tag-field none`: whatever labels there are stay unread."""
    repair: bool = True
    """False keeps ill-formed entities and `S-` and `E-` marks, for scoring."""
    predictions: bool = False
    """Whether Label Studio's predictions, and annotations that mark nothing, count as tags."""
    labels: tuple[str, ...] = ()
    """Those that are expected. Two of these stay apart even if only their case differs."""

    @classmethod
    def of(
        cls,
        encoding: str | None = None,
        tag_field: str | int | None = None,
        text_field: str | int | None = None,
        tag_names: str | TagNames | None = None,
        read_as: str | None = None,
        language: str | None = None,
        id_field: str | int | None = None,
        offsets: str | None = None,
    ) -> "Options":
        if read_as is not None:
            require_choice("--read-as", read_as, LAYOUTS)
        tag, text, name = (None if x is None else str(x) for x in (tag_field, text_field, id_field))
        return cls(
            encoding,
            None if tag == "none" else tag,
            text,
            _tag_names(tag_names or ()) or None,
            read_as,
            language_code(language),
            name,
            None if offsets is None else Counting.named(listed(offsets)),
            text_only=tag == "none",
        )

    @property
    def raw(self) -> bool:
        return self.read_as in ("lines", "prose")

    def tag_name(self, number: int, where: str) -> str | None:
        """Hugging Face data has -1 or -100 where a tag is not known."""
        if number < 0:
            return None
        if self.tag_names is None:
            raise InputError(
                f"{where}: the tags are numbers, whose meaning differs between copies of a corpus. "
                "Name them in order, as in --tag-names O,B-PER,I-PER. If they are the whole "
                "text's classes, leave them unread with --tag-field none."
            )
        if number not in self.tag_names:
            raise InputError(f"{where}: unknown tag {brief(number)}: add its name to --tag-names")
        return self.tag_names[number]
