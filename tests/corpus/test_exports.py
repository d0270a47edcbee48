import json

import pytest

from lightdal.corpus import Span, read_corpus, read_rows
from lightdal.errors import InputError

TEXT = "😀 Hi\r\nNew York calls"
PLACE = Span(6, 14, "LOC")
TOKENS = ["😀", "Hi", "New", "York", "calls"]


def result(start=6, end=14):
    value = {"start": start, "end": end, "text": "stale", "labels": ["LOC"]}
    return [{"type": "labels", "from_name": "label", "to_name": "body", "value": value}]


def test_label_studio_keeps_answers_apart_from_skips_and_predictions(file):
    data = {"body": TEXT, "source": "web", "lightdal_id": "s1"}
    answers = [
        {"result": result(), "completed_by": {"email": "a@example.org"}, "updated_at": "2025"},
        {"result": [], "completed_by": 2, "updated_at": "2024"},
        {"result": result(), "completed_by": 3, "updated_at": "2026", "was_cancelled": True},
    ]
    tasks = [
        {"id": 9, "data": data, "annotations": answers},
        {"id": 10, "data": {"note": "Rome"}, "predictions": [{"result": result(0, 4)}]},
        {"id": 11, "data": {"body": TEXT}, "completions": [{"result": result()}]},
    ]
    path = file(json.dumps(tasks, indent=2))
    rows, notes = read_rows(path)
    assert "spans whose quoted text differs; their offsets were trusted: 2" in notes[1]
    assert [(r.status, r.annotator, r.sentence.id, r.sentence.spans()) for r in rows] == [
        ("labelled", "2", "s1", []),
        ("labelled", "a@example.org", "s1", [PLACE]),
        ("skipped", "3", "s1", []),
        ("unlabelled", None, None, []),
        ("labelled", None, None, [PLACE]),
    ]
    assert rows[0].sentence.text == TEXT
    assert rows[2].sentence.tags is rows[3].sentence.tags is None
    assert [sentence.spans() for sentence in read_corpus(path)] == [[PLACE], [], [PLACE]]


@pytest.mark.parametrize(
    "spans",
    [
        {"label": [[7, 15, "LOC"]]},
        {"labels": [[7, 15, "LOC"]]},
        {"entities": [{"id": 1, "start_offset": 7, "end_offset": 15, "label": "LOC"}]},
        {"label": [{"start": 6, "end": 14, "labels": ["LOC"]}]},
        {"spans": [PLACE._asdict()]},
        {"tokens": TOKENS, "ner_tags": ["O", "O", "B-LOC", "L-LOC", "O"]},
    ],
)
def test_each_tool_counts_offsets_in_its_own_way(file, spans):
    assert read_corpus(file([{"id": 1, "text": TEXT, **spans}]))[0].spans() == [PLACE]


def test_json_min_tells_an_empty_annotation_from_none(file):
    done = {"text": TEXT, "annotator": 1, "annotation_id": 3}
    tasks = [done | {"label": [result()[0]["value"]]}, done, done | {"annotation_id": None}]
    assert [
        (row.status, row.sentence.spans()) for row in read_rows(file(json.dumps(tasks)))[0]
    ] == [
        ("labelled", [PLACE]),
        ("labelled", []),
        ("unlabelled", []),
    ]


def test_label_studios_csv_has_its_spans_in_a_cell(file):
    cell = json.dumps([{"start": 0, "end": 4, "text": "Oslo", "labels": ["LOC"]}]).replace(
        '"', '""'
    )
    rows = f'1,1,1,"{cell}",Oslo froze.\n2,1,2,,It rained.\n,,3,,Nobody looked.\n'
    corpus = read_corpus(file(f"annotation_id,annotator,id,label,text\n{rows}", "a.csv"))
    assert [s.tags for s in corpus] == [("B-LOC", "O", "O"), ("O", "O", "O"), None]


def test_an_empty_doccano_row_may_be_unread(file):
    path = file([{"id": 4, "text": "Hi", "label": [], "lightdal_id": "s1"}])
    ((row,), _) = read_rows(path)
    assert (row.status, row.sentence.id, row.sentence.tags) == ("unread", "s1", ("O",))
    assert "may be unread: 1" in read_corpus(path).notes[0]


def test_prodigy_answers(file):
    base = {"text": TEXT, "spans": [PLACE._asdict()], "_session_id": "ann"}
    answers = [{"answer": answer} for answer in ("accept", "reject", "ignore")]
    path = file([base | extra for extra in [*answers, {"answer": "accept", "_view_id": "ner"}]])
    rows, _ = read_rows(path)
    assert [(row.status, row.sentence.tags) for row in rows] == [
        ("labelled", ("O", "O", "B-LOC", "I-LOC", "O")),
        ("rejected", None),
        ("skipped", None),
        ("labelled", (None, None, "B-LOC", "I-LOC", None)),
    ]
    assert rows[0].annotator == "ann"
    assert len(read_corpus(path)) == 2


@pytest.mark.parametrize(
    ("start", "end", "change", "kept"),
    [(6, 15, "trimmed", PLACE), (7, 13, "widened", PLACE), (4, 6, "left out", None)],
)
def test_a_span_that_does_not_fit_the_tokens_is_reported(file, start, end, change, kept):
    given = Span(start, end, "LOC")
    (row,), (note,) = read_rows(
        file([{"text": TEXT, "tokens": TOKENS, "spans": [given._asdict()]}])
    )
    (adjustment,) = row.adjusted
    assert (adjustment.given, adjustment.result) == (given, kept)
    assert row.sentence.spans() == ([kept] if kept else [])
    assert change in note


def test_without_tokens_a_span_cuts_the_word(file):
    corpus = read_corpus(file([{"text": "Berlins Tor", "label": [[0, 6, "LOC"]]}]))
    assert (corpus[0].tokens, corpus[0].tags) == (("Berlin", "s", "Tor"), ("B-LOC", "O", "O"))
    assert "cut in two" in corpus.notes[0]


def test_token_rows(file):
    path = file([{"tokens": ["a", " ", "b"], "x": [0, 1, 2], "y": ["O", None, None]}])
    assert read_corpus(path, tag_field="y")[0].tags == ("O", None)
    assert read_corpus(path, tag_field="x", tag_names="O,B-X,I-X")[0].tags == ("O", "B-X")


def test_half_an_emoji_keeps_its_place(file):
    (sentence,) = read_corpus(file([{"text": "\ud83d Rome \\ud83d", "label": [[2, 6, "LOC"]]}]))
    assert (sentence.text, sentence.spans()) == ("\ufffd Rome \\ud83d", [Span(2, 6, "LOC")])


GOOD = {"tokens": ["a", "b"], "tags": ["B-X", "O"]}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"tokens": ["a"], "tags": ["O", "O"]}, "1 tokens but 2 tags"),
        ({"tokens": ["a"], "tags": ["X-PER"]}, "unknown tag 'X-PER'"),
        ({"tokens": ["a"], "tags": [1]}, "--tag-names"),
        ({"tokens": ["a"], "x": ["O"], "y": ["O"]}, "--tag-field"),
        ({"text": "a b", "tags": ["B-X", "O", "O", "O"]}, "2 tokens but 4 tags"),
        ({"title": "a", "summary": "b"}, "--text-field"),
        ({"text": "a", "label": [[0, 2, "X"]]}, "outside the text"),
        ({"text": "a", "spans": [{"start": -1, "end": 1, "label": "X"}]}, "outside the text"),
        ({"text": "a", "label": [[0, 1]]}, "not a span"),
        (GOOD | {"spans": [{"start": 2, "end": 3, "label": "X"}]}, "tags and spans disagree"),
        ({"label": "X", "pattern": [{"lower": "a"}]}, "match patterns, not a corpus"),
        (GOOD | {"meta": json.loads("[" * 100 + "]" * 100)}, "limit of 100 levels"),
        ([1], "should be an object"),
    ],
)
def test_a_bad_row_is_named(file, row, message):
    with pytest.raises(InputError, match=rf"data\.txt:2: .*{message}"):
        read_corpus(file([GOOD, row]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps([GOOD, GOOD])[:-9], r":1, row 2: not valid JSON"),
        (json.dumps([GOOD, GOOD])[:-1], r":1, row 3: not valid JSON"),
        (f"{json.dumps(GOOD)}\n{json.dumps(GOOD)[:-3]}", r":2: not valid JSON"),
        (f"```json\n{json.dumps(GOOD)}\n```", r":1: not valid JSON"),
        ('{"a":' * 5000, r":1: .*limit of 100 levels"),
        ("[]", " is empty"),
    ],
    ids=range(6),
)
def test_broken_json_is_refused(file, content, message):
    with pytest.raises(InputError, match=rf"data\.txt{message}"):
        read_corpus(file(content))


def test_brackets_in_text_are_not_nesting(file):
    assert len(read_corpus(file([{"tokens": ['\\"', "[" * 200]}]))[0]) == 2
