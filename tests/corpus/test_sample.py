import hashlib
import json
from collections import Counter
from statistics import mean

import pytest
from seqeval.metrics.sequence_labeling import get_entities

from lightdal.corpus.sample import LANGUAGES, SPLITS, gazetteer, generate
from lightdal.errors import InputError

LABELS = {"PER", "LOC", "ORG", "MISC"}
every_language = pytest.mark.parametrize("language", LANGUAGES)


def mentions(language, split):
    return [
        (" ".join(tokens[first : last + 1]), label)
        for tokens, tags in generate(language, split)
        for label, first, last in get_entities(tags)
    ]


@every_language
def test_sentences_are_distinct_and_well_formed(language):
    sentences = [sentence for split in SPLITS for sentence in generate(language, split)]
    assert len({tuple(tokens) for tokens, _ in sentences}) == sum(SPLITS.values())
    for tokens, tags in sentences:
        assert 3 <= len(tokens) == len(tags) <= 45
        assert not set("{}<>|^*[] ") & set("".join(tokens))
        for before, tag in zip(["O", *tags], tags, strict=False):
            assert tag == "O" or tag[2:] in LABELS
            assert tag[0] != "I" or before[2:] == tag[2:]


@every_language
def test_looks_like_news(language):
    train = generate(language, "train")
    assert 12 < mean(len(tokens) for tokens, _ in train) < 16
    assert 0.3 < mean(set(tags) == {"O"} for _, tags in train) < 0.5
    seen = set(mentions(language, "train"))
    assert {label for _, label in seen} == LABELS
    assert 0.3 < mean(mention not in seen for mention in mentions(language, "test")) < 0.8
    assert sum(count > 1 for count in Counter(name for name, _ in seen).values()) > 40


@every_language
def test_the_gazetteer_is_helpful_partial_and_imperfect(language):
    listed = {name: label for label, names in gazetteer(language).items() for name in names}
    assert set(listed.values()) == LABELS
    found = mentions(language, "train")
    right = [listed[name] == label for name, label in found if name in listed]
    assert 0.1 < len(right) / len(found) < 0.4
    assert 0.6 < mean(right) < 0.95


def test_the_text_is_the_same_everywhere():
    text = json.dumps([generate(language, split) for language in LANGUAGES for split in SPLITS])
    assert hashlib.sha256(text.encode()).hexdigest()[:12] == "db9821b5ca05"


def test_callers_get_their_own_copy():
    generate("en", "dev")[0][0].clear()
    assert generate("en", "dev")[0][0]


def test_unknown_names_are_refused():
    with pytest.raises(InputError, match="en, de, nl, es"):
        generate("fr", "train")
    with pytest.raises(InputError, match="train, dev, test"):
        generate("en", "testa")
