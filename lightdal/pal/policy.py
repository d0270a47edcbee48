"""A trained policy, with all that it needs to work on another corpus."""

import copy
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
import torch

from lightdal.active.task import Split, Task
from lightdal.corpus import Packed, TagSet
from lightdal.encoders import Encoder, Projection, require_same_encoder
from lightdal.errors import InputError
from lightdal.pal.agent import Adapter
from lightdal.pal.dqn import DQN
from lightdal.pal.network import QNetwork
from lightdal.pal.reward import Reward
from lightdal.pal.settings import Settings
from lightdal.pal.state import translation
from lightdal.pal.stream import Stream
from lightdal.storage import (
    Arrays,
    PathLike,
    fingerprint,
    open_model,
    prefixed,
    save_model,
    section,
)

FORMAT = 1
FINE_TUNING = 0.1
"""On a target, the learning rate is this share of the source's: its rewards are few and noisy."""


@dataclass(frozen=True, eq=False)
class Policy:
    network: QNetwork
    settings: Settings
    tagset: TagSet
    encoder: str
    projection: Projection
    sources: list[str]

    def require_encoder(self, encoder: Encoder) -> None:
        require_same_encoder("the policy", self.encoder, encoder.name)

    def sees_like(self, other: "Policy") -> bool:
        """Whether a sentence gives both the same state, so that weights and replay carry over."""
        ours, theirs = self.projection, other.projection
        return (
            all(getattr(self, n) == getattr(other, n) for n in ("encoder", "tagset", "sources"))
            and self.settings.summary == other.settings.summary
            and ours.basis.shape == theirs.basis.shape
            and np.allclose(ours.mean, theirs.mean, atol=1e-2)  # Machines round differently.
        )

    def content(self, encoded: Packed) -> Packed:
        """A pool's words in the space that the policy was trained in."""
        if encoded.values.shape[1] != len(self.projection.mean):
            raise InputError(
                f"the policy was made for another encoder: it takes {len(self.projection.mean)} "
                f"numbers per word, not {encoded.values.shape[1]}"
            )
        return self.projection.standardised_on(encoded)(encoded)

    def strategy(self, content: Packed, tagset: TagSet, held_out: Split | None = None) -> Stream:
        """Frozen (Algorithm 3), or fine-tuned by rewards from `held_out` (Algorithm 2)."""
        to_policy_tags = translation(tagset, self.tagset)
        if held_out is None:
            return Stream(self.network, content, to_policy_tags, self.settings)
        settings = replace(self.settings, learning_rate=FINE_TUNING * self.settings.learning_rate)
        dqn = DQN(copy.deepcopy(self.network), settings)
        return Adapter(dqn, content, to_policy_tags, Reward(held_out, settings))

    def identity(self) -> str:
        settings, arrays = self.state()
        return fingerprint([settings, {name: x.tobytes().hex() for name, x in arrays.items()}])

    def save(self, folder: PathLike) -> None:
        save_model(folder, "policy", FORMAT, *self.state())

    def state(self) -> tuple[dict[str, Any], Arrays]:
        settings = {
            "encoder": self.encoder,
            "tags": asdict(self.tagset),
            "sources": self.sources,
            "settings": asdict(self.settings),
        }
        weights = {name: x.float().cpu().numpy() for name, x in self.network.state_dict().items()}
        return settings, prefixed("network", weights) | prefixed(
            "projection", vars(self.projection)
        )

    @classmethod
    def restored(cls, saved: dict[str, Any], arrays: Arrays) -> Self:
        settings = Settings(**saved["settings"])
        tagset = TagSet(tuple(saved["tags"]["labels"]), saved["tags"]["scheme"])
        projection = Projection(**section("projection", arrays))
        network = _network(projection, tagset, settings, seed=0)
        network.load_state_dict({k: torch.tensor(x) for k, x in section("network", arrays).items()})
        sources = [str(source) for source in saved["sources"]]
        return cls(network, settings, tagset, str(saved["encoder"]), projection, sources)

    @classmethod
    def untrained(cls, sources: Sequence[Task], settings: Settings, seed: int) -> Self:
        names = (name for task in sources for name in task.tagset.names)
        tagset = TagSet.of(names, sources[0].tagset.scheme)
        pools = (task.pool.encoded for task in sources)
        projection = Projection.fit(*pools, dimensions=settings.content_dimensions)
        network = _network(projection, tagset, settings, seed)
        encoder = sources[0].encoder.name
        return cls(network, settings, tagset, encoder, projection, [task.name for task in sources])


def load_policy(folder: PathLike) -> Policy:
    """The files hold data only: no code in them can run."""
    with open_model(folder, "policy", FORMAT) as (saved, arrays):
        return Policy.restored(saved, arrays)


def _network(projection: Projection, tagset: TagSet, settings: Settings, seed: int) -> QNetwork:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return QNetwork(projection.dimensions, len(tagset), settings.summary)
