"""Choosing a batch: the evaluation sample's share, then what the strategy wants most."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lightdal.active import Budget, Strategy, Tagger, Unit
from lightdal.corpus import Ints, Packed, Sentence, offsets_of
from lightdal.corpus.sentence import runs
from lightdal.errors import InputError, require_choice
from lightdal.project import evaluation
from lightdal.project.labels import Labels
from lightdal.project.model import Model
from lightdal.project.variety import HASHES, varied_batch
from lightdal.storage import PathLike


class Batch(NamedTuple):
    numbers: list[int]
    sentences: list[Sentence]
    suggested_by: str
    from_sample: int


def strategy_for(name: str | None, policy: PathLike | None, model: Model, unit: Unit) -> Strategy:
    from lightdal.experiment.strategies import NAMES, pal_policy, strategy_named

    is_pal = policy is not None and not Path(policy, "ranker.json").is_file()
    name = name or ("pal" if is_pal else "ranker")
    require_choice("strategy", name, NAMES)
    if policy and name not in ("pal", "ranker"):
        raise InputError(f"--policy goes with the strategies pal and ranker, not with {name}")
    if name != "pal":
        return strategy_named(name, policy)
    from lightdal.project.policy import PolicyStrategy

    return PolicyStrategy(pal_policy(policy, model.encoder, unit), model)


def choose(model: Model, labels: Labels, out: Ints, budget: Budget, strategy: Strategy) -> Batch:
    store, examples = model.store, model.examples(labels)
    costs = budget.costs(store.lengths)
    used = np.zeros(len(costs), bool)
    used[out] = True
    used[list(labels.answers)] = True
    busy = set(out.tolist())
    waiting = [n for n in store.sample.tolist() if n not in busy and not labels.settled(n)]
    owed = evaluation.SHARE * (costs[used].sum() + budget.total)
    owed -= costs[store.sample][used[store.sample]].sum()
    sampled = evaluation.due(waiting, costs, owed, max(budget.total // 2, 1))

    # Strategies that change as a budget is spent see this batch as the end of one long run.
    so_far = Budget(int(costs[list(examples)].sum()) + budget.total, budget.unit)
    turn = len(store.events("select"))
    learner = model.learner(examples, so_far, turn)
    learner.left = budget.total - int(costs[sampled].sum())
    learner.available[used] = learner.available[store.sample] = False
    rows = store.sql("SELECT sketch FROM sentences ORDER BY number")
    sketches = np.frombuffer(b"".join(row[0] for row in rows), np.uint8).reshape(-1, HASHES)
    pool_left = int(learner.available.sum())
    chosen = varied_batch(learner, strategy, sketches)
    if len(chosen) == pool_left:
        spare = budget.total - int(costs[chosen].sum() + costs[sampled].sum())
        sampled += evaluation.due([n for n in waiting if n not in sampled], costs, spare, spare)

    # A suggestion would pull the sample's labels towards the tagger that they are to judge.
    sentences = {n: store.sentence(n) for n in sampled}
    sentences |= _suggested(chosen, model, model.current() if learner.informed else None)
    # Shuffled, so that a batch left half done has its share of both kinds.
    order = learner.rng.permutation(sorted(sentences)).tolist()
    by = "tagger" if learner.informed else "guide"
    return Batch(order, [sentences[n] for n in order], by, len(sampled))


def _suggested(chosen: Ints, model: Model, tagger: Tagger | None) -> dict[int, Sentence]:
    """The tagger's entities, and the gazetteer's names where the tagger found none."""
    store, guide, decode = model.store, model.store.guide, model.store.tagset.decode
    sentences = {n: store.sentence(n) for n in chosen.tolist()}
    if not sentences or not (tagger or guide):
        return sentences
    offsets = offsets_of(store.lengths[chosen])
    best: Ints = np.zeros(offsets[-1], int)  # Code 0 is O.
    if tagger:
        best = tagger.predict(model.delivered_features(chosen)).best_tags()
    for i, n in enumerate(sentences):
        tags = decode(Packed(best, offsets)[i])
        names = decode(guide[n].clip(0)) if guide else []
        for start, end, _ in runs(names):
            if set(tags[start:end]) == {"O"}:
                tags[start:end] = names[start:end]
        sentences[n] = replace(sentences[n], tags=tuple(tags))
    return sentences
