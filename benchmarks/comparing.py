"""What the benchmarks against peers share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
from rich import box
from rich.console import Console
from rich.table import Table

import guiderail
from guiderail.envs.core.vector import usable_cores

CORES = usable_cores()
PEER_SCRIPT = Path(__file__).parent / "peers" / "measure.py"


def printed_number(*command: str | Path, **defaults: str) -> float:
    environment = defaults | os.environ
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return float(done.stdout.split()[-1])


def seconds(work: Callable[..., object], *arguments: Any, **keywords: Any) -> float:
    started = time.perf_counter()
    work(*arguments, **keywords)
    return time.perf_counter() - started


def vector_and_bare(env_id: str, threads: int, *fields: str) -> tuple[float, float]:
    """Steps a second of 256 environments under the expert, and of only their physics.

    The environments' time includes resets. The bare batch repeats each step from the same state
    with the same controls, on the same model with the same expanded `fields`.
    """
    envs: Any = gym.make_vec(env_id, 256, threads=threads)
    physics = envs.simulation.physics
    bare = type(physics.batch)(physics.model, 256, threads)
    expert, (observations, _) = guiderail.expert(envs), envs.reset(seed=0)
    steps, ours, theirs = 200, 0.0, 0.0
    for _ in range(steps):
        actions = expert.predict(observations)[0]
        bare.state[:] = physics.batch.state
        for field in fields:
            bare.expand(field)[:] = physics.batch.expand(field)
        ours += seconds(envs.step, actions)
        bare.ctrl[:] = physics.ctrl
        theirs += seconds(bare.step, nstep=physics.substeps)
    return 256 * steps / ours, 256 * steps / theirs


def compare(
    rates: Mapping[str, float], comparisons: Sequence[tuple[str, str, str, str, float | None]]
) -> bool:
    """Print rows of a label and a rate's name for us and for a peer. Are all targets met?"""
    table = Table(
        "Guiderail", "a second", "Against", "a second", "Ratio", "Target", box=box.MARKDOWN
    )
    met = []
    for label, ours, peer, theirs, target in comparisons:
        ratio = rates[ours] / rates[theirs]
        met.append(ratio >= (target or 0))
        wanted = f"≥ {target}" + " MISSED" * (not met[-1]) if target else ""
        table.add_row(
            label, f"{rates[ours]:,.0f}", peer, f"{rates[theirs]:,.0f}", f"{ratio:.3g}", wanted
        )
    Console(width=120).print(table)
    return all(met)
