"""Everything that lies between words and a tagger's features, as one saved object."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from lightdal.corpus.packed import Packed
from lightdal.encoders.base import Encoded, Encoder
from lightdal.encoders.detail import Detail
from lightdal.encoders.projection import Projection
from lightdal.errors import InputError
from lightdal.storage import Arrays, digests, fingerprint, prefixed, section


@dataclass(frozen=True, eq=False)
class Recipe:
    """`projection` gives the small features that choose sentences, and `detail` the rich ones."""

    encoder: Encoder
    projection: Projection
    detail: Detail | None = None

    def require_width(self, encoded: Packed) -> None:
        if encoded.values.shape[1] != len(self.projection.mean):
            raise InputError(
                f"the tagger was made for another encoder: it takes {len(self.projection.mean)} "
                f"numbers per word, and {self.encoder.name} gives {encoded.values.shape[1]}"
            )

    def fitted_to(self, text: Encoded, unseen: Sequence[int]) -> Self:
        """The same features for another language or domain."""
        self.require_width(text.first)
        projection = self.projection.standardised_on(text.first)
        return replace(
            self, projection=projection, detail=self.detail and self.detail.fitted_to(text, unseen)
        )

    @cached_property
    def fingerprint(self) -> str:
        """Of the statistics. The encoder's name is no part of it, since a model may move."""
        return fingerprint(digests(self.arrays()))

    def settings(self) -> dict[str, Any]:
        return {
            "encoder": self.encoder.name,
            "pins": self.encoder.pins(),
            "recipe": self.fingerprint,
        }

    def arrays(self) -> Arrays:
        detail = self.detail.state() if self.detail else {}
        return prefixed("projection", vars(self.projection)) | prefixed("detail", detail)

    @classmethod
    def restored(cls, encoder: Encoder, arrays: Arrays) -> Self:
        detail = section("detail", arrays)
        projection = Projection(**section("projection", arrays))
        return cls(encoder, projection, Detail.restored(detail) if detail else None)
