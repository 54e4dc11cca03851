"""Stable-Baselines3's SAC, from states or from pixels."""

from copy import deepcopy
from typing import Any

import stable_baselines3 as sb3
from gymnasium.spaces import flatdim
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv
from torch import nn

from guiderail.agents.baselines.reinforcement import FromPixels, FromStates, ReinforcementSettings
from guiderail.agents.baselines.visual import VisualSettings
from guiderail.agents.core.training import Training
from guiderail.agents.nn.torch_settings import one_thread

_RANDOM_STEPS = 2_000  # before the first update
_REPLAY_BYTES = 1_000_000_000  # of images


class SACSettings(ReinforcementSettings):
    updates: int = 1
    """Gradient steps per step of all the environments."""
    entropy: str | float = "auto"


class SAC(FromStates):
    TUNED_AS = "sac"
    settings: SACSettings
    OUTPUT = nn.Tanh

    @staticmethod
    def _least_steps(settings: Any) -> int:
        return int(2 * _RANDOM_STEPS / settings.budget_share)

    def _algorithm(self, venv: VecEnv, **common: Any) -> BaseAlgorithm:
        settings = self.settings
        return sb3.SAC(
            "MlpPolicy",
            venv,
            learning_starts=_RANDOM_STEPS,
            batch_size=settings.batch_size,
            gradient_steps=settings.updates,
            ent_coef=settings.entropy,
            policy_kwargs={"net_arch": list(settings.hidden)},
            **common,
        )

    def _actor(self, model: Any) -> nn.Module:
        return nn.Sequential(model.actor.latent_pi, model.actor.mu)


class VisualSACSettings(VisualSettings):
    envs: int = 16
    discount: float = 0.99
    updates: int = 1
    entropy: str | float = "auto"
    cost_penalty: float = 0.0


class VisualSAC(FromPixels):
    """The actor and the critics each train an encoder of their own."""

    TUNED_AS = "sac"
    settings: VisualSACSettings
    OUTPUT = nn.Tanh

    @staticmethod
    def _least_steps(settings: Any) -> int:
        return 2 * _RANDOM_STEPS

    def fit(self, training: Training) -> None:
        self.train(training)

    def train(self, training: Training) -> sb3.SAC:
        settings = self.settings
        count = min(settings.envs, training.budget.steps // 64)
        with one_thread():
            venv, steps = self._training_env(training, count)
            model = sb3.SAC(
                "MultiInputPolicy",
                venv,
                LinearSchedule(settings.learning_rate, 0.0, 1.0),
                buffer_size=min(steps, _REPLAY_BYTES // (2 * flatdim(venv.observation_space))),
                learning_starts=_RANDOM_STEPS,
                batch_size=settings.batch_size,
                gamma=settings.discount,
                gradient_steps=settings.updates,
                ent_coef=settings.entropy,
                policy_kwargs={
                    "features_extractor_class": lambda space: deepcopy(self.extractor),
                    "net_arch": list(settings.hidden),
                },
                seed=self.problem.seed,
                device="cpu",
            )
            self._learn(model, steps - steps % count, training)
        actor = model.actor
        self.extractor.load_state_dict(actor.features_extractor.state_dict())
        self.head.load_state_dict(nn.Sequential(*actor.latent_pi, actor.mu).state_dict())
        return model
