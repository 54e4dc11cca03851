"""The cart-pole's speed beside its peers, as ratios within one run: `make speed`.

Everyone takes the same random actions, and resets itself as its episodes end. Each rate is the
median of rounds that alternate between the contestants. Exits non-zero if a target is missed.
"""

from functools import partial
from pathlib import Path
from statistics import median

import gymnasium as gym
import typer
from comparing import CORES, PEER_SCRIPT, compare, printed_number
from peers.measure import rate, stepping

import guiderail  # noqa: F401

CARTPOLE = "guiderail/CartPole-v0"
BATCH = 256


def single(env_id: str) -> float:
    env = gym.make(env_id)
    env.reset(seed=0)

    def step(action: object) -> None:
        if any(env.step(action)[2:4]):
            env.reset()

    return rate(stepping(step, (1,)))


def vector(env_id: str, **options: object) -> float:
    envs = gym.make_vec(env_id, BATCH, **options)
    envs.reset(seed=0)
    return BATCH * rate(stepping(envs.step, (BATCH, 1)))


def measure(peers_python: Path) -> dict[str, float]:
    envpool = partial(printed_number, peers_python, PEER_SCRIPT, "envpool", str(BATCH))
    rates = {"single": single(CARTPOLE), "gymnasium/single": single("InvertedPendulum-v5")}
    for threads in {1, CORES}:
        rates[f"vector/{threads}"] = vector(CARTPOLE, threads=threads)
        rates[f"envpool/{threads}"] = BATCH * envpool(str(threads))
    return rates | {"gymnasium/vector": vector("InvertedPendulum-v5", vectorization_mode="sync")}


def main(peers_python: Path, rounds: int = 5) -> None:
    measured = [measure(peers_python) for _ in range(rounds)]
    rates = {name: median(each[name] for each in measured) for name in measured[0]}
    comparisons = []
    for threads in sorted({1, CORES}, reverse=True):
        ours = (f"{BATCH} environments, {threads} thread{'s' * (threads > 1)}", f"vector/{threads}")
        comparisons += [
            (*ours, "EnvPool, the same", f"envpool/{threads}", 2),
            (*ours, "Gymnasium, vectorised", "gymnasium/vector", 10),
        ]
    comparisons.append(("one gym.make", "single", "Gymnasium, single", "gymnasium/single", 0.7))
    raise typer.Exit(not compare(rates, comparisons))


if __name__ == "__main__":
    typer.run(main)
