"""What Stable-Baselines3's algorithms share here: they learn the reward less a penalty on cost."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv, VecNormalize
from torch import nn

from guiderail.agents.baselines.history import FrameStack
from guiderail.agents.baselines.network import (
    FEATURE_LIMIT,
    NetworkAgent,
    NetworkSettings,
)
from guiderail.agents.baselines.visual import VisualAgent
from guiderail.agents.core.agent import Agent
from guiderail.agents.core.training import Training, Use
from guiderail.agents.nn.torch_settings import one_thread
from guiderail.arrays import Array
from guiderail.envs.core.sb3 import SB3Env
from guiderail.tasks.core.task import Task

_LOOKING = 16  # steps at random, from which the background is taken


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

    @classmethod
    def check_suits(cls, task: Task) -> None:
        if task.budget.steps < (least := cls._least_steps(cls.default_settings(task.name))):
            raise ValueError(
                f"it needs a budget of at least {least:,} steps, and {task.name} has "
                f"{task.budget.steps:,}"
            )

    @staticmethod
    @abstractmethod
    def _least_steps(settings: Any) -> int:
        """With fewer it would learn nothing."""

    def _wrap(self, envs: gym.vector.VectorEnv) -> gym.vector.VectorEnv:
        """What stands between the policy and the environments."""
        return envs

    def _callbacks(self) -> list[BaseCallback]:
        return []

    def _learn(self, model: BaseAlgorithm, steps: int, training: Training) -> None:
        model.set_logger(Logger(folder=None, output_formats=[]))
        model.learn(steps, callback=[_Progress(steps, training.progress), *self._callbacks()])


class FromStates(NetworkAgent, TrainedBySB3):
    settings: ReinforcementSettings

    @abstractmethod
    def _algorithm(self, venv: VecEnv, **common: Any) -> BaseAlgorithm: ...

    @abstractmethod
    def _actor(self, model: Any) -> nn.Module:
        """The layers from normalised features to the mean action."""

    def _rollout_steps(self) -> int:
        """Of each environment, between two updates."""
        return 1

    def fit(self, training: Training) -> None:
        self.train(training)

    def train(self, training: Training) -> tuple[BaseAlgorithm, VecNormalize]:
        """Run SB3, and keep only its actor's weights: SB3's own files unpickle when loaded."""
        settings = self.settings
        # SB3 finishes the round that it is in, so ask for whole rounds.
        steps, length = int(settings.budget_share * training.budget.steps), self._rollout_steps()
        count = settings.envs if steps >= settings.envs * length else max(steps // (4 * length), 1)
        steps -= steps % (count * length)
        growth = settings.penalty_growth ** (count / steps)
        envs = self._wrap(training.envs(count))
        penalised = CostPenalty(envs, settings.cost_penalty, growth)
        stacked = FrameStack(penalised, self.history(count))
        venv = VecNormalize(SB3Env(stacked), clip_obs=FEATURE_LIMIT, gamma=settings.discount)
        with one_thread():
            model = self._algorithm(
                venv,
                learning_rate=LinearSchedule(settings.learning_rate, 0.0, 1.0),
                gamma=settings.discount,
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


class FromPixels(VisualAgent, TrainedBySB3):
    def _training_env(self, training: Training, count: int) -> tuple[VecEnv, int]:
        """With the steps that are left once the encoder has taken its background from them."""
        settings: Any = self.settings
        penalised = CostPenalty(self._wrap(training.envs(count)), settings.cost_penalty)
        envs = FrameStack(penalised, self.frames(count))
        envs.reset()
        envs.action_space.seed(self.problem.seed)
        seen = [envs.step(envs.action_space.sample())[0]["frames"] for _ in range(_LOOKING)]
        self.extractor.adapt(torch.tensor(np.concatenate(seen)))
        venv = VecNormalize(SB3Env(envs), norm_obs=False, gamma=settings.discount)
        return venv, training.budget.steps - count * _LOOKING
