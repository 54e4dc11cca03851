"""Stable-Baselines3's PPO (Schulman et al., 2017)."""

import math
from typing import Any, ClassVar

import stable_baselines3 as sb3
from pydantic import Field, NonNegativeFloat, PositiveInt
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor, nn

from guiderail.agents.baselines.reinforcement import ReinforcementAgent, ReinforcementSettings
from guiderail.agents.core.search import Log, Space


def critic_for(hidden: tuple[int, ...]) -> list[int]:
    """The policy's hidden layers, or some if it has none: a linear policy's value is not linear."""
    return list(hidden or (64, 64))


class PPOSettings(ReinforcementSettings):
    batch_size: PositiveInt = 128
    rollout_steps: PositiveInt = 64
    epochs: PositiveInt = 10
    gae_lambda: float = Field(0.95, ge=0, le=1)
    log_std: float = -1.0
    entropy: NonNegativeFloat = 0.0


class PPO(ReinforcementAgent):
    TUNED_AS = "ppo"
    FORMERLY: ClassVar[tuple[str, ...]] = ("VisualPPO", "ObjectPPO")
    CONTINUOUS_ONLY = ("log_std",)
    SEARCH: ClassVar[Space] = {
        "learning_rate": Log(3e-4, 5e-3),
        "discount": [0.0, 0.9, 0.95, 0.97, 0.98, 0.99],
        "gae_lambda": (0.7, 0.97),
        "log_std": (-2.5, 0.0),
        "cost_penalty": Log(1e-3, 10.0),
        "penalty_growth": Log(1.0, 50.0),
        "history": (1, 4),
        "changes": [False, True],
    }
    settings: PPOSettings
    ACTIVATION = nn.Tanh

    @staticmethod
    def _least_steps(settings: Any) -> int:
        return int(4 * settings.rollout_steps)

    def _rollout_steps(self) -> int:
        return self.settings.rollout_steps

    def _algorithm(
        self, venv: VecEnv, steps: int, policy: dict[str, Any], **common: Any
    ) -> BaseAlgorithm:
        settings = self.settings
        policy |= {
            "net_arch": {"pi": [*settings.hidden], "vf": critic_for(settings.hidden)},
            "log_std_init": settings.log_std,
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},  # the first is SB3's own default
        }
        return self._on_policy(
            venv,
            policy,
            n_steps=settings.rollout_steps,
            batch_size=math.gcd(settings.batch_size, venv.num_envs * settings.rollout_steps),
            n_epochs=settings.epochs,
            gae_lambda=settings.gae_lambda,
            ent_coef=settings.entropy,
            **common,
        )

    def _on_policy(self, venv: VecEnv, policy: dict[str, Any], **options: Any) -> BaseAlgorithm:
        return sb3.PPO(
            "MlpPolicy" if venv.observation_space.shape else "MultiInputPolicy",
            venv,
            policy_kwargs=policy,
            **options,
        )

    def _actor(self, model: Any) -> dict[str, nn.Module]:
        policy = model.policy
        head = nn.Sequential(*policy.mlp_extractor.policy_net, policy.action_net)
        return {"encoder": policy.features_extractor, "head": head}

    def _read(self, outputs: Tensor) -> Tensor:
        return outputs if self.discrete else outputs.clamp(-1, 1)
