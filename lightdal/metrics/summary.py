"""The scores that are reported, with entities found by seqeval."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from lightdal.corpus.limits import brief
from lightdal.corpus.schemes import LETTERS, OUTSIDE, TYPED, UNTYPED
from lightdal.errors import InputError
from lightdal.metrics.scorer import f1

Sentences = Sequence[Sequence[str]]
Entities = set[tuple[str, int, int, int]]
SCHEMES = ("IO", "IOB2", "IOBES")
AS_BIOES = {"L": "E", "U": "S", "M": "I"}


class TypeScore(NamedTuple):
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class Summary:
    """`score` is entity F1, or for tags that mark no entities, accuracy; `metric` says which."""

    metric: str
    score: float
    precision: float
    recall: float
    accuracy: float
    token_f1: float
    by_type: dict[str, TypeScore]


def summarise(gold: Sentences, predicted: Sentences, *, strict: bool = False) -> Summary:
    """Score tags in any of IO, IOB1, IOB2, BIOES and BILOU, or parts of speech.

    By default any run of one type is an entity, as in conlleval. With `strict`, only entities that
    are well formed in the scheme of the gold tags count: under IOB2, none that opens with `I-`.
    Gold tags in IO or IOB1 rule nothing out.
    """
    _require_aligned(gold, predicted)
    pairs = Counter(p for g, s in zip(gold, predicted, strict=True) for p in zip(g, s, strict=True))
    gold_tags, found_tags = {g for g, _ in pairs}, {p for _, p in pairs}
    accuracy = _share(sum(n for (g, p), n in pairs.items() if g == p), pairs.total())
    if strays := sorted(tag for tag in gold_tags if not entity_tag(tag)):
        if has_entity_tags(gold_tags):
            raise InputError(f"the gold tags mark entities, but {strays[0]!r} does not")
        return Summary(
            "accuracy", accuracy, accuracy, accuracy, accuracy, accuracy, _by_label(pairs)
        )

    if odd := sorted(tag for tag in found_tags if not entity_tag(tag)):
        raise InputError(f"the gold tags mark entities, but the predicted tag {odd[0]!r} does not")
    names = {tag: entity_tag(tag) for tag in gold_tags | found_tags}
    gold, predicted = ([[names[t] for t in tags] for tags in side] for side in (gold, predicted))
    expected, found = find_entities(gold, predicted, strict=strict)
    by_type = _by_type(*(Counter(e[0] for e in s) for s in (expected & found, found, expected)))
    overall = type_score(len(expected & found), len(found), len(expected))

    types = [(names[g][2:], names[p][2:], n) for (g, p), n in pairs.items()]
    token_f1 = f1(
        sum(n for g, p, n in types if g and g == p),
        sum(n for _, p, n in types if p),
        sum(n for g, _, n in types if g),
    )
    return Summary(
        "entity_f1", overall.f1, overall.precision, overall.recall, accuracy, token_f1, by_type
    )


def _require_aligned(gold: Sentences, predicted: Sentences) -> None:
    if len(gold) != len(predicted):
        raise InputError(f"{len(gold)} gold sentences, but {len(predicted)} predicted")
    for number, (ours, theirs) in enumerate(zip(gold, predicted, strict=True), 1):
        for tags in (ours, theirs):
            if isinstance(tags, str | None) or not all(isinstance(tag, str) for tag in tags):
                raise InputError(
                    f"sentence {number} should be a list of tags such as ['B-PER', 'O'], "
                    f"not {brief(tags)}"
                )
        if len(ours) != len(theirs):
            raise InputError(
                f"sentence {number} has {len(ours)} gold tags, but {len(theirs)} predicted"
            )


def entity_tag(tag: str) -> str:
    """The tag as seqeval needs it, in BIOES letters and typed, or "" if it is no entity tag."""
    if tag in OUTSIDE:
        return "O"
    if tag not in LETTERS and not TYPED.fullmatch(tag):
        return ""
    mark = tag[0].upper()
    return f"{AS_BIOES.get(mark, mark)}-{tag[2:] or UNTYPED}"


def has_entity_tags(tags: Collection[str]) -> bool:
    """Neither half is enough, since some parts of speech are called `O`, `B` or `I-...`."""
    typed = any(tag[0] in "BIbi" for tag in tags if TYPED.fullmatch(tag))
    return bool(OUTSIDE & {*tags}) and (typed or {"B", "I"} <= {*tags})


def find_entities(
    gold: Sentences, predicted: Sentences, *, strict: bool = False
) -> tuple[Entities, Entities]:
    """Each side's entities, as type, sentence, start and stop."""
    if not strict:
        return _entities(gold, "IO"), _entities(predicted, "IO")
    # Predictions that lack the marks that the gold tags have are ill-formed, not another scheme.
    scheme = scheme_of(gold)
    theirs = max(scheme, scheme_of(predicted), key=SCHEMES.index)
    return _entities(gold, scheme), _entities(predicted, theirs)


def scheme_of(sentences: Sentences) -> str:
    """One of `SCHEMES`. `IO` stands for IOB1 too: most entities open with `I-`."""
    if any(tag[:2] in ("E-", "S-") for tags in sentences for tag in tags):
        return "IOBES"
    openers = Counter(
        tag[0]
        for tags in sentences
        for before, tag in pairwise(["O", *tags])
        if tag[2:] != before[2:]
    )
    return "IO" if openers["I"] > openers["B"] else "IOB2"


def _entities(sentences: Sentences, scheme: str) -> Entities:
    """Those that are well formed in `scheme`. In `IO`, all are."""
    import seqeval.scheme
    from seqeval.metrics.sequence_labeling import get_entities

    if scheme == "IO":
        rows = enumerate(get_entities(list(tags)) for tags in sentences)
        return {(kind, i, first, last + 1) for i, row in rows for kind, first, last in row}
    found = seqeval.scheme.Entities(sentences, getattr(seqeval.scheme, scheme)).entities
    return {(e.tag, e.sent_id, e.start, e.end) for row in found for e in row}


def _by_label(pairs: Counter[tuple[str, str]]) -> dict[str, TypeScore]:
    correct, found, gold = Counter[str](), Counter[str](), Counter[str]()
    for (ours, theirs), count in pairs.items():
        gold[ours] += count
        found[theirs] += count
        correct[ours] += count * (ours == theirs)
    return _by_type(correct, found, gold)


def _by_type(
    correct: Counter[str], found: Counter[str], gold: Counter[str]
) -> dict[str, TypeScore]:
    return {k: type_score(correct[k], found[k], gold[k]) for k in sorted(found | gold)}


def type_score(correct: int, found: int, gold: int) -> TypeScore:
    return TypeScore(_share(correct, found), _share(correct, gold), f1(correct, found, gold), gold)


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
