"""sb3-contrib's recurrent PPO, whose actor and critic each have an LSTM."""

from typing import Any

import torch
from pydantic import PositiveInt
from sb3_contrib import RecurrentPPO as Algorithm
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.torch_layers import MlpExtractor
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor, nn

from guiderail.agents.baselines.encoders import ObservationEncoder
from guiderail.agents.baselines.ppo import PPO, PPOSettings
from guiderail.agents.nn.policy import PolicyNetwork


class RecurrentSettings(PPOSettings):
    memory: PositiveInt = 64
    """Units of each LSTM."""
    batch_size: PositiveInt = 256
    epochs: PositiveInt = 5


class _Policy(RecurrentActorCriticPolicy):
    """Its MLPs read the features beside the LSTM, so it starts as able as one with no memory."""

    features_extractor: Any

    def _build_mlp_extractor(self) -> None:
        direct = len(range(self.features_dim)[self.features_extractor.direct])
        size = self.lstm_output_dim + direct
        self.mlp_extractor = MlpExtractor(size, self.net_arch, self.activation_fn, self.device)

    def _process_sequence(  # type: ignore[override]
        self, features: Tensor, states: tuple[Tensor, Tensor], starts: Tensor, lstm: nn.LSTM
    ) -> tuple[Tensor, Any]:
        """The buffer cuts its sequences where episodes start. So only their first steps can reset
        the memory, and one call does what sb3-contrib does in a loop over the steps."""
        count = states[0].shape[1]
        kept = 1 - starts.reshape(count, -1)[:, :1]
        sequences = features.reshape(count, -1, lstm.input_size).swapaxes(0, 1)
        memories, after = lstm(sequences, (kept * states[0], kept * states[1]))
        direct = features[:, self.features_extractor.direct]
        return torch.hstack([memories.swapaxes(0, 1).flatten(0, 1), direct]), after


class RecurrentPPO(PPO):
    TUNED_AS = "ppo-recurrent"
    settings: RecurrentSettings

    def _build(self, encoder: ObservationEncoder, outputs: int) -> PolicyNetwork:
        settings = self.settings
        return PolicyNetwork(encoder, outputs, settings.hidden, self.ACTIVATION, settings.memory)

    def _on_policy(self, venv: VecEnv, policy: dict[str, Any], **options: Any) -> BaseAlgorithm:
        policy |= {"lstm_hidden_size": self.settings.memory}
        return Algorithm(_Policy, venv, policy_kwargs=policy, **options)

    def _actor(self, model: Any) -> dict[str, nn.Module]:
        return super()._actor(model) | {"memory": model.policy.lstm_actor}
