"""Wiping's speed and memory beside its peers, as ratios within one run: `make speed`.

Every rate is the median of several rounds, and the rounds alternate between the contestants, so
that a machine whose speed drifts treats them alike. Exits non-zero if a target is missed.
"""

import sys
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import gymnasium as gym
import typer
from comparing import CORES, PEER_SCRIPT, compare, printed_number, seconds, vector_and_bare

import guiderail

WIPE = "guiderail/Wipe-v0"
MEMORY = f"""
import gymnasium as gym, guiderail, psutil
envs = gym.make_vec("{WIPE}", 1024)
envs.reset(seed=0)
for _ in range(210):
    envs.step(envs.action_space.sample())
print(psutil.Process().memory_info().rss)
"""


def single() -> float:
    """Steps a second through `gym.make` and its wrappers, resets included."""
    env, episodes = gym.make(WIPE), guiderail.demonstrations(WIPE, 30)

    def replay() -> None:
        for episode in episodes:
            env.reset(seed=episode.seed)
            for action in episode.actions:
                env.step(action)

    return sum(map(len, episodes)) / seconds(replay)


def frames(threads: int) -> float:
    """Anti-aliased 64×64 pixel observations a second, posing the scene included."""
    envs: Any = gym.make_vec(WIPE, 256, threads=threads, obs_mode="pixels")
    envs.reset(seed=0)
    return 256 * 30 / sum(seconds(envs.simulation.observe) for _ in range(30))


def measure(peers_python: Path) -> dict[str, float]:
    peer = partial(printed_number, peers_python, PEER_SCRIPT, MUJOCO_GL="egl")
    rates = {"robosuite": peer("robosuite"), "single": single()}
    for name, threads in (("one", 1), ("all", CORES)):
        rates[f"vector/{name}"], rates[f"bare/{name}"] = vector_and_bare(
            WIPE, threads, "pair_friction"
        )
        rates[f"frames/{name}"] = frames(threads)
    return rates | {"gymnasium": peer("gymnasium-frames")}


def main(peers_python: Path, rounds: int = 5) -> None:
    measured = [measure(peers_python) for _ in range(rounds)]
    rate = {name: median(each[name] for each in measured) for name in measured[0]}
    default = f"{CORES} threads (default)"
    comparisons = [
        (f"256 environments, {default}", "vector/all", "bare Batch.step", "bare/all", 0.6),
        ("256 environments, 1 thread", "vector/one", "bare Batch.step", "bare/one", 0.6),
        (f"256 environments, {default}", "vector/all", "robosuite Wipe", "robosuite", 200),
        ("256 environments, 1 thread", "vector/one", "robosuite Wipe", "robosuite", None),
        ("one gym.make", "single", "robosuite Wipe", "robosuite", 40),
        (f"64×64 frames, {default}", "frames/all", "Gymnasium's renderer", "gymnasium", 15),
        ("64×64 frames, 1 thread", "frames/one", "Gymnasium's renderer", "gymnasium", None),
    ]
    met = compare(rate, comparisons)
    megabytes = printed_number(sys.executable, "-c", MEMORY) / 1e6
    print(f"A process with 1,024 state environments: {megabytes:.0f} MB (target: under 1,000).")
    raise typer.Exit(not met or megabytes >= 1000)


if __name__ == "__main__":
    typer.run(main)
