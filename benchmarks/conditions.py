"""What conditions add to a step, as ratios in one run, on one thread.

python benchmarks/conditions.py
"""

import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from guiderail.envs.core.conditions import OPTIONS
from guiderail.envs.liquid.simulation import LiquidSimulation
from guiderail.tasks import TASKS

_ROUNDS, _SECONDS = 9, 0.05


def stepper(env_id: str, count: int, **options: Any) -> Callable[[], Any]:
    envs = gym.make_vec(env_id, count, threads=1, **options)
    envs.reset(seed=0)
    actions = np.zeros(envs.action_space.shape or (), envs.action_space.dtype)
    return lambda: envs.step(actions)


def best_times(*works: Callable[[], Any]) -> list[float]:
    """Seconds a call. They take turns, so that other load falls on all alike."""
    calls = 0
    for work in works:
        work()
    began = time.process_time()
    while time.process_time() < began + _SECONDS * len(works):
        calls += len([work() for work in works]) // len(works)
    times = np.zeros((_ROUNDS, len(works)))
    for row, column in np.ndindex(times.shape):
        began = time.process_time()
        for _ in range(calls):
            works[column]()
        times[row, column] = (time.process_time() - began) / calls
    return np.median(times, axis=0).tolist()


def unused() -> None:
    """With no condition, a step pays for one call that passes the observation on."""
    for env_id in ("guiderail/CartPole-v0", "guiderail/Pendulum-v0", "guiderail/Wipe-v0"):
        env = gym.make(env_id)
        env.reset(seed=0)
        simulation, action = env.get_wrapper_attr("simulation"), np.zeros(env.action_space.shape)
        core = env.unwrapped
        step, sense, observe = best_times(
            lambda: core.step(action),  # noqa: B023
            simulation.sense,
            simulation.observe,
        )
        print(f"{env_id}, one environment: unused conditions add {(sense - observe) / step:.1%}")


def presets() -> None:
    for task in (task for task in TASKS.values() if task.level == "hard"):
        options = dict(task.for_run(0).env_options)
        without = {name: None for name in OPTIONS if name != "parameters"} | {"action_delay": 0}
        simulation = gym.make(task.env_id).get_wrapper_attr("simulation")
        count = 4 if isinstance(simulation, LiquidSimulation) else 256
        hard, plain = best_times(
            stepper(task.env_id, count, **options), stepper(task.env_id, count, **options | without)
        )
        print(
            f"{task.name}, {count} environments: its conditions add {hard / plain - 1:.1%}",
            flush=True,
        )


if __name__ == "__main__":
    unused()
    presets()
