"""A run of `guided`. Its curve is that of the tagger that keeps its guides."""

from functools import partial
from pathlib import Path

import numpy as np

from lightdal.active import query
from lightdal.active.results import Point, Run
from lightdal.active.task import Setup, Task
from lightdal.corpus import Ints
from lightdal.encoders.detail import sampled
from lightdal.errors import InputError
from lightdal.experiment.guidance import Guidance
from lightdal.experiment.runner import Plan, StrategyRunner, finish, record_choices
from lightdal.guided import Corrector, Examples, Guided
from lightdal.guided.distilling import Distilled, distilled, practice
from lightdal.guided.saved import save_guided
from lightdal.leaqi.guides.advice import alone
from lightdal.ranker import Ranker
from lightdal.storage import fingerprint
from lightdal.taggers import CRFTagger, TextTagger
from lightdal.taggers.appraisal import PRACTISED, Trial, appraised, calibration_of
from lightdal.taggers.good import UNLABELLED_WORDS

NAME = "guided"


def require_guided(setup: Setup, plan: Plan, *, guided: bool) -> None:
    if not guided:
        raise InputError(f"{NAME} needs a guide, such as --guide hf:dslim/bert-base-NER")
    if setup.tagger not in (None, "crf") or (setup.source and setup.source.head.kind != "crf"):
        raise InputError(f"{NAME} brings its own linear tagger, and can use no other kind")
    if plan.effort and plan.effort.name == "best":
        raise InputError(f"{NAME} does not fine-tune: give --effort quick or good")


def guided_runner(guidance: Guidance, plan: Plan, ranker: Ranker) -> StrategyRunner:
    advice = [
        [each.said.values.tolist(), each.theirs.names, dict(each.table)]
        for each in (*guidance.on_pool, *guidance.on_test)
    ]
    identity = [fingerprint(advice), ranker.identity(), repr(plan)]
    return StrategyRunner(NAME, partial(_run, guidance, plan, ranker), identity)


def _run(guidance: Guidance, plan: Plan, ranker: Ranker, task: Task, run: Run) -> None:
    """At each tenth of the budget the tagger that stands alone is scored too."""
    learner, expert = task.start(plan.budget, np.random.default_rng(run.seed))
    strategy = Guided(guidance.on_pool, _untaught(task, guidance), ranker)
    test, scorer = Examples(task.test.features, guidance.on_test), task.test.scorer
    tenths = plan.budget.total * np.arange(11) / 10
    while True:
        ids, spent = query(learner, strategy, plan.query_size), plan.budget.total - learner.left
        after = spent + learner.costs[ids].sum() if len(ids) else np.inf
        point = Point(expert.sentences, expert.tokens, expert.queries, np.nan)
        corrector = strategy.corrector
        if ((spent <= tenths) & (tenths < after)).any() or not len(ids):
            good = plan.effort is not None
            standalone = _distilled(task, guidance, corrector, learner.labelled, good)
            corrector = standalone.teacher
            test = Examples(task.rich_test if good else task.test.features, guidance.on_test)
            point.extra["standalone"] = scorer(standalone.predict(test.features).best_tags())
        if point.extra or not plan.effort:
            point.score = scorer(predicted := corrector.lattice(test).best_tags())
            run.curve.append(point)
        if not len(ids):
            break
        learner.add(ids, [expert.label(sentence) for sentence in ids], charge=True)
        strategy.review(learner)
    finish(run, task.test.summary_of(predicted))
    record_choices(task, run, learner)
    run.final |= {"guide": scorer(alone(guidance.on_test)), **point.extra}
    run.notes.append(
        f"The curve is of the tagger that keeps its guide. The guide alone scores "
        f"{100 * run.final['guide']:.1f}, and the tagger distilled to stand alone "
        f"{100 * run.final['standalone']:.1f}. Apple tasting chose {strategy.tasted:,} of the "
        f"{len(run.chosen):,} sentences."
    )


def save_outcomes(task: Task, guidance: Guidance, ids: Ints, folder: Path) -> None:
    """`good` taggers after these sentences: one that stands alone, and one for `tag --guide`."""
    answers = Examples(task.pool.features, guidance.on_pool, task.pool.gold.values).take(ids)
    corrector = _untaught(task, guidance).taught(answers)
    standalone = _distilled(task, guidance, corrector, ids, True)
    # The rest of the pool has labels that nobody bought, and so no fold need be trained.
    pool, rest = task.pool, np.setdiff1d(np.arange(len(task.pool.gold)), ids)
    rest = rest[sampled(pool.gold.lengths[rest], UNLABELLED_WORDS)]
    text = Examples(
        task.course.rich(pool.text.take(rest)), [x.take(rest) for x in guidance.on_pool]
    )
    alone, guided = (
        [Trial.of(lattice, pool.gold.take(rest).values, task.tagset, is_fold=False)]
        for lattice in (standalone.predict(text.features), standalone.teacher.lattice(text))
    )
    training = task.course.training(ids, pool.gold.take(ids).values)
    found = appraised(training, alone, PRACTISED, "{} sentences of the pool that were not labelled")
    tagger = TextTagger(task.course.start.recipe, _crf(task.trained(ids)), standalone, *found)
    tagger.save(folder)
    line = calibration_of(guided, PRACTISED)
    save_guided(folder, tagger.recipe.fingerprint, standalone.teacher, line, guidance.on_pool)


def _untaught(task: Task, guidance: Guidance) -> Corrector:
    return Corrector.untaught(_crf(task.untrained), guidance.on_pool)


def _crf(tagger: object) -> CRFTagger:
    assert isinstance(tagger, CRFTagger)
    return tagger


def _distilled(
    task: Task, guidance: Guidance, corrector: Corrector, ids: Ints, good: bool
) -> Distilled:
    def examples(ids: Ints, tags: Ints | None) -> Examples:
        pool = task.pool
        features = task.course.rich(pool.text.take(ids)) if good else pool.features.take(ids)
        return Examples(features, [each.take(ids) for each in guidance.on_pool], tags)

    others = practice(guidance.on_pool, np.setdiff1d(np.arange(len(task.pool.gold)), ids))
    answers, text = examples(ids, task.pool.gold.take(ids).values), examples(others, None)
    return distilled(corrector, answers, text, task.course.start.good if good else None)
