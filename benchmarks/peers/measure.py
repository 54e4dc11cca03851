"""Prints one peer's rate a second. Runs in the peers' own environment: see `make speed`."""

import os
import sys
import time
from collections.abc import Callable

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


if __name__ == "__main__":
    work = {"robosuite": robosuite_wipe, "gymnasium-frames": gymnasium_frames}[sys.argv[1]]()
    for _ in range(20):
        work()
    count, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < 3:
        work()
        count += 1
    print(count / elapsed, flush=True)
    os._exit(0)  # the peers' OpenGL contexts raise while the interpreter shuts down
