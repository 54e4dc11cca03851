"""PPO-Lagrangian (Ray, Achiam and Amodei, 2019): the price of the cost is learned, not set.

A second critic values the cost. The policy climbs (A − λ·A_cost) / (1 + λ), and λ rises for as long
as episodes cost more than the limit.
"""

from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete
from pydantic import BaseModel
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn

from guiderail.agents.baselines.ppo import (
    PPO,
    PPOSettings,
    VisualPPO,
    VisualPPOSettings,
    critic_for,
)
from guiderail.agents.core.agent import Agent
from guiderail.agents.nn.mlp import mlp
from guiderail.arrays import Floats, Tree, map_arrays


class _Dual(BaseModel):
    cost_limit: float = 1.0
    """For the mean cost of a training episode, exploration noise included."""
    first_multiplier: float = 0.001
    multiplier_rate: float = 0.035
    """Adam's step on λ, once per round."""


class LagrangianSettings(PPOSettings, _Dual):
    pass


class VisualLagrangianSettings(VisualPPOSettings, _Dual):
    pass


class Multiplier(BaseCallback):
    """Between each of PPO's rollouts and its update, takes the cost out of the advantages."""

    model: Any

    def __init__(self, settings: LagrangianSettings | VisualLagrangianSettings) -> None:
        super().__init__()
        self._settings = settings
        self.value = nn.Parameter(torch.tensor(settings.first_multiplier))
        self._ascent = torch.optim.Adam([self.value], settings.multiplier_rate, maximize=True)

    def _on_training_start(self) -> None:
        model, settings, unused = self.model, self._settings, Discrete(1)
        sizes = [model.policy.features_dim, *critic_for(settings.hidden), 1]
        self._critic = nn.Sequential(*mlp(sizes, nn.Tanh))
        self._descent = torch.optim.Adam(self._critic.parameters(), settings.learning_rate)
        self._costs = RolloutBuffer(
            model.n_steps, unused, unused, "cpu", model.gae_lambda, model.gamma, model.n_envs
        )
        self._running, self._finished = np.zeros(model.n_envs), list[float]()

    def _on_step(self) -> bool:
        costs, ended = [info["cost"] for info in self.locals["infos"]], self.locals["dones"]
        self._costs.rewards[self.model.rollout_buffer.pos] = costs
        self._running += costs
        self._finished += self._running[ended].tolist()
        self._running[ended] = 0
        return True

    def _on_rollout_end(self) -> None:
        if self._finished:
            excess = np.mean(self._finished) - self._settings.cost_limit
            self.value.grad, self._finished = torch.tensor(excess, dtype=self.value.dtype), []
            self._ascent.step()
            self.value.data.clamp_(min=0)
        buffer, price, costly = (
            self.model.rollout_buffer,
            self.value.item(),
            self._cost_advantages(),
        )
        rewarding = (buffer.advantages - buffer.advantages.mean()) / (
            buffer.advantages.std() + 1e-8
        )
        buffer.advantages = (rewarding - price * (costly - costly.mean())) / (1 + price)

    def _cost_advantages(self) -> Floats:
        """(steps, envs), by generalised advantage estimation. The critic then learns from them."""
        buffer, costs = self.model.rollout_buffer, self._costs
        seen = map_arrays(lambda array: array.reshape(-1, *array.shape[2:]), buffer.observations)
        with torch.no_grad():
            features, last = self._features(seen), self._features(self.locals["new_obs"])
            costs.values[:] = self._critic(features).numpy().reshape(costs.values.shape)
            costs.episode_starts[:] = buffer.episode_starts
            costs.compute_returns_and_advantage(self._critic(last), self.locals["dones"])
        targets = torch.tensor(costs.returns).reshape(-1, 1)
        for _ in range(self.model.n_epochs):
            for rows in torch.randperm(len(targets)).split(self.model.batch_size):
                self._descent.zero_grad()
                nn.functional.mse_loss(self._critic(features[rows]), targets[rows]).backward()
                self._descent.step()
        return costs.advantages

    def _features(self, observations: Tree) -> torch.Tensor:
        return self.model.policy.extract_features(map_arrays(torch.as_tensor, observations))


class _Lagrangian(Agent):
    settings: Any

    def _callbacks(self) -> list[BaseCallback]:
        return [Multiplier(self.settings)]

    def explain(self) -> str:
        return (
            f"{super().explain()}\n"
            f"Its price on the cost rose while training episodes cost over "
            f"{self.settings.cost_limit:g}."
        )


class LagrangianPPO(_Lagrangian, PPO):
    TUNED_AS = "ppo-lagrangian"
    settings: LagrangianSettings


class VisualLagrangianPPO(_Lagrangian, VisualPPO):
    TUNED_AS = "ppo-lagrangian"
    settings: VisualLagrangianSettings
