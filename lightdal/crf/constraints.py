"""Which tag may follow which under a tagging scheme."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lightdal.errors import InputError, require_choice

Allowed = NDArray[np.bool_]

# For each scheme: its prefixes, those that continue an entity, and those that must be continued.
SCHEMES = {"iob2": ("BI", "I", ""), "bioes": ("BIES", "IE", "BI"), "bilou": ("BILU", "IL", "BI")}
SYNONYMS = {"bio": "iob2", "iobes": "bioes", "biluo": "bilou", "bioul": "bilou"}
SPECIAL = re.compile(r"<.+>|\[.+\]|@@.+@@|_*pad(ding)?_*", re.IGNORECASE)


def allowed(tags: Sequence[str], scheme: str) -> tuple[Allowed, Allowed, Allowed]:
    """Which transitions `(K, K)`, first tags `(K,)` and last tags `(K,)` the scheme allows.

    Tags are `O`, a prefix with a type such as `B-PER`, or a bare prefix. A special name such
    as `<pad>` or `[CLS]` may stand wherever `O` may.
    """
    require_choice("scheme", name := str(scheme).lower(), [*SCHEMES, *SYNONYMS])
    known, continuing, unfinished = SCHEMES[SYNONYMS.get(name, name)]
    tags = ["O" if SPECIAL.fullmatch(tag) else tag for tag in tags]
    for tag in tags:
        if tag not in ("O", "o") and tag[:2].upper().removesuffix("-") not in list(known):
            choices = ", ".join(f"{prefix}-" for prefix in known)
            raise InputError(
                f"tag {tag!r} is not {scheme}: tags are O, start with {choices}, or are in "
                "brackets as <pad> is"
            )

    prefixes = np.array([tag[0].upper() for tag in tags], dtype=str)
    types = np.array([tag[2:] for tag in tags], dtype=str)
    start = ~np.isin(prefixes, list(continuing))
    end = ~np.isin(prefixes, list(unfinished))
    same_entity = np.isin(prefixes, ["B", "I"])[:, None] & (types[:, None] == types)
    return np.where(start, end[:, None], same_entity), start, end
