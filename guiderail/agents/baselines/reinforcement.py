"""What Stable-Baselines3's algorithms share here: they learn the reward less a penalty on cost."""

from abc import abstractmethod
from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import gymnasium as gym
import torch
from gymnasium.wrappers.vector import TransformAction
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import KVWriter, Logger
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv, VecNormalize
from torch import nn

from guiderail.agents.baselines.encoders import FEATURE_LIMIT, StateEncoder, joined
from guiderail.agents.baselines.history import FrameStack
from guiderail.agents.baselines.network import NetworkAgent, NetworkSettings
from guiderail.agents.core.training import Training, Use
from guiderail.agents.nn.torch_settings import one_thread, unchecked_distributions
from guiderail.arrays import Array, map_arrays
from guiderail.envs.core.sb3 import SB3Env
from guiderail.envs.core.wrapping import of_the_step
from guiderail.tasks.core.task import Task

_LOOKING = 16  # steps at random, from which an encoder of images takes its scale


class ReinforcementSettings(NetworkSettings):
    envs: PositiveInt = 16
    discount: float = Field(0.97, ge=0, le=1)
    cost_penalty: NonNegativeFloat = 0.1
    """Reward lost per broken limit and step, at the start."""
    penalty_growth: PositiveFloat = 1.0
    """The factor by which that grows over training. A high price at once teaches keeping away."""
    budget_share: float = Field(1.0, gt=0, le=1)
    """A slow learner stops early; its row shows the steps that it took."""


class CostPenalty(gym.vector.VectorWrapper):
    """Takes `weight` times the cost from the reward; the weight grows by `growth` each step."""

    def __init__(self, envs: gym.vector.VectorEnv, weight: float, growth: float = 1.0) -> None:
        super().__init__(envs)
        self.weight, self._growth = weight, growth

    def step(self, actions: Array) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        self.weight *= self._growth
        penalty = self.weight * of_the_step(info, "cost")
        return observations, rewards - penalty, terminated, truncated, info


class _Reporter(BaseCallback, KVWriter):
    """Passes SB3's progress and its figures on to the runner."""

    def __init__(self, steps: int, training: Training) -> None:
        super().__init__()
        self._steps, self._training = steps, training

    def _on_step(self) -> bool:
        self._training.progress(self.num_timesteps / self._steps)
        return True

    def write(self, key_values: Mapping[str, Any], key_excluded: Any, step: int = 0) -> None:
        self._training.log({k: float(v) for k, v in key_values.items() if k.startswith("train/")})


class ReinforcementAgent(NetworkAgent):
    """A variant changes `_wrap` or `_callbacks`."""

    uses = frozenset({Use.REWARD, Use.COST})
    settings: ReinforcementSettings

    @classmethod
    def check_suits(cls, task: Task) -> None:
        super().check_suits(task)
        settings: Any = cls.default_settings(task.name)
        if task.budget.steps < (least := int(cls._least_steps(settings) / settings.budget_share)):
            raise ValueError(
                f"it needs a budget of at least {least:,} steps, and {task.name} has "
                f"{task.budget.steps:,}"
            )

    @staticmethod
    @abstractmethod
    def _least_steps(settings: Any) -> int:
        """With fewer it would learn nothing."""

    @abstractmethod
    def _algorithm(
        self, venv: VecEnv, steps: int, policy: dict[str, Any], **common: Any
    ) -> BaseAlgorithm:
        """With these keywords for its policy, and for itself."""

    @abstractmethod
    def _actor(self, model: Any) -> dict[str, nn.Module]:
        """The trained counterpart of each part of `network`."""

    def _rollout_steps(self) -> int:
        """Of each environment, between two updates."""
        return 1

    def _wrap(self, envs: gym.vector.VectorEnv) -> gym.vector.VectorEnv:
        """What stands between the policy and the environments."""
        return envs

    def _callbacks(self, penalty: CostPenalty) -> list[BaseCallback]:
        return []

    def fit(self, training: Training) -> None:
        self.train(training)

    def train(self, training: Training) -> tuple[BaseAlgorithm, VecNormalize]:
        """Run SB3, and keep only its actor's weights: SB3's own files unpickle when loaded."""
        settings, encoder = self.settings, self.encoder
        with one_thread(), unchecked_distributions():
            venv, penalty, steps = self._environments(training)
            model = self._algorithm(
                venv,
                steps,
                {"features_extractor_class": lambda space: deepcopy(encoder)},
                learning_rate=LinearSchedule(settings.learning_rate, 0.0, 1.0),
                gamma=settings.discount,
                seed=self.problem.seed,
                device="cpu",
            )
            # An algorithm may draw all of its weights anew.
            self._actor(model)["encoder"].load_state_dict(encoder.state_dict())
            model.set_logger(Logger(None, [reporter := _Reporter(steps, training)]))
            model.learn(steps, callback=[reporter, *self._callbacks(penalty)])
        for name, part in self._actor(model).items():
            self.network.get_submodule(name).load_state_dict(part.state_dict())
        if isinstance(encoder, StateEncoder):
            statistics: Any = venv.obs_rms
            encoder.normalise_by(statistics.mean, statistics.var)
        return model, venv

    def _environments(self, training: Training) -> tuple[VecNormalize, CostPenalty, int]:
        """With the steps that are left for whole rollouts: SB3 finishes the one that it is in."""
        settings, states = self.settings, isinstance(self.encoder, StateEncoder)
        steps = int(settings.budget_share * training.budget.steps)
        length, looking = self._rollout_steps(), 0 if states else _LOOKING
        count = min(settings.envs, max(steps // (4 * max(length, looking)), 1))
        steps -= count * looking
        steps -= steps % (count * length)
        growth = settings.penalty_growth ** (count / max(steps, count))
        penalised = CostPenalty(self._wrap(training.envs(count)), settings.cost_penalty, growth)
        envs: gym.vector.VectorEnv = FrameStack(penalised, self.encoder.stacker(count))
        if (self.gain != 1).any():
            envs = TransformAction(envs, self.scaled)
        if looking:
            envs.reset()
            envs.action_space.seed(self.problem.seed)
            seen = joined([envs.step(envs.action_space.sample())[0] for _ in range(looking)])
            self.encoder.adapt(map_arrays(torch.from_numpy, seen))
        venv = VecNormalize(
            SB3Env(envs), norm_obs=states, clip_obs=FEATURE_LIMIT, gamma=settings.discount
        )
        return venv, penalised, steps
