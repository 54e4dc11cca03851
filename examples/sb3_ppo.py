"""Train Stable-Baselines3's PPO on the pendulum, and score it as the leaderboard would.

python examples/sb3_ppo.py [STEPS]
"""

import sys

from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import guiderail

ENV_ID = "guiderail/Pendulum-v0"


def main(steps: int = 500_000) -> None:
    venv = VecNormalize(guiderail.make_sb3_env(ENV_ID, num_envs=64, seed=0), gamma=0.95)
    model = PPO("MlpPolicy", venv, 2e-3, n_steps=64, batch_size=512, n_epochs=4, gamma=0.95, seed=0)
    model.learn(steps, callback=guiderail.make_sb3_callback())  # logs cost and safe success
    scores = guiderail.evaluate(model, ENV_ID)  # which applies the model's VecNormalize
    print({name: round(values.mean().item(), 2) for name, values in scores.items()})


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
