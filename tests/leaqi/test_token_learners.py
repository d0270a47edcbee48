from dataclasses import replace

import numpy as np
import pytest
import torch

from lightdal.corpus import Packed, TagSet, offsets_of
from lightdal.errors import InputError
from lightdal.experiment.guidance import Guidance
from lightdal.experiment.token_level import LEARNERS
from lightdal.leaqi.difference import Difference
from lightdal.leaqi.imitation import Imitation, ImitationSettings
from lightdal.leaqi.labels import TokenLabels
from lightdal.leaqi.policy import GreedyTagger
from lightdal.leaqi.tasting import AppleTaster


def with_values(packed, values):
    return Packed(np.broadcast_to(values, packed.values.shape).astype(np.int32), packed.offsets)


@pytest.mark.parametrize("name", LEARNERS)
def test_the_experts_count_is_the_gold_labels_read(name, whole_pass, task):
    """If every label not counted is corrupted and nothing changes, none of them was read."""
    stream, gold = whole_pass(name), task.pool.gold
    labels = stream.learner.labels
    assert stream.curve[-1].queries == stream.expert.queries == labels.asked.sum() > 0
    assert (labels.tags == gold.values)[labels.asked].all()
    read = np.add.reduceat(labels.asked, gold.offsets[:-1]) > 0
    assert (stream.curve[-1].sentences, stream.curve[-1].tokens) == (
        read.sum(),
        gold.lengths[read].sum(),
    )

    corrupt = np.where(labels.asked, gold.values, (gold.values + 1) % len(task.tagset))
    pool = replace(task.pool, gold=with_values(gold, corrupt))
    again = whole_pass(name, task=replace(task, splits=task.splits | {"pool": pool}))
    assert (again.learner.labels.tags == labels.tags).all()
    assert [point.score for point in again.curve] == [point.score for point in stream.curve]


@pytest.mark.parametrize("name", ["dagger", "leaqi", "frugal"])
@pytest.mark.parametrize("budget", [1, 37])
def test_the_budget_is_met_exactly_and_the_rest_stays_unknown(name, budget, whole_pass):
    stream = whole_pass(name, budget=budget)
    labels = stream.learner.labels
    assert stream.curve[-1].queries == labels.asked.sum() == budget
    assert (labels.tags[~labels.asked & ~labels.agreed] == -1).all()


def test_each_step_of_the_paper_saves_queries(whole_pass, task):
    queries = [whole_pass(name).expert.queries for name in ("dagger", "active-dagger", "leaqi")]
    assert len(task.pool.gold.values) == queries[0] > 1.5 * queries[1] > 2 * queries[2]
    assert whole_pass("active-dagger", b=[0.05]).expert.queries < queries[1] / 2


def test_a_guide_that_abstains_makes_leaqi_active_dagger(whole_pass, guidance):
    silent = Guidance(with_values(guidance.pool, -1), with_values(guidance.test, -1))
    assert whole_pass("leaqi", silent).curve == whole_pass("active-dagger").curve


def test_the_feat_forms_read_the_guide_and_the_others_do_not(whole_pass, task):
    perfect = Guidance(task.pool.gold, task.test.gold)
    assert whole_pass("dagger-feat", perfect).curve[-1].score > 0.95
    assert whole_pass("dagger", perfect).curve == whole_pass("dagger").curve


@pytest.mark.parametrize("tasting", ["global", "per-label"])
def test_apple_tasting_rescues_a_classifier_that_always_says_agree(tasting, whole_pass, guidance):
    lazy = Guidance(with_values(guidance.pool, 0), with_values(guidance.test, 0))  # Always O.

    def always_agree(stream):
        stream.learner.difference.descent.point[:, -1] = -5
        stream.learner.difference.descent.weights[:, -1] = -5

    stuck = whole_pass("leaqi-no-tasting", lazy, prepare=always_agree)
    assert (stuck.expert.queries, stuck.curve[-1].score) == (0, 0)
    assert stuck.curve[-1].extra["type_ii_error"] == 1
    rescued = whole_pass(
        "leaqi", lazy, prepare=always_agree, leaqi=ImitationSettings(tasting=tasting)
    )
    assert rescued.curve[-1].extra["type_ii_error"] < 0.5
    assert rescued.curve[-1].score > 0.6 * whole_pass("active-dagger").curve[-1].score > 0


@pytest.mark.parametrize("name", ["frugal", "margin-threshold"])
@pytest.mark.parametrize("suggested", [-1, 0], ids=["no guide", "always O"])
def test_a_start_without_entities_does_not_end_the_asking(
    name, suggested, whole_pass, task, guidance
):
    gold = task.pool.gold

    def empty_first(stream):
        stream.order = np.argsort([gold[i].any() for i in range(len(gold))], kind="stable")
        assert not gold.take(stream.order[:5]).values.any()

    useless = Guidance(with_values(guidance.pool, suggested), with_values(guidance.test, suggested))
    score = whole_pass(name, useless, prepare=empty_first).curve[-1].score
    assert score > 0.6 * whole_pass("dagger").curve[-1].score > 0


def test_tasting_probabilities():
    tasters = [AppleTaster(kind, 2) for kind in ("global", "per-label")]
    for taster in tasters:
        assert taster.probability(0) == 1
        for tag in [0] * 74 + [1] * 24:
            taster.probability(tag)
        for tag in [0] * 5 + [1] * 3:
            taster.found_mistake(tag)
    assert tasters[0].probability(1) == pytest.approx((9 / 100) ** 0.5)
    assert tasters[1].probability(1) == pytest.approx(((4 / 25) ** 0.5) ** 0.75)


def test_the_gate_wants_a_label_with_probability_b_over_b_plus_z():
    words = Packed(np.zeros((20_000, 1), np.float32), np.array([0, 20_000]))
    learner = Imitation(words, np.full(20_000, -1), 2, ImitationSettings(b=0.2))
    learner.policy.descent.weights[-1] = np.log([0.8, 0.2])  # z = 0.6
    learner.read(0, lambda _: 0, np.random.default_rng(0))
    assert learner.labels.asked.mean() == pytest.approx(0.25, abs=0.01)


def test_diagnostics_against_a_count_by_hand(whole_pass, task, guidance):
    stream = whole_pass("leaqi", leaqi=ImitationSettings(risk=0.5))
    labels, rows = stream.learner.labels, range(len(task.pool.gold.values))
    mistakes = {i for i in rows if guidance.pool.values[i] != task.pool.gold.values[i]}
    judged = [i for i in mistakes if labels.judged[i]]
    taken = {i for i in rows if labels.tags[i] >= 0 and not labels.asked[i]}
    assert stream.curve[-1].extra == pytest.approx(
        {
            "seen": len(rows),
            "guide_labels": len(taken),
            "type_ii_error": sum(labels.agreed[i] for i in judged) / len(judged),
            "wrong_guide_labels": len(taken & mistakes) / len(taken),
        }
    )
    assert taken & mistakes
    assert stream.curve[0].extra.keys() == {"seen", "guide_labels"}  # Too few for a share.


def test_the_roll_out_is_a_greedy_walk():
    rng, policy = np.random.default_rng(0), GreedyTagger(3, 4)
    policy.descent.weights[:] = rng.normal(size=policy.descent.weights.shape)
    offsets = offsets_of([5, 0, 1, 300, 7])
    words = Packed(rng.normal(size=(offsets[-1], 3)).astype(np.float32), offsets)
    hints = rng.integers(-1, 4, offsets[-1])
    expected = []
    for row in range(offsets[-1]):
        previous = -1 if row in offsets else expected[-1]
        state = policy.states(words.values[[row]], np.array([previous]), hints[[row]])
        expected.append((state @ policy.descent.weights).argmax())
    assert policy.roll_out(words, hints)[1].argmax(1).tolist() == expected


def test_gradients_against_autograd(monkeypatch):
    rng = np.random.default_rng(0)
    policy, difference = GreedyTagger(2, 3), Difference(10, 3)
    states, tags = rng.normal(size=(20, 10)).astype(np.float32), rng.integers(3, size=20)
    disagreed, seen = rng.random(20) < 0.5, []
    for model in (policy, difference):
        model.descent.point[:] = rng.normal(size=model.descent.point.shape)
        monkeypatch.setattr(model.descent, "step", lambda gradient, _: seen.append(gradient))
    policy.learn(states, tags, 20)
    difference.learn(states, tags, disagreed, 20)

    x, y, losses = torch.tensor(states), torch.tensor(tags), torch.nn.functional
    w, blocks = (torch.tensor(m.descent.point, requires_grad=True) for m in (policy, difference))
    losses.cross_entropy(x @ w, y).backward()
    scores = (x * blocks[y, :-1]).sum(1) + blocks[y, -1]
    losses.binary_cross_entropy_with_logits(scores, torch.tensor(disagreed).float()).backward()
    np.testing.assert_allclose(seen[0], w.grad, atol=1e-6)
    np.testing.assert_allclose(seen[1], blocks.grad, atol=1e-6)


def test_only_the_guides_ill_formed_tags_are_dropped():
    tagset, labels = TagSet(("PER",)), TokenLabels(7)
    labels.tags[:] = tagset.encode(["O", "I-PER", "O", "I-PER", None, "I-PER", "O"])
    labels.asked[1] = True
    assert labels.well_formed(np.array([0, 3, 7]), tagset).tolist() == [-1, 2, 0, -1, -1, 2, 0]


@pytest.mark.parametrize(
    "wrong", [{"b": 0}, {"b": float("nan")}, {"risk": 0.9}, {"threshold": 2}, {"tasting": "x"}]
)
def test_bad_settings_are_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        ImitationSettings(**wrong)
