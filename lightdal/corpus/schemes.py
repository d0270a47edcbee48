"""Entity tags of any scheme, turned into well-formed IOB2."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Set
from itertools import chain
from typing import NoReturn

from lightdal.corpus.limits import brief
from lightdal.corpus.notes import Notes
from lightdal.corpus.sentence import Tags
from lightdal.errors import InputError

UNTYPED = "ENTITY"
TYPED = re.compile(r"[BIESLUMbieslum][-_]\S.*")
LETTERS = frozenset("BIESLUMbieslum")
OUTSIDE = frozenset("Oo")
# A tag as a step: its type (None outside), whether it must open an entity, whether it closes one.
Step = tuple[str | None, bool, bool]


def is_entity_tag(tag: str) -> bool:
    return tag in OUTSIDE or tag in ("B", "I") or TYPED.fullmatch(tag) is not None


def tidy(label: str) -> str:
    return " ".join(label.split())


def mostly_entity_tags(tags: Iterable[str]) -> bool:
    counts = Counter(tags)
    return 2 * sum(n for tag, n in counts.items() if is_entity_tag(tag)) > counts.total()


def to_iob2(
    rows: Sequence[Tags], notes: Notes, locate: Callable[[int, int], str], repair: bool = True
) -> list[Tags]:
    """Convert a file's tags. Tags that are not entity tags, such as parts of speech, are kept.

    `locate(row, token)` names a place for messages. Without `repair`, marks are only respelled:
    `I-` may open an entity, and `S-` and `E-` stay.
    """

    def refuse(tags: Set[str], reason: str) -> NoReturn:
        i, j = next((i, j) for i, row in enumerate(rows) for j, t in enumerate(row) if t in tags)
        raise InputError(
            f"{locate(i, j)}: unknown tag {brief(rows[i][j])}; {reason}. "
            "Correct it, or choose other tags with --tag-field."
        )

    counts = Counter({t: n for t, n in Counter(chain.from_iterable(rows)).items() if t is not None})
    if typeless := {tag for tag in counts if tag[:2] in ("B-", "I-") and not TYPED.fullmatch(tag)}:
        refuse(typeless, "a type must follow its hyphen, as in B-PER")
    if (steps := _steps(counts, notes, repair)) is None:
        return list(rows)
    if stray := counts.keys() - steps.keys():
        refuse(stray, "the others are entity tags, such as O, B-PER and I-PER")
    names = {kind: [f"{mark}-{kind}" for mark in "BISE"] for kind, _, _ in steps.values() if kind}
    known: dict[Tags, tuple[Tags, list[int], int]] = {}
    converted = [
        known.get(row) or known.setdefault(row, _convert(row, steps, names, repair)) for row in rows
    ]
    if loose := [(i, j) for i, (_, places, _) in enumerate(converted) for j in places]:
        if sum(marked for _, _, marked in converted) >= len(loose):
            what = "entities that opened with I- and were repaired to open with B-"
            notes.add(what, locate(*loose[0]), len(loose))
        else:
            notes.add("entities converted from IO or IOB1 to IOB2", count=len(loose))
    return [tags for tags, _, _ in converted]


def _steps(counts: Counter[str], notes: Notes, repair: bool) -> dict[str, Step] | None:
    """What each valid tag does, or None if these are not entity tags."""
    steps: dict[str, Step] = dict.fromkeys(OUTSIDE, (None, False, False))
    inside = counts.keys() - OUTSIDE
    outside = counts["O"] + counts["o"]
    marked = {tag: tidy(tag[2:]) for tag in inside if TYPED.fullmatch(tag)}
    if not marked and (inside <= LETTERS or inside & {"B", "b"}):
        marked = dict.fromkeys(inside & LETTERS, UNTYPED) if outside or "B" in inside else {}
    if marked and 2 * (outside + sum(counts[tag] for tag in marked)) >= counts.total():
        if UNTYPED in marked.values() and inside & LETTERS:
            notes.say(f"the tags have no types, so entities got the type {UNTYPED}")
        if repair and any(tag[0] not in "BI" or tag[1:2] == "_" for tag in marked):
            notes.say("tags were converted to IOB2")
        return steps | {
            t: (kind, t[0] in "BSUbsu", t[0] in "ELSUelsu") for t, kind in marked.items()
        }
    # Some sets of parts of speech have a tag O too, but there it is rare.
    if not marked and 3 * outside >= counts.total():
        return steps | {tag: (tidy(tag), False, False) for tag in inside}
    return None


def _convert(
    row: Tags, steps: dict[str, Step], names: dict[str, list[str]], repair: bool
) -> tuple[Tags, list[int], int]:
    """IOB2 tags, the places where an entity opened without a mark, and how many opened with one."""
    tags: list[str | None] = []
    loose, marked = [], 0
    current, unknown = None, False
    for tag in row:
        if tag is None:
            tags.append(None)
        elif (step := steps[tag])[0] is None:
            tags.append("O")
            current = None
        else:
            kind, opens, closes = step
            assert kind is not None
            if repair and not opens and kind != current and not unknown:
                loose.append(len(tags))
                opens = True
            elif opens and kind != current:
                marked += 1
            tags.append(names[kind][(not opens) + 2 * (closes and not repair)])
            current = None if closes else kind
        unknown = tag is None
    return tuple(tags), loose, marked
