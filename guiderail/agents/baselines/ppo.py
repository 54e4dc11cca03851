"""Stable-Baselines3's PPO, from states or from pixels."""

import math
from typing import Any

import stable_baselines3 as sb3
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv
from torch import nn

from guiderail.agents.baselines.reinforcement import FromPixels, FromStates, ReinforcementSettings
from guiderail.agents.baselines.visual import VisualSettings
from guiderail.agents.core.training import Training
from guiderail.agents.nn.torch_settings import one_thread


def critic_for(hidden: tuple[int, ...]) -> list[int]:
    """The policy's hidden layers, or some if it has none: a linear policy's value is not linear."""
    return list(hidden or (64, 64))


class PPOSettings(ReinforcementSettings):
    rollout_steps: int = 64
    epochs: int = 10
    gae_lambda: float = 0.95
    log_std: float = 0.0


class PPO(FromStates):
    TUNED_AS = "ppo"
    settings: PPOSettings
    ACTIVATION = nn.Tanh

    @staticmethod
    def _least_steps(settings: Any) -> int:
        return int(4 * settings.rollout_steps)

    def _rollout_steps(self) -> int:
        return self.settings.rollout_steps

    def _algorithm(self, venv: VecEnv, **common: Any) -> BaseAlgorithm:
        settings = self.settings
        return sb3.PPO(
            "MlpPolicy",
            venv,
            n_steps=settings.rollout_steps,
            batch_size=math.gcd(settings.batch_size, venv.num_envs * settings.rollout_steps),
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


class VisualPPOSettings(VisualSettings):
    envs: int = 32
    rollout_steps: int = 32
    epochs: int = 3
    discount: float = 0.99
    gae_lambda: float = 0.9
    log_std: float = -1.0
    entropy: float = 0.0
    cost_penalty: float = 0.0


class VisualPPO(FromPixels):
    TUNED_AS = "ppo"
    settings: VisualPPOSettings
    ACTIVATION = nn.Tanh

    @staticmethod
    def _least_steps(settings: Any) -> int:
        return int(4 * settings.rollout_steps)

    def fit(self, training: Training) -> None:
        self.train(training)

    def train(self, training: Training) -> sb3.PPO:
        settings, budget = self.settings, training.budget.steps
        count = min(settings.envs, budget // (4 * settings.rollout_steps))
        with one_thread():
            venv, steps = self._training_env(training, count)
            model = sb3.PPO(
                "MultiInputPolicy",
                venv,
                LinearSchedule(settings.learning_rate, 0.0, 1.0),
                n_steps=settings.rollout_steps,
                batch_size=math.gcd(settings.batch_size, count * settings.rollout_steps),
                n_epochs=settings.epochs,
                gamma=settings.discount,
                gae_lambda=settings.gae_lambda,
                ent_coef=settings.entropy,
                policy_kwargs={
                    "features_extractor_class": lambda space: self.extractor,
                    "net_arch": {"pi": [*settings.hidden], "vf": critic_for(settings.hidden)},
                    "log_std_init": settings.log_std,
                    "ortho_init": False,  # it would overwrite the encoder's
                },
                seed=self.problem.seed,
                device="cpu",
            )
            policy: Any = model.policy
            policy.action_net.weight.data *= 0.01
            self._learn(model, steps - steps % (count * settings.rollout_steps), training)
        actor = nn.Sequential(*policy.mlp_extractor.policy_net, policy.action_net)
        self.head.load_state_dict(actor.state_dict())
        return model
