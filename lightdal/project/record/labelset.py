"""A project's labels as they change. Answers name a label by its key, which never does."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any, Self

from lightdal.corpus import TagSet
from lightdal.corpus.limits import brief, check_labels
from lightdal.corpus.options import listed
from lightdal.corpus.sentence import Tags
from lightdal.errors import InputError

LONGEST_DESCRIPTION = 2000
Edit = Mapping[str, Any]
"""`add` and `rename` map keys to names, `describe` keys to texts; `drop` and `order` list keys."""


@dataclass(frozen=True)
class LabelSet:
    """Merged labels are keys with one name. New answers take the first of them."""

    names: Mapping[str, str] = field(default_factory=dict)
    descriptions: Mapping[str, str] = field(default_factory=dict)
    born: Mapping[str, int] = field(default_factory=dict)  # The event that added each key.
    formerly: Mapping[str, str] = field(default_factory=dict)  # The key of each name ever used.

    @cached_property
    def keys(self) -> dict[str, str]:
        keys: dict[str, str] = {}
        for key, name in self.names.items():
            keys.setdefault(name, key)
        return keys

    @cached_property
    def tagset(self) -> TagSet:
        return TagSet(tuple(self.keys))

    @cached_property
    def spellings(self) -> dict[str, str | None]:
        """What each label that an older file may use is called now. None if it was dropped."""
        then = {name: self.names.get(key) for name, key in self.formerly.items()}
        return then | {name: name for name in self.keys}

    def after(self, edit: Edit, event: int) -> Self:
        renamed, added = edit.get("rename", {}), edit.get("add", {})
        kept = {key: name for key, name in self.names.items() if key not in edit.get("drop", ())}
        staying = {name for key, name in kept.items() if key not in renamed}
        merged = {key: name for key, name in renamed.items() if name in staying}
        names = {k: renamed.get(k, name) for k, name in kept.items() if k not in merged}
        names |= merged | added
        return type(self)(
            {key: names[key] for key in edit.get("order", ()) if key in names} | names,
            {**self.descriptions, **edit.get("describe", {})},
            {**self.born, **dict.fromkeys(added, event)},
            {**self.formerly, **{name: key for key, name in (renamed | added).items()}},
        )

    def unchecked(self, asked: Collection[str]) -> frozenset[str]:
        """The labels that somebody who looked for these keys did not look for."""
        return frozenset(self.keys) - {self.names.get(key) for key in asked}

    def newer_than(self, event: int) -> frozenset[str]:
        return self.unchecked([key for key, born in self.born.items() if born <= event])

    def asked(self, unchecked: Collection[str]) -> list[str]:
        return [key for key, name in self.names.items() if name not in unchecked]

    def require(self, name: str) -> str:
        if name not in self.keys:
            raise InputError(
                f"unknown label {brief(name)}: the project's labels are {', '.join(self.keys)}"
            )
        return name

    def edit(
        self,
        used_keys: Collection[str],
        add: Sequence[str] = (),
        rename: Mapping[str, str] | None = None,
        drop: Sequence[str] = (),
        describe: Mapping[str, str] | None = None,
    ) -> tuple[Edit, str]:
        """The edit and its summary. Labels are dropped, renamed, added and then described.

        `touches` lists its keys and names, by which an undo finds the edits that rest on it.
        """
        gone = [self.require(name) for name in checked_names(drop)]
        moves = {self.require(tidy(old)): checked_name(new) for old, new in (rename or {}).items()}
        moves = {old: new for old, new in moves.items() if old != new}
        if both := moves.keys() & gone:
            raise InputError(f"{brief(min(both))} cannot be both dropped and renamed")
        edit: dict[str, Any] = {
            "drop": [key for key, name in self.names.items() if name in gone],
            "rename": {key: moves[name] for key, name in self.names.items() if name in moves},
        }
        left, new = self.after(edit, 0).keys, checked_names(add)
        if twice := [name for name in new if name in left]:
            raise InputError(f"{brief(twice[0])} is a label already")
        edit["add"] = fresh_keys(new, used_keys)
        result = self.after(edit, 0)
        if not result.keys:
            raise InputError("a project needs at least one label: add another before dropping this")
        check_labels("the project", len(result.keys), "Merge the rare ones, or leave them out.")
        texts = {result.require(tidy(name)): tidy(x) for name, x in (describe or {}).items()}
        if any(len(text) > LONGEST_DESCRIPTION for text in texts.values()):
            raise InputError(f"a description has at most {LONGEST_DESCRIPTION:,} characters")
        edit["describe"] = {result.keys[name]: text for name, text in texts.items()}
        keys = [*edit["drop"], *edit["rename"], *edit["add"]]
        edit["touches"] = sorted({*keys, *gone, *moves, *moves.values(), *new})
        shared = {name for name in moves.values() if [*moves.values()].count(name) > 1}
        staying = (self.keys.keys() - moves.keys() - set(gone)) | shared
        steps = [
            *(f"dropped {name}" for name in gone),
            *(
                f"merged {old} into {new}" if new in staying else f"renamed {old} to {new}"
                for old, new in moves.items()
            ),
            *(f"added {name}" for name in new),
            *(f"described {name}" for name in texts),
        ]
        return {name: part for name, part in edit.items() if part}, ", ".join(steps)


def respelled(tags: Tags, names: Mapping[str, str | None]) -> Tags:
    """An entity whose label has no name there is no entity."""
    return tuple(
        tag if tag in (None, "O") else f"{str(tag)[:2]}{name}" if name else "O"
        for tag in tags
        for name in [tag and names.get(tag[2:])]
    )


def fresh_keys(names: Iterable[str], used: Collection[str]) -> dict[str, str]:
    """A key is the label's first name, numbered if a label has had that key before."""
    keys: dict[str, str] = {}
    for name in names:
        numbered = (name if n == 1 else f"{name} ({n})" for n in count(1))
        keys[next(key for key in numbered if key not in used and key not in keys)] = name
    return keys


def tidy(text: str) -> str:
    return " ".join(text.split())


def checked_name(label: str) -> str:
    name = tidy(label)
    if not name or name == "O" or name[:2] in ("B-", "I-") or not name.isprintable():
        raise InputError(
            f"{brief(name)} cannot be a label: give the entity types alone, as in PER,LOC"
        )
    return name


def checked_names(labels: str | Sequence[str]) -> tuple[str, ...]:
    return TagSet(tuple(checked_name(label) for label in listed(labels) if tidy(label))).labels
