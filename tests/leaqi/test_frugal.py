import subprocess
import sys

import numpy as np
import pytest

from lightdal.corpus import Packed
from lightdal.errors import InputError
from lightdal.experiment.guidance import Guidance
from lightdal.leaqi import Frugal


def test_it_does_better_than_the_threshold_with_the_same_queries(whole_pass):
    ours, rival = (whole_pass(name, budget=250) for name in ("frugal", "margin-threshold"))
    assert ours.curve[-1].score > rival.curve[-1].score + 0.05


def test_asking_changes_nothing_and_an_answer_can_be_taken_back(task):
    learner = Frugal(task.pool.features, task.untrained)
    first = learner.question(0)
    assert learner.question(0) == first
    learner.answer(0, first.position, task.pool.gold[0][first.position])
    assert learner.question(0).position != first.position
    learner.answer(0, first.position, -1)
    assert learner.question(0) == first
    assert (learner.tags.values == -1).all()
    assert not learner.asked.values.any()


def test_an_answer_must_fit_its_neighbours(task):
    learner, names = Frugal(task.pool.features, task.untrained), np.array(task.tagset.names)
    learner.answer(0, 0, task.tagset.codes["B-PER"])
    assert set(names[~learner.choices(0, 1)]) == {"I-LOC", "I-MISC", "I-ORG"}
    assert set(names[~learner.choices(0, 0)]) == {"I-LOC", "I-MISC", "I-ORG", "I-PER"}
    for code in (task.tagset.codes["I-LOC"], 99):
        with pytest.raises(InputError, match="does not fit"):
            learner.answer(0, 1, code)


def test_a_guide_with_a_good_record_answers_and_a_random_one_does_not(whole_pass, task, guidance):
    alone = whole_pass("frugal", guidance.at_random(len(task.tagset), 0)).learner
    assert ((alone.tags.values >= 0) == alone.asked.values).all()
    helped = whole_pass("frugal", Guidance(task.pool.gold, task.test.gold)).learner
    taken = (helped.tags.values >= 0) & ~helped.asked.values
    assert taken.sum() > 20
    assert (helped.tags.values == task.pool.gold.values)[taken].all()
    assert helped.asked.values.sum() < 0.8 * alone.asked.values.sum()


def test_it_takes_half_precision_and_empty_sentences(task):
    pool = Packed(task.pool.features.values[:9].astype(np.float16), np.array([0, 0, 9]))
    learner = Frugal(pool, task.untrained)
    assert learner.question(0) is None
    learner.finish(0)
    assert learner.question(1).position in range(9)


def test_importing_it_loads_no_torch():
    code = "import sys, lightdal.leaqi; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
