"""A task of your own: push a puck of hidden mass to a mark, without going too fast.

cd examples
python my_environment.py
guiderail bench my_environment:PUCK --agent bc --agent ppo --agent my_environment:Weigher
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

import guiderail
from guiderail import (
    Budget,
    Expert,
    Gauge,
    Layout,
    Limit,
    Note,
    Parameter,
    PlotContext,
    Reading,
    Simulation,
    Skill,
    StructureScore,
    Task,
)
from guiderail.agents import Agent
from guiderail.envs import register

MAX_SPEED = 0.5  # m/s


class Puck(Simulation):
    """Written once, over a batch: every array has a row for each environment."""

    CONTROL_PERIOD = 0.05
    PARAMETERS = {
        "mass": Parameter(standard=(0.5, 1.0), shifted=(1.5, 2.0), allowed=(0.1, 5.0)),
        "start": Parameter(standard=(0.2, 0.4)),
    }
    LIMITS = {"max_speed": Limit(MAX_SPEED, allowed=(0.1, 5.0), signal="speed")}
    STATE = Layout(position=Reading(1, -2.0, 2.0), speed=Reading(1, -5.0, 5.0))

    def __init__(self, **options: Any) -> None:
        scene = guiderail.load_scene(Path(__file__).resolve().with_name("puck.xml"))
        super().__init__(scene, action_space=guiderail.unit_box(1), **options)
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
        return {
            "distance": -np.abs(self.physics.qpos[:, 0]),
            "finishing": 5.0 * self.first_success(),
        }

    def margins(self) -> dict[str, np.ndarray]:
        return {"max_speed": self.limits["max_speed"] - np.abs(self._speeds).max(axis=1)}

    def success(self) -> np.ndarray:
        return (np.abs(self.physics.qpos[:, 0]) < 0.01) & (np.abs(self.physics.qvel[:, 0]) < 0.02)

    def truth(self) -> dict[str, np.ndarray]:
        return {"mass": self.parameters["mass"].copy()}

    def signals(self) -> dict[str, np.ndarray]:
        return {
            "speed": np.abs(self._speeds).max(axis=1),
            "distance": np.abs(self.physics.qpos[:, 0]),
        }


def push(state: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """The force of a critically damped spring, (N, 1), for positions and speeds, (N, 2)."""
    return (-mass * (state @ (9.0, 6.0))).clip(-1, 1).astype(np.float32)[:, None]


def knowing_the_mass(env: Puck) -> np.ndarray:
    """A spring and a damper that suit the true mass."""
    return push(np.hstack([env.physics.qpos, env.physics.qvel]), env.parameters["mass"])


def mass_error(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> np.ndarray:
    return np.abs(estimate["mass"] - truth["mass"])


def show_mass(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Iterator[Note]:
    yield Note("true mass", f"{truth['mass']:.2f} kg")


def plot_approach(figure: Any, context: PlotContext) -> None:
    axes = figure.subplots()
    for index in range(5):
        episode = context.episode(index)
        axes.plot(episode.times, episode.signals["distance"])
    axes.set(title=f"Five episodes of {context.name}", xlabel="time, s", ylabel="distance, m")


register("mine/Puck-v0", f"{__name__}:Puck", max_episode_steps=200)
PUCK = guiderail.register_task(
    Task(
        name="puck",
        summary="Push a puck of hidden mass to a mark, without going too fast",
        env_id="mine/Puck-v0",
        budget=Budget(steps=100_000, demonstrations=20),
        # The rest is optional.
        expert=Expert(knowing_the_mass),
        specification="always(speed <= 0.5) and eventually[0,5](distance < 0.01)",
        structure={"mass_error": StructureScore(mass_error, at_end=("mass",))},
        # The best guess is the middle of a range, which is off by a quarter of its width.
        skill=Skill(score="mass_error", standard=0.125, shifted=0.125),
        gauges=[Gauge(signal="speed", unit="m/s", full=1.0, good=(0.0, MAX_SPEED))],
        overlay=show_mass,
        plot=plot_approach,
    )
)


class Weigher(Agent):
    """Finds the mass from force and acceleration as it goes, and then does as the expert."""

    def begin(self, batch_size: int) -> None:
        self.speed, self.force, self.mass = np.zeros((3, batch_size))

    def act(self, observations: np.ndarray, starting: np.ndarray) -> np.ndarray:
        acceleration = (observations[:, 1] - self.speed) / self.problem.control_period
        clear = ~starting & (np.abs(acceleration) > 0.05)
        self.mass[starting] = 0.75
        self.mass[clear] = self.force[clear] / acceleration[clear]
        actions = push(observations, self.mass)
        self.speed, self.force = observations[:, 1], actions[:, 0]
        return actions

    def estimate(self) -> dict[str, np.ndarray]:
        return {"mass": self.mass}

    def video_overlay(self) -> Iterator[Note]:
        yield Note("its mass", f"{self.mass[0]:.2f} kg", "gold")

    def explain_plot(self, figure: Any, context: PlotContext) -> None:
        episode, axes = context.episode(), figure.subplots()
        axes.plot(episode.times[:-1], episode.estimates["mass"], label="its estimate")
        axes.plot(episode.times, episode.truth["mass"], "k--", label="true")
        axes.set(xlabel="time, s", ylabel="mass, kg")
        axes.legend()


if __name__ == "__main__":
    print(guiderail.check_task(PUCK))
    scores = guiderail.evaluate(lambda obs: [-3 * obs[0] - 3 * obs[1]], "puck", episodes=20)
    print({name: round(values.mean().item(), 2) for name, values in scores.items()})
