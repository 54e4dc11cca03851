"""Memory over long use, the wheel's size, and the time to start. Exits non-zero on a miss."""

import gc
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import gymnasium as gym
import psutil
import typer
from comparing import seconds
from rich import box
from rich.console import Console
from rich.table import Table

import guiderail  # noqa: F401

ROOT = Path(__file__).parents[1]
START = """
import os, gymnasium, guiderail
assert guiderail.__file__.startswith(os.environ["PYTHONPATH"])
assert not os.access(guiderail.__path__[0], os.W_OK) or not os.environ["READ_ONLY"]
env = gymnasium.make("guiderail/Wipe-v0")
env.reset()
env.step(env.action_space.sample())
"""


def growth(work: Callable[[int], None], warming: int, count: int) -> float:
    """Percent of resident memory, from when everything has been compiled and used once."""
    sizes = []
    for amount in (warming, count):
        work(amount)
        gc.collect()
        sizes.append(psutil.Process().memory_info().rss)
    return 100 * (sizes[1] / sizes[0] - 1)


def stepping(env_id: str) -> float:
    envs = gym.make_vec(env_id, 256)
    envs.reset(seed=0)

    def work(steps: int) -> None:
        for _ in range(-(-steps // envs.num_envs)):
            envs.step(envs.action_space.sample())

    return growth(work, 60_000, 1_000_000)


def cycling(env_id: str) -> float:
    def work(cycles: int) -> None:
        for _ in range(cycles):
            env = gym.make(env_id, render_mode="rgb_array")
            env.reset()
            env.render()
            env.close()

    return growth(work, 10, 200)


def installed(folder: Path) -> tuple[float, float, float]:
    """The wheel's MB; and the seconds to start from it, writable and then read-only."""
    python, site = [sys.executable, "-m"], folder / "site"
    build = [*python, "build", "--no-isolation", "--wheel", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    [wheel] = folder.glob("*.whl")
    # Root may write anywhere, unless it gives that up.
    humble = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    times = []
    for read_only in ("", "yes"):
        target = site / f"copy{read_only}"
        install = [*python, "pip", "install", "--no-deps", "--no-index", "--target", target, wheel]
        subprocess.run(install, check=True, capture_output=True)
        if read_only:
            subprocess.run(["chmod", "-R", "a-w", target], check=True)
        places = {"PYTHONPATH": str(target), "XDG_CACHE_HOME": str(folder / "cache")}
        options = {
            "env": os.environ | places | {"READ_ONLY": read_only},
            "cwd": folder,
            "check": True,
        }
        runs = [
            seconds(subprocess.run, [*humble, sys.executable, "-c", START], **options)
            for _ in range(6)
        ]
        times.append(median(runs[1:]))  # the first compiles
    return wheel.stat().st_size / 1e6, *times


def main() -> None:
    wipe, cartpole = "guiderail/Wipe-v0", "guiderail/CartPole-v0"
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        rows = [
            (f"Memory's growth over {what}, %", fresh.submit(measure, env_id).result(), 5)
            for what, measure, env_id in (
                ("a million steps of wiping", stepping, wipe),
                ("a million steps of cart-pole", stepping, cartpole),
                ("200 cycles of make, render and close", cycling, wipe),
            )
        ]
    with TemporaryDirectory() as folder:
        labels = ("The wheel, MB", "Import, make and a step, s", "The same, read-only, s")
        rows += zip(labels, installed(Path(folder)), (5, 2, 2), strict=True)
    table = Table("Figure", "Measured", "Target", box=box.MARKDOWN)
    for label, value, most in rows:
        table.add_row(label, f"{value:z.2f}", f"< {most}" + " MISSED" * (value >= most))
    Console(width=120).print(table)
    raise typer.Exit(any(value >= most for _, value, most in rows))


if __name__ == "__main__":
    typer.run(main)
