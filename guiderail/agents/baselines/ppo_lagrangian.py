"""PPO-Lagrangian with a PID multiplier (Stooke, Achiam and Abbeel, 2020).

A second critic values the cost. The policy climbs (A − λ·A_cost) / (1 + λ). With Δ the mean cost of
an episode less the limit, λ = (Kp·Δ + Ki·ΣΔ + Kd·(the cost's rise)₊)₊. The integral alone is the
plain Lagrangian method, which overshoots and rings.
"""

from contextlib import closing
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from gymnasium.spaces import Discrete
from pydantic import NonNegativeFloat, PositiveFloat, model_validator
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn

from guiderail.agents.baselines.ppo import PPO, PPOSettings, critic_for
from guiderail.agents.baselines.reinforcement import CostPenalty
from guiderail.agents.core.search import Log
from guiderail.agents.nn.mlp import mlp
from guiderail.arrays import Floats, Tree, map_arrays
from guiderail.tasks.core.task import Task

_SMOOTHING = 0.3  # the weight of the latest rollout's episodes in the measured cost


class LagrangianSettings(PPOSettings):
    cost_penalty: NonNegativeFloat = 0.0
    cost_limit: NonNegativeFloat = 0.1
    """For the mean cost of a training episode, exploration noise included."""
    proportional: NonNegativeFloat = 0.05
    integral: NonNegativeFloat = 0.01
    derivative: NonNegativeFloat = 0.01
    first_multiplier: NonNegativeFloat = 0.0
    """Where the integral term starts."""
    max_error: PositiveFloat = 2.0
    """Δ is cut off here. A novice's episodes cost a hundred times the limit, and the price that
    this would wind up teaches keeping away from the task for good."""

    @model_validator(mode="before")
    @classmethod
    def _from_release_0_1(cls, stored: Any) -> Any:
        """Its multiplier had the integral term alone."""
        if "multiplier_rate" not in stored:
            return stored
        kept = {name: value for name, value in stored.items() if name != "multiplier_rate"}
        return kept | {"proportional": 0, "integral": stored["multiplier_rate"], "derivative": 0}


class PIDMultiplier:
    def __init__(self, settings: LagrangianSettings) -> None:
        self._settings = settings
        self._error: float | None = None
        self.value = self._sum = settings.first_multiplier

    def update(self, cost: float) -> None:
        """With the mean cost of the episodes that ended since the last update."""
        settings = self._settings
        error = min(cost - settings.cost_limit, settings.max_error)
        before = error if self._error is None else self._error
        self._error = smooth = before + _SMOOTHING * (error - before)
        self._sum = max(self._sum + settings.integral * error, 0)
        damping = settings.derivative * max(smooth - before, 0)
        self.value = max(settings.proportional * smooth + self._sum + damping, 0)


class CostCritic(BaseCallback):
    """Between each of PPO's rollouts and its update, takes the cost out of the advantages."""

    model: Any

    def __init__(self, settings: LagrangianSettings) -> None:
        super().__init__()
        self._settings, self.multiplier = settings, PIDMultiplier(settings)

    def _on_training_start(self) -> None:
        model, settings, unused = self.model, self._settings, Discrete(1)
        sizes = [model.policy.features_dim, *critic_for(settings.hidden), 1]
        self._critic = nn.Sequential(*mlp(sizes, nn.Tanh))
        self._descent = torch.optim.Adam(
            self._critic.parameters(), settings.learning_rate, fused=True
        )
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
            self.multiplier.update(np.mean(self._finished).item())
            self._finished = []
        buffer, price = self.model.rollout_buffer, self.multiplier.value
        self.logger.record("train/multiplier", price)
        costly = self._cost_advantages()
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


class LagrangianPPO(PPO):
    TUNED_AS = "ppo-lagrangian"
    FORMERLY = ("VisualLagrangianPPO",)
    SEARCH = {name: span for name, span in PPO.SEARCH.items() if "penalty" not in name} | {
        "proportional": Log(1e-3, 3.0),
        "integral": Log(3e-4, 0.3),
        "derivative": Log(1e-3, 1.0),
    }
    settings: LagrangianSettings

    @classmethod
    def check_suits(cls, task: Task) -> None:
        super().check_suits(task)
        with closing(gym.make(task.env_id, **task.for_run(0).env_options)) as env:
            if not env.reset(seed=0)[1]["margins"]:
                raise ValueError(f"it prices broken limits, and {task.name} has no limits")

    def _callbacks(self, penalty: CostPenalty) -> list[BaseCallback]:
        return [CostCritic(self.settings)]

    def explain(self) -> str:
        return (
            f"{super().explain()}\n"
            f"Its price on the cost rose while training episodes cost over "
            f"{self.settings.cost_limit:g}."
        )
