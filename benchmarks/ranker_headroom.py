"""How much better could any strategy choose? An oracle that reads the gold labels gives a hint.

    python benchmarks/ranker_headroom.py [--corpora uner/da_ddt uner/pt_bosque] [--episodes 3]

In each round the oracle takes three rounds' worth of `variance`'s picks, refits the tagger with
each, and keeps those that lower the log-loss on the dev split most for their cost. The area is
measured on other sentences. It looks one step ahead at few candidates, so it is no upper bound.
"""

import argparse
import copy
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from corpora import line
from ranker_table import BUDGETS

from lightdal import InputError, crf, read_corpus
from lightdal.active import HEURISTICS, Learner, Strategy, query
from lightdal.active.dataset import Dataset
from lightdal.active.heuristics import best_first
from lightdal.active.task import Setup
from lightdal.corpus import Ints, Packed
from lightdal.ranker import Variance
from lightdal.ranker.trial import Trial
from lightdal.storage import fingerprint, read_json, write_json
from lightdal.taggers import Tagger

BREADTH = 3
DEV_SENTENCES = 500
NAMES = ("random", "variance", "oracle")


@dataclass(frozen=True)
class Oracle:
    gold: Packed
    dev: Packed
    dev_tags: Ints

    def loss(self, tagger: Tagger) -> float:
        marginals = tagger.predict(self.dev).apply(crf.marginals)
        return -np.log(marginals[np.arange(len(marginals)), self.dev_tags] + 1e-9).sum()

    def loss_after(self, learner: Learner, sentence: int) -> float:
        ids, tagger = np.append(learner.labelled, sentence), copy.copy(learner.tagger)
        tagger.update(learner.pool.take(ids), self.gold.take(ids).values)
        return self.loss(tagger)

    def propose(self, learner: Learner, size: int) -> Ints:
        wider = copy.copy(learner)
        wider.left *= BREADTH
        ids = query(wider, Variance(), BREADTH * size)
        after = np.array([self.loss_after(learner, sentence) for sentence in ids])
        return best_first(ids, (self.loss(learner.tagger) - after) / learner.costs[ids])


def kept_area(episode: Trial, strategy: Strategy, path: Path) -> float:
    with suppress(InputError):
        return read_json(path, 1)["area"]
    write_json(path, {"format": 1, "area": (area := episode.area(strategy))})
    return area


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", nargs="+", default=["uner/da_ddt", "uner/pt_bosque"])
    parser.add_argument("--episodes", type=int, default=3)
    parser.add_argument("--out", type=Path, default=Path("runs/ranker_headroom"))
    args = parser.parse_args()
    line("corpus", "budget", *NAMES)
    for name in args.corpora:
        corpus = read_corpus(name)
        (task,) = Setup().prepare(Dataset.checked(name, corpus.train, corpus.dev))
        dev, size = task.held_out, len(task.held_out.gold)
        ids = np.random.default_rng(0).permutation(size)[:DEV_SENTENCES]
        for budget in BUDGETS.values():
            areas = np.zeros((args.episodes, len(NAMES)))
            for seed, place in product(range(args.episodes), range(len(NAMES))):
                episode = Trial.drawn(task, budget, np.random.default_rng(seed))
                oracle = Oracle(episode.gold, dev.features.take(ids), dev.gold.take(ids).values)
                strategy = (HEURISTICS["random"], Variance(), oracle)[place]
                key = fingerprint([task.identity, budget.unit, seed, NAMES[place]])
                areas[seed, place] = kept_area(episode, strategy, args.out / f"{key}.json")
            line(name, budget.unit, *100 * areas.mean(0))


if __name__ == "__main__":
    main()
