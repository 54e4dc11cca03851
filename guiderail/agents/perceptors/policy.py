"""π(a | s) = δ(a = ρ(σ))·ψ(σ | s): a perceptor in front of a program."""

import torch
from gymnasium import spaces
from torch import Tensor

from guiderail.agents.nn import vision
from guiderail.agents.nn.torch_settings import one_thread
from guiderail.agents.perceptors.perceptor import FrameSequence, Perceptor
from guiderail.agents.perceptors.program import Program, Programs
from guiderail.arrays import Array, Mask, Tree
from guiderail.policies import Batched, as_batch


class ProgramPolicy(Batched):
    """Has Stable-Baselines3's `predict`. Any program over the same symbols can take its place."""

    symbols: Array
    """What the program was last given, (N, symbols)."""

    def __init__(self, perceptor: Perceptor, program: Program) -> None:
        self.perceptor = perceptor
        self._programs = Programs(program, perceptor.names, perceptor.action_space)
        self.begin(0)

    def begin(self, size: int) -> None:
        self._batch_size = size
        history, space = self.perceptor.history, self.perceptor.action_space
        self.ages = torch.zeros((size, 1), dtype=torch.long)
        self.features = torch.zeros((size, history, self.perceptor.encoder.size))
        self.past_actions = torch.zeros((size, history, spaces.flatdim(space)))

    @torch.no_grad()
    @one_thread()
    def act(self, observations: Tree, starting: Mask, *, explore: bool = False) -> Array:
        perceptor = self.perceptor
        images, told = vision.split(observations)
        frames = torch.tensor(images)[:, None]
        self.ages = torch.where(torch.tensor(starting)[:, None], 0, self.ages + 1)
        self.features = _pushed(self.features, perceptor.encoder.look(frames))
        frames = frames.expand(-1, perceptor.history, -1, -1, -1)  # only the last is read again
        sequence = FrameSequence(frames, self.past_actions, self.ages, torch.tensor(told)[:, None])

        belief = perceptor.symbols(perceptor(perceptor.inputs(sequence, self.features)))
        own = belief.sample() if explore else belief.mode
        self.symbols = torch.cat([*perceptor.read_below(sequence), own], dim=2)[:, 0].numpy()
        actions = self._programs(self.symbols, told, starting)
        self.past_actions = _pushed(self.past_actions, self._flat(actions)[:, None])
        return actions

    def _flat(self, actions: Array) -> Tensor:
        if isinstance(space := self.perceptor.action_space, spaces.Discrete):
            return torch.eye(space.n)[actions - space.start]
        return torch.tensor(actions, dtype=torch.float32).reshape(len(actions), -1)

    def explore(self, observations: Tree, starting: Mask) -> Array:
        return self.act(observations, starting, explore=True)

    def _as_batch(self, observation: Tree) -> tuple[Tree, int, bool]:
        return as_batch(observation, self.perceptor.observation_space)


def _pushed(recent: Tensor, newest: Tensor) -> Tensor:
    return torch.cat([recent[:, 1:], newest], dim=1)
