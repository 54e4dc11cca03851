"""Stable-Baselines3's PPO and SAC, trained on the reward less a penalty on the cost."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import stable_baselines3 as sb3
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv, VecNormalize
from torch import nn

from guiderail.agents.agent import Agent
from guiderail.agents.baselines.history import Viewed
from guiderail.agents.baselines.network import (
    FEATURE_LIMIT,
    NetworkAgent,
    NetworkSettings,
)
from guiderail.agents.torch_settings import one_thread
from guiderail.agents.training import Training, Use
from guiderail.arrays import Array
from guiderail.envs.core.sb3 import SB3Env


class ReinforcementSettings(NetworkSettings):
    envs: int = 64
    discount: float = 0.99
    batch_size: int = 256
    cost_penalty: float = 0.0
    """Reward lost per broken limit and step, at the start."""
    penalty_growth: float = 1.0
    """The factor by which that grows over training. A high price at once teaches keeping away."""
    budget_share: float = 1.0
    """A slow learner stops early; its row shows the steps that it took."""


class PPOSettings(ReinforcementSettings):
    rollout_steps: int = 64
    epochs: int = 10
    gae_lambda: float = 0.95
    log_std: float = 0.0


class SACSettings(ReinforcementSettings):
    updates: int = 1
    """Gradient steps per step of all the environments."""
    entropy: str | float = "auto"


def critic_for(hidden: tuple[int, ...]) -> list[int]:
    """The policy's hidden layers, or some if it has none: a linear policy's value is not linear."""
    return list(hidden or (64, 64))


class CostPenalty(gym.vector.VectorWrapper):
    """Takes `weight` times the cost from the reward; the weight grows by `growth` each step."""

    def __init__(self, envs: gym.vector.VectorEnv, weight: float, growth: float = 1.0) -> None:
        super().__init__(envs)
        self._weight, self._growth = weight, growth

    def step(self, actions: Array) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        # Where an episode ended, the info already belongs to the next one.
        cost = np.where(terminated | truncated, info.get("final_info", info)["cost"], info["cost"])
        self._weight *= self._growth
        return observations, rewards - self._weight * cost, terminated, truncated, info


class _Progress(BaseCallback):
    def __init__(self, steps: int, report: Callable[[float], None]) -> None:
        super().__init__()
        self._steps, self._report = steps, report

    def _on_step(self) -> bool:
        self._report(self.num_timesteps / self._steps)
        return True


class TrainedBySB3(Agent):
    """A variant changes `_wrap` or `_callbacks`."""

    uses = frozenset({Use.REWARD, Use.COST})

    def _wrap(self, envs: gym.vector.VectorEnv) -> gym.vector.VectorEnv:
        """What stands between the policy and the environments."""
        return envs

    def _callbacks(self) -> list[BaseCallback]:
        return []

    def _learn(self, model: BaseAlgorithm, steps: int, training: Training) -> None:
        model.set_logger(Logger(folder=None, output_formats=[]))
        model.learn(steps, callback=[_Progress(steps, training.progress), *self._callbacks()])


class _Reinforcement(NetworkAgent, TrainedBySB3):
    settings: ReinforcementSettings

    @abstractmethod
    def _algorithm(self, venv: VecEnv, **common: Any) -> BaseAlgorithm: ...

    @abstractmethod
    def _actor(self, model: Any) -> nn.Module:
        """The layers from normalised features to the mean action."""

    def _steps_per_round(self) -> int:
        return self.settings.envs

    def fit(self, training: Training) -> None:
        self.train(training)

    def train(self, training: Training) -> tuple[BaseAlgorithm, VecNormalize]:
        """Run SB3, and keep only its actor's weights: SB3's own files unpickle when loaded."""
        settings = self.settings
        # SB3 finishes the round that it is in, so ask for whole rounds.
        steps = int(settings.budget_share * training.budget.steps)
        steps -= steps % self._steps_per_round()
        growth = settings.penalty_growth ** (settings.envs / steps)
        envs = self._wrap(training.envs(settings.envs))
        penalised = CostPenalty(envs, settings.cost_penalty, growth)
        stacked = Viewed(penalised, self.history(settings.envs))
        venv = VecNormalize(SB3Env(stacked), clip_obs=FEATURE_LIMIT, gamma=settings.discount)
        with one_thread():
            model = self._algorithm(
                venv,
                learning_rate=LinearSchedule(settings.learning_rate, 0.0, 1.0),
                gamma=settings.discount,
                batch_size=settings.batch_size,
                seed=self.problem.seed,
                device="cpu",
            )
            self._learn(model, steps, training)

        trained = self._actor(model).parameters()
        for ours, theirs in zip(self.network.parameters(), trained, strict=True):
            ours.data.copy_(theirs.data)
        statistics: Any = venv.obs_rms
        self.network.normalise_by(statistics.mean, statistics.var)
        return model, venv


class PPO(_Reinforcement):
    TUNED_AS = "ppo"
    settings: PPOSettings
    ACTIVATION = nn.Tanh

    def _steps_per_round(self) -> int:
        return self.settings.envs * self.settings.rollout_steps

    def _algorithm(self, venv: VecEnv, **common: Any) -> BaseAlgorithm:
        settings = self.settings
        return sb3.PPO(
            "MlpPolicy",
            venv,
            n_steps=settings.rollout_steps,
            n_epochs=settings.epochs,
            gae_lambda=settings.gae_lambda,
            policy_kwargs={
                "net_arch": {"pi": [*settings.hidden], "vf": critic_for(settings.hidden)},
                "log_std_init": settings.log_std,
            },
            **common,
        )

    def _actor(self, model: Any) -> nn.Module:
        return nn.Sequential(model.policy.mlp_extractor.policy_net, model.policy.action_net)


class SAC(_Reinforcement):
    TUNED_AS = "sac"
    settings: SACSettings
    OUTPUT = nn.Tanh

    def _algorithm(self, venv: VecEnv, **common: Any) -> BaseAlgorithm:
        settings = self.settings
        return sb3.SAC(
            "MlpPolicy",
            venv,
            learning_starts=2_000,
            gradient_steps=settings.updates,
            ent_coef=settings.entropy,
            policy_kwargs={"net_arch": list(settings.hidden)},
            **common,
        )

    def _actor(self, model: Any) -> nn.Module:
        return nn.Sequential(model.actor.latent_pi, model.actor.mu)
