"""Compare strategies on a labelled corpus, with its gold labels standing in for the expert."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from lightdal import crf
from lightdal.active import HEURISTICS, Budget, Strategy, Unit
from lightdal.active.dataset import Dataset, Text, as_corpus, sentences_of
from lightdal.active.results import Results
from lightdal.active.task import DIMENSIONS, Setup
from lightdal.errors import InputError, require_choice, require_count
from lightdal.experiment.compare import compare, require_jobs
from lightdal.experiment.contender import Contender, Plan
from lightdal.experiment.publish import output_folder, publish
from lightdal.experiment.strategies import UNCOUNTED_REWARDS, contender, pal_contender
from lightdal.storage import PathLike
from lightdal.taggers import load_tagger
from lightdal.taggers.text import TaggerFactory

log = logging.getLogger(__name__)
STRATEGIES = (*HEURISTICS, "pal")


def simulate(
    pool: Text,
    test: Text,
    *,
    strategies: str | Sequence[str | Strategy] = ("random", "entropy"),
    budget: int = 200,
    unit: Unit = "sentences",
    query_size: int = 1,
    seeds: int = 5,
    encoder: str | None = None,
    dimensions: int = DIMENSIONS,
    tagger: str | TaggerFactory = "crf",
    source_tagger: PathLike | None = None,
    policy: PathLike | None = None,
    dev: Text | None = None,
    labels: Sequence[str] | None = None,
    jobs: int = 1,
    out: PathLike | None = None,
    encoding: str | None = None,
    tag_field: str | None = None,
    text_field: str | None = None,
    tag_names: Sequence[str] | None = None,
) -> Results:
    """Run each strategy with seeds 0 to `seeds - 1`; the arguments are `lightdal simulate`'s.

    `pool`, `test` and `dev` are files or sentences, or corpora, of which the train, test and dev
    splits are taken. With `out`, the report is written there and finished runs are not repeated.
    """
    plan = Plan(Budget(budget, unit), query_size)
    require_count("seeds", seeds)
    require_jobs(jobs)
    setup = Setup(
        encoder, dimensions, tagger, load_tagger(source_tagger) if source_tagger else None
    )
    if isinstance(strategies, str):
        strategies = [name.strip() for name in strategies.split(",") if name.strip()]
    contenders = [_contender(each, plan, setup, policy, dev is not None) for each in strategies]
    _require_distinct(contenders)

    reading = dict(
        encoding=encoding, tag_field=tag_field, text_field=text_field, tag_names=tag_names
    )
    corpus = as_corpus(pool, **reading)
    dataset = Dataset.checked(
        os.fspath(pool) if isinstance(pool, str | os.PathLike) else corpus.name,
        sentences_of(corpus, "train"),
        None if dev is None else sentences_of(dev, "dev", **reading),
        sentences_of(test, "test", **reading),
        labels=labels,
    )
    folder = None if out is None else output_folder(Path(out))

    log.info("CRF kernels: %s", crf.isa())
    results = compare(setup.prepare(dataset), contenders, seeds=seeds, jobs=jobs, out=folder)
    results.unit, results.budget = unit, budget
    if "pal" in strategies and dev is not None:
        results.notes.append(UNCOUNTED_REWARDS)
    if folder:
        publish(results, folder)
    return results


def _contender(
    strategy: str | Strategy, plan: Plan, setup: Setup, policy: PathLike | None, has_dev: bool
) -> Contender:
    if isinstance(strategy, str):
        require_choice("strategy", strategy, STRATEGIES)
    if strategy != "pal":
        return contender(strategy, plan)
    if policy is None:
        raise InputError("pal needs --policy DIR, as `lightdal fit --config bilingual.yaml` writes")
    from lightdal.pal.policy import load_policy  # Loads torch.

    loaded = load_policy(policy)
    loaded.require_encoder(setup.open_encoder())
    return pal_contender(loaded, plan, fine_tune=has_dev)


def _require_distinct(contenders: Sequence[Contender]) -> None:
    if not contenders:
        raise InputError(f"name at least one strategy: {', '.join(STRATEGIES)}")
    name, count = Counter(contender.name for contender in contenders).most_common(1)[0]
    if count > 1:
        raise InputError(f"the strategy {name} is given {count} times")
