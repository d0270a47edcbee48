"""Which sentences a strategy wants most, by the loop that simulations use."""

import copy
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lightdal.active import Budget, Learner, Strategy, Unit, query
from lightdal.corpus import Bools, Ints
from lightdal.errors import InputError, require_choice
from lightdal.guided import Corrector, Guided
from lightdal.project.learning.consulting import unseen
from lightdal.project.learning.model import Model
from lightdal.project.learning.variety import Varied, without
from lightdal.project.record.sketches import HASHES
from lightdal.storage import PathLike
from lightdal.taggers import CRFTagger


@dataclass(frozen=True)
class Chooser:
    """A strategy by its name, and the policy or ranker that takes the place of the shipped one."""

    name: str | None = None
    policy: PathLike | None = None
    _latest: dict[str, Corrector] = field(default_factory=dict, compare=False)  # By its basis.

    def __post_init__(self) -> None:
        from lightdal.experiment.strategies import NAMES

        require_choice("strategy", self.kind, (*NAMES, "guided"))
        if self.policy and self.kind not in ("pal", "ranker", "guided"):
            raise InputError(
                f"--policy goes with the strategies pal, ranker and guided, not with {self.kind}"
            )

    @property
    def kind(self) -> str:
        is_pal = self.policy is not None and not Path(self.policy, "ranker.json").is_file()
        return self.name or ("pal" if is_pal else "ranker")

    def is_guided(self, model: Model) -> bool:
        """In a project with a guide, that takes the ranker's place as the default."""
        if self.name == "guided" and not model.panel:
            raise InputError(
                "guided needs a guide: give the project one with `lightdal add --guide`"
            )
        return self.name == "guided" or (bool(model.panel) and not self.name and self.kind != "pal")

    def choose(
        self,
        model: Model,
        quick: CRFTagger,
        taken: Bools,
        budget: Budget,
        turn: int,
        among: int | None = None,
    ) -> Ints:
        """Best first. `among` is how many random sentences to look at, if not at all."""
        features, examples = model.features, model.examples
        if self.is_guided(model):  # A sitting's queue is soon renewed, so it may be short.
            taken = unseen(model, taken, Budget(1) if among else budget)
        rng = np.random.default_rng([model.store.setting("seed"), 1, turn])
        numbers, pool = features.numbers, features.pool
        known = np.flatnonzero(features.places[examples.numbers] >= 0)
        ids = features.places[examples.numbers[known]]
        if among and len(free := np.flatnonzero(~taken[numbers])) > among:
            places = np.concatenate([ids, np.sort(rng.choice(free, among, replace=False))])
            numbers, pool, ids = numbers[places], pool.take(places), np.arange(len(ids))

        # Strategies that change as a budget is spent see this batch as the end of one long run.
        so_far = Budget(int(budget.costs(pool.lengths[ids]).sum()) + budget.total, budget.unit)
        tagger = copy.copy(model.untrained.quick)
        learner = Learner(pool, tagger, so_far, rng)
        learner.add(ids, [examples.codes[i] for i in known.tolist()], charge=True)
        tagger.model = quick.model
        blob = b"".join(sketch for (sketch,) in model.store.cells("sketch", numbers))
        sketches = np.frombuffer(blob, np.uint8).reshape(-1, HASHES)
        strategy = Varied(self._strategy(model, numbers, budget.unit), sketches)
        return numbers[query(without(learner, np.flatnonzero(taken[numbers])), strategy, len(pool))]

    def _strategy(self, model: Model, numbers: Ints, unit: Unit) -> Strategy:
        from lightdal.experiment.strategies import pal_policy, strategy_named

        if self.is_guided(model):
            corrector = model.corrector_after(model.examples, self._latest.get(model.basis))
            self._latest.clear()
            self._latest[model.basis] = corrector  # A sitting's next fit starts from it.
            return Guided(model.panel.on(numbers), corrector, strategy_named("ranker", self.policy))
        if self.kind != "pal":
            return strategy_named(self.kind, self.policy)
        from lightdal.project.learning.policy import PolicyStrategy

        policy = pal_policy(self.policy, model.features.encoder(), unit)
        return PolicyStrategy(policy, model, numbers)
