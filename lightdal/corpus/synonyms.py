"""Labels that mean the same under other names."""

from collections.abc import Sequence

SYNONYMS = (
    ("misc", "miscellaneous", "norp", "nationality", "nationalities", "country_adj"),
    ("per", "person", "persons", "people", "pers"),
    ("loc", "location", "locations", "gpe", "place", "places", "city", "cities", "country",
     "countries"),
    ("org", "organization", "organizations", "organisation", "organisations", "corporation",
     "company", "companies"),
)  # fmt: skip
NARROWER = {"norp", "nationality", "nationalities", "country_adj", "city", "cities", "country",
            "countries"}  # fmt: skip
"""A list of cities is a list of places, but a tagger of places is no tagger of cities."""


def synonyms_of(name: str) -> tuple[str, ...]:
    """The group of a name in lower case, the most usual first; empty if it has none."""
    return next((group for group in SYNONYMS if name in group), ())


def renamed(theirs: Sequence[str], ours: Sequence[str]) -> tuple[str, ...]:
    """`theirs`, each under our name for it if we have one. No name is given twice."""
    free = {label.casefold(): label for label in ours if label not in theirs}

    def ours_for(label: str) -> str:
        names = () if label in ours else (label.casefold(), *synonyms_of(label.casefold()))
        fitting = (name for name in names if name == label.casefold() or name not in NARROWER)
        return next((free.pop(name) for name in fitting if name in free), label)

    return tuple(map(ours_for, theirs))
