"""From what any tool says about its texts, in its own tags and offsets, to rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lightdal.corpus.formats import fields
from lightdal.corpus.formats.fields import Record
from lightdal.corpus.formats.spellings import NUMBERED
from lightdal.corpus.limits import brief, check_sentence, typed
from lightdal.corpus.notes import Notes
from lightdal.corpus.offsets import Counting, Marked, Mention, settle
from lightdal.corpus.row import Row, Status, is_suggestion, row_of, without_blanks
from lightdal.corpus.schemes import in_one_case, to_iob2
from lightdal.corpus.sentence import Bounds, Sentence, Span, Tags, align, joined, whole_runs
from lightdal.corpus.source import Source
from lightdal.corpus.spans import tags_of
from lightdal.corpus.tokens import CUT, cut, token_bounds
from lightdal.errors import InputError


@dataclass(slots=True)
class Passage:
    """One answer about one text. With neither tags nor mentions, it is the text alone."""

    where: str
    record: Record  # For the fields that we wrote ourselves.
    text: str | None
    tokens: list[str] | None = None
    tags: Tags | None = None
    mentions: list[Mention] | None = None
    counting: Counting | None = None  # What the tool that spells spans so is known to count.
    id: str | None = None
    rest: str | None = "O"  # The tag of the tokens outside the mentions.
    status: Status | None = None  # If the tool says more than the labels do.
    annotator: str | None = None
    task: str | None = None
    keys: tuple[str | None, str | None] = (None, None)  # Of the tags and of the mentions.
    bounds: Bounds | None = None  # Of all the tokens, once they have been found in the text.


def rows_of(passages: Sequence[Passage], source: Source) -> list[Row]:
    options, notes = source.options, source.notes
    raw = [passage.tags or () for passage in passages]
    tags = to_iob2(raw, notes, lambda row, _: passages[row].where, options.repair, options.labels)
    tagged = [
        _tagged(passage, given, notes) if given else None
        for passage, given in zip(passages, tags, strict=True)
    ]
    _name_labels(passages, source)
    spans = _spans(passages, tagged, source)
    rows = []
    for i, (passage, sentence) in enumerate(zip(passages, tagged, strict=True)):
        if sentence is None:
            row = _of_spans(passage, spans[i], notes) if i in spans else _unlabelled(passage, notes)
        elif i in spans:
            row = _of_both(passage, sentence, spans[i], source)
        else:
            row = row_of(sentence, passage.record.get("suggested"))
        about = fields.about(passage.record)
        person = passage.annotator or fields.name_of(passage.record.get("annotator"))
        if passage.status or person or passage.task or about:
            status, task = passage.status or row.status, passage.task
            row = Row(row.sentence, status, person, row.spans, row.adjusted, task, row.raw, about)
        rows.append(row)
    return rows


def _name_labels(passages: Sequence[Passage], source: Source) -> None:
    """Give each mention its label's name, in one spelling."""
    marked = [(p, m) for p in passages for m in p.mentions or ()]
    texts = [(p.text or " ".join(p.tokens or ()), m) for p, m in marked if m.quote and m.unnamed]
    if sum(m.label in text and str(m.quote) not in text for text, m in texts) * 2 > len(texts):
        for passage in (passage for passage in passages if passage.mentions):
            given = passage.mentions or ()
            passage.mentions = [m._replace(label=m.quote or m.label, quote=m.label) for m in given]
        marked = [(p, m) for p in passages for m in p.mentions or ()]
    if marked and all(m.label[:2] in ("B-", "I-") for _, m in marked):
        raise InputError(
            f"{marked[0][0].where}: these spans are single tags, such as "
            f"{brief(marked[0][1].label)}, and not whole entities. Join them into entities, or "
            "leave them unread with --tag-field none."
        )
    counts, known = Counter(m.label for _, m in marked), source.options.tag_names or {}
    numbers = {label: int(label[1:]) for label in counts if label[0] == NUMBERED}
    if missing := sorted({*numbers.values()} - known.keys()):
        where = next(p.where for p, m in marked if numbers.get(m.label) in missing)
        raise InputError(
            f"{where}: the labels {brief(missing)} are numbers, which only their tool can name. "
            f"Name them all, as in --tag-names {','.join(f'{n}=NAME' for n in missing[:3])}."
        )
    names = in_one_case(counts, source.options.labels, source.notes)
    names |= {label: known[number] for label, number in numbers.items()}
    for passage in passages if any(old != new for old, new in names.items()) else ():
        if passage.mentions:
            passage.mentions = [m._replace(label=names[m.label]) for m in passage.mentions]


def _spans(
    passages: Sequence[Passage], tagged: Sequence[Sentence | None], source: Source
) -> dict[int, list[Span]]:
    """By the passages' numbers, the spans that say more than the tags do."""
    groups: dict[Counting | None, dict[int, Marked]] = {}
    for i, (passage, sentence) in enumerate(zip(passages, tagged, strict=True)):
        if (mentions := passage.mentions) is None:
            continue
        if sentence is not None:
            if [mention[:3] for mention in mentions] == sentence.spans():
                continue
            passage.text = sentence.layout()[0]
        if passage.text is None:
            passage.text, passage.bounds = joined(passage.tokens or ())
        elif passage.tokens:
            passage.bounds = align(passage.tokens, passage.text)
        check_sentence(passage.where, 0, len(passage.text))
        marked = Marked(passage.text, mentions, passage.where, passage.bounds)
        groups.setdefault(passage.counting, {})[i] = marked
    found: dict[int, list[Span]] = {}
    for counting, texts in groups.items():
        spans = settle(list(texts.values()), counting, source.options.offsets, source.notes)
        found |= zip(texts, spans, strict=True)
    return found


def _sentence(
    passage: Passage,
    tokens: tuple[str, ...],
    bounds: Bounds | None,
    tags: Tags | None = None,
    origins: Tags | None = None,
) -> Sentence:
    record, document = passage.record, fields.name_of(passage.record.get("document"))
    return Sentence(
        tokens,
        tags,
        text=passage.text,
        bounds=bounds,
        id=passage.id,
        origins=origins,
        where=passage.where,
        document=document,
        start=record["start"] if document and type(record.get("start")) is int else 0,
    )


def _tagged(passage: Passage, tags: Tags | None, notes: Notes) -> Sentence:
    tokens, where = tuple(passage.tokens or ()), passage.where
    origins = tags and fields.origins_of(passage.record, tags, where)
    if not all(map(str.strip, tokens)):
        whole = without_blanks(Sentence(tokens, tags, origins=origins, where=where), notes)
        tokens, tags, origins = whole.tokens, whole.tags, whole.origins
    bounds = align(tokens, passage.text) if passage.text else None
    notes.add("texts that their tokens do not spell", where, bool(passage.text and not bounds))
    return _sentence(passage, tokens, bounds, tags, origins)


def _unlabelled(passage: Passage, notes: Notes) -> Row:
    if passage.tokens or passage.text is None:
        return Row(_tagged(passage, None, notes), "unlabelled")
    if passage.status in (None, "unlabelled"):
        return Row(_sentence(passage, (), None), "unlabelled", raw=True)
    return Row(_sentence(passage, *_tokenized(passage, (), notes)), "unlabelled")


def _tokenized(
    passage: Passage, spans: Sequence[Span], notes: Notes
) -> tuple[tuple[str, ...], Bounds]:
    """The passage's own tokens if they fit its text, or else ours."""
    text, where = passage.text or "", passage.where
    tokens = tuple(filter(str.strip, passage.tokens or ()))
    found = passage.bounds if len(tokens) == len(passage.bounds or ()) else None
    if tokens and (bounds := found or align(tokens, text)):
        return tokens, bounds
    notes.add("texts tokenized anew, since their tokens differ", where, bool(tokens))
    whole = token_bounds(text, where)
    bounds = tuple(cut(text, whole, (edge for span in spans for edge in span[:2])))
    notes.add(CUT, where, len(bounds) - len(whole))
    return tuple([text[start:end] for start, end in bounds]), bounds


def _of_spans(passage: Passage, spans: list[Span], notes: Notes) -> Row:
    record, (tokens, bounds) = passage.record, _tokenized(passage, spans, notes)
    # Our own partly labelled row may have lost its tags, and still shows that some are unknown.
    partial = type(record.get("origins")) is list and None in record["origins"]
    rest = None if partial and passage.keys[1] == "spans" else passage.rest
    tags, adjusted = tags_of(spans, bounds, rest)
    if record.get("plain") is True:
        tags = tuple(None if tag in (None, "O") else str(tag)[2:] for tag in tags)
    own = len(tokens) == len(passage.tokens or ())
    origins = fields.origins_of(record, tags, passage.where) if own else None
    sentence = _sentence(passage, tokens, bounds, tags, origins)
    return row_of(sentence, record.get("suggested"), tuple(spans), adjusted)


def _of_both(passage: Passage, sentence: Sentence, spans: list[Span], source: Source) -> Row:
    """Tags and spans may differ if the user chose the spans, or if one is our suggestion."""
    mark, where, ours = passage.record.get("suggested"), passage.where, sentence.tags or ()
    tags, adjusted = tags_of(spans, sentence.layout()[1])
    tags = _still_unknown(tags, ours) if None in ours else tags
    other = replace(sentence, tags=tags, origins=fields.origins_of(passage.record, tags, where))
    if tags == ours or source.options.tag_field:
        return row_of(other, mark, tuple(spans), adjusted)
    if is_suggestion(mark, tags):
        source.notes.add("rows read by their tags, since only those were edited", where)
        return row_of(sentence)
    if is_suggestion(mark, ours):
        source.notes.add("rows read by their spans, since only those were edited", where)
        return row_of(other, None, tuple(spans), adjusted)
    span = min({*other.spans()} ^ {*sentence.spans()} or spans)
    by_tags, by_spans = map(typed, passage.keys)
    raise InputError(
        f"{where}: tags and spans disagree about {brief(span.label)} from {span.start} to "
        f"{span.end}. Choose with --tag-field {by_tags} or --tag-field {by_spans}."
    )


def _still_unknown(by_spans: Tags, given: Tags) -> Tags:
    """Spans say nothing of unknown tokens, nor of entities whose edges are unknown."""
    stated = {i for start, end, _ in whole_runs(given) for i in range(start, end)}
    tags = [
        old if (new == "O" and i not in stated) or (goes_on and old == f"I{str(new)[1:]}") else new
        for i, (new, old) in enumerate(zip(by_spans, given, strict=True))
        for goes_on in [i > 0 and given[i - 1] is None]
    ]
    return to_iob2([tuple(tags)], Notes(), lambda *_: "")[0]
