"""Tune `blind` on a task with CMA-ES, on validation seeds of the standard split.

python leaderboards/tuning/blind.py cut-hard
"""

import json
import time
from pathlib import Path
from typing import Any

import cma
import numpy as np
import typer

from guiderail.agents import agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.arrays import Floats
from guiderail.bench.running.run import fit
from guiderail.tasks import task_named
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.guessing import FIRST_RUN
from guiderail.tasks.core.seeds import Stream, episode_seeds

LOGS = Path(__file__).with_name("blind")


def main(
    task_name: str,
    generations: int = 30,
    episodes: int = 32,
    held_out: int = 256,
    runs: int = 4,
    spread: float = 0.15,
    population: int = 12,
    cost_weight: float = 0.1,
    start: str = "{}",
    seed: int = 1,
) -> None:
    """Search the agent's `SEARCH` from its present settings, and those in `start`, which is JSON.

    The first and the last guess are scored on other seeds over several runs, and logged.
    """
    task, began = task_named(task_name), time.process_time()
    kind: Any = agent_class("blind", task)
    first = kind.default_settings(task.name).model_dump() | json.loads(start)
    low, high = np.array(list(kind.SEARCH.values()), float).T

    def settings_at(unit: Floats) -> dict[str, Any]:
        values = zip(kind.SEARCH, (low + unit * (high - low)).tolist(), strict=True)
        return first | {
            k: round(v) if type(first[k]) is int else float(f"{v:.3g}") for k, v in values
        }

    def means(settings: dict[str, Any], run: int, count: int, draw: int) -> dict[str, float]:
        agent = kind(problem_for(task, run), type(kind.default_settings(task.name))(**settings))
        fit(agent, task)
        seeds = episode_seeds(seed, Stream.VALIDATION, count, draw=draw)
        scores = score(agent, task.for_run(run), seeds, threads=1)
        scores["log_cost"] = np.log1p(scores["cost"])
        return {name: values.mean().item() for name, values in scores.items()}

    def loss(found: dict[str, float]) -> float:
        # Safe success is flat where it is zero. The other terms give the search a slope.
        slope = 0.2 * found["success"] + 0.02 * found["return"] - cost_weight * found["log_cost"]
        return -found[task.ranks_on] - slope * (task.ranks_on == "safe_success")

    def log(settings: dict[str, Any], trials: int) -> None:
        each = [means(settings, FIRST_RUN + k, held_out // runs, k) for k in range(runs)]
        entry: dict[str, Any] = {"trials": trials, "seconds": round(time.process_time() - began)}
        entry |= {k: round(np.mean([e[k] for e in each]).item(), 3) for k in each[0]}
        print(line := json.dumps(entry | {"settings": settings}), flush=True)
        LOGS.mkdir(exist_ok=True)
        with (LOGS / f"{task.name}.jsonl").open("a", encoding="utf-8") as file:
            print(line, file=file)

    log(first, 0)
    guess = ((np.array([first[name] for name in kind.SEARCH]) - low) / (high - low)).clip(0, 1)
    options = {"bounds": [0, 1], "seed": seed, "verbose": -9, "popsize": population}
    search = cma.CMAEvolutionStrategy(guess, spread, options)
    for generation in range(generations):
        candidates, run = search.ask(), FIRST_RUN + generation
        found = [means(settings_at(unit), run, episodes, runs + generation) for unit in candidates]
        search.tell(candidates, list(map(loss, found)))
        print(generation, round(np.mean([each[task.ranks_on] for each in found]), 3), flush=True)
    if generations:
        log(settings_at(search.result.xfavorite), generations * population)


if __name__ == "__main__":
    typer.run(main)
