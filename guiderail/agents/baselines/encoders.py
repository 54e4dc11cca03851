"""What a baseline sees through: each `encoder` turns one kind of observation into features."""

from abc import ABC, abstractmethod
from pkgutil import resolve_name
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from guiderail.agents.baselines.history import History, HistorySettings, ImageHistory, Stacker
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.registry import ENCODERS
from guiderail.agents.core.training import Demonstration
from guiderail.agents.nn import vision
from guiderail.agents.nn.keypoints import KeypointFeatures
from guiderail.agents.nn.normaliser import Normaliser
from guiderail.arrays import Array, Floats, Tree, map_arrays, take
from guiderail.choices import check_choice

FEATURE_LIMIT = 10.0
"""Standard deviations at which normalised features are clipped, as in SB3's VecNormalize."""
FOR_STATES = ("inputs", "past_actions", "changes", "clock")
"""The settings that an encoder of images has no use for."""

Examples: TypeAlias = tuple[Tree, Array]
"""A network's inputs at each step of an episode, and the actions to learn for them."""


class EncoderSettings(HistorySettings):
    encoder: str | None = None
    """One of `ENCODERS`; None for the first that suits the task's spaces."""


class ObservationEncoder(nn.Module, ABC):
    """Its `stacker` gathers inputs from observations, and it turns those into features."""

    features_dim: int
    direct = slice(None)
    """The features that also go round a memory."""
    problem: Problem
    settings: HistorySettings

    @abstractmethod
    def stacker(self, batch_size: int) -> Stacker: ...

    @abstractmethod
    def adapt(self, inputs: Tree) -> None:
        """Take its scale from a sample, before training."""

    @abstractmethod
    def describe(self) -> str:
        """What it sees, to follow "It sees"."""

    def sample(self, episodes: list[Examples]) -> Tree:
        """What to `adapt` to."""
        return joined([inputs for inputs, _ in episodes])

    def jitter(self, inputs: Tree, noise: float) -> Tree:
        """With so many standard deviations of noise on each input, if they are states."""
        return inputs

    def examples(self, shown: Demonstration) -> Examples:
        return stacked(self.stacker(1), shown.observations, shown.actions), shown.actions


def stacked(stacker: Stacker, observations: Tree, actions: Array) -> Tree:
    """What a network would have seen before each of an episode's actions."""
    before = np.roll(actions, 1, axis=0)
    return joined(
        [
            stacker.push(take(observations, np.s_[None, t]), before[None, t], np.array([t == 0]))
            for t in range(len(actions))
        ]
    )


def joined(parts: list[Tree]) -> Tree:
    return map_arrays(lambda *arrays: np.concatenate(arrays), *parts)


class StateEncoder(ObservationEncoder):
    """Normalises a history of states."""

    def __init__(self, problem: Problem, settings: HistorySettings) -> None:
        super().__init__()
        self.problem, self.settings = problem, settings
        self.features_dim = History(problem, settings, 0).size
        self.normaliser = Normaliser((self.features_dim,), limit=FEATURE_LIMIT)

    def stacker(self, batch_size: int) -> Stacker:
        return History(self.problem, self.settings, batch_size)

    def adapt(self, inputs: Tensor) -> None:
        self.normalise_by(inputs.numpy().mean(axis=0), inputs.numpy().var(axis=0))

    def normalise_by(self, mean: Floats, variance: Floats) -> None:
        self.normaliser.set(torch.as_tensor(mean), torch.as_tensor(np.sqrt(variance + 1e-8)))

    def jitter(self, inputs: Tensor, noise: float) -> Tensor:
        return inputs + noise * (torch.randn(inputs.shape) * self.normaliser.spread)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.normaliser(inputs)

    def describe(self) -> str:
        settings = self.settings
        seen = [*(settings.inputs or ["observation"]), *["action"] * settings.past_actions]
        return f"the last {settings.history} of: {', '.join(seen)}" + "; a clock" * settings.clock


class MomentEncoder(ObservationEncoder):
    """The perceptors' own convolutions, which take a still background for granted."""

    CONVOLUTIONS: Any = vision.Moments

    def __init__(self, problem: Problem, settings: HistorySettings) -> None:
        super().__init__()
        self.problem, self.settings, space = problem, settings, problem.observation_space
        self.convolutions = self.CONVOLUTIONS(vision.image_shape(space))
        self.motion, self.told = vision.FrameChanges(settings.history), vision.Told(space)
        self.features_dim = settings.history * self.convolutions.size + self.told.size

    def stacker(self, batch_size: int) -> Stacker:
        return ImageHistory(self.problem, self.settings.history, batch_size, timed=False)

    def sample(self, episodes: list[Examples]) -> Tree:
        """From early in the episodes, before what moves has settled into the background."""
        return take(joined([take(inputs, np.s_[:20]) for inputs, _ in episodes]), np.s_[:1024])

    @torch.no_grad()
    def adapt(self, inputs: dict[str, Tensor]) -> None:
        self.convolutions.adapt(inputs["frames"][:, -1])
        self.motion.adapt(self.convolutions.look(inputs["frames"]))

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        seen = self.motion(self.convolutions.look(inputs["frames"].byte()))
        return torch.hstack([seen, self.told(inputs["told"])]) if self.told.size else seen

    def describe(self) -> str:
        kind = self.CONVOLUTIONS.__name__.lower()
        return f"the {kind} of convolutions of the last {self.settings.history} image(s)"


class ProfileEncoder(MomentEncoder):
    CONVOLUTIONS = vision.Profiles


class KeypointEncoder(KeypointFeatures, ObservationEncoder):
    def __init__(self, problem: Problem, settings: HistorySettings) -> None:
        space = problem.observation_space
        super().__init__(vision.told_size(space), settings.history, vision.image_shape(space)[2])
        self.problem, self.settings = problem, settings

    def stacker(self, batch_size: int) -> Stacker:
        return ImageHistory(self.problem, self.settings.history, batch_size, timed=True)

    def describe(self) -> str:
        return f"keypoints of the last {self.settings.history} image(s), its pose and a clock"


def encoder_for(problem: Problem, settings: EncoderSettings) -> ObservationEncoder:
    suitable = [name for name, (suits, _) in ENCODERS.items() if suits(problem)]
    name = check_choice(f"encoder for {problem.task},", settings.encoder or suitable[0], suitable)
    kind = resolve_name(f"guiderail.agents.{ENCODERS[name][1]}")
    if not issubclass(kind, StateEncoder):
        for unread in FOR_STATES:
            if getattr(settings, unread):
                raise ValueError(f"the setting {unread} is for states, and {name} reads images")
    return kind(problem, settings)
