"""A trained policy, with all that it needs to work on another corpus."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from lightdal.active.task import Task
from lightdal.corpus import Packed, TagSet
from lightdal.corpus.catalogue import credits_of
from lightdal.encoders import Encoder, Projection, require_same_encoder
from lightdal.errors import InputError
from lightdal.pal.network import QNetwork
from lightdal.pal.outlook import bonus_weights
from lightdal.pal.settings import Settings
from lightdal.pal.state import Observer, Words, translation
from lightdal.pal.stream import Stream
from lightdal.ranker import Ranker
from lightdal.storage import (
    Arrays,
    PathLike,
    fingerprint,
    open_model,
    prefixed,
    save_model,
    section,
)

FORMAT = 2
SHIPPED = Path(__file__).with_name("shipped")


@dataclass(frozen=True, eq=False)
class Policy:
    """The `tagset` and `encoder` are its sources'. They bind it only if it has a `projection`,
    which it has if its state holds the words.
    """

    network: QNetwork
    settings: Settings
    tagset: TagSet
    encoder: str
    projection: Projection | None
    sources: list[str]

    def require_encoder(self, encoder: Encoder) -> None:
        if self.projection:
            require_same_encoder("the policy", self.encoder, encoder.name)

    def continues_as(self, other: "Policy") -> bool:
        """Whether both are for the same data and sizes, so that weights and replay carry over."""
        names = ("encoder", "tagset", "sources", "settings.summary", "settings.content_dimensions")
        if attrgetter(*names)(self) != attrgetter(*names)(other):
            return False
        ours, theirs = self.projection, other.projection
        # Machines round differently.
        return not (ours and theirs) or np.allclose(ours.mean, theirs.mean, atol=1e-2)

    def words(self, encoded: Packed, tagset: TagSet) -> Words | None:
        """A pool in the space that the policy was trained in, if its state holds the words."""
        if self.projection is None:
            return None
        if encoded.values.shape[1] != len(self.projection.mean):
            raise InputError(
                f"the policy was made for another encoder: it takes {len(self.projection.mean)} "
                f"numbers per word, not {encoded.values.shape[1]}"
            )
        content = self.projection.standardised_on(encoded)(encoded)
        return Words(content, translation(tagset, self.tagset))

    def stream(self, words: Words | None, sentences: int) -> Stream:
        """For one run on a pool of so many sentences."""
        observe = Observer(words, ranked=self.settings.ranked)
        return Stream(self.network, observe, self.settings, sentences)

    def identity(self) -> str:
        settings, arrays = self.state()
        return fingerprint([settings, {name: x.tobytes().hex() for name, x in arrays.items()}])

    def save(self, folder: PathLike) -> None:
        settings, arrays = self.state()
        settings["credits"] = credits_of(self.sources)
        save_model(folder, "policy", FORMAT, settings, arrays)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        settings = {
            "encoder": self.encoder,
            "tags": asdict(self.tagset),
            "sources": self.sources,
            "settings": asdict(self.settings),
        }
        weights = {name: x.float().cpu().numpy() for name, x in self.network.state_dict().items()}
        projection = vars(self.projection) if self.projection else {}
        return settings, prefixed("network", weights) | prefixed("projection", projection)

    @classmethod
    def restored(cls, saved: dict[str, Any], arrays: Arrays) -> Self:
        settings = Settings(**{"state": "paper"} | saved["settings"])  # Format 1 had no other.
        tagset = TagSet(tuple(saved["tags"]["labels"]), saved["tags"]["scheme"])
        projection = Projection(**section("projection", arrays)) if settings.convolves else None
        network = _network(projection, tagset, settings, seed=0)
        network.load_state_dict({k: torch.tensor(x) for k, x in section("network", arrays).items()})
        sources = [str(source) for source in saved["sources"]]
        return cls(network, settings, tagset, str(saved["encoder"]), projection, sources)

    @classmethod
    def untrained(
        cls, sources: Sequence[Task], settings: Settings, seed: int, imitated: Ranker | None = None
    ) -> Self:
        """If its state has the ranker's measures, the `imitated` ranker gives it a bonus."""
        names = (name for task in sources for name in task.tagset.names)
        tagset = TagSet.of(names, sources[0].tagset.scheme)
        projection = None
        if settings.convolves:
            pools = (task.pool.encoded for task in sources)
            projection = Projection.fit(*pools, dimensions=settings.content_dimensions)
        network = _network(projection, tagset, settings, seed)
        if imitated and settings.ranked:
            network.bonus.copy_(torch.from_numpy(bonus_weights(imitated)))
        encoder = sources[0].encoder.name
        return cls(network, settings, tagset, encoder, projection, [task.name for task in sources])


def load_policy(folder: PathLike) -> Policy:
    """The files hold data only: no code in them can run."""
    with open_model(folder, "policy", FORMAT) as (saved, arrays):
        return Policy.restored(saved, arrays)


def _network(
    projection: Projection | None, tagset: TagSet, settings: Settings, seed: int
) -> QNetwork:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return QNetwork(settings, projection.dimensions if projection else 0, len(tagset))
