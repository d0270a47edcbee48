"""Compare strategies on a labelled corpus, with its gold labels standing in for the expert."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal, get_args

from lightdal import crf
from lightdal.active import Budget, Strategy, Unit
from lightdal.active.dataset import Dataset, Text, as_corpus, sentences_of
from lightdal.active.results import Results
from lightdal.active.task import Setup
from lightdal.corpus.numbering import TagNames
from lightdal.corpus.options import listed
from lightdal.errors import InputError, require_choice, require_count, require_range
from lightdal.experiment.compare import compare
from lightdal.experiment.effort import Good
from lightdal.experiment.guidance import Guidance
from lightdal.experiment.guided import NAME as GUIDED
from lightdal.experiment.guided import guided_runner, require_guided
from lightdal.experiment.mistakes import erring, note_on
from lightdal.experiment.publish import publish
from lightdal.experiment.runner import Plan
from lightdal.experiment.strategies import NAMES, UNCOUNTED_REWARDS, pal_policy, pal_runner, runner
from lightdal.experiment.token_level import LEARNERS, learner_plans, require_gates, sweep
from lightdal.experiment.workers import require_jobs
from lightdal.leaqi.guides.named import Guides
from lightdal.ranker import load_ranker, shipped_ranker
from lightdal.storage import PathLike, output_folder
from lightdal.taggers.own_encoder import require_tunable
from lightdal.taggers.text import Effort, TaggerFactory, load_source

log = logging.getLogger(__name__)
STRATEGIES = (*NAMES, GUIDED, *LEARNERS)
BUDGET = 200


def simulate(
    pool: Text,
    test: Text,
    *,
    strategies: str | Sequence[str | Strategy] = ("random", "entropy", "ranker"),
    budget: int | None = None,
    unit: Unit | None = None,
    query_size: int = 1,
    seeds: int = 5,
    effort: Effort = "quick",
    encoder: str | None = None,
    dimensions: int | None = None,
    head: Literal["crf", "rnn"] | None = None,
    tagger: TaggerFactory | None = None,
    source_tagger: PathLike | None = None,
    policy: PathLike | None = None,
    guide: Guides = None,
    b: float | Sequence[float] = (),
    threshold: float | Sequence[float] = (),
    dev: Text | None = None,
    labels: Sequence[str] | None = None,
    jobs: int = 1,
    out: PathLike | None = None,
    encoding: str | None = None,
    tag_field: str | int | None = None,
    text_field: str | int | None = None,
    tag_names: str | TagNames | None = None,
    read_as: str | None = None,
    language: str | None = None,
    id_field: str | int | None = None,
    offsets: str | None = None,
    mistakes: float = 0.0,
) -> Results:
    """Run each strategy with seeds 0 to `seeds - 1`; the arguments are `lightdal simulate`'s.

    `pool`, `test` and `dev` are files, sentences, `(words, tags)` pairs or dicts as `TaggerModule`
    takes them, or corpora, of which the train, test and dev splits are taken.
    With `out`, the report is written there and finished runs are not repeated.
    `tagger(tagset, dimensions)` makes a tagger of your own, in place of a `head`.
    That tagger chooses the sentences. At an `effort` above quick, another one is scored.

    For sentence-level strategies the budget is 200 sentences unless given. For token-level
    learners it is a cap on the expert's answers, and without one they make a whole pass.
    `guide` may be a list of several. The expert errs on the share `mistakes` of the entities.
    """
    strategies = listed(strategies)
    for name in (each for each in strategies if isinstance(each, str)):
        require_choice("strategy", name, STRATEGIES)
    limit = Budget(BUDGET if budget is None else budget, unit or "sentences")
    plan = Plan(limit, query_size, _delivering(effort))
    require_count("seeds", seeds)
    require_jobs(jobs)
    require_range("the rate of mistakes", mistakes, 0, 1)
    if tagger is not None and (head or not callable(tagger)):
        raise InputError("`tagger` is a class of your own, in place of `head`, which is crf or rnn")
    source = load_source(source_tagger, encoder)
    setup = Setup(encoder, dimensions, tagger or head, source)
    names = [each for each in strategies if isinstance(each, str) and each in LEARNERS]
    others = [each for each in strategies if each not in names]
    if policy and not any(name in others for name in ("pal", "ranker", GUIDED)):
        raise InputError("--policy is for pal, ranker or guided: name one of them in --strategies")
    if dev is not None and "pal" not in others:
        log.info("Only pal uses the dev split, so it is not read")
        dev = None
    ranker = None if "pal" in others else policy
    runners = [runner(each, plan, ranker) for each in others if each not in ("pal", GUIDED)]
    if "pal" in others:
        pal = pal_policy(policy, setup.open_encoder(), limit.unit)
        place = [each for each in others if each != GUIDED].index("pal")
        runners.insert(place, pal_runner(pal, plan, fine_tune=dev is not None))
    guided = [GUIDED for each in others if each == GUIDED]
    _require_distinct([*(runner.name for runner in runners), *guided, *names])
    if guided:
        require_guided(setup, plan, guided=bool(guide))
        chooser = load_ranker(ranker) if ranker else shipped_ranker()
    b, threshold = sweep(b), sweep(threshold)
    learners = [entry for name in names for entry in learner_plans(name, budget, b, threshold)]
    for entry in learners:
        entry.require(setup, guided=bool(guide))
    if names and (unit == "sentences" or (others and None in (unit, budget))):
        raise InputError(
            f"{names[0]} pays for single tokens, not sentences. To run it with a --unit, or beside "
            "sentence-level strategies, give --unit tokens and a --budget."
        )
    if names and plan.effort:
        raise InputError(f"{names[0]} is scored by a tagger of its own: leave out --effort")
    if effort == "best":
        require_tunable(setup.open_encoder())
    if not others and query_size != 1:
        raise InputError(f"{names[0]} asks about one word at a time: leave out --query-size")
    if guide and not (names or guided):
        raise InputError(
            f"--guide is for {GUIDED}, {', '.join(LEARNERS)}: name one in --strategies"
        )
    require_gates(names, b, threshold)

    reading = {
        "encoding": encoding,
        "tag_field": tag_field,
        "text_field": text_field,
        "tag_names": tag_names,
        "read_as": read_as,
        "language": language,
        "id_field": id_field,
        "offsets": offsets,
    }
    corpus = as_corpus(pool, **reading)
    dataset = Dataset.checked(
        os.fspath(pool) if isinstance(pool, str | os.PathLike) else corpus.name,
        sentences_of(corpus, "train"),
        None if dev is None else sentences_of(dev, "dev", **reading),
        sentences_of(test, "test", **reading),
        labels=labels,
    )
    notes = [] if dev is None else [UNCOUNTED_REWARDS]
    if others:
        dataset.require_affordable(plan.budget)
    prepared = cache(lambda: setup.prepare(dataset)[0])
    folder = None if out is None else output_folder(Path(out))
    if learners or guided:
        guidance = Guidance.of(guide, dataset, pool, test, prepared, **reading)
        if guided:
            runners.insert(others.index(GUIDED), guided_runner(guidance, plan, chooser))
        runners += [entry.runner(guidance) for entry in learners]
        notes += guidance.notes
    runners = [erring(each, mistakes) for each in runners]
    notes += [note_on(mistakes, dataset.tagset)] * bool(mistakes)

    log.info("CRF kernels: %s", crf.isa())
    task = prepared()
    results = compare([task], runners, seeds=seeds, jobs=jobs, out=folder, effort=plan.effort)
    if others:
        plan.describe(results, task)
    else:
        results.unit, results.budget = "queries", budget
    results.notes += notes
    if folder:
        publish(results, folder)
    return results


def _delivering(effort: Effort) -> Good | None:
    require_choice("effort", effort, get_args(Effort))
    if effort != "best":
        return Good() if effort == "good" else None
    from lightdal.modules.fine_tuning import Best  # Loads Lightning.

    return Best()


def _require_distinct(names: Sequence[str]) -> None:
    if not names:
        raise InputError(f"name at least one strategy: {', '.join(STRATEGIES)}")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"the strategy {name} is given {count} times")
