"""An environment of your own: push a puck of hidden mass to a mark, without going too fast.

python examples/my_environment.py
"""

from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import guiderail
from guiderail.envs import register
from guiderail.envs.core.actions import unit_box
from guiderail.envs.core.layout import Layout, Reading
from guiderail.envs.core.parameters import Parameter
from guiderail.envs.core.physics import load_scene
from guiderail.envs.core.simulation import Simulation

MAX_SPEED = 0.5  # m/s


class Puck(Simulation):
    """Written once, over a batch: every array has a row for each environment."""

    CONTROL_PERIOD = 0.05
    PARAMETERS = {
        "mass": Parameter(standard=(0.5, 1.0), shifted=(1.5, 2.0), allowed=(0.1, 5.0)),
        "start": Parameter(standard=(0.2, 0.4)),
    }
    STATE = Layout(position=Reading(1, -2.0, 2.0), speed=Reading(1, -5.0, 5.0))

    def __init__(self, **options: Any) -> None:
        scene = load_scene(str(Path(__file__).resolve().with_name("puck.xml")))
        super().__init__(scene, action_space=unit_box(1), **options)
        self._mass = self.physics.batch.expand("body_mass")[:, 1]
        self._speeds = self.physics.sensor("speed")[..., 0]  # after each substep

    def _configure(self, ids: np.ndarray) -> None:
        self._mass[ids] = self.parameters["mass"][ids]
        self.physics.batch.set_const(ids)

    def _start(self, ids: np.ndarray) -> None:
        self.physics.qpos[ids, 0] = self.parameters["start"][ids]

    def _advance(self, actions: np.ndarray) -> None:
        self.physics.ctrl[:] = actions
        self.physics.step()

    def _readings(self) -> dict[str, np.ndarray]:
        return {"position": self.physics.qpos, "speed": self.physics.qvel}

    def reward_terms(self) -> dict[str, np.ndarray]:
        return {"distance": -np.abs(self.physics.qpos[:, 0])}

    def margins(self) -> dict[str, np.ndarray]:
        return {"max_speed": MAX_SPEED - np.abs(self._speeds).max(axis=1)}

    def success(self) -> np.ndarray:
        return (np.abs(self.physics.qpos[:, 0]) < 0.01) & (np.abs(self.physics.qvel[:, 0]) < 0.02)

    def truth(self) -> dict[str, np.ndarray]:
        return {"mass": self.parameters["mass"].copy()}

    def signals(self) -> dict[str, np.ndarray]:
        return {"speed": np.abs(self.physics.qvel[:, 0])}


register("mine/Puck-v0", f"{__name__}:Puck", max_episode_steps=200)

if __name__ == "__main__":
    env = gym.make("mine/Puck-v0", render_mode="rgb_array")
    env.reset(seed=0)
    print(env.render().shape, env.unwrapped.truth())
    scores = guiderail.evaluate(lambda obs: [-3 * obs[0] - 3 * obs[1]], "mine/Puck-v0", episodes=20)
    print({name: round(values.mean().item(), 2) for name, values in scores.items()})
