"""Playing a policy with exploration, a rollout at a time."""

from typing import NamedTuple

import numpy as np
import torch
from gymnasium.vector import AutoresetMode, VectorEnv
from torch import Tensor

from guiderail.agents.nn import vision
from guiderail.agents.perceptors.perceptor import FrameSequence
from guiderail.agents.perceptors.policy import ProgramPolicy
from guiderail.arrays import Array, Mask


class Rollout(NamedTuple):
    """T steps of n environments. Apart from the sequence, each field is (n, T, ...)."""

    sequence: FrameSequence
    symbols: Tensor
    """The perceptor's own, as sampled."""
    actions: Tensor
    """Flattened."""
    rewards: Tensor
    terminated: Tensor
    ended: Tensor
    real: Tensor
    """False for the step that a vector environment spends on a reset."""
    true_symbols: Tensor
    """Empty, unless the environment's info holds `truth`."""

    def rows(self, chosen: Tensor) -> "Rollout":
        sequence = FrameSequence(*(each[chosen] for each in self.sequence))
        return Rollout(sequence, *(each[chosen] for each in self[1:]))


class Collector:
    """Keeps episodes going from one rollout to the next, and notes their returns."""

    def __init__(self, policy: ProgramPolicy, envs: VectorEnv, seed: int) -> None:
        mode = envs.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        if mode is AutoresetMode.DISABLED:
            raise ValueError("training needs a vector environment that resets by itself")
        self._policy, self._envs = policy, envs
        self._resets_late = mode is AutoresetMode.NEXT_STEP
        self._observations, self._info = envs.reset(seed=seed)
        self._starting, self._resetting = (
            np.ones(envs.num_envs, bool),
            np.zeros(envs.num_envs, bool),
        )
        self._running_returns = np.zeros(envs.num_envs)
        self.returns: list[float] = []
        policy.begin(envs.num_envs)
        first = torch.tensor(vision.split(self._observations)[0])
        self._images = [first] * policy.perceptor.history

    @torch.no_grad()
    def collect(self, length: int) -> Rollout:
        policy, perceptor = self._policy, self._policy.perceptor
        # The weights have changed since these frames were seen.
        policy.features = perceptor.encoder.look(torch.stack(self._images, dim=1))
        images, earlier_actions, steps = self._images[1:], policy.past_actions, []
        for _ in range(length):
            image, told = vision.split(self._observations)
            images.append(torch.tensor(image))
            true = self._info.get("truth", {}).get("symbols", np.zeros((len(image), 0)))
            actions = policy.act(self._observations, self._starting, explore=True)
            own = policy.symbols[:, -len(perceptor.symbols.names) :]
            self._observations, rewards, terminated, truncated, self._info = self._envs.step(
                actions
            )
            if not np.isfinite(rewards).all():
                raise ValueError(
                    f"the environment gave a reward of {rewards[~np.isfinite(rewards)][0]}"
                )
            ended = terminated | truncated
            acted = (policy.ages[:, 0], told, own, policy.past_actions[:, -1])
            steps.append((*acted, np.float32(rewards), terminated, ended, ~self._resetting, true))
            self._note(rewards, ended)

        self._images = images[-perceptor.history :]
        columns = [torch.tensor(np.stack(column, axis=1)) for column in zip(*steps, strict=True)]
        ages, all_told, symbols, all_actions, *rest = columns
        past_actions = torch.cat([earlier_actions, all_actions[:, :-1]], dim=1)
        sequence = FrameSequence(torch.stack(images, dim=1), past_actions, ages, all_told)
        return Rollout(sequence, symbols, all_actions, *rest)

    def _note(self, rewards: Array, ended: Mask) -> None:
        self._running_returns += rewards
        self.returns += self._running_returns[ended].tolist()
        self._running_returns[ended] = 0
        self._starting = self._resetting if self._resets_late else ended
        self._resetting = ended & self._resets_late
