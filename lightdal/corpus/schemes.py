"""Entity tags of any scheme and spelling, turned into well-formed IOB2."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence, Set
from itertools import chain
from typing import NoReturn

from lightdal.corpus.limits import MANY_LABELS, brief
from lightdal.corpus.notes import Notes
from lightdal.corpus.sentence import Tags
from lightdal.errors import InputError

UNTYPED = "ENTITY"
TYPED = re.compile(r"(?P<mark>[BIESLUMbieslum])[-_](?P<type>\S.*)")
MARK_LAST = re.compile(r"(?P<type>[^\s=][^=]*)[-_](?P<mark>[BIESLUMbi])")
ODDLY_JOINED = re.compile(r"(?P<mark>[BI])[.:/ ]?(?P<type>[^\W\d_]\S+)")
LETTERS = frozenset("BIESLUMbieslum")
OUTSIDE = frozenset("Oo")
OTHER_OUTSIDE = frozenset(["0", "other", "others", "out", "outside", "none", "-", "_"])
"""These mean `O`, in any case, in a file that has no `O`."""
PLACEHOLDERS = frozenset("-_")
# A tag as a step: its type (None outside), whether it must open an entity, whether it closes one.
Step = tuple[str | None, bool, bool]


def is_marked(tag: str) -> bool:
    return bool(TYPED.fullmatch(tag) or MARK_LAST.fullmatch(tag))


def is_entity_tag(tag: str) -> bool:
    return tag in OUTSIDE or tag in ("B", "I") or is_marked(tag)


def tidy(label: str) -> str:
    return " ".join(label.split())


def mostly_entity_tags(tags: Iterable[str]) -> bool:
    counts = Counter(tags)
    if any(map(is_marked, counts)):
        counts["O"] += sum(counts.pop(tag) for tag in _outside(counts) - OUTSIDE)
    return 2 * sum(n for tag, n in counts.items() if is_entity_tag(tag)) > counts.total()


def in_one_case(labels: Counter[str], kept: Collection[str], notes: Notes) -> dict[str, str]:
    """Each label's commonest spelling. Single letters, and two that are `kept`, stay apart."""
    usual: dict[str, str] = {}
    for label in sorted(labels, key=lambda label: (label not in kept, -labels[label], label)):
        usual.setdefault(label.casefold(), label)
    names = {x: x if x in kept or len(x) == 1 else usual[x.casefold()] for x in labels}
    for label in sorted(label for label in labels if names[label] != label):
        notes.say(f"the label {brief(label)} was read as {brief(names[label])}")
    return names


def to_iob2(
    rows: Sequence[Tags],
    notes: Notes,
    locate: Callable[[int, int], str],
    repair: bool = True,
    labels: Collection[str] = (),
) -> list[Tags]:
    """Convert a file's tags. Tags that are not entity tags, such as parts of speech, are kept.

    `locate(row, token)` names a place for messages. Without `repair`, marks are only respelled:
    `I-` may open an entity, and `S-` and `E-` stay. `labels` are those that are expected.
    """

    def refuse(tags: Set[str], reason: str) -> NoReturn:
        i, j = next((i, j) for i, row in enumerate(rows) for j, t in enumerate(row) if t in tags)
        raise InputError(
            f"{locate(i, j)}: unknown tag {brief(rows[i][j])}; {reason}. "
            "Correct it, or choose other tags with --tag-field."
        )

    counts = Counter({t: n for t, n in Counter(chain.from_iterable(rows)).items() if t is not None})
    if counts and counts.keys() <= PLACEHOLDERS:
        notes.say(f"every tag is {brief(min(counts))}, so the text was read as unlabelled")
        return [(None,) * len(row) for row in rows]
    if typeless := {tag for tag in counts if tag[:2] in ("B-", "I-") and not TYPED.fullmatch(tag)}:
        refuse(typeless, "a type must follow its hyphen, as in B-PER")
    steps = _steps(counts, notes, repair)
    kinds = Counter[str]()
    for tag, (kind, _, _) in (steps or {}).items():
        kinds.update({kind: counts[tag]} if kind else {})
    if (distinct := len(counts if steps is None else kinds)) > MANY_LABELS:
        notes.say(f"there are {distinct:,} different labels; --tag-field chooses other tags")
    if steps is None:
        return list(rows)
    if stray := counts.keys() - steps.keys():
        refuse(stray, "the others are entity tags, such as O, B-PER and I-PER")
    spelled = in_one_case(kinds, labels, notes)
    steps = {tag: (kind and spelled[kind], a, b) for tag, (kind, a, b) in steps.items()}
    names = {kind: [f"{mark}-{kind}" for mark in "BISE"] for kind in kinds}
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


def _outside(counts: Counter[str]) -> Set[str]:
    if OUTSIDE & counts.keys():
        return {*OUTSIDE, "0"} & counts.keys()
    others = [tag for tag, _ in counts.most_common() if tag.lower() in OTHER_OUTSIDE]
    return {tag for tag in others if tag.lower() == others[0].lower()}


def _marks(inside: Mapping[str, int], outside: int) -> dict[str, tuple[str, str]]:
    """The mark and the type of each tag that has them, in the file's commonest spelling."""
    first, last, odd = (
        {tag: (m["mark"].upper(), tidy(m["type"])) for tag in inside if (m := x.fullmatch(tag))}
        for x in (TYPED, MARK_LAST, ODDLY_JOINED)
    )
    commoner = sum(inside[tag] for tag in last) > sum(inside[tag] for tag in first)
    if commoner and any(mark in "BIS" for mark, _ in last.values()):
        return last
    # BRAND and INGREDIENT have no marks, but BPER and IPER do.
    paired = len({kind for _, kind in odd.values()}) < len(odd)
    if len(odd) == len(inside) and (paired or not any(tag[1].isalpha() for tag in odd)):
        return odd
    if not first and (inside.keys() <= LETTERS or inside.keys() & {"B", "b"}):
        untyped = inside.keys() & LETTERS if outside or "B" in inside else ()
        return {tag: (tag.upper(), UNTYPED) for tag in untyped}
    return first


def _steps(counts: Counter[str], notes: Notes, repair: bool) -> dict[str, Step] | None:
    """What each valid tag does, or None if these are not entity tags."""
    outside = _outside(counts)
    inside = {tag: n for tag, n in counts.items() if tag not in outside}
    others = counts.total() - sum(inside.values())
    steps: dict[str, Step] = dict.fromkeys(outside, (None, False, False))
    marked = _marks(inside, others)
    if marked and 2 * (others + sum(counts[tag] for tag in marked)) >= counts.total():
        if marked.keys() & LETTERS:
            notes.say(f"the tags have no types, so entities got the type {UNTYPED}")
        if repair and any(tag[:2] not in ("B-", "I-", "B", "I") for tag in marked):
            notes.say("tags were converted to IOB2")
        steps |= {tag: (kind, m in "BSU", m in "ELSU") for tag, (m, kind) in marked.items()}
    # Some sets of parts of speech have a tag O too, but there it is rare.
    elif not marked and 3 * others >= counts.total():
        steps |= {tag: (tidy(tag), False, False) for tag in inside}
    else:
        for tag in (tag for tag, n in counts.most_common(1) if 2 * n > max(counts.total(), 10)):
            notes.say(f"most tags are {brief(tag)}; if that means no entity, replace it with O")
        return None
    for tag in sorted(outside - OUTSIDE):
        notes.say(f"the tag {brief(tag)} was read as O, which means no entity")
    return steps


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
