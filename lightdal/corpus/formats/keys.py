"""Which keys of a file's rows hold tags, and which hold spans."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any, Literal, NamedTuple

from lightdal.corpus.formats import fields, spellings
from lightdal.corpus.formats.fields import Record, Records
from lightdal.corpus.limits import brief, typed
from lightdal.corpus.schemes import is_marked, mostly_entity_tags
from lightdal.corpus.source import Source
from lightdal.errors import InputError

TAG_KEYS = ("tags", "ner_tags", "ner", "labels")
ENTITY_KEYS = ("spans", "entities", "ents", "ner", "ner_tags")
"""Whatever is under these is labels. Strings under `label` are as often a whole text's class."""
NOT_LABELS = re.compile(
    r"(?i)pred(icted|ictions?|s)?([-_ ].*)?|(model|auto)[-_ ].*|relations?|suggestions?"
)
TAGGING = re.compile(r"(?i)tag|pos$|labels|slots|^\d+$")
"""Only under such a key, or a column's number, is a row of codes taken for tags."""
SAMPLE_ROWS = 200
Kind = Literal["entity tags", "other tags", "spans", "no spans", "unreadable"]
Given = tuple[str, Record, Any]
"""A row's place, the row, and its value for one key."""


class Keys(NamedTuple):
    """Of each list, a row is read by the first key that it has."""

    tags: list[str]
    spans: list[str]


def find_keys(records: Records, source: Source) -> Keys:
    """Refuses a file with labels that it cannot read, or with two sets of them."""
    chosen = source.options.tag_field
    if source.options.text_only:
        return Keys([], [])
    fields.require_key(records, chosen, "--tag-field", source.keys)
    having = defaultdict(list)
    for entry in records:
        for key in entry[1]:
            having[key].append(entry)
    found, aside = defaultdict[Kind, list[str]](list), list[str]()
    for key in [chosen] if chosen else having:
        if key in fields.OURS or key in source.other_keys:
            continue
        if kind := _kind(having[key], key, source):
            (aside if not chosen and NOT_LABELS.fullmatch(key) else found[kind]).append(key)
        elif not source.is_whole and any(_given(having[key], key)):
            source.other_keys.add(key)

    spans, all_tags = found["spans"], found["entity tags"] + found["other tags"]
    known = [key for key in TAG_KEYS if key in all_tags]
    tags = known or found["entity tags"] or ([] if spans else all_tags)
    others = [key for key in all_tags if key not in tags]
    _require_one(records, spans)
    _require_one(records, [] if known else tags)
    _require_read(records, others, tags + spans)
    for key in found["unreadable"]:
        where, _, value = next(row for row in _given(records, key) if _is_suspect(key, row))
        if not (tags and key == "spans" and _are_strings(value)):  # WikiANN's "PER: Anna".
            raise InputError(
                f"{where}: {brief(key)} looks like labels, but {brief(value)} is not a span with "
                "a start, an end and a label, nor a tag for each token. Correct that, or leave it "
                f"unread with --tag-field {typed([*tags, *spans, 'none'][0])}."
            )

    if chosen and not (tags or spans or found["no spans"]):
        source.notes.add("files without tags or spans, where --tag-field has no use", records[0][0])
    if not (chosen or known or found["entity tags"]) and tags:
        source.notes.say(f"tags were read from {brief(tags)}; --tag-field none leaves them unread")
    if not chosen and (odd := [key for key in spans if not _is_usual(records, key)]):
        source.notes.say(f"spans were read from {brief(odd)}; --tag-field none leaves them unread")
    if unread := [*known[1:], *others, *aside]:
        source.notes.say(f"{brief(unread)} left unread; --tag-field chooses which labels are read")
    return Keys(tags, spans or ([] if tags else found["no spans"]))


def tags_in(cell: str) -> list[str]:
    """A sentence's tags in one string."""
    return cell.replace(",", " ").split()


def are_entity_tags(tags: list[str]) -> bool:
    if "O" in tags and all(tag.isupper() for tag in tags):
        return True
    return (any(map(is_marked, tags)) or tags[:2] == ["O", "O"]) and mostly_entity_tags(tags)


def _given(records: Records, key: str) -> Iterator[Given]:
    return ((where, record, record[key]) for where, record in records if record.get(key))


def _is_usual(records: Records, key: str) -> bool:
    """Spans that were found by their shape alone may be links, hashtags or sections."""
    _, _, value = next(_given(records, key))
    return spellings.bare(key) in spellings.LISTS and type(value) is list


def _are_strings(value: Any) -> bool:
    return type(value) is list and set(map(type, value)) <= {str}


def _kind(records: Records, key: str, source: Source) -> Kind | None:
    chosen, text = source.options.tag_field, source.options.text_field
    if not (sample := list(islice(_given(records, key), SAMPLE_ROWS))):
        expected = key in (chosen, "label", "labels", *ENTITY_KEYS)
        return "no spans" if expected and any(r.get(key) == [] for _, r in records) else None
    _, record, value = sample[0]
    if key in (text, *fields.TEXT_KEYS) and type(value) is str:
        return None
    if key == fields.token_key(record, text):
        return "unreadable" if any(_is_suspect(key, row) for row in sample) else None
    if kind := _kind_of_tags(sample, key, source):
        return kind
    sample = [row for row in _given(records, key) if isinstance(row[2], list | dict)] or sample
    keyed = key == chosen or spellings.bare(key) in spellings.LISTS
    if any(_holds_spans(key, row, keyed) for row in sample):
        return "spans"
    return "unreadable" if any(_is_suspect(key, row) for row in sample) else None


def _kind_of_tags(sample: list[Given], key: str, source: Source) -> Kind | None:
    """Most rows must have entity tags there, or else a value for each of their tokens."""
    chosen, text_field = source.options.tag_field, source.options.text_field
    entities = aligned = several = 0
    for _, record, value in sample:
        tags = tags_in(value) if type(value) is str else value
        if type(tags) is not list or not set(map(type, tags)) <= {str, int, type(None)}:
            continue
        names, tokens = (
            [str(tag) for tag in tags if tag is not None],
            fields.token_key(record, text_field),
        )
        entities += are_entity_tags(names)
        several += tags is value or len(tags) > 1
        if tokens and tags is value:
            aligned += key in (chosen, *TAG_KEYS) or len(tags) == len(record[tokens])
        elif key in (chosen, "ner_tags") or (
            TAGGING.search(key) and all(x.isupper() or x.isdigit() for x in names)
        ):
            text = record.get(text_field or "text", record.get("sentence"))
            aligned += len(tags) == len(record[tokens] if tokens else str(text or "").split())
    if not several or 2 * max(entities, aligned) < len(sample):
        return None
    return "entity tags" if 2 * entities >= len(sample) else "other tags"


def _holds_spans(key: str, row: Given, keyed: bool) -> bool:
    """In `["Anna", 0, 4]` the name is a quote, and the label is missing."""
    texts = [x for x in row[1].values() if type(x) is str and key not in ("spans", "label")]
    found = spellings.spans_if_any(row[2], keyed)
    return any(all(text[m.start : m.end] != m.label for text in texts) for m in found)


def _is_suspect(key: str, row: Given) -> bool:
    _, record, value = row
    if type(value) is dict and all(x == [] for x in value.values()):
        return False
    if key in fields.TOKEN_KEYS and type(value) is list:  # Objects may have their tags inside.
        tokens = [x for x in value if type(x) is dict] if type(value[0]) is dict else []
        inside = (x for token in tokens for name, x in token.items() if name != "text")
        return any(type(x) is str and spellings.looks_like_labels(x, 0) for x in inside)
    if key.lower() in ENTITY_KEYS or (key == "tags" and fields.token_key(record, None)):
        return True
    if spellings.bare(key) in spellings.LISTS and isinstance(value, list | dict):
        return not _are_strings(value)
    texts = [x for x in record.values() if type(x) is str]
    if any(name in text for name in _labelled_names(key, value) for text in texts):
        return True
    return spellings.looks_like_labels(value, max(map(len, texts), default=0))


def _labelled_names(key: str, value: Any) -> Iterator[str]:
    """As in `"PER": ["Anna"]`, at the top or in an object, and in `[["Anna", "PER"]]`."""
    for label, names in value.items() if type(value) is dict else [(key, value)]:
        if label.isupper() and _are_strings(names):
            yield from filter(None, names[:1])
    for pair in value if type(value) is list else ():
        if _are_strings(pair) and len(pair) == 2 and pair[0].isupper() != pair[1].isupper():
            yield from (name for name in pair if name and not name.isupper())


def _require_read(records: Records, others: list[str], read: list[str]) -> None:
    """A row may have other tags beside those that are read, but not in their place."""
    for where, record in records if others else ():
        if not any(key in record for key in read) and (own := [*filter(record.get, others)]):
            raise InputError(
                f"{where}: this row has its tags under {brief(own)}, and others under "
                f"{brief(read)}. Give them one key, or choose, as in --tag-field {typed(read[0])}."
            )


def _require_one(records: Records, keys: list[str]) -> None:
    for where, record in records if len(keys) > 1 else ():
        if len(both := [key for key in keys if record.get(key) is not None]) > 1:
            raise InputError(
                f"{where}: which of {brief(both)} holds the labels? "
                f"Say so, as in --tag-field {typed(both[0])}."
            )
