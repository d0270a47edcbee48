"""How tools spell a span in JSON, and how to know one by its shape.

Keys are compared in lower case and without `_`, `-` or spaces. The earlier spelling wins.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from lightdal.corpus.limits import brief
from lightdal.corpus.offsets import Mention
from lightdal.corpus.schemes import is_marked, mostly_entity_tags, tidy
from lightdal.errors import InputError

LISTS = ("spans", "entities", "ents", "label", "labels", "ner", "annotations", "annotation",
         "mentions", "entitymentions", "entitylist", "namedentities", "slots")  # fmt: skip
"""Keys that are known to hold spans. Under any other key, spans are found by their shape."""
EDGES = [("start", "end"), ("begin", "end"), ("from", "to"), ("start", "stop"), ("first", "last")]
CHARACTER_FORMS = ["{}char", "char{}", "{}offset", "offset{}", "{}", "{}idx", "{}index", "{}pos",
                   "{}position", "span{}", "entity{}", "exclusive{}"]  # fmt: skip
TOKEN_FORMS = ["token{}", "{}token", "tok{}", "{}tok", "word{}", "{}word"]
LENGTHS = ("length", "len")
LABELS = ("label", "labels", "type", "entitytype", "entitygroup", "entitylabel", "labelname",
          "tag", "category", "class", "kind", "ner", "slot", "obj", "entity", "name")  # fmt: skip
QUOTES = ("text", "quote", "mention", "surface", "word", "span", "entity", "entitytext", "name")
PLACES = ("span", "offset", "offsets", "position", "pos", "range", "charspan", "points", "value")
"""Keys for a pair of offsets, or for the objects that have them."""
NUMBERED = "\0"
PRINTED = re.compile(r"""[BI]-[^\W\d]+$|[\[{].{0,300}?(?:\d, ?\d+, ?['"]|['"]start['"] ?:)""")
"""A tag, or spans that were saved as a string."""


class NotASpan(Exception):
    """Its argument is the value at fault."""


def refusal(error: NotASpan, where: str) -> InputError:
    value = brief(error.args[0])
    return InputError(f"{where}: {value} is not a span with a start, an end and a label")


class Roles(NamedTuple):
    """Which of an object's keys may hold what."""

    start: str | None
    end: str | None
    is_length: bool
    counts_tokens: bool
    labels: list[str]
    quotes: list[str]
    places: list[str]


def bare(key: str) -> str:
    return re.sub("[-_ ]", "", key.lower())


@lru_cache(256)
def roles(keys: tuple[str, ...]) -> Roles:
    given = {bare(key): key for key in keys}
    labels, quotes, places = (
        [given[name] for name in names if name in given] for names in (LABELS, QUOTES, PLACES)
    )

    def first(edge: str) -> tuple[str | None, bool]:
        forms = (form for form in CHARACTER_FORMS + TOKEN_FORMS if form.format(edge) in given)
        return next(((given[x.format(edge)], x in TOKEN_FORMS) for x in forms), (None, False))

    for (start, tokens), (end, _) in (map(first, pair) for pair in EDGES):
        if start and end:
            return Roles(start, end, False, tokens, labels, quotes, places)
    start, tokens = first("start")
    length = next((given[name] for name in LENGTHS if name in given), None)
    start = (start or given.get("offset")) if length else None
    return Roles(start, start and length, True, tokens, labels, quotes, places)


def mentions_in(value: Any, keyed: bool) -> list[Mention]:
    """All the spans in a value. A label that is a number comes after `NUMBERED`.

    With `keyed`, an object's keys may be the labels, as in `{"PER": [[0, 4]]}`, and the keys below
    those the quotes.
    """
    found: list[Mention] = []
    path: list[str] | None = [] if keyed else None
    if type(value) is not list or not {*map(type, value)} <= {list, dict}:
        return list(_mentions(value, None, None, path))
    for span in value:
        found += _usual(span) or _mentions(span, None, None, path)
    return found


def _usual(span: Any) -> list[Mention] | None:
    """The commonest spellings, only for speed."""
    if type(span) is list and len(span) == 3:
        (start, end, label), quote = span, None
    elif type(span) is dict and len(span) == 3 + ("text" in span):
        start, end, quote = span.get("start"), span.get("end"), span.get("text")
        label = span.get("label") or span.get("labels")
        label = label[0] if type(label) is list and len(label) == 1 else label
    else:
        return None
    usual = type(start) is type(end) is int and type(label) is str and label.isalnum()
    return (
        [Mention(start, end, label, quote or None)] if usual and type(quote or "") is str else None
    )


def _mentions(value: Any, label: Any, quote: Any, path: list[str] | None) -> Iterator[Mention]:
    if isinstance(value, dict):
        yield from _of_object(value, label, quote, path)
    elif not isinstance(value, list):
        raise NotASpan(value)
    elif all(isinstance(item, list | dict) for item in value):
        for item in value:
            yield from _mentions(item, label, quote, path)
    else:  # [0, 4, "PER"] in any order, perhaps with the offsets as a pair and with a quote.
        flat = [x for item in value for x in (item if isinstance(item, list) else [item])]
        numbers, words = ([x for x in flat if (type(x) is str) is kind] for kind in (False, True))
        if len(numbers) == 3 and not words and type(numbers[2]) is int and label is None:
            words = [numbers.pop()]
        if len(numbers) == 3 and type(numbers[2]) is float:  # A score.
            numbers.pop()
        names = words or [x for x in [label] if x] or (path or [])[:2]
        if len(numbers) != 2 or not 1 <= len(names) <= 2:
            raise NotASpan(value)
        # Of two names, the text will tell which is the label and which the quote.
        yield _mention(value, numbers[0], numbers[1], names[0], [*names, quote][1])._replace(
            unnamed=True
        )


def _of_object(
    value: Mapping[str, Any], label: Any, quote: Any, path: list[str] | None
) -> Iterator[Mention]:
    keys = roles(tuple(value))
    if keys.start and keys.end and type(value[keys.start]) is list:  # A list for each key.
        if any(type(x) is not list or len(x) != len(value[keys.start]) for x in value.values()):
            raise NotASpan(value)
        for row in zip(*value.values(), strict=True):
            yield from _of_object(dict(zip(value, row, strict=True)), label, quote, path)
        return
    named = [key for key in keys.labels if _is_name(value[key])]
    named.sort(key=lambda key: type(value[key]) is int)
    label = value[named[0]] if named else label
    quotes = (value[k] for k in keys.quotes if type(value[k]) is str and [k] != named[:1])
    quote = next(quotes, quote)
    place = next((value[key] for key in keys.places if isinstance(value[key], list | dict)), None)
    if keys.start and keys.end:
        label = label if label is not None else path[0] if path else None
        for name in label if type(label) is list else [label]:
            found = _mention(value, value[keys.start], value[keys.end], name, quote)
            yield found._replace(end=found.start + found.end) if keys.is_length else found
    elif place and (named or "value" in value):
        for name in label if type(label) is list else [label]:
            yield from _mentions(place, name, quote, None)
    else:
        inner = {key: x for key, x in value.items() if isinstance(x, list | dict)}
        if any(x is not None and key not in inner for key, x in value.items()):
            if not inner:
                raise NotASpan(value)
            path = None  # Beside other fields, a key is no label.
        for key, x in inner.items():
            yield from _mentions(x, None, None, None if path is None else [*path, key])


def _is_name(value: Any) -> bool:
    names = value if type(value) is list and value and type(value[0]) is str else [value]
    return type(value) is int or all(type(name) is str and name.strip() for name in names)


def _mention(whole: Any, start: Any, end: Any, label: Any, quote: Any) -> Mention:
    if type(start) is not int or type(end) is not int:
        if not all(re.fullmatch(r"-?\d{1,12}(\.0)?", str(x)) for x in (start, end)):
            raise NotASpan(whole)
        start, end = int(float(start)), int(float(end))
    if type(label) is int:
        return Mention(start, end, f"{NUMBERED}{label}", quote)
    if type(label) is not str or not tidy(label) or NUMBERED in label:
        raise NotASpan(whole)
    return Mention(start, end, tidy(label), quote)


def spans_if_any(value: Any, keyed: bool) -> list[Mention]:
    """Three bare numbers are a span only where spans are expected."""
    with suppress(NotASpan):
        found = mentions_in(value, keyed)
        objects = isinstance(value, dict) or dict in map(type, value)
        return [mention for mention in found if keyed or objects or NUMBERED not in mention.label]
    return []


def looks_like_labels(value: Any, length: int) -> bool:
    """Whether a value that cannot be read has entities in it, for a text of this length."""
    if isinstance(value, str):
        return PRINTED.match(value) is not None
    if isinstance(value, dict):
        keys = roles(tuple(value))
        if keys.start and any(type(value[key]) is str for key in keys.labels):
            return True
        if any(_are_pairs(x, length) for x in value.values()):
            return True
        value = list(value.values())
    elif not isinstance(value, list):
        return False
    elif value and all(type(x) is str for x in value):
        return any(map(is_marked, value)) and mostly_entity_tags(value)
    return any(_is_spanlike(x, length) or looks_like_labels(x, length) for x in value)


def _is_spanlike(value: Any, length: int) -> bool:
    """A name with its type, or with two numbers that could be places in the text."""
    if isinstance(value, dict):
        keys = roles(tuple(value))
        if {"type", "label", "entitytype"} & {*map(bare, keys.labels)} and keys.quotes:
            return True
        # A part of the text, such as a sentence, has offsets and perhaps a quote.
        quotes = [key for key in keys.quotes if type(value[key]) is str]
        value = [x for key, x in value.items() if key not in quotes and bare(key) != "id"]
    if not isinstance(value, list) or len(value) > 6:
        return False
    inner = ([*x.values()] if type(x) is dict else x if type(x) is list else [x] for x in value)
    numbers = sorted(x for part in inner for x in part if type(x) is int)
    return len(numbers) > 1 and numbers[0] >= 0 and numbers[1] <= length and str in map(type, value)


def _are_pairs(value: Any, length: int) -> bool:
    first = value[0] if type(value) is list and value else None
    return type(first) is list and [*map(type, first)] == [int, int] and first[1] <= length
