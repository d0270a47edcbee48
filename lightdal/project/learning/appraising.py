"""The score and the calibration that are saved with a project's tagger."""

from itertools import islice
from typing import NamedTuple

from lightdal.corpus import Ints, Packed
from lightdal.guided.distilling import Distilled
from lightdal.project.learning.evaluation import judges
from lightdal.project.learning.model import Evidence, Heads, Model
from lightdal.storage import fingerprint
from lightdal.taggers import CRFTagger, appraisal
from lightdal.taggers.appraisal import Appraisal, Trial, appraised, calibration_of, folds
from lightdal.taggers.training import Calibration, Training

SAMPLE, FOLD = "the project's evaluation sample", "held-out folds of its labels"
WORTH_A_FOLD = 100
"""Entities. A fold costs as much as the tagger, so `teach` trains one only if the labels have so
many, and the evaluation sample has fewer than that and than the fold."""


class Appraisals(NamedTuple):
    standalone: Appraisal
    guided: Calibration


def basis_of(model: Model) -> str:
    """Stands for all that `appraisals` rests on."""
    numbers, codes, _ = Evidence.of(model.ledger, judges(model.ledger).tolist())
    return fingerprint([model.identity, numbers.tolist(), codes.values.tolist()])


def appraisals(model: Model, heads: Heads, *, thorough: bool = False) -> Appraisals:
    """Mostly from the evaluation sample, which no tagger learns from. That costs next to nothing.

    Without `heads.good`, they are of the quick tagger.
    """
    examples, tagset = model.examples, model.ledger.tagset
    words = model.store.words(examples.numbers)
    labelled = appraisal.sentences_with(words, examples.codes, tagset)
    practises = heads.good or isinstance(heads.quick, Distilled)
    practice = model.practised_words if practises else 0
    training = Training.of(labelled, model.store.setting("encoder"), model.ancestor, practice)

    features_of = model.features.delivered if heads.good else model.features.small
    alone: list[Trial] = []
    guided: list[Trial] = []

    def try_on(tagger: CRFTagger, numbers: Ints, gold: Packed, is_fold: bool) -> None:
        features = features_of(numbers)
        alone.append(Trial.of(tagger.predict(features), gold.values, tagset, is_fold=is_fold))
        if isinstance(tagger, Distilled):
            lattice = tagger.teacher.lattice(model.text(numbers, features))
            guided.append(Trial.of(lattice, gold.values, tagset, is_fold=is_fold))

    if len((sample := Evidence.of(model.ledger, judges(model.ledger).tolist())).numbers):
        try_on(heads.delivered, sample.numbers, sample.codes, False)
    judged, learned = sum(each.gold for each in alone), sum(training.entities.values())
    is_thin = judged < min(WORTH_A_FOLD, learned / appraisal.FOLDS) and learned >= WORTH_A_FOLD
    parts = folds(words, examples.codes, tagset, model.ancestor)
    for seen, unseen in islice(parts, None if thorough else int(is_thin)):
        lessons, test = examples.take(seen), examples.take(unseen)
        if practises:
            tagger = model.delivered_after(lessons, features_of(lessons.numbers))
        else:
            tagger = model.quick_after(lessons)
        try_on(tagger, test.numbers, test.codes, True)

    sources = " and ".join(dict.fromkeys(FOLD if each.is_fold else SAMPLE for each in alone))
    habit = appraisal.PLAIN if model.untrained.quick.pretrained else appraisal.QUICK
    habit = appraisal.PRACTISED if practises else habit
    standalone = appraised(training, alone, habit, f"{{}} sentences of {sources}")
    return Appraisals(standalone, calibration_of(guided, habit))
