"""Find the single reading from which `blind` best predicts the laws of `pendulum-hard`.

python leaderboards/fitting/laws.py

It prints settings, which `guiderail tune --setting` then tries and logs.
"""

import json
from typing import Any

import numpy as np
import typer
from scipy.optimize import minimize

from guiderail.agents.blind.pendulum import NearestAction
from guiderail.agents.core.problem import problem_for
from guiderail.arrays import Floats
from guiderail.bench.running.run import fit
from guiderail.envs.pendulum import laws_numbered
from guiderail.tasks import task_named
from guiderail.tasks.common.modes import law_error
from guiderail.tasks.core.guessing import FIRST_RUN


def line_through(slopes: Floats, laws: Floats) -> Floats:
    """The intercept and the slope, (2, 2), with the least relative error in one law, (runs, 2)."""

    def error(line: Floats) -> Any:
        apart = line[:2] + np.outer(slopes, line[2:]) - laws
        return np.mean(np.linalg.norm(apart, axis=1) / np.linalg.norm(laws, axis=1))

    return minimize(error, np.polyfit(slopes, laws, 1)[::-1].ravel(), method="Powell").x.reshape(
        2, 2
    )


def main(runs: int = 400) -> None:
    """Half of the validation runs fit a line for each gain, and the others score it."""
    task, numbers = task_named("pendulum-hard"), range(FIRST_RUN, FIRST_RUN + runs)
    agents = [NearestAction(problem_for(task, run)) for run in numbers]
    for agent in agents:
        fit(agent, task)
    gains = np.array([laws_numbered(run).gains for run in numbers])
    for reading in range(3):
        slopes = np.array([agent.slope(reading) for agent in agents])
        lines = np.array([line_through(slopes[::2], laws) for laws in gains[::2].swapaxes(0, 1)])
        believed = lines[:, 0] + slopes[1::2, None, None] * lines[:, 1]
        errors = law_error({"gains": believed}, {"gains": gains[1::2]})
        skill = task.required("skill", "this").of(errors, "standard").mean()
        intercepts, rates = lines.round(3).swapaxes(0, 1).tolist()
        settings = {"reading": reading, "intercepts": intercepts, "slopes": rates}
        print(json.dumps({"structure_skill": round(skill, 3), "settings": settings}))


if __name__ == "__main__":
    typer.run(main)
