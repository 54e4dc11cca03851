"""Perceptor gradients (Penkov and Ramamoorthy, ICLR 2019).

The program is fixed, so it drops out of the policy gradient, and needs none of its own:

    ∇J = E Σₜ ∇log ψ(σₜ | sₜ)·(Rₜ − b(sₜ))
"""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Literal

import torch
from gymnasium.vector import VectorEnv
from pydantic import BaseModel, Field
from torch import nn

from guiderail.agents.nn.torch_settings import seeded
from guiderail.agents.perceptors.autoencoding import AutoencodingPerceptor
from guiderail.agents.perceptors.collecting import Collector, Rollout
from guiderail.agents.perceptors.critic import Critic
from guiderail.agents.perceptors.losses import Loss
from guiderail.agents.perceptors.perceptor import Perceptor, spaces_of
from guiderail.agents.perceptors.policy import ProgramPolicy
from guiderail.agents.perceptors.program import Program

_CLIP = 0.2


class Update(BaseModel, frozen=True, extra="forbid"):
    """How a rollout of experience changes the weights."""

    method: Literal["clipped", "reinforce"] = "clipped"
    """"reinforce" is the talk's: whole returns less a baseline, and each step used once."""
    length: int = Field(default=32, ge=2)
    """Steps of each environment in a rollout."""
    epochs: int = Field(default=3, ge=1)
    batches: int = Field(default=8, ge=1)
    """Into which the environments are divided."""
    learning_rate: float = Field(default=2e-3, gt=0)
    """Adam's at the start; it falls to zero."""
    discount: float = Field(default=0.9, ge=0, le=1)
    gae_lambda: float = Field(default=0.8, ge=0, le=1)
    entropy: float = Field(default=0.03, ge=0)
    """The weight of a bonus that keeps symbols from settling early; it falls to zero."""
    reward_weight: float = Field(default=1.0, ge=0)
    """Of the policy gradient, beside the other losses."""


def train(
    perceptor: Perceptor,
    program: Program,
    envs: VectorEnv,
    steps: int,
    *,
    update: Update | None = None,
    losses: Sequence[Loss] = (),
    seed: int = 0,
    progress: Callable[[float], None] = lambda _: None,
) -> list[tuple[int, float]]:
    """Train a perceptor in place, for at most `steps` steps of all the environments together.

    Returns pairs of steps and the mean return of the episodes that ended since the pair before.
    """
    update = update or Update()
    if not isinstance(envs, VectorEnv):
        raise ValueError("training needs a vector environment, such as gym.make_vec(id, 32)")
    if spaces_of(envs) != (perceptor.observation_space, perceptor.action_space):
        raise ValueError("the perceptor was made for an environment with other spaces")
    each_round = envs.num_envs * update.length
    if (rounds := steps // each_round) < 2:
        raise ValueError(f"steps must allow two rollouts, {2 * each_round:,}; got {steps:,}")

    curve = []
    with seeded(seed):
        collector = Collector(ProgramPolicy(perceptor, program), envs, seed)
        first = collector.collect(update.length)
        if not perceptor.adapted:
            perceptor.adapt(first.sequence)
        learner = _Learner(perceptor, update, losses)
        for done in range(1, rounds):
            learner.learn(collector.collect(update.length), remaining=1 - done / rounds)
            if collector.returns:
                curve.append(((done + 1) * each_round, fmean(collector.returns)))
                collector.returns.clear()
            progress((done + 1) / rounds)
    return curve


class _Learner:
    def __init__(self, perceptor: Perceptor, update: Update, losses: Sequence[Loss]) -> None:
        if update.method == "reinforce":
            update = update.model_copy(update={"epochs": 1, "batches": 1, "gae_lambda": 1.0})
        self._perceptor, self._update, self._losses = perceptor, update, losses
        self._critic = Critic(perceptor, update.discount, update.gae_lambda)
        self._weights = perceptor.own_parameters()
        self._optimiser = torch.optim.Adam(self._weights, fused=True)

    def learn(self, rollout: Rollout, remaining: float) -> None:
        perceptor, update = self._perceptor, self._update
        with torch.no_grad():
            inputs = perceptor.inputs(rollout.sequence)
            before = perceptor.symbols(perceptor(inputs)).log_prob(rollout.symbols).sum(dim=2)
            below = perceptor.read_below(rollout.sequence)
        advantages = self._critic.advantages(inputs, rollout)

        self._optimiser.param_groups[0]["lr"] = update.learning_rate * remaining
        for _ in range(update.epochs):
            for rows in torch.randperm(len(advantages)).chunk(update.batches):
                part = rollout.rows(rows)
                outputs = perceptor(perceptor.inputs(part.sequence))
                belief = perceptor.symbols(outputs)
                # The ratio starts at one, where its gradient is ∇log ψ and the clip does nothing.
                ratio = (belief.log_prob(part.symbols).sum(dim=2) - before[rows]).exp()
                clipped = ratio.clamp(1 - _CLIP, 1 + _CLIP)
                objective = torch.minimum(ratio * advantages[rows], clipped * advantages[rows])
                objective = objective + update.entropy * remaining * belief.entropy().sum(dim=2)
                loss = -update.reward_weight * objective.mean()
                loss += sum(each(perceptor, part, outputs) for each in self._losses)
                if isinstance(perceptor, AutoencodingPerceptor):
                    known = [symbols[rows] for symbols in below]
                    loss += perceptor.reconstruction_loss(part.sequence, outputs, known)
                self._optimiser.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(self._weights, 1.0)
                self._optimiser.step()
