import numpy as np
import pytest
import torch

from lightdal.corpus import Packed, TagSet, offsets_of
from lightdal.taggers import new_head
from lightdal.taggers.rnn import RecurrentNetwork

TAGSET = TagSet(("LOC", "PER"))
TAGS = [["B-PER", "I-PER", "O"], ["O", "B-LOC"], [], ["B-LOC", "I-LOC", "O", "B-PER"]] * 10
both = pytest.mark.parametrize("kind", ["crf", "rnn"])


def data(rows=TAGS):
    """Features that give the tag away."""
    codes = Packed.of([TAGSET.encode(tags) for tags in rows])
    return Packed(2.5 * np.eye(5, dtype=np.float32)[codes.values], codes.offsets), codes.values


def trained(kind):
    tagger = new_head(kind, TAGSET, 5)
    tagger.update(*data())
    return tagger


def names(tagger, features):
    return [tagger.tagset.names[code] for code in tagger.predict(features).best_tags()]


@both
def test_a_first_batch_without_entities_trains_and_later_ones_add_types(kind):
    tagger, nothing = new_head(kind, TAGSET, 5), [["O", "O", "O"]] * 3
    tagger.update(*data(nothing))
    assert set(names(tagger, data(nothing)[0])) == {"O"}
    features, codes = data(nothing + TAGS)
    tagger.update(features, codes)
    np.testing.assert_array_equal(tagger.predict(features).best_tags(), codes)


@both
def test_unknown_tags_are_not_read_as_any_tag(kind):
    features, codes = data(TAGS * 3)
    hidden = np.where((codes > 0) & (np.arange(len(codes)) >= len(codes) // 3), -1, codes)
    tagger = new_head(kind, TAGSET, 5)
    tagger.update(features, hidden)
    np.testing.assert_array_equal(tagger.predict(features).best_tags(), codes)


@both
def test_labels_transfer_by_name(kind):
    source, features = trained(kind), data()[0]
    target = source.transferred(TagSet(("PER", "DRUG", "LOC")))
    target.reset(np.random.default_rng(1))
    assert target.pretrained
    assert not source.pretrained
    assert names(target, features) == names(source, features) == sum(TAGS, [])  # noqa: RUF017
    assert not target.predict(features).emissions[:, 3:5].any()


@both
def test_reset_forgets_and_the_seed_decides(kind):
    tagger, scores = trained(kind), []
    for _ in range(2):
        tagger.reset(np.random.default_rng(3))
        tagger.update(*data(TAGS[:4]))
        scores.append(tagger.predict(data()[0]).emissions)
    np.testing.assert_array_equal(*scores)
    assert not np.allclose(scores[0], trained(kind).predict(data()[0]).emissions)


@both
def test_no_entity_opens_with_inside(kind):
    assert names(trained(kind), data([["I-PER"]])[0]) != ["I-PER"]


def test_the_rnn_sees_each_sentence_alone_whatever_the_batch():
    torch.manual_seed(0)
    network, lengths = RecurrentNetwork(5, 3, hidden=8), [3, 0, 7, 1, 7, 2]
    features = torch.randn(sum(lengths), 5)
    alone = [
        network.output(torch.cat([network.rnn(x)[0], x], 1))
        for x in features.split(lengths)
        if len(x)
    ]
    torch.testing.assert_close(network(features, offsets_of(lengths)), torch.cat(alone))
