"""Drawing the evaluation sample, which stays random as text is added."""

import numpy as np

SIZE = 200


def share_for(sentences: int, size: int | None) -> float:
    """The default is a tenth of the text, and `SIZE` at most."""
    return min(0.1, SIZE / sentences) if size is None else size / sentences


def draw(new: range, share: float, rng: np.random.Generator) -> list[tuple[int, float]]:
    """Each sentence has a random rank between 0 and 1, and those up to `share` are the sample.

    As text is added the share only falls. So the sample stays uniform, keeps the part that was
    labelled first, and never takes in a sentence that a strategy chose, which would be a hard one.
    """
    order = rng.permutation(len(new))
    phase = rng.random() if new.start else 1.0  # Or text added in scraps would never be drawn.
    ranks = (np.arange(len(new)) + phase) / max(len(new), 1)
    return [(new[i], rank) for i, rank in zip(order, ranks[ranks <= share].tolist(), strict=False)]
