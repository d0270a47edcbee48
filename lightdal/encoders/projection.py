"""Principal components of standardised features: fewer dimensions, on a known scale."""

from dataclasses import dataclass, replace

import numpy as np

from lightdal.corpus.packed import Floats, Packed
from lightdal.errors import require_count
from lightdal.threads import one_thread

SAMPLE_ROWS = 40_000
FEWEST_ROWS = 1000
ROWS_PER_CHUNK = 8192
MEAN_SQUARED_NORM = 6.5
"""Of a projected row, whatever the encoder, so that one L2 weight suits them all."""


@dataclass(frozen=True, eq=False)
class Projection:
    """x -> ((x - mean) / scale) @ basis. It is saved with whatever was trained on its output."""

    mean: Floats  # (width,)
    scale: Floats  # (width,)
    basis: Floats  # (width, dimensions)

    def __post_init__(self) -> None:
        if self.basis.ndim != 2 or not self.mean.shape == self.scale.shape == self.basis.shape[:1]:
            raise ValueError("the projection's mean, scale and basis differ in width")
        if not (self.scale > 0).all():
            raise ValueError("the projection's scale is not positive")

    @classmethod
    def fit(cls, *features: Packed, dimensions: int) -> "Projection":
        """Each of several corpora is standardised alone, so that no component encodes language.

        The result is standardised for the first.
        """
        require_count("dimensions", dimensions)
        samples = [_sample(corpus) for corpus in features]
        moments = [_moments(sample) for sample in samples]
        rows = np.concatenate([(x - m) / s for x, (m, s) in zip(samples, moments, strict=True)])
        with one_thread():
            variances, axes = np.linalg.eigh((rows.T @ rows).astype(np.float64) / len(rows))
        variances, axes = variances[::-1][:dimensions], axes[:, ::-1][:, :dimensions]
        signs = np.sign(axes[np.abs(axes).argmax(0), np.arange(axes.shape[1])])
        # A tiny text varies in few directions. The rest are arbitrary, and new text is huge there.
        signs[variances < 1e-6 * max(variances[0], 1)] = 0
        basis = axes * signs * np.sqrt(MEAN_SQUARED_NORM / max(variances.sum(), 1e-6))
        return cls(*moments[0], np.ascontiguousarray(basis, np.float32))

    @property
    def dimensions(self) -> int:
        return self.basis.shape[1]

    def standardised_on(self, features: Packed) -> "Projection":
        """The same basis for another language or domain, if there is enough of it to judge by."""
        if len(features.values) < FEWEST_ROWS:
            return self
        mean, scale = _moments(_sample(features))
        return replace(self, mean=mean, scale=scale)

    def __call__(self, features: Packed) -> Packed:
        weights = self.basis / self.scale[:, None]
        projected = np.empty((len(features.values), self.dimensions), np.float32)
        with one_thread():
            for start in range(0, len(projected), ROWS_PER_CHUNK):
                rows = slice(start, start + ROWS_PER_CHUNK)
                np.matmul(features.values[rows] - self.mean, weights, out=projected[rows])
        return Packed(projected, features.offsets)


def _sample(features: Packed) -> Floats:
    step = -(-len(features.values) // SAMPLE_ROWS)
    return features.values[::step].astype(np.float32)


def _moments(rows: Floats) -> tuple[Floats, Floats]:
    """A floor under the scale keeps a nearly constant column from being blown up into noise."""
    spread = rows.std(0)
    return rows.mean(0), np.maximum(spread, 0.5 * np.median(spread) + 1e-3)
