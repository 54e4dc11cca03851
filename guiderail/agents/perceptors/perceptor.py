"""ψ(σ | s): the network that reads symbols from the last few images."""

from pathlib import Path
from typing import Any, NamedTuple

import torch
from gymnasium import spaces
from torch import Tensor, nn

from guiderail.agents.nn import vision
from guiderail.agents.nn.torch_settings import seeded
from guiderail.agents.perceptors.symbols import Gaussian, SymbolSpace
from guiderail.agents.weights import load_weights, save_weights

MAX_HISTORY = 64
_HIDDEN = 64


class FrameSequence(NamedTuple):
    """T steps of n environments. The first two fields begin `history − 1` steps earlier."""

    images: Tensor
    """(n, history − 1 + T, height, width, channels)."""
    past_actions: Tensor
    """The action that led to each image, flattened, (n, history − 1 + T, A)."""
    ages: Tensor
    """Steps since the episode began, (n, T)."""
    told: Tensor
    """The rest of the observation, (n, T, size)."""


class Perceptor(nn.Module):
    """Reads `symbols` from the images of an environment, single or vectorised.

    With a `history` of frames it sees motion, and the actions between them. Stacked on a trained
    perceptor, `below`, it keeps that one as it is, and hands a program both's symbols. It is not
    shown the rest of the observation unless it `is_told`: symbols should not depend on a goal.
    """

    RENAMED = {"eye": "encoder"}
    adapted: Tensor

    def __init__(
        self,
        env: Any,
        symbols: SymbolSpace,
        *,
        history: int = 1,
        below: "Perceptor | None" = None,
        is_told: bool = False,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.observation_space, self.action_space = spaces_of(env)
        shape, self.told_size = (
            vision.image_shape(self.observation_space),
            vision.told_size(self.observation_space),
        )
        if not 1 <= history <= MAX_HISTORY:
            raise ValueError(f"history must be from 1 to {MAX_HISTORY} frames, got {history}")
        if below is not None:
            _check_stack(below, shape, symbols)
        self.symbols, self.history, self.below, self.is_told = symbols, history, below, is_told
        self.names: tuple[str, ...] = (*(below.names if below else ()), *symbols.names)
        self.register_buffer("adapted", torch.tensor(False))
        with seeded(seed):
            self.encoder = (vision.Moments if isinstance(symbols, Gaussian) else vision.Profiles)(
                shape
            )
            self.told = vision.Told(self.observation_space)
            self.motion = vision.FrameChanges(history)
            actions = (history - 1) * spaces.flatdim(self.action_space)
            self.input_size = history * self.encoder.size + actions + is_told * self.told.size
            self.hidden = nn.Sequential(nn.Linear(self.input_size, _HIDDEN), nn.Tanh())
            # It starts with no opinion, and sees its inputs directly as well.
            self.head = nn.Linear(self.input_size + _HIDDEN, symbols.size)
            nn.init.zeros_(self.head.weight)
            nn.init.zeros_(self.head.bias)

    def own_parameters(self) -> list[nn.Parameter]:
        """What training changes: not the perceptor below."""
        return [each for name, each in self.named_parameters() if not name.startswith("below.")]

    @torch.no_grad()
    def adapt(self, sequence: FrameSequence) -> None:
        """Take the background and the size of motions from some experience."""
        self.encoder.adapt(sequence.images[:, self.history - 1 :].flatten(0, 1))
        self.motion.adapt(self._recent(self.encoder.look(sequence.images), sequence.ages))
        self.adapted[...] = True

    def inputs(self, sequence: FrameSequence, features: Tensor | None = None) -> Tensor:
        """What the symbols are a function of, (n, T, `input_size`)."""
        features = self.encoder.look(sequence.images) if features is None else features
        seen = self.motion(self._recent(features, sequence.ages))
        # An action from before the episode began is none.
        within = torch.arange(self.history - 2, -1, -1) < sequence.ages[..., None]
        actions = self._recent(sequence.past_actions, sequence.ages)[:, :, 1:] * within[..., None]
        told = [self.told(sequence.told)] if self.is_told else []
        return torch.cat([seen, actions.flatten(2), *told], dim=2)

    def _recent(self, frames: Tensor, ages: Tensor) -> Tensor:
        """Each step's last frames, (n, T, history, ·). The first stands in for its own past."""
        lags = torch.arange(self.history - 1, -1, -1).minimum(ages[..., None])
        times = torch.arange(ages.shape[1])[:, None] + self.history - 1 - lags
        return frames[torch.arange(len(frames))[:, None, None], times]

    def forward(self, inputs: Tensor) -> Tensor:
        """The outputs that `symbols` turns into a distribution."""
        return self.head(torch.cat([inputs, self.hidden(inputs)], dim=-1))

    @torch.no_grad()
    def read_below(self, sequence: FrameSequence) -> list[Tensor]:
        """The likeliest symbols, (n, T, ·), of each perceptor below, the lowest first."""
        if (below := self.below) is None:
            return []
        last = sequence._replace(
            images=sequence.images[:, self.history - 1 :],
            past_actions=sequence.past_actions[:, self.history - 1 :],
        )
        return [*below.read_below(last), below.symbols(below(below.inputs(last))).mode]

    def kinds(self) -> list[SymbolSpace]:
        """The symbols of the whole stack, the lowest first."""
        return [*(self.below.kinds() if self.below else []), self.symbols]

    def save(self, path: Path | str) -> None:
        """Write its weights, and those of any perceptor below, to one .npz file."""
        save_weights(self, Path(path))

    def load(self, path: Path | str) -> None:
        """Take the weights that a perceptor with the same arguments saved. It never runs code."""
        load_weights(self, Path(path))


def spaces_of(env: Any) -> tuple[spaces.Space, spaces.Space]:
    """The observation and action spaces of one environment."""
    if hasattr(env, "single_observation_space"):
        return env.single_observation_space, env.single_action_space
    return env.observation_space, env.action_space


def _check_stack(below: Perceptor, shape: tuple[int, ...], symbols: SymbolSpace) -> None:
    if not below.adapted:
        raise ValueError("the perceptor below must be trained, or loaded, first")
    if below.history > 1 or below.is_told:
        raise ValueError("the perceptor below must read one image, and nothing else")
    if (theirs := vision.image_shape(below.observation_space)) != shape:
        raise ValueError(f"the perceptor below reads images of {theirs}, not {shape}")
    if shared := set(below.names) & set(symbols.names):
        raise ValueError(f"the perceptor below already has the symbols {sorted(shared)}")
