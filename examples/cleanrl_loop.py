"""PPO on the pendulum in one file, as a loop over `gym.make_vec`.

python examples/cleanrl_loop.py [STEPS]
"""

import sys

import gymnasium as gym
import numpy as np
import torch
from torch import nn

import guiderail

ENV_ID, ENVS, LENGTH = "guiderail/Pendulum-v0", 64, 64
DISCOUNT, TRACE, CLIP, COST_PENALTY = 0.95, 0.9, 0.2, 2.0


def network(inputs: int, outputs: int) -> nn.Module:
    hidden = (nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh())
    return nn.Sequential(*hidden, nn.Linear(64, outputs))


def main(steps: int = 600_000) -> None:
    torch.manual_seed(0)
    envs = gym.make_vec(ENV_ID, ENVS, autoreset_mode="SameStep")
    [inputs], [outputs] = envs.single_observation_space.shape, envs.single_action_space.shape
    actor, critic = network(inputs, outputs), network(inputs, 1)
    log_std = nn.Parameter(torch.zeros(outputs))
    optimiser = torch.optim.Adam([*actor.parameters(), *critic.parameters(), log_std], 2e-3)

    def policy(seen: torch.Tensor) -> torch.distributions.Distribution:
        return torch.distributions.Independent(
            torch.distributions.Normal(actor(seen), log_std.exp()), 1
        )

    obs, _ = envs.reset(seed=0)
    for _ in range(steps // (ENVS * LENGTH)):
        rollout = []
        with torch.no_grad():
            for _ in range(LENGTH):
                seen = torch.tensor(obs)
                action = policy(seen).sample()
                obs, reward, terminated, truncated, info = envs.step(action.numpy())
                # Where an episode ended, `obs` and `info` already belong to the next one.
                ended, after, cost = terminated | truncated, obs.copy(), info["cost"]
                if ended.any():
                    after[ended] = np.stack(info["final_obs"][ended])
                    cost = np.where(ended, info["final_info"]["cost"], cost)
                future = critic(torch.tensor(after))[:, 0] * torch.tensor(~terminated)
                target = torch.tensor(reward - COST_PENALTY * cost).float() / 20 + DISCOUNT * future
                rollout.append((seen, action, target, torch.tensor(ended)))
            seen, action, target, ended = map(torch.stack, zip(*rollout, strict=True))
            value, before = critic(seen)[..., 0], policy(seen).log_prob(action)
            advantage = target - value
            for t in reversed(range(LENGTH - 1)):
                advantage[t] += DISCOUNT * TRACE * ~ended[t] * advantage[t + 1]
            worth, advantage = value + advantage, (advantage - advantage.mean()) / advantage.std()

        for _ in range(4):
            for t in torch.randperm(LENGTH).split(8):
                ratio = (policy(seen[t]).log_prob(action[t]) - before[t]).exp()
                gain = torch.min(
                    ratio * advantage[t], ratio.clamp(1 - CLIP, 1 + CLIP) * advantage[t]
                )
                optimiser.zero_grad()
                ((critic(seen[t])[..., 0] - worth[t]).square() - gain).mean().backward()
                optimiser.step()

    scores = guiderail.evaluate(lambda obs: actor(torch.tensor(obs)).detach(), ENV_ID, episodes=20)
    print({name: round(values.mean().item(), 2) for name, values in scores.items()})


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
