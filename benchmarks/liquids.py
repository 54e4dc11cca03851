"""The liquid's speed beside pySPlisHSPlasH, and its growth, as ratios within one run: `make speed`.

Both slosh the same block of water in a tank. The peer tries a grid of settings, and its fastest
with no more than twice our compression counts. Exits non-zero if a target is missed.
"""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from itertools import product
from pathlib import Path
from statistics import median

import gymnasium as gym
import numpy as np
import typer
from comparing import CORES, compare, seconds
from peers import splishsplash as peer

import guiderail
from guiderail.envs.liquid import (
    GROUND,
    LIQUIDS,
    Cup,
    Fluid,
    block,
    cupful,
    pose,
    spacing_for,
    wall,
)
from guiderail.envs.liquid.validation import CUP, DEPTH, filled_cup

STEPS, ERRORS = (0.001, 0.002, 0.004), (0.05, 0.2, 1.0)  # the peer's, in s and in %
SIZES = (1_500, 5_000, 15_000)
TURNS, TURN = 40, 150_000  # a turn is this many particle-steps
LINEAR = 0.77  # a particle of a larger liquid may cost 1.3 times as much


def slosh() -> tuple[float, float]:
    """The mean compression, and simulated seconds a second."""
    (x, y, _), width, period = np.eye(3), peer.COUNTS[0] * peer.SPACING, 0.01
    walls = [pose(), wall(x, 0), wall(y, 0), wall(-x, width), wall(-y, width)]
    water = block(peer.COUNTS, peer.SPACING)
    fluid = Fluid.of(LIQUIDS["water"], water, peer.SPACING, [GROUND] * 5, walls)
    fluid.velocities = peer.NUDGE * x
    elapsed, compression = 0.0, []
    for _ in range(round(peer.SECONDS / period)):
        started = time.perf_counter()
        fluid.advance(period)
        elapsed += time.perf_counter() - started
        compression.append(fluid.compression()[0])
    return float(np.mean(compression)), peer.SECONDS / elapsed


def peer_slosh(python: Path, *setting: object) -> tuple[float, float]:
    # It crashes on import unless the system's OpenGL is loaded before its own.
    variables = os.environ | {"OMP_NUM_THREADS": "1", "LD_PRELOAD": "libGL.so.1"}
    command = [python, peer.__file__, *map(str, setting)]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"pySPlisHSPlasH failed:\n{done.stderr}")
    compression, speed = map(float, done.stdout.split()[-2:])
    return compression, speed


def simulated_ms(name: str, size: int, threads: set[int]) -> dict[int, float]:
    """A second, in all of a batch, over the expert's first two seconds. The batches take turns."""
    batches = {
        count: gym.make_vec(f"guiderail/{name}-v0", size, threads=count) for count in threads
    }
    for envs in batches.values():
        observations = envs.reset(seed=0)[0]
    expert, steps, spent = guiderail.expert(envs), 40, dict.fromkeys(threads, 0.0)
    for _ in range(steps):
        actions = expert.predict(observations)[0]  # the batches are alike, and it reads their state
        for count, envs in batches.items():
            spent[count] += seconds(envs.step, actions)
    return {count: 1000 * size * steps * envs.dt / spent[count] for count in threads}


def wider(particles: int) -> Fluid:
    """More water of the default depth and spacing, in a wider cup."""
    cup = Cup(radius=CUP.radius * (particles / SIZES[0]) ** 0.5, height=CUP.height)
    water, spacing = cupful(cup, DEPTH, particles), spacing_for(cup.volume(DEPTH), particles)
    return Fluid.of("water", water, spacing, cup.solids, [pose()] * 2)


def finer(particles: int) -> Fluid:
    """The same water in smaller particles. Its pressure has more layers of them to cross."""
    return filled_cup(LIQUIDS["water"], particles)


def step(fluid: Fluid) -> None:
    fluid.advance(0.8 * fluid.spacing)  # s; short enough to be one step at every size


def particle_steps(fill: Callable[[int], Fluid]) -> dict[int, float]:
    """A second, by size. The sizes take short turns, so that they meet the same machine."""
    fluids, spent = [fill(size) for size in SIZES], dict.fromkeys(SIZES, 0.0)
    for _, fluid in product(range(20), fluids):
        step(fluid)
    for _, fluid in product(range(TURNS), fluids):
        started = time.perf_counter()
        for _ in range(TURN // fluid.count):
            step(fluid)
        spent[fluid.count] += time.perf_counter() - started
    return {size: TURNS * TURN / spent[size] for size in SIZES}


def particles_a_megabyte(particles: int) -> float:
    finer(particles)  # settles it
    tracemalloc.start()  # which sees Numba's arrays as well as NumPy's
    step(finer(particles))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return particles * 1e6 / peak


def main(peers_python: Path, rounds: int = 3) -> None:
    ours = slosh()[0]
    tried = {s: peer_slosh(peers_python, *s) for s in product(STEPS, ERRORS, peer.BOUNDARIES)}
    alike = [setting for setting, (compression, _) in tried.items() if compression <= 2 * ours]
    best = max(alike or [min(tried, key=tried.get)], key=lambda setting: tried[setting][1])
    loose = max((s for s in tried if tried[s][0] < 0.02), key=lambda setting: tried[setting][1])
    print(f"Our compression is {ours:.2%}.")
    for setting in (best, loose):
        print(f"The peer's is {tried[setting][0]:.2%} with step, error and walls {setting}.")

    measured = []
    for _ in range(rounds):
        rates = {"ours": 1000 * slosh()[1]}
        for name, setting in (("alike", best), ("loose", loose)):
            rates[name] = 1000 * peer_slosh(peers_python, *setting)[1]
        for name in ("Stir", "Pour"):
            rates |= {
                f"{name}/{n}": v for n, v in simulated_ms(name, 16, {1, min(CORES, 2)}).items()
            }
            rates[name] = simulated_ms(name, 1, {1})[1]
        for fill in (wider, finer):
            rates |= {f"{fill.__name__}/{size}": v for size, v in particle_steps(fill).items()}
        rates |= {f"memory/{size}": particles_a_megabyte(size) for size in SIZES}
        measured.append(rates)
    rates = {name: median(each[name] for each in measured) for name in measured[0]} | {"real": 1000}

    rows = [
        ("simulated ms, one core", "ours", "pySPlisHSPlasH, like compression", "alike", 3),
        ("the same", "ours", "its fastest under 2%", "loose", None),
    ]
    for name in ("Stir", "Pour"):
        rows.append((f"simulated ms, one {name}-v0", name, "real time", "real", 1))
        if CORES > 1:
            rows.append((f"16 of {name}-v0, two threads", f"{name}/2", "one", f"{name}/1", 1.7))
    for what, label in (
        ("wider", "particle-steps, wider"),
        ("finer", "particle-steps, finer"),
        ("memory", "particles a MB"),
    ):
        for size in SIZES[1:]:
            base = (f"of {SIZES[0]:,}", f"{what}/{SIZES[0]}", LINEAR)
            rows.append((f"{label}, of {size:,}", f"{what}/{size}", *base))
    raise typer.Exit(not compare(rates, rows))


if __name__ == "__main__":
    typer.run(main)
