"""Whether entities of confidence p are right with probability p.

    python benchmarks/calibration.py [--corpora NAME ...] [--efforts quick good best] [--seeds 2]

A tagger is trained and calibrated as by `lightdal train`, on --tokens of the first 30,000 words of
the train split, with the rest of those as unlabelled text. The error is the gap between the mean
confidence and the share of right entities in each tenth of the scale, weighted by their number.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
from corpora import dataset, line
from efforts import bought, kept

from lightdal.active.task import Setup, Task
from lightdal.corpus import Bools, Floats, Ints
from lightdal.encoders import Encoded
from lightdal.experiment.effort import quick_course
from lightdal.modules.fine_tuning import appraisal_of, fine_tuned
from lightdal.taggers import TextTagger
from lightdal.taggers.appraisal import Trial

CORPORA = ("conll2002/nl", "conll2003/de", "conll2002/es", "wnut17")
BINS, POOL_WORDS = 10, 30_000


def error(confidences: Floats, right: Bools) -> float:
    bins = (confidences * BINS).astype(int).clip(max=BINS - 1)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(right))


def judged(task: Task, tagger: TextTagger) -> list[float]:
    """The error before and after calibration, and F1 as it is and as the tagger says."""
    if tagger.encoder is task.encoder:
        features = task.rich_test if tagger.good else task.test.features
        lattice = (tagger.good or tagger.head).predict(features)
    else:
        lattice = tagger.lattice(Encoded.of(tagger.encoder, task.test.text.words))
    trial = Trial.of(lattice, task.test.gold.values, task.tagset, is_fold=False)
    errors = (
        error(x, trial.right)
        for x in (trial.probabilities, tagger.calibration(trial.probabilities))
    )
    stated = tagger.training and tagger.training.score
    return [*errors, 2 * trial.right.sum() / (len(trial.right) + trial.gold), stated or np.nan]


def trained(task: Task, effort: str, ids: Ints) -> list[float]:
    tags = task.pool.gold.take(ids).values
    if effort != "best":
        course = task.course if effort == "good" else quick_course(task)
        return judged(task, course.appraised_tagger(ids, tags))
    course = task.course
    appraisal = appraisal_of(course, ids, tags, 0)
    with fine_tuned(course, ids, tags, 0, to_keep=False) as tagger:
        return judged(task, tagger.with_appraisal(appraisal))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", default=CORPORA)
    parser.add_argument("--efforts", nargs="+", default=["quick", "good"])
    parser.add_argument("--strategies", nargs="+", default=["random", "ranker"])
    parser.add_argument("--tokens", type=int, default=4000)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--split", default="test", choices=["dev", "test"])
    parser.add_argument("--out", type=Path, default=Path("runs/calibration"))
    args = parser.parse_args()
    line("corpus", "sentences", "effort", "raw error", "error", "worst seed", "F1", "stated F1")
    for name in args.corpora:
        task = Setup().prepare(dataset(name, args.split, POOL_WORDS))[0]
        for strategy in args.strategies:
            chosen = [bought(task, strategy, args.tokens, seed) for seed in range(args.seeds)]
            for effort in args.efforts:
                cell = args.out / args.split / name / f"{strategy}-{args.tokens}-{effort}"
                found = np.array(
                    [
                        kept(cell / str(seed), partial(trained, task, effort, ids))
                        for seed, ids in enumerate(chosen)
                    ]
                )
                raw, ours, real, stated = found.mean(0)
                errors = (f"{x:.3f}" for x in (raw, ours, found[:, 1].max()))
                line(name, strategy, effort, *errors, 100 * real, 100 * stated)


if __name__ == "__main__":
    main()
