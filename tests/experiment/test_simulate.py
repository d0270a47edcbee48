import json
import logging

import pytest
import torch

from lightdal import InputError, Sentence, simulate
from lightdal.active.dataset import as_corpus
from lightdal.active.results import Results
from lightdal.experiment import compare
from lightdal.experiment.strategies import NAMES
from lightdal.pal.policy import Policy
from lightdal.pal.settings import Settings
from lightdal.taggers import CRFTagger

SMALL = {"encoder": "hashed", "dimensions": 32, "budget": 8, "seeds": 2}


@pytest.fixture
def dutch(small_corpus):
    return small_corpus("nl")


def test_results_follow_the_documented_format(dutch, tmp_path):
    results = simulate(dutch, dutch, strategies="random,mnlp", out=tmp_path, query_size=3, **SMALL)
    saved = json.loads((tmp_path / "results.json").read_text())
    assert (saved["format"], saved["metric"], list(saved["ceilings"])) == (1, "entity_f1", ["nl"])
    run = saved["runs"][3]
    assert (run["strategy"], run["target"], run["seed"], run["settings"]) == ("mnlp", "nl", 1, {})
    assert [point["sentences"] for point in run["curve"]] == [3, 6, 8]
    assert run["curve"][-1]["tokens"] == sum(len(dutch.train[i]) for i in run["chosen"])
    assert Results.load(tmp_path / "results.json") == results
    (tmp_path / "later.json").write_text(json.dumps(saved | {"added": 1}))
    assert Results.load(tmp_path / "later.json") == results
    terms = [saved["setup"][name] for name in ("encoder", "dimensions", "head", "query_size")]
    assert terms == ["hashed", 32, "crf", 3]


def test_labels_may_be_one_string(dutch):
    def runs(labels):
        return simulate(dutch, dutch, strategies="random", labels=labels, **SMALL).runs

    assert runs("PER, LOC,ORG,MISC") == runs(["PER", "LOC", "ORG", "MISC"])


def test_ones_own_tagger_may_have_any_other_members(dutch, tmp_path):
    class Mine(CRFTagger):
        state = "mine"

    results = simulate(dutch, dutch, strategies="random", tagger=Mine, out=tmp_path, **SMALL)
    assert results.setup["head"] == "Mine"
    assert not (tmp_path / "finished").exists()


def test_jobs_do_not_change_results(dutch):
    def runs(jobs):
        return simulate(dutch, dutch, strategies="entropy", jobs=jobs, **SMALL).runs

    assert runs(1) == runs(2)


def test_finished_runs_survive_and_changed_ones_are_redone(
    dutch, small_corpus, tmp_path, monkeypatch
):
    started, real = [], compare._run

    def counted(*trial):
        started.append(trial)
        if len(started) == 3:
            raise KeyboardInterrupt
        return real(*trial)

    def go(pool=dutch, **change):
        options = SMALL | {"strategies": "random,entropy", "out": tmp_path} | change
        return simulate(pool, dutch, **options)

    whole = go(out=None)
    monkeypatch.setattr(compare, "_run", counted)
    monkeypatch.setattr("lightdal.jobs.simulation.publish", lambda *_: None)
    with pytest.raises(KeyboardInterrupt):
        go()
    assert go() == whole
    assert len(started) == 3 + 2
    go(budget=5)
    go(small_corpus("nl", train=100))
    assert len(started) == 5 + 4 + 4


def test_gold_that_was_not_bought_changes_no_choice(dutch, small_task, tmp_path):
    policy = Policy.untrained([small_task], Settings(batch_size=4), seed=0)
    policy.network.output.weight.data.normal_(generator=torch.Generator().manual_seed(0))
    policy.save(tmp_path)
    options = SMALL | {"strategies": NAMES, "policy": tmp_path, "seeds": 1}

    def choices(pool):
        return [run.chosen for run in simulate(pool, dutch, dev=dutch, **options).runs]

    bought = {sentence for chosen in choices(dutch) for sentence in chosen}
    assert len(bought) < len(dutch.train) / 2
    blanked = [
        sentence if i in bought else Sentence(sentence.tokens, ["O"] * len(sentence))
        for i, sentence in enumerate(dutch.train)
    ]
    assert choices(blanked) == choices(dutch)


@pytest.mark.parametrize(("split", "where"), [("train", "the pool"), ("dev", "give rewards")])
def test_test_sentences_seen_in_training_are_reported(dutch, small_task, tmp_path, split, where):
    Policy.untrained([small_task], Settings(batch_size=4), seed=0).save(tmp_path)
    options = SMALL | {"strategies": "pal", "policy": tmp_path, "dev": dutch, "seeds": 1}
    note = simulate(dutch, dutch.split(split), **options).notes[0]
    assert note.startswith("100% of the test sentences")
    assert where in note


def test_a_budget_beyond_the_pool_says_so(dutch):
    options = SMALL | {"budget": 500, "query_size": 100}
    run = simulate(dutch, dutch, strategies="random", **options).runs[0]
    assert run.curve[-1].sentences == 120
    assert "pool ran out" in run.notes[0]


def test_pal_is_frozen_without_dev_and_refuses_another_encoder(dutch, small_task, tmp_path):
    Policy.untrained([small_task], Settings(state="paper", batch_size=4), seed=0).save(tmp_path)
    options = SMALL | {"strategies": "pal", "policy": tmp_path}
    assert not simulate(dutch, dutch, **options).notes
    assert "budget does not count" in simulate(dutch, dutch, dev=dutch, **options).notes[-1]
    with pytest.raises(InputError, match="made for the encoder hashed, not other/model"):
        simulate(dutch, dutch, **options | {"encoder": "other/model"})


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"strategies": "random,entropi"}, "unknown strategy 'entropi'"),
        ({"strategies": "random,random"}, "given 2 times"),
        ({"strategies": "pal", "policy": "nowhere"}, "not a saved policy"),
        ({"budget": 0}, "budget must be"),
        ({"budget": 10**23}, "budget must be"),
        ({"budget": 1, "unit": "tokens"}, "buys nothing"),
        ({"pool": [Sentence(["The", "cat"], ["DET", "NOUN"])]}, "has entity tags"),
        ({"unit": "words"}, "unknown budget unit"),
        ({"query_size": 0}, "query size must be"),
        ({"seeds": 0}, "seeds must be"),
        ({"jobs": 0}, "jobs"),
        ({"head": "lstm"}, "unknown .* 'lstm'"),
        ({"tagger": "rnn"}, "in place of `head`"),
        ({"test": [Sentence(["Aspirin"], ["B-DRUG"], where="t.txt:7")]}, "t.txt:7: unknown tag"),
        ({"test": [Sentence(["Unlabelled"], where="t.txt:3")]}, "t.txt:3: .* not fully labelled"),
        ({"pool": []}, "empty"),
        ({"pool": [Sentence(["nothing"], ["O"])]}, "no entities"),
    ],
)
def test_bad_input_is_refused_before_encoding(dutch, change, message, caplog):
    options = {"pool": dutch, "test": dutch} | SMALL | {"encoder": "never/loaded"} | change
    with caplog.at_level(logging.INFO), pytest.raises(InputError, match=message):
        simulate(**options)
    assert "Encoding" not in caplog.text


def test_pairs_and_rows_are_read_as_their_sentences(dutch):
    def runs(convert, **options):
        pool, test = (map(convert, part) for part in (dutch.train, dutch.test))
        return simulate(pool, test, strategies="entropy", **SMALL | {"seeds": 1}, **options).runs

    def row(sentence):
        return {"tokens": sentence.tokens, "ner_tags": [numbers[tag] for tag in sentence.tags]}

    numbers = {tag: i for i, tag in enumerate(sorted({t for s in dutch for t in s.tags}))}
    expected = runs(lambda sentence: sentence)
    assert runs(lambda sentence: (list(sentence.tokens), list(sentence.tags))) == expected
    assert runs(row, tag_names=dict(reversed(numbers.items()))) == expected
    with pytest.raises(InputError, match=r"has no name.* as tag_names="):
        runs(row)
    with pytest.raises(InputError, match="a tag for each word, not 1"):
        runs(lambda sentence: (sentence.tokens, 1))
    with pytest.raises(InputError, match=r"\(words, tags\) pairs"):
        runs(lambda sentence: (sentence.tokens, sentence.tags, sentence.tags))
    (text,) = as_corpus([("Anna left", ["B-PER", "O"])])
    assert (text.tokens, text.tags) == (("Anna", "left"), ("B-PER", "O"))


def test_a_strategy_sees_the_words(dutch):
    class Alphabetical:
        def propose(self, learner, size):
            return sorted(learner.candidates(), key=learner.words.__getitem__)

    (run,) = simulate(dutch, dutch, strategies=[Alphabetical()], **SMALL | {"seeds": 1}).runs
    assert [dutch.train[i].tokens for i in run.chosen] == sorted(s.tokens for s in dutch.train)[:8]
