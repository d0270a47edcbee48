import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval.metrics import accuracy_score, classification_report
from seqeval.scheme import IOB2

from lightdal.errors import InputError
from lightdal.metrics import summarise

TAG = st.sampled_from(["O", "B-LOC", "I-LOC", "B-creative-work", "I-creative-work"])
PAIR = st.one_of(TAG.map(lambda tag: (tag, tag)), st.tuples(TAG, TAG))


@given(st.lists(st.lists(PAIR, max_size=7), max_size=4), st.booleans())
def test_equals_seqevals_report(rows, strict):
    rows = [*[[("B-LOC", "B-LOC")]] * 28, *rows]  # Enough to show that the scheme is IOB2.
    gold, predicted = ([[pair[side] for pair in row] for row in rows] for side in (0, 1))
    mode = {"mode": "strict", "scheme": IOB2} if strict else {}
    report = classification_report(gold, predicted, output_dict=True, zero_division=0, **mode)
    summary = summarise(gold, predicted, strict=strict)
    overall = list(report["micro avg"].values())[:3]
    assert [summary.precision, summary.recall, summary.score] == pytest.approx(overall)
    assert summary.accuracy == pytest.approx(accuracy_score(gold, predicted))
    assert set(summary.by_type) == {label for label in report if not label.endswith(" avg")}
    for label, scores in summary.by_type.items():
        assert scores == pytest.approx(tuple(report[label].values()))


def test_token_f1_gives_credit_for_part_of_an_entity():
    summary = summarise([["B-PER", "I-PER", "O", "B-LOC"]], [["O", "B-PER", "B-LOC", "B-ORG"]])
    assert (summary.score, summary.token_f1) == (0, pytest.approx(1 / 3))


def test_parts_of_speech_keep_their_first_letter():
    summary = summarise([["VERB", "NOUN", "ADP", "IN"]], [["HERB", "NOUN", "NOUN", "IN"]])
    assert (summary.metric, summary.score) == ("accuracy", 0.5)
    assert summary.by_type["NOUN"] == pytest.approx((0.5, 1, 2 / 3, 1))


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize(
    "tags", ["B-X L-X U-X U-X", "B-X E-X S-X S-X", "b-X i-X b-X b-X", "B I B B"]
)
def test_every_scheme_finds_the_same_entities(tags, strict):
    summary = summarise([tags.split()], [[*tags.split()[:3], "O"]], strict=strict)
    assert list(summary.by_type.values()) == [pytest.approx((1, 2 / 3, 0.8, 3))]


@pytest.mark.parametrize("sentences", [[], [[]], [["O"]]])
def test_nothing_to_find_scores_zero(sentences):
    assert summarise(sentences, sentences).score == 0
    assert summarise(sentences, sentences, strict=True).score == 0


@pytest.mark.parametrize(
    ("predicted", "message"),
    [([], "1 gold sentences, but 0"), ([["O", "O"]], "sentence 1 has 1"), ([["ORG"]], "'ORG'")],
)
def test_mismatches_are_refused(predicted, message):
    with pytest.raises(InputError, match=message):
        summarise([["B-ORG"]], predicted)


@pytest.mark.parametrize(
    ("gold", "predicted", "score"),
    [
        ("B-X I-X O", "I-X I-X O", 0),
        ("I-X I-X O", "I-X I-X O", 1),
        ("I-X I-X O", "B-X I-X O", 1),
        ("B-X I-X O", "B-X E-X O", 1),
        ("B-X E-X O", "B-X I-X O", 0),
    ],
)
def test_strict_scores_hold_predictions_to_the_marks_of_the_gold_tags(gold, predicted, score):
    assert summarise([gold.split()], [predicted.split()], strict=True).score == score
    assert summarise([gold.split()], [predicted.split()]).score == 1


@pytest.mark.parametrize("gold", ["B I O", "b_ENTITY m_ENTITY o", "B-ENTITY L-ENTITY O"])
def test_tags_mean_what_they_mean_to_the_readers(gold):
    summary = summarise([gold.split()], [["B-ENTITY", "I-ENTITY", "O"]])
    assert summary.by_type == {"ENTITY": (1, 1, 1, 1)}


@pytest.mark.parametrize("tags", [["B-PER", "O"], [[1, 0]], [None]])
def test_what_is_not_a_list_of_tags_per_sentence_is_refused(tags):
    with pytest.raises(InputError, match="sentence 1 should be a list of tags"):
        summarise(tags, tags)


def test_a_stray_gold_tag_does_not_turn_it_into_accuracy():
    with pytest.raises(InputError, match="'PAD' does not"):
        summarise([["B-PER", "O", "PAD", "PAD", "PAD"]], [["O"] * 5])
