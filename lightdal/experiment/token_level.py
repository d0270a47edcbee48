"""The token-level learners by name, and how each is run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from lightdal.active.results import Run
from lightdal.active.task import Setup, Task
from lightdal.corpus.options import listed
from lightdal.errors import InputError, require_choice, require_count
from lightdal.experiment.guidance import Guidance
from lightdal.experiment.runner import StrategyRunner, finish
from lightdal.experiment.stream import Pass
from lightdal.leaqi import frugal
from lightdal.leaqi.imitation import Imitation, ImitationSettings
from lightdal.leaqi.labels import TokenLearner
from lightdal.taggers import CRFTagger

LEARNERS = {
    "dagger": ImitationSettings(gate="always", guide="none"),
    "active-dagger": ImitationSettings(guide="none"),
    "dagger-feat": ImitationSettings(gate="always", guide="feature"),
    "active-dagger-feat": ImitationSettings(guide="feature"),
    "leaqi": ImitationSettings(),
    "leaqi-no-tasting": ImitationSettings(tasting="none"),
    "leaqi-noisy": ImitationSettings(),
    "margin-threshold": ImitationSettings(gate="threshold", guide="none"),
    "frugal": ImitationSettings(gate="threshold", threshold=frugal.THRESHOLD),
}
KNOBS = {"random": "b", "threshold": "threshold"}
"""The option that each gate has."""
GUIDED = ("dagger-feat", "active-dagger-feat", "leaqi", "leaqi-no-tasting")
"""Those that make no sense without a guide."""


@dataclass(frozen=True)
class LearnerPlan:
    """A learner with its settings, and a cap on its queries."""

    name: str
    settings: ImitationSettings
    budget: int | None = None

    def __post_init__(self) -> None:
        if self.budget is not None:
            require_count("the budget", self.budget)

    def require(self, setup: Setup, *, guided: bool) -> None:
        if self.name in GUIDED and not guided:
            raise InputError(f"{self.name} needs a guide, such as --guide gazetteer:PATH")
        if setup.tagger not in (None, "crf") or (setup.source and setup.source.head.kind != "crf"):
            raise InputError(f"{self.name} brings its own linear tagger, and can use no other kind")
        if setup.source and self.name != "frugal":
            raise InputError(f"{self.name} cannot start from a source tagger; frugal can")

    def start(self, task: Task, guidance: Guidance, seed: int) -> Pass:
        pool, tags = task.pool.features, len(task.tagset)
        if self.name == "leaqi-noisy":
            guidance = guidance.at_random(tags, seed)
        learner: TokenLearner
        if self.name == "frugal":
            assert isinstance(task.untrained, CRFTagger)
            learner = frugal.Frugal(pool, task.untrained, guidance.pool, self.settings.threshold)
        else:
            learner = Imitation(pool, guidance.pool.values, tags, self.settings)
        return Pass(task, guidance, learner, seed, self.budget)

    def runner(self, guidance: Guidance) -> StrategyRunner:
        shown: dict[str, Any] = {}
        if knob := KNOBS.get(self.settings.gate):
            shown[knob] = getattr(self.settings, knob)
        usual = vars(LEARNERS[self.name])
        shown |= {name: x for name, x in vars(self.settings).items() if x != usual[name]}
        identity = [repr(self), guidance.identity()]
        return StrategyRunner(self.name, partial(self._run, guidance), identity, settings=shown)

    def _run(self, guidance: Guidance, task: Task, run: Run) -> None:
        stream = self.start(task, guidance, run.seed)
        while not stream.done:
            stream.step()
        run.curve = stream.curve
        finish(run, stream.summary())
        if stream.position < len(stream.order):
            share = stream.seen / len(task.pool.features.values)
            run.notes.append(f"The budget ran out after {share:.0%} of the stream.")


def sweep(values: float | Iterable[float]) -> list[float]:
    """One number or several, each once."""
    try:
        given = listed(values) if isinstance(values, Iterable) else [values]
        return list(dict.fromkeys(map(float, given)))
    except (TypeError, ValueError):
        raise InputError(f"expected a number or several, not {values!r}") from None


def require_gates(names: Sequence[str], b: Sequence[float], threshold: Sequence[float]) -> None:
    """Values that none of these learners would use are a mistake."""
    for gate, values in ("random", b), ("threshold", threshold):
        users = [name for name, settings in LEARNERS.items() if settings.gate == gate]
        if values and not set(users) & set(names):
            raise InputError(f"the option {KNOBS[gate]} is for {', '.join(users)}: name one")


def learner_plans(
    name: str,
    budget: int | None,
    b: Sequence[float] = (),
    threshold: Sequence[float] = (),
    leaqi: ImitationSettings = LEARNERS["leaqi"],
) -> list[LearnerPlan]:
    """One for each value of `b` or of `threshold`, whichever the learner's gate has.

    The ablations of `leaqi` share its settings, but for the one that they take away.
    """
    require_choice("token-level learner", name, LEARNERS)
    base = LEARNERS[name]
    if name.startswith("leaqi"):
        base = replace(leaqi, tasting="none") if name == "leaqi-no-tasting" else leaqi
    sweeps = {
        "random": [replace(base, b=value) for value in b],
        "threshold": [replace(base, threshold=value) for value in threshold],
    }
    return [LearnerPlan(name, settings, budget) for settings in sweeps.get(base.gate) or [base]]
