"""Tags' names as other libraries hold them: a list, `label2id` or `id2label`."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

from lightdal.corpus.limits import brief
from lightdal.errors import InputError

TagNames = Sequence[str] | Mapping[Any, Any]
IGNORED = -100
"""The number of a position that no loss or score looks at, in torch and transformers."""


def names_in_order(tags: TagNames) -> list[str]:
    """The name of tag 0, of tag 1, and so on."""
    if isinstance(tags, Mapping):
        names = numbered(tags)
        if missing := set(range(len(names))) - names.keys():
            raise InputError(
                f"no tag has the number {min(missing)}: a mapping of {len(names)} tags must "
                f"number them from 0 to {len(names) - 1}"
            )
        given = [names[number] for number in range(len(names))]
    else:
        given = list(tags) if isinstance(tags, Iterable) and not isinstance(tags, str) else []
    if not given or not all(isinstance(name, str) for name in given):
        raise InputError(
            "tags must be a list of names such as ['O', 'B-PER'], or a mapping between the names "
            f"and their numbers, not {brief(tags)}"
        )
    return list(map(str, given))


def numbered(tags: Mapping[Any, Any]) -> dict[int, str]:
    """Each number's name, from a mapping in either direction. JSON spells numbers as text."""
    for numbers, names in ((tags.keys(), tags.values()), (tags.values(), tags.keys())):
        if all(map(_is_number, numbers)) and all(isinstance(name, str) for name in names):
            pairs = [(int(n), str(name)) for n, name in zip(numbers, names, strict=True)]
            break
    else:
        raise InputError(
            "a mapping of tags goes from names to whole numbers, as label2id does, or from numbers "
            f"to names, as id2label does, unlike {brief(dict(tags))}"
        )
    pairs = [(number, name) for number, name in pairs if number != IGNORED]
    for side, what in enumerate(("number", "name")):
        for twice, count in Counter(pair[side] for pair in pairs).most_common(1):
            if count > 1:
                others = " and ".join(brief(p[1 - side]) for p in pairs if p[side] == twice)
                raise InputError(f"the tags {others} have the same {what}, {brief(twice)}")
    return dict(pairs)


def _is_number(value: object) -> bool:
    if isinstance(value, str):
        return bool(re.fullmatch("-?[0-9]{1,9}", value))
    return isinstance(value, Integral) and not isinstance(value, bool)
