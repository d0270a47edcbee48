import json
import shutil
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit

from lightdal import InputError, Lattice, load_tagger, read_corpus, train
from lightdal.corpus import Packed, Sentence, TagSet
from lightdal.encoders import Encoded
from lightdal.experiment.effort import quick_course
from lightdal.metrics import summarise
from lightdal.metrics.names import name_key
from lightdal.taggers import appraisal
from lightdal.taggers.appraisal import Habit, Trial, calibration_of, folds
from lightdal.taggers.base import constraints
from lightdal.taggers.training import Calibration

SAMPLE = read_corpus("sample/en")
TAGSET = TagSet(("A", "B"))


def drawn(count, line, *, is_fold=False):
    rng = np.random.default_rng(0)
    odds = rng.normal(1, 3, count)
    right = rng.random(count) < expit(line[0] * odds + line[1])
    return Trial(expit(odds), right, count, count, is_fold)


def test_much_evidence_finds_the_true_line_and_none_leaves_the_usual_one():
    habit = Habit(Calibration(1.2, 0.4), handicap=0.3)
    assert calibration_of([drawn(50_000, (0.5, -1))], habit) == pytest.approx((0.5, -1), abs=0.03)
    stand_in = drawn(50_000, (0.5, -1), is_fold=True)
    assert calibration_of([stand_in], habit) == pytest.approx((0.5, -0.7), abs=0.03)
    assert calibration_of([drawn(3, (0.5, -1))], habit) == pytest.approx(habit.usual, abs=0.2)
    assert calibration_of([], habit) == habit.usual
    assert calibration_of([drawn(50_000, (-1, 0))], habit).slope > 0


def test_a_span_is_right_with_both_edges_and_is_judged_only_where_they_are_known():
    found = TAGSET.encode(["B-A", "I-A", "O", "B-B", "O", "B-A", "O", "B-A", "O", "O"])
    gold = TAGSET.encode(["B-A", "I-A", "O", "B-B", "I-B", "B-B", "O", "B-A", None, "B-B"])
    lattice = Lattice(9 * np.eye(5, dtype="f")[found], np.array([0, 3, 10]), *constraints(TAGSET))
    trial = Trial.of(lattice, gold, TAGSET, is_fold=False)
    assert (trial.right.tolist(), trial.gold) == ([True, False, False], 3)


def test_folds_never_learn_from_what_they_are_tried_on_and_stop_at_enough():
    def of(count):
        gold = Packed.of([TAGSET.encode(["B-A", "I-A", "O"])] * count)
        return list(folds([("a", "b", str(n)) for n in range(count)], gold, TAGSET, None))

    assert [len(of(count)) for count in (29, 100, 1300, 5000)] == [0, 5, 2, 1]
    assert sorted(np.concatenate([unseen for _, unseen in of(101)])) == list(range(101))
    assert all(sorted([*seen, *unseen]) == list(range(101)) for seen, unseen in of(101))


def test_labels_that_cannot_be_learned_give_a_low_score_and_low_confidences(tmp_path):
    rng = np.random.default_rng(0)
    words = [f"N{number}x{rng.integers(1e9)}" for number in range(500)]
    noise = [Sentence(["met", word], ["O", f"B-{rng.choice(list('AB'))}"]) for word in words]
    tagger = train(noise, tmp_path, encoder="hashed", dimensions=400)
    assert summarise([x.tags for x in noise], [x.tags for x in tagger.tag(noise)]).score > 0.7
    assert tagger.training.score == pytest.approx(0.5, abs=0.07)
    assert tagger.calibration.slope < 0.9


def test_a_tagger_keeps_its_data_size_score_and_line(english):
    tagger = load_tagger(english)
    training, spans = tagger.training, [x for each in SAMPLE.train for x in each.spans()]
    assert (training.sentences, training.words) == (len(SAMPLE.train), sum(map(len, SAMPLE.train)))
    assert training.entities == {x: sum(s.label == x for s in spans) for x in tagger.labels}
    assert (training.base_encoder, training.from_shipped) == ("hashed", False)
    named = next(each for each in SAMPLE.train if each.spans())
    assert name_key(named.layout()[0][slice(*named.spans()[0][:2])].split()) in training.names
    assert 0.5 < training.score < 1
    assert tagger.calibration != appraisal.RICH.usual

    texts = SAMPLE.test[:40]
    raw = [x for each in replace(tagger, calibration=Calibration()).entities(texts) for x in each]
    ours = [x for each in tagger.entities(texts) for x in each]
    slope, intercept = tagger.calibration
    pairs = [(x.confidence, y.confidence) for x, y in zip(raw, ours, strict=True)]
    before, after = np.array([pair for pair in pairs if 0.05 < pair[0] < 0.95]).T
    assert after == pytest.approx(expit(slope * logit(before) + intercept), abs=1e-3)


@pytest.mark.parametrize("line", [{"slope": -1}, {"slope": "1"}, {"intercept": float("nan")}, 3])
def test_an_impossible_calibration_is_damage(english, tmp_path, line):
    path = shutil.copytree(english, tmp_path / "copy") / "tagger.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"calibration": line}))
    with pytest.raises(InputError, match="damaged"):
        load_tagger(path.parent)


def test_no_tagger_is_tried_on_a_copy_of_a_sentence_or_on_what_its_sources_learned(tmp_path):
    def trained(name, sentences, source=None):
        options = {"encoder": "hashed", "effort": "quick", "dimensions": 32}
        source = source and tmp_path / source
        return train(sentences, tmp_path / name, source_tagger=source, **options).training

    old, new = SAMPLE.train[:60], SAMPLE.train[60:110]
    once, thrice = trained("once", old), trained("thrice", [*old] * 3)
    assert thrice.scored_on == once.scored_on
    assert thrice.score < once.score + 0.2 < 0.8
    assert trained("again", old, "once").score is None
    trained("between", new[:5], "once")
    assert trained("more", [*old, *new], "between").scored_on.startswith("45 of its")


def test_the_shipped_tagger_is_calibrated():
    tagger = load_tagger("shipped")
    assert tagger.calibration != Calibration()
    assert tagger.training.from_shipped


def test_the_best_tagger_is_judged_on_labels_that_did_not_tune_it(small_task, monkeypatch):
    from lightdal.modules import fine_tuning

    course, ids, tuned_on, judged = quick_course(small_task), np.arange(90), [], []

    def tuned(course, ids, tags, *_, **__):
        tuned_on.extend(course.text.words[i] for i in ids)
        return nullcontext(course.tagger(ids, tags))

    monkeypatch.setattr(fine_tuning, "fine_tuned", tuned)
    monkeypatch.setattr(Encoded, "of", lambda e, x, of=Encoded.of: judged.extend(x) or of(e, x))
    training = fine_tuning.appraisal_of(course, ids, small_task.pool.gold.take(ids).values, 0)[1]
    assert sorted(tuned_on + judged) == sorted(course.text.words[:90])
    assert training.scored_on.startswith(f"{len(judged)} of its training sentences")
    assert (training.sentences, len(judged)) == (90, pytest.approx(30, abs=2))


def test_a_module_is_calibrated_on_its_validation_data_when_saved(tmp_path):
    from lightning import Trainer
    from torch.utils.data import DataLoader

    from lightdal import TaggerModule

    module, dev = TaggerModule("hashed", head="rnn", dimensions=32), SAMPLE.dev[:50]
    options = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    loaders = (DataLoader(x, batch_size=10, collate_fn=list) for x in (SAMPLE.train[:100], dev))
    Trainer(max_epochs=3, accelerator="cpu", **options).fit(module, *loaders)
    module.save_tagger(tmp_path)
    tagger = load_tagger(tmp_path)
    score = summarise([x.tags for x in dev], [x.tags for x in tagger.tag(dev)]).score
    assert (tagger.training.sentences, tagger.training.score) == (100, pytest.approx(score))
    assert tagger.calibration != Calibration()
    assert all(0 < x.confidence < 1 for each in tagger.entities(dev) for x in each)
