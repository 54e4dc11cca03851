"""Stable-Baselines3's SAC (Haarnoja et al., 2018), or sb3-contrib's CrossQ (Bhatt et al., 2024)."""

from copy import deepcopy
from typing import Any

import numpy as np
import stable_baselines3 as sb3
import torch
from gymnasium.spaces import flatdim
from pydantic import PositiveInt
from sb3_contrib import CrossQ
from sb3_contrib.common.torch_layers import BatchRenorm1d
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor, nn

from guiderail.agents.baselines.encoders import FOR_STATES, StateEncoder
from guiderail.agents.baselines.reinforcement import (
    CostPenalty,
    ReinforcementAgent,
    ReinforcementSettings,
)
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.search import Log

_RANDOM_STEPS = 2_000  # before the first update
_REPRICING = 100  # steps of all environments between two updates of the stored rewards
_REPLAY_BYTES = 1_000_000_000


class SACSettings(ReinforcementSettings):
    envs: PositiveInt = 4
    updates: PositiveInt = 1
    """Gradient steps per step of all the environments."""
    return_steps: PositiveInt = 1
    """Rewards that a critic's target adds up before it bootstraps. From images, only 1."""
    entropy: str | float = "auto_0.1"
    crossq: bool = False
    """Batch normalisation in place of target networks, and an actor's step for every three."""


class _Repricing(BaseCallback):
    """Keeps the rewards in the replay buffer at the present price of the cost, as that grows.

    Otherwise most of what the critic learns from would have the low prices of long ago.
    """

    model: Any

    def __init__(self, penalty: CostPenalty) -> None:
        super().__init__()
        self._penalty = penalty

    def _on_training_start(self) -> None:
        self._costs = np.zeros_like(self.model.replay_buffer.rewards)
        self._prices = np.zeros((len(self._costs), 1), np.float32)

    def _on_step(self) -> bool:
        """It comes before the step is stored."""
        buffer, price = self.model.replay_buffer, self._penalty.weight
        if self.n_calls % _REPRICING == 0:
            buffer.rewards -= (price - self._prices) * self._costs
            self._prices[:] = price
        self._costs[buffer.pos] = [info["cost"] for info in self.locals["infos"]]
        self._prices[buffer.pos] = price
        return True


class SAC(ReinforcementAgent):
    """The actor and the critics each train an encoder of their own."""

    TUNED_AS = "sac"
    FORMERLY = ("VisualSAC", "ObjectSAC")
    CONTINUOUS = True
    STATES_ONLY = (*FOR_STATES, "crossq", "return_steps")
    SEARCH = {
        "learning_rate": Log(3e-4, 3e-3),
        "discount": [0.9, 0.95, 0.97, 0.98, 0.99],
        "cost_penalty": Log(1e-3, 10.0),
        "penalty_growth": Log(1.0, 50.0),
        "entropy": ["auto_0.1", "auto_0.02", 0.01, 0.003],
        "crossq": [False, True],
        "history": (1, 4),
        "changes": [False, True],
    }
    settings: SACSettings
    ACTIVATION = nn.ReLU

    def __init__(self, problem: Problem, settings: Any = None) -> None:
        super().__init__(problem, settings)
        stateless = not isinstance(self.encoder, StateEncoder)
        if stateless and (self.settings.crossq or self.settings.return_steps > 1):
            raise ValueError("crossq and return_steps are for states: SB3 has neither for images")

    @staticmethod
    def _least_steps(settings: Any) -> int:
        return 2 * _RANDOM_STEPS

    def _algorithm(
        self, venv: VecEnv, steps: int, policy: dict[str, Any], **common: Any
    ) -> BaseAlgorithm:
        settings, states = self.settings, bool(venv.observation_space.shape)
        pair = 2 * flatdim(venv.observation_space) * (4 if states else 1)  # bytes of a transition
        # CrossQ's paper halves Adam's momentum.
        adam = {"fused": True, "betas": (0.5 if settings.crossq else 0.9, 0.999)}
        algorithm: Any = CrossQ if settings.crossq else sb3.SAC
        return algorithm(
            "MlpPolicy" if states else "MultiInputPolicy",
            venv,
            buffer_size=max(min(steps, _REPLAY_BYTES // pair), 1),
            learning_starts=_RANDOM_STEPS,
            batch_size=settings.batch_size,
            gradient_steps=settings.updates,
            n_steps=settings.return_steps,
            ent_coef=settings.entropy,
            policy_kwargs=policy | {"net_arch": list(settings.hidden), "optimizer_kwargs": adam},
            **common,
        )

    def _callbacks(self, penalty: CostPenalty) -> list[BaseCallback]:
        return [_Repricing(penalty)] if self.settings.penalty_growth != 1 else []

    def _actor(self, model: Any) -> dict[str, nn.Module]:
        head = without_norms([*model.actor.latent_pi, model.actor.mu])
        return {"encoder": model.actor.features_extractor, "head": head}

    def _read(self, outputs: Tensor) -> Tensor:
        return outputs.tanh()


@torch.no_grad()
def without_norms(layers: list[Any]) -> nn.Sequential:
    """The same function. Once trained, a batch normalisation is part of the next linear layer."""
    kept = []
    for before, layer in zip([None, *layers], deepcopy(layers), strict=False):
        if isinstance(norm := before, BatchRenorm1d):
            statistics: Any = norm
            slope = norm.scale / (statistics.ra_var + norm.eps).sqrt()
            layer.bias += layer.weight @ (norm.bias - slope * statistics.ra_mean)
            layer.weight *= slope
        if not isinstance(layer, BatchRenorm1d):
            kept.append(layer)
    return nn.Sequential(*kept)
