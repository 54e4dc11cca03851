"""Stable-Baselines3's PPO from pixels."""

import math
from typing import Any

import numpy as np
import stable_baselines3 as sb3
import torch
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from guiderail.agents.baselines.history import Viewed
from guiderail.agents.baselines.reinforcement import CostPenalty, TrainedBySB3, critic_for
from guiderail.agents.baselines.visual import VisualAgent, VisualSettings
from guiderail.agents.torch_settings import one_thread
from guiderail.agents.training import Training
from guiderail.envs.core.sb3 import SB3Env

_LOOKING = 16  # steps at random, from which the background is taken


class VisualPPOSettings(VisualSettings):
    envs: int = 32
    rollout_steps: int = 32
    epochs: int = 3
    discount: float = 0.99
    gae_lambda: float = 0.9
    log_std: float = -1.0
    entropy: float = 0.0
    cost_penalty: float = 0.0


class VisualPPO(VisualAgent, TrainedBySB3):
    TUNED_AS = "ppo"
    settings: VisualPPOSettings
    ACTIVATION = nn.Tanh

    def fit(self, training: Training) -> None:
        self.train(training)

    def train(self, training: Training) -> sb3.PPO:
        settings, budget = self.settings, training.budget.steps
        count = min(settings.envs, budget // (4 * settings.rollout_steps))
        penalised = CostPenalty(self._wrap(training.envs(count)), settings.cost_penalty)
        envs = Viewed(penalised, self.frames(count))
        envs.reset()
        envs.action_space.seed(self.problem.seed)
        seen = [envs.step(envs.action_space.sample())[0]["frames"] for _ in range(_LOOKING)]
        steps = budget - count * _LOOKING
        with one_thread():
            self.sight.adapt(torch.tensor(np.concatenate(seen)))
            model = sb3.PPO(
                "MultiInputPolicy",
                VecNormalize(SB3Env(envs), norm_obs=False, gamma=settings.discount),
                LinearSchedule(settings.learning_rate, 0.0, 1.0),
                n_steps=settings.rollout_steps,
                batch_size=math.gcd(settings.batch_size, count * settings.rollout_steps),
                n_epochs=settings.epochs,
                gamma=settings.discount,
                gae_lambda=settings.gae_lambda,
                ent_coef=settings.entropy,
                policy_kwargs={
                    "features_extractor_class": lambda space: self.sight,
                    "net_arch": {"pi": [*settings.hidden], "vf": critic_for(settings.hidden)},
                    "log_std_init": settings.log_std,
                    "ortho_init": False,  # it would overwrite the eye's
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
