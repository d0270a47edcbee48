from functools import partial

import numpy as np
import pytest

from lightdal import simulate
from lightdal.active import Budget, active_learning
from lightdal.cli import main
from lightdal.corpus import Packed, Sentence, TagSet, read_corpus, write_corpus
from lightdal.corpus.sentence import runs
from lightdal.errors import InputError
from lightdal.experiment.guidance import Guidance
from lightdal.experiment.guided import save_outcomes
from lightdal.experiment.mistakes import mistaken
from lightdal.guided import Corrector, Examples, Guided, load_guided, strategy
from lightdal.guided.corrector import Audit
from lightdal.leaqi.guides.advice import Advice
from lightdal.ranker import shipped_ranker


@pytest.fixture
def run(texts):
    options = {"encoder": "hashed", "dimensions": 48, "seeds": 1, "budget": 30, "query_size": 10}
    return lambda **more: simulate(*texts, **{"strategies": "guided"} | options | more)


@pytest.fixture(scope="module")
def knowing(texts):
    """A guide that has the gold tags, under other names."""
    gold = {each.tokens: each.tags for part in texts for each in part}

    def guide(words, **swaps):
        tags = gold[tuple(words)]
        return [
            tag if tag == "O" else swaps.get(tag[2:], "{}" + tag[2:]).format(tag[:2])
            for tag in tags
        ]

    return guide


def advice_of(split, codes):
    table = {label: label for label in split.tagset.labels}
    return [Advice("it", Packed(codes, split.gold.offsets), split.tagset, split.tagset, table)]


def test_the_curve_starts_at_the_guide_and_its_steady_mistakes_are_unlearned(run, knowing):
    swapping = partial(knowing, PER="{}ORG", ORG="{}PER")
    # With fewer dimensions the ranker is at the ceiling already, and nothing is left to distil.
    ranker, guided = run(strategies="ranker,guided", guide=swapping, dimensions=256).runs
    first, last = guided.curve[0], guided.curve[-1]
    assert (first.sentences, first.tokens, first.score) == (0, 0, guided.final["guide"])
    assert first.score < 0.6 < 0.85 < last.score
    assert last.score > guided.final["standalone"] > ranker.curve[-1].score + 0.05
    assert (last.sentences, len(guided.chosen)) == (30, 30)


def test_a_faultless_guide_is_not_spoiled_by_a_few_answers(run, knowing):
    curve = run(guide=knowing, budget=100, unit="tokens", query_size=2).runs[0].curve
    assert min(point.score for point in curve) > 0.99
    assert 90 < curve[-1].tokens <= 100


def test_guides_that_know_different_labels_combine(run, knowing):
    one, other = partial(knowing, PER="O", ORG="O"), partial(knowing, LOC="O", MISC="O")
    alone, both = (run(guide=x).runs[0].curve[-1].score for x in (one, [one, other]))
    assert alone < 0.85 < 0.95 < both


def test_a_random_guide_is_ignored(task):
    rng, ids = np.random.default_rng(0), np.arange(40)
    pool, test = (
        Examples(x.features, advice_of(x, rng.integers(9, size=len(x.gold.values))), x.gold.values)
        for x in (task.pool, task.test)
    )
    corrector = Corrector.untaught(task.untrained, pool.advice).taught(pool.take(ids))
    silent = Examples(test.features, advice_of(task.test, np.full_like(test.tags, -1)))
    with_it, without = (corrector.lattice(x).best_tags() for x in (test, silent))
    assert (with_it == without).mean() > 0.97


def test_trust_is_tasted_the_more_the_more_it_was_betrayed(task):
    advice = advice_of(task.pool, task.pool.gold.values)
    answers = Examples(task.pool.features, advice, task.pool.gold.values).take(np.arange(60))
    taught = Corrector.untaught(task.untrained, advice).taught(answers)
    trusted = taught.trusts(Examples(task.pool.features, advice)).sum()

    def tasted(betrayals):
        object.__setattr__(taught, "audit", Audit(betrayals=betrayals))
        guided = Guided(advice, taught, shipped_ranker())
        for seed in range(20):
            guided.propose(task.start(Budget(20), np.random.default_rng(seed))[0], 20)
        return guided.tasted / 400

    for betrayals in (0, 24):
        expected = trusted / 150 * ((betrayals + 1) / trusted) ** 0.5
        assert tasted(betrayals) == pytest.approx(expected, abs=0.06)
    assert tasted(0) > 0


def test_of_a_large_pool_each_round_looks_at_a_part(task, monkeypatch):
    monkeypatch.setattr(strategy, "MOST_WORDS", 200)
    said = Packed(np.full_like(task.pool.gold.values, -1), task.pool.gold.offsets)
    said.values[said.offsets[120] :] = task.pool.gold.values[said.offsets[120] :]
    advice = advice_of(task.pool, said.values)
    guided = Guided(advice, Corrector.untaught(task.untrained, advice), shipped_ranker())
    learner, expert = task.start(Budget(40), np.random.default_rng(0))
    chosen = np.concatenate(list(active_learning(learner, guided, expert, 5)))
    assert len(set(chosen)) == 40
    assert sorted(chosen[:30]) == list(range(120, 150))  # Those that the guide has answered.


def test_at_a_higher_effort_each_tenth_is_scored(run, knowing):
    curve = run(guide=knowing, effort="good", budget=2, query_size=1).runs[0].curve
    assert [point.sentences for point in curve] == [0, 1, 2]
    assert all(point.score > 0.99 > point.extra["standalone"] > 0.3 for point in curve)


def test_plain_tags():
    words = [Sentence(["dogs", "bark", "."], ["NOUN", "VERB", "PUNCT"])] * 20
    results = simulate(
        words,
        words[:2],
        strategies="guided",
        guide=lambda words: ["NOUN", "NOUN", "PUNCT"],
        encoder="hashed",
        seeds=1,
        budget=10,
        query_size=5,
    )
    curve = results.runs[0].curve
    assert (curve[0].score, curve[-1].score) == (pytest.approx(2 / 3), 1)


def test_both_outcomes_are_saved_and_tag(task, dataset, texts, knowing, tmp_path):
    guidance = Guidance.of(knowing, dataset, *texts)
    save_outcomes(task, guidance, np.arange(10), folder := tmp_path / "tagger")
    write_corpus(texts[1], "jsonl", gold := tmp_path / "gold.jsonl")

    def right(*more):
        out = tmp_path / "out.conll"
        assert main(["tag", str(gold), "--tagger", str(folder), "--out", str(out), *more]) == 0
        return np.mean([a.tags == b.tags for a, b in zip(read_corpus(out), texts[1], strict=True)])

    assert 0.2 < right() < right("--guide", f"file:{gold}") == 1
    with pytest.raises(InputError, match="needs its guides, in this order: guide"):
        load_guided(folder, [knowing, knowing])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "guided needs a guide"),
        ({"guide": "keyphrases", "head": "rnn"}, "own linear tagger"),
        ({"guide": ["keyphrases"] * 2}, "given twice"),
        ({"guide": "keyphrases", "strategies": "guided,guided"}, "2 times"),
        ({"guide": "keyphrases", "mistakes": 5}, "between 0 and 1"),
    ],
)
def test_mistakes_in_the_options_are_explained(options, message, run):
    with pytest.raises(InputError, match=message):
        run(**options)


def test_the_expert_errs_at_the_given_rate_and_stays_well_formed():
    tagset, row = TagSet(("A", "B")), ["O", "B-A", "I-A", "O", "O"]
    gold = Packed.of([tagset.encode(row)] * 4000)
    answers = mistaken(gold, tagset, 0.1, np.random.default_rng(0))
    given = [[tagset.names[code] for code in answers[i]] for i in range(len(gold))]
    assert np.mean([tags != row for tags in given]) == pytest.approx(0.1, abs=0.015)
    assert all(tags == tagset.decode(tagset.encode(tags)) for tags in given)
    kinds = {tuple(runs(tags)) for tags in given}
    assert {(), ((1, 3, "B"),), ((1, 4, "A"),), ((1, 3, "A"), (4, 5, "A"))} <= kinds


def test_mistakes_reach_every_kind_of_learner_and_no_finished_run(run, tmp_path):
    options = {"strategies": "random,frugal", "budget": 600, "unit": "tokens", "out": tmp_path}
    right, wrong = (run(mistakes=rate, **options) for rate in (0, 0.9))
    assert right.ceilings == wrong.ceilings
    for careful, careless in zip(right.runs, wrong.runs, strict=True):
        assert careless.curve[-1].score < 0.7 * careful.curve[-1].score
