"""The ranker. So far it has no weights of its own, and goes by variance alone."""

from lightdal.ranker.variance import Variance
from lightdal.storage import PathLike, open_model

FORMAT = 1


class Ranker(Variance):
    sources: tuple[str, ...] = ()

    def identity(self) -> str:
        return "variance"


def load_ranker(folder: PathLike) -> Ranker:
    with open_model(folder, "ranker", FORMAT):
        return Ranker()


def shipped_ranker() -> Ranker:
    return Ranker()
