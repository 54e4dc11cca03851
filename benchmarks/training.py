"""Where PPO's time goes: in the simulation, in Guiderail's code around it, or in the libraries.

python benchmarks/training.py [TASK...]

The stack is sampled on a timer of processor time, which does not slow short calls down as a tracing
profiler does. A sample is the simulation's if it lies within a batch's own `step` or `reset`. If
not, it is ours if our code is nearer the top of the stack than Stable-Baselines3's.
"""

import signal
import sys
import time
from collections import Counter
from dataclasses import replace
from types import FrameType

from rich import box
from rich.console import Console
from rich.table import Table

from guiderail.agents import agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.bench.running.isolation import isolated
from guiderail.bench.running.run import fit
from guiderail.envs import VectorEnv
from guiderail.tasks import task_named

STEPS = 200_000
TARGET = 0.15
_SIMULATION = {VectorEnv.step.__code__, VectorEnv.reset.__code__}
_OWNERS = {"guiderail": "ours", "stable_baselines3": "libraries", "sb3_contrib": "libraries"}


def owner_of(frame: FrameType | None) -> str:
    owner = None
    while frame:
        if frame.f_code in _SIMULATION:
            return "simulation"
        owner = owner or _OWNERS.get(frame.f_globals["__name__"].split(".")[0])
        frame = frame.f_back
    return owner or "libraries"


def profile(name: str, agent: str = "ppo") -> tuple[float, Counter[str]]:
    """Steps a second, and the samples of each owner."""
    task, samples = task_named(name), Counter[str]()
    kind = agent_class(agent, task)
    with isolated(0):
        fit(kind(problem_for(task, 0)), task.quick())  # which loads and compiles all there is
        task = replace(task, budget=replace(task.budget, steps=min(STEPS, task.budget.steps)))
        last = started = time.process_time()

        def sample(_: int, frame: FrameType | None) -> None:
            """Signals that arrive during one long call count once, so each is weighed by time."""
            nonlocal last
            samples[owner_of(frame)] -= last - (last := time.process_time())

        signal.signal(signal.SIGPROF, sample)
        signal.setitimer(signal.ITIMER_PROF, 1e-3, 1e-3)
        steps = fit(kind(problem_for(task, 0)), task).steps
        signal.setitimer(signal.ITIMER_PROF, 0)
    return steps / (time.process_time() - started), samples


def main(names: list[str]) -> None:
    owners = ("simulation", "libraries", "ours")
    table, met = Table("task", "steps a second", *owners, "target", box=box.MARKDOWN), True
    for name in names:
        rate, samples = profile(name)
        shares = [samples[owner] / samples.total() for owner in owners]
        met &= shares[-1] < TARGET
        wanted = f"< {TARGET:.0%}" + " MISSED" * (shares[-1] >= TARGET)
        table.add_row(name, f"{rate:,.0f}", *(f"{share:.0%}" for share in shares), wanted)
    Console().print(table)
    sys.exit(not met)


if __name__ == "__main__":
    main(sys.argv[1:] or ["wipe", "pendulum"])
