import json
import pickle

import numpy as np
import pyarrow
import pytest

from lightdal import InputError, load_tagger, read_corpus


@pytest.fixture(scope="module")
def tagger(english):
    return load_tagger(english)


@pytest.fixture(scope="module")
def lines():
    return [" ".join(each.tokens) for each in read_corpus("sample/en").test[:12] if each.spans()]


def test_offsets_slice_the_untouched_document(tagger, lines):
    document = (
        f"  \t\U0001f600\U0001f600 Cafe\u0301.\r\n\r\n   {lines[0]}  {lines[1]}\r\n{lines[2]} \n"
    )
    whole, *parts = tagger.entities([document, *lines[:3]])
    assert all(document[each.start : each.end] == each["text"] for each in whole)
    assert all(parts)
    named = [(each.label, each.text, each.confidence) for part in parts for each in part]
    assert [(x.label, x.text, x.confidence) for x in whole if x.start > 12] == named
    assert list(json.loads(json.dumps(whole))[0]) == ["start", "end", "label", "text", "confidence"]
    assert pickle.loads(pickle.dumps(whole)) == whole


def test_empty_cells_keep_their_places(tagger, lines):
    found = tagger.entities(iter([None, "", lines[0], float("nan"), " \r\n", np.float32("nan")]))
    assert [bool(each) for each in found] == [False, False, True, False, False, False]
    assert tagger.entities(pyarrow.array([None, lines[0]])) == found[1:3]
    assert tagger.entities(lines[0]) == [found[2]]
    assert tagger.entities([]) == []
    assert tagger.entities([None]) == [[]]


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        (["a", b"b"], r"documents\[1\]: expected a text"),
        (["a", "b " * 20_001], r"documents\[1\]: a sentence is longer"),
        (pyarrow.table({"text": ["a"]}), "one column"),
        ({"text": ["a"]}, "one column"),
        (None, "a list of texts"),
    ],
)
def test_what_is_no_text_is_named(tagger, documents, message):
    with pytest.raises(InputError, match=message):
        tagger.entities(documents)


def test_a_threshold_keeps_the_entities_that_reach_it(tagger, lines):
    found = tagger.entities(lines)
    confidences = sorted(each.confidence for part in found for each in part)
    middle = confidences[len(confidences) // 2]
    assert 0 < confidences[0] < middle <= confidences[-1] <= 1
    kept = [[each for each in part if each.confidence >= middle] for part in found]
    assert tagger.entities(lines, min_confidence=middle) == kept
    with pytest.raises(InputError, match="between 0 and 1"):
        tagger.entities(lines, min_confidence=90)
