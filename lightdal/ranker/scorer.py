"""The ranker: variance reduction, corrected by a linear function of each sentence's features."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lightdal.active import Learner
from lightdal.corpus import Floats
from lightdal.corpus.catalogue import credits_of
from lightdal.ranker.features import CONTEXTS, FEATURES, Yardstick, context, spread
from lightdal.ranker.gains import Gains
from lightdal.ranker.variance import Variance
from lightdal.storage import PathLike, fingerprint, open_model, save_model

FORMAT = 1
COLUMNS = (*FEATURES, "variety", "sharpness")
SHAPE = (len(CONTEXTS), len(COLUMNS))
SHIPPED = Path(__file__).with_name("shipped")


@dataclass(frozen=True, eq=False)
class Ranker(Variance):
    """With every weight at zero it chooses as `Variance` does. `sources` are what it learned on."""

    weights: Floats  # (CONTEXTS, COLUMNS)
    sources: tuple[str, ...] = ()
    name = "ranker"

    def __post_init__(self) -> None:
        if self.weights.shape != SHAPE or not (np.abs(self.weights) < 1e6).all():
            raise ValueError(f"a ranker has {SHAPE[0]} by {SHAPE[1]} weights, each under a million")

    def sharpness(self, learner: Learner) -> float:
        return float(np.exp((context(learner) @ self.weights)[-1].clip(-4, 4) / 2))

    def merits(self, learner: Learner, gains: Gains) -> tuple[Floats, float]:
        plain, _ = super().merits(learner, gains)
        weights = context(learner) @ self.weights
        variety = float(np.exp(weights[-2].clip(-5, 5)))
        return plain + spread(plain) * (Yardstick(gains).shortlist @ weights[:-2]), variety

    def identity(self) -> str:
        return fingerprint([FORMAT, self.weights.tolist()])

    def save(self, folder: PathLike) -> None:
        settings = {
            "sources": self.sources,
            "credits": credits_of(self.sources),
            "rows": CONTEXTS,
            "columns": COLUMNS,
        }
        save_model(folder, "ranker", FORMAT, settings, {"weights": self.weights})


def load_ranker(folder: PathLike) -> Ranker:
    """Open a saved ranker. The files hold data only: no code in them can run."""
    with open_model(folder, "ranker", FORMAT) as (settings, arrays):
        if (settings["rows"], settings["columns"]) != (list(CONTEXTS), list(COLUMNS)):
            raise ValueError("its features are not the ones that this lightdal computes")
        if not isinstance(settings["sources"], list):
            raise ValueError("its sources are not a list")
        return Ranker(arrays["weights"], tuple(map(str, settings["sources"])))


def shipped_ranker() -> Ranker:
    """The ranker that comes with lightdal. `configs/shipped_ranker.yaml` rebuilds it."""
    return load_ranker(SHIPPED)
