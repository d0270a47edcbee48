"""The choices that shape PAL's learning. `DQNModule` documents each."""

from dataclasses import dataclass
from typing import Literal, get_args

from lightdal.errors import require_choice, require_count, require_range

Selection = Literal["best", "greedy"]
StateKind = Literal["paper", "ranker", "both"]
RewardKind = Literal["f1", "seqeval", "log-loss"]


@dataclass(frozen=True)
class Settings:
    selection: Selection = "best"
    window: int = 32
    target_window: int | None = None
    shortlist: int = 100
    summary: bool = True
    content_dimensions: int = 40
    reward: RewardKind = "f1"
    reward_sentences: int | None = None
    scale_rewards: bool = True
    gamma: float = 0.5
    target_rate: float = 0.003
    epsilon: float = 0.25
    learning_rate: float = 3e-4
    content_decay: float = 100.0
    batch_size: int = 32
    replay_size: int = 10_000
    updates_per_label: float = 0.5
    state: StateKind = "ranker"

    def __post_init__(self) -> None:
        require_choice("selection", self.selection, get_args(Selection))
        require_choice("state", self.state, get_args(StateKind))
        require_choice("reward", self.reward, get_args(RewardKind))
        for name in ("window", "content_dimensions", "batch_size", "replay_size"):
            require_count(name, getattr(self, name))
        require_count("shortlist", self.shortlist, least=0)
        for name in ("target_window", "reward_sentences"):
            if getattr(self, name) is not None:
                require_count(name, getattr(self, name))
        for name in ("gamma", "target_rate", "epsilon", "learning_rate"):
            require_range(name, getattr(self, name), 0, 1)
        require_range("content_decay", self.content_decay, 0, 1000)
        require_range("updates_per_label", self.updates_per_label, 0, 1000)

    @property
    def convolves(self) -> bool:
        """Whether the state has the words and their marginals."""
        return self.state != "ranker"

    @property
    def ranked(self) -> bool:
        """Whether it has the ranker's measures."""
        return self.state != "paper"
