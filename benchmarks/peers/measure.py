"""Prints one peer's rate a second. Runs in the peers' own environment: see `make speed`."""

import os
import sys
import time
from collections.abc import Callable
from itertools import cycle

import numpy as np


def robosuite_wipe() -> Callable[[], object]:
    """State observations at 20 Hz, with its default Panda and controller. Resets are not timed."""
    import robosuite

    env = robosuite.make(
        "Wipe",
        robots="Panda",
        has_renderer=False,
        has_offscreen_renderer=False,
        use_camera_obs=False,
        control_freq=20,
        ignore_done=True,
    )
    env.reset()
    rng = np.random.default_rng(0)
    return lambda: env.step(rng.uniform(-0.3, 0.3, env.action_dim))


def gymnasium_frames() -> Callable[[], object]:
    """64×64 frames of its simplest scene, which is its fastest."""
    import gymnasium as gym

    env = gym.make("InvertedPendulum-v5", render_mode="rgb_array", width=64, height=64)
    env.reset()
    return env.render


def envpool_cartpole(batch: str, threads: str) -> Callable[[], object]:
    import envpool

    envs = envpool.make_gymnasium(
        "CartpoleBalance-v1", num_envs=int(batch), num_threads=int(threads)
    )
    envs.reset()
    return stepping(envs.step, (int(batch), 1), envs.action_space.dtype)


def stepping(
    step: Callable, shape: tuple[int, ...], dtype: type = np.float32
) -> Callable[[], object]:
    """One step under random actions, which are drawn beforehand."""
    actions = cycle(np.random.default_rng(0).uniform(-1, 1, (1000, *shape)).astype(dtype))
    return lambda: step(next(actions))


def rate(work: Callable[[], object], seconds: float = 2) -> float:
    for _ in range(20):
        work()
    count, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds:
        work()
        count += 1
    return count / elapsed


if __name__ == "__main__":
    peers: dict[str, Callable] = {
        "robosuite": robosuite_wipe,
        "gymnasium-frames": gymnasium_frames,
        "envpool": envpool_cartpole,
    }
    print(rate(peers[sys.argv[1]](*sys.argv[2:])), flush=True)
    os._exit(0)  # the peers' OpenGL contexts raise while the interpreter shuts down
