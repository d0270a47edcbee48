"""Which keys of a file's rows hold tags, and which hold spans."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from lightdal.corpus.formats import fields, spellings
from lightdal.corpus.formats.fields import Record, Records
from lightdal.corpus.limits import brief, typed
from lightdal.corpus.schemes import is_marked, mostly_entity_tags
from lightdal.corpus.source import Source
from lightdal.errors import InputError

TAG_KEYS = ("tags", "ner_tags", "ner", "labels")
NOT_LABELS = re.compile(r"(?i)pred(icted|ictions?|s)?([-_ ].*)?|relations?|suggestions?")
SAMPLE_ROWS = 200


class Keys(NamedTuple):
    """Of each list, a row is read by the first key that it has."""

    tags: list[str]
    spans: list[str]


def find_keys(records: Records, source: Source) -> Keys:
    """Refuses a file with labels that it cannot read, or with two sets of them."""
    options, chosen = source.options, source.options.tag_field
    if options.text_only:
        return Keys([], [])
    fields.require_key(records, chosen, "--tag-field")
    names = [chosen] if chosen else dict.fromkeys(chain.from_iterable(r for _, r in records))
    kinds = {key: _kind(records, key, source) for key in names if key not in fields.OURS}
    aside = [key for key in kinds if not chosen and kinds[key] and NOT_LABELS.fullmatch(key)]
    spans, entities, plain, unread, empty = (
        [key for key in kinds if kinds[key] == kind and key not in aside]
        for kind in ("spans", "entity tags", "tags", "unread", "empty")
    )
    known = [key for key in TAG_KEYS if key in entities + plain]
    tags = known or entities or ([] if spans else plain)
    others = [key for key in entities + plain if key not in tags]
    _require_one(records, spans)
    _require_one(records, [] if known else tags)
    _require_read(records, others, tags + spans)
    for key in unread:
        where, _, value = next(row for row in _given(records, key) if _suspect(key, *row[1:]))
        if not (tags and key == "spans" and _are_strings(value)):  # WikiANN's "PER: Anna".
            raise InputError(
                f"{where}: {brief(key)} looks like labels, but {brief(value)} is not a span with "
                "a start, an end and a label, nor a tag for each token. Correct that, or leave it "
                f"unread with --tag-field {typed([*tags, *spans, 'none'][0])}."
            )
    if chosen and not (tags or spans or empty):
        source.notes.add("files without tags or spans, where --tag-field has no use", records[0][0])
    if others := [*tags[1:] * bool(known), *others, *aside]:
        source.notes.say(f"{brief(others)} left unread; --tag-field chooses which labels are read")
    return Keys(tags, spans or ([] if tags else empty))


def tags_in(cell: str) -> list[str]:
    """A sentence's tags in one string."""
    return cell.replace(",", " ").split()


def are_entity_tags(tags: list[str]) -> bool:
    if "O" in tags and all(tag.isupper() for tag in tags):
        return True
    return (any(map(is_marked, tags)) or tags[:2] == ["O", "O"]) and mostly_entity_tags(tags)


def _given(records: Records, key: str) -> Iterator[tuple[str, Record, Any]]:
    return ((where, record, record[key]) for where, record in records if record.get(key))


def _are_strings(value: Any) -> bool:
    return type(value) is list and set(map(type, value)) <= {str}


def _kind(records: Records, key: str, source: Source) -> str | None:
    options = source.options
    expected = key == options.tag_field or spellings.bare(key) in spellings.LISTS
    if not (sample := list(islice(_given(records, key), SAMPLE_ROWS))):
        return "empty" if expected and any(r.get(key) in ([], {}) for _, r in records) else None
    is_text = key in ("text", "sentence") and type(sample[0][2]) is str
    if not is_text and key not in (
        options.text_field,
        fields.token_key(sample[0][1], options.text_field),
    ):
        if kind := _kind_of_tags(sample, key, source):
            return kind
        sample = [row for row in _given(records, key) if isinstance(row[2], list | dict)] or sample
        if any(_holds_spans(key, *row[1:], expected) for row in sample):
            return "spans"
    return "unread" if any(_suspect(key, *row[1:]) for row in sample) else None


def _holds_spans(key: str, record: Record, value: Any, expected: bool) -> bool:
    """In `["Anna", 0, 4]` the name is a quote, and the label is missing."""
    texts = [x for x in record.values() if type(x) is str and key not in ("spans", "label")]
    found = spellings.spans_if_any(value, expected)
    return any(all(text[m.start : m.end] != m.label for text in texts) for m in found)


def _kind_of_tags(sample: list[tuple[str, Record, Any]], key: str, source: Source) -> str | None:
    options, entities, aligned, longest = source.options, 0, 0, 0
    named = key in (options.tag_field, "ner_tags")
    for _, record, value in sample:
        tags = tags_in(value) if type(value) is str else value
        if type(tags) is not list or not set(map(type, tags)) <= {str, int, type(None)}:
            continue
        tokens = fields.token_key(record, options.text_field)
        text = record.get(options.text_field or "text", record.get("sentence"))
        words = record[tokens] if tokens else text.split() if type(text) is str else []
        entities += are_entity_tags([str(tag) for tag in tags if tag is not None])
        listed = tokens is not None and tags is value
        coded = named or all(str(tag).isupper() or str(tag).isdigit() for tag in tags)
        aligned += (len(tags) == len(words) and (listed or coded)) or (listed and key in TAG_KEYS)
        longest = max(longest, len(tags) + (tags is value))
    if longest < 2 or 2 * max(entities, aligned) < len(sample):
        return None
    return "entity tags" if 2 * entities >= len(sample) else "tags"


def _suspect(key: str, record: Record, value: Any) -> bool:
    """Strings under `label` or `labels` are as often the classes of the whole text."""
    name = spellings.bare(key)
    if key in (*fields.TOKEN_KEYS, *fields.TEXT_KEYS) and type(value) is str:
        return False
    if key in fields.TOKEN_KEYS:  # Tokens that are objects may have their tags inside.
        tokens = value if type(value) is list and type(value[0]) is dict else ()
        inside = (x for token in tokens if type(token) is dict for x in token.values())
        return any(spellings.looks_like_labels(x, 0) for x in inside)
    if name in spellings.LISTS and isinstance(value, list | dict):
        return name not in ("label", "labels") or not _are_strings(value)
    if name in ("nertags", "spans", "entities", "ents", "ner"):
        return True
    texts = [x for x in record.values() if type(x) is str]
    if key.isupper() and _are_strings(value):  # Names under their label.
        return any(value[0] in text for text in texts)
    return spellings.looks_like_labels(value, max(map(len, texts), default=0))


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
