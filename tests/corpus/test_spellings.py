"""Random labelled text, in every spelling and counting: the same entities or a refusal."""

import json
import random
from collections import Counter
from itertools import product

import pytest

from lightdal import InputError, read_corpus
from lightdal.corpus.formats import spellings

SCRIPTS = {
    "latin": (" ", ["Mira", "Tolk", "left", "Varn", "Zoë", "in", "the", "rain"]),
    "russian": (" ", ["Мира", "жила", "в", "Варне", "давно"]),
    "chinese": ("", ["米拉", "去", "了", "瓦恩", "𠮷田", "昨天"]),
    "thai": ("", ["มิรา", "ไป", "วาร์น", "เมื่อวาน"]),
}
MEASURES = {
    "characters": len,
    "utf-16": lambda text: len(text.encode("utf-16-le")) // 2,
    "bytes": lambda text: len(text.encode()),
    "lf": lambda text: len(text.replace("\r\n", "\n")),
}


def labelled(rng, script):
    """A text, its words, and each entity's words, characters and label."""
    space, words = SCRIPTS[script]
    text, tokens, found = "", [], []
    for _ in range(rng.randint(2, 5)):
        if rng.random() < 0.4:
            text += rng.choice(["🙂", "👩‍🔬"]) + rng.choice([space, "\r\n"])
            tokens.append(text.split()[-1][-3 if "👩‍🔬" in text[-5:] else -1 :])
        name = rng.choices(words, k=rng.randint(1, 2))
        if rng.random() < 0.6:
            place = (len(text), len(text + space.join(name)))
            found.append((len(tokens), len(tokens) + len(name), *place, rng.choice(["PER", "LOC"])))
        text, tokens = text + space.join(name) + rng.choice([space, space, "\r\n"]), tokens + name
    return text.strip(), tokens, found


def objects(start, end, label="label", quote="text"):
    return lambda spans: [{start: a, end: b, label: x, quote: q} for a, b, x, q in spans]


def keyed(spans):
    found = {}
    for a, b, label, quote in spans:
        found.setdefault(label, {}).setdefault(quote, []).append([a, b])
    return found


FORMS = spellings.CHARACTER_FORMS + spellings.TOKEN_FORMS
QUOTED = [
    *(objects(form.format(a), form.format(b)) for form in FORMS for a, b in spellings.EDGES),
    *(objects("start", "end", label=label) for label in spellings.LABELS),
    *(objects("start", "end", quote=quote) for quote in spellings.QUOTES),
    *(
        lambda spans, key=key: [{"type": x, key: [a, b], "name": q} for a, b, x, q in spans]
        for key in spellings.PLACES
    ),
    *(
        lambda spans, key=key: [
            {"offset": a, key: b - a, "type": x, "text": q} for a, b, x, q in spans
        ]
        for key in spellings.LENGTHS
    ),
    objects("BeginOffset", "EndOffset", "Type", "Text"),
    keyed,
    lambda spans: [[a, b, x, q] for a, b, x, q in spans],
    lambda spans: [[q, x, a, b] for a, b, x, q in spans],
    lambda spans: [
        {"label": [x], "points": [{"start": a, "end": b, "text": q}]} for a, b, x, q in spans
    ],
    lambda spans: {
        k: [s[i] for s in spans] for i, k in enumerate(["start", "end", "label", "text"])
    },
]
UNQUOTED = [
    lambda spans: [[a, b, x] for a, b, x, _ in spans],
    lambda spans: [[x, a, b] for a, b, x, _ in spans],
    lambda spans: [[[a, b], x] for a, b, x, _ in spans],
    lambda spans: [{"start": a, "end": b, "label": x} for a, b, x, _ in spans],
    lambda spans: [{"begin": a, "end": b, "type": x} for a, b, x, _ in spans],
]


def written(rng, spell, key, script, unit, inclusive, count):
    rows, expected = [], []
    while len(rows) < count or not any(expected):
        text, tokens, found = labelled(rng, script)
        spans = []
        for i, j, a, b, label in found:
            start, end = (i, j) if unit == "tokens" else map(MEASURES[unit], (text[:a], text[:b]))
            spans.append((start, end - inclusive, label, text[a:b]))
        rows.append(
            {"text": text, key: spell(spans)} | ({"tokens": tokens} if unit == "tokens" else {})
        )
        expected.append([(text[a:b], label) for *_, a, b, label in found])
    return rows, expected


def outcome(path, entities, expected, **options):
    try:
        corpus = read_corpus(path, **options)
    except InputError:
        return "refused"
    if entities(corpus) == expected:
        return "read"
    return "in doubt" if any("--offsets" in note for note in corpus.notes) else "misread"


def test_quoted_spans_are_read_however_they_are_spelled_and_counted(file, entities):
    rng, seen = random.Random(0), Counter()
    for spell in QUOTED * 3:
        key = rng.choice(spellings.LISTS if spell is keyed else [*spellings.LISTS, "found"])
        how = rng.choice(list(SCRIPTS)), rng.choice([*MEASURES, "tokens"]), rng.random() < 0.5
        rows, expected = written(rng, spell, key, *how, rng.randint(1, 4))
        seen[result := outcome(file(rows), entities, expected)] += 1
        assert result in ("read", "refused"), (how, rows)
    assert seen["read"] > 0.98 * seen.total()


def test_without_quotes_the_edges_of_words_decide(file, entities):
    rng, seen = random.Random(0), Counter()
    ways = product(UNQUOTED, ["latin", "russian"], [*MEASURES, "tokens"], [False, True])
    for spell, *how in ways:
        rows, expected = written(rng, spell, rng.choice([*spellings.LISTS, "found"]), *how, 6)
        seen[result := outcome(file(rows), entities, expected)] += 1
        assert result in ("read", "refused"), (how, rows)
    assert seen["read"] > 0.9 * seen.total()


def test_with_neither_quotes_nor_spaces_a_doubt_is_named_and_the_option_settles_it(file, entities):
    rng = random.Random(0)
    units = ["characters", "utf-16", "bytes", "tokens"]
    for spell, *how in product(UNQUOTED, ["chinese", "thai"], units, [False, True]):
        rows, expected = written(rng, spell, "entities", *how, 6)
        assert outcome(path := file(rows), entities, expected) != "misread", (how, rows)
        told = how[1] + ",inclusive" * how[2]
        assert outcome(path, entities, expected, offsets=told) == "read", (how, rows)


TEXT = "🙂 Mira Tolk left Varn."
USUAL = [[("Mira Tolk", "PER"), ("Varn", "LOC")]]
TOKENS, TAGS = ["Mira", "Tolk", "left", "Varn"], ["B-PER", "I-PER", "O", "B-LOC"]
TRIPLES = [[2, 11, "PER"], [17, 21, "LOC"]]


@pytest.mark.parametrize(
    "row",
    [
        {"text": TEXT, "label": TRIPLES},
        {"text": TEXT, "entities": [[3, 12, "PER"], [18, 22, "LOC"]], "cats": ["travel"]},
        {"text": TEXT, "entities": [[3, 11, "PER"], [18, 21, "LOC"]], "id": "counted from 1"},
        {"text": TEXT, "entities": {"PER": [[2, 11]], "LOC": [[17, 21]]}},
        {"text": TEXT, "meta": {"source": "web", "entities": TRIPLES}, "size": [640, 480]},
        {"text": TEXT, "entities": TRIPLES, "label": ["travel"], "relations": [[0, 1, "left"]]},
        {"text": TEXT, "annotation": TRIPLES, "prediction": [[0, 1, "PER"]]},
        {
            "utterance": TEXT,
            "slots": [{"slot": x, "start": a, "exclusive_end": b} for a, b, x in TRIPLES],
        },
        {"data": {"text": TEXT, "entities": TRIPLES}},
        {"rasa_nlu_data": {"common_examples": [{"text": TEXT, "entities": TRIPLES}]}},
        [TEXT, {"entities": TRIPLES}],
        {
            "text": TEXT,
            "spans": [
                {"token_start": 1, "token_end": 2, "label": "PER"},
                {"token_start": 4, "token_end": 4, "label": "LOC"},
            ],
            "tokens": ["🙂", *TOKENS, "."],
        },
        {"tokens": TOKENS, "entities": [[0, 2, "PER"], [3, 4, "LOC"]]},
        {
            "tokens": TOKENS,
            "ner_tags": TAGS,
            "langs": ["en"] * 4,
            "spans": ["PER: Mira Tolk", "LOC: Varn"],
        },
        {"tokens": TOKENS, "pos": ["NNP", "NNP", "VBD", "NNP"], "bio": TAGS},
        {"sentence": " ".join(TOKENS), "word_labels": ",".join(TAGS)},
        {"text": " ".join(TOKENS), "labels": TAGS},
    ],
    ids=lambda row: json.dumps(row)[-40:],
)
def test_other_shapes(file, entities, row):
    assert entities(read_corpus(file([row], "a.jsonl"))) == USUAL


def test_korean_particles_are_no_sign_of_included_ends(file, entities):
    rows = [{"text": "미라는 서울에 갔다", "entities": [[0, 2, "PER"], [4, 6, "LOC"]]}]
    assert entities(read_corpus(file(rows))) == [[("미라", "PER"), ("서울", "LOC")]]


def test_one_bad_span_does_not_move_the_others(file):
    rows = [{"text": "米拉去了瓦恩", "label": [[1, 3, "X"]]}] * 30
    with pytest.raises(InputError, match=r"data\.txt:31: .*outside the text"):
        read_corpus(file([*rows, {"text": "米拉", "label": [[1, 3, "X"]]}]))


@pytest.mark.parametrize(
    "labels",
    [
        {"entities": [{"text": "Varn", "type": "LOC"}]},
        {"entities": {"LOC": ["Varn"]}},
        {"found": [{"s": 17, "e": 21, "t": "LOC"}]},
        {"meta": {"gold": {"bio": ["O", "B-PER"]}}},
        {"spans": "LOC: Varn"},
        {"spans": {"start": [], "end": 21}},
        {"gold": '[[17, 21, "LOC"]]'},
        {"gold": {"LOC": [[17, 21]]}},
        {"LOC": ["Varn"]},
        {"ner": [{"index": [17, 18], "type": "LOC"}]},
        {"found": [{"at": {"b": 17, "e": 21}, "what": "LOC"}]},
        {"marks": [["Varn", 17, 21]]},
        {"tokens": [{"text": "Varn", "ner": "B-LOC"}]},
        {"start": 17, "end": 21, "label": "LOC"},
    ],
    ids=str,
)
def test_what_looks_like_labels_is_never_passed_over(file, labels):
    path = file([{"text": TEXT} | labels, {"text": "It rained."}])
    with pytest.raises(InputError, match=rf"data\.txt:1: .*{next(iter(labels))}.*--tag-field none"):
        read_corpus(path)
    assert {sentence.tags for sentence in read_corpus(path, tag_field="none")} == {None}


@pytest.mark.parametrize(
    "more",
    [
        {"label": "travel", "tags": ["NEWS"], "labels": ["a", "b"], "annotations": None},
        {"meta": {"size": [3, 4], "author": {"id": 1, "name": "Bo"}}, "box": [1, 2, 3]},
        {"sents": [{"start": 0, "end": 22, "text": TEXT}], "offsets": [[0, 1], [2, 6]]},
        {"mentions": [], "slots": {}},
        {"mentions": ["@bo"], "title": "MIRA TOLK LEFT"},
        {"label": "A B C D E", "date": "2020 01 02 10 30"},
        {"start": 0.5, "end": 2.5, "speaker": "A", "embedding": [0.1, 0.2]},
    ],
    ids=str,
)
def test_what_does_not_is_no_obstacle(file, more):
    assert [(s.text, s.tags) for s in read_corpus(file([{"text": TEXT} | more]))] == [(TEXT, None)]
