"""Running a stored result again, and saying how the two differ."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from guiderail.agents.core.problem import problem_for
from guiderail.agents.core.registry import agent_class
from guiderail.bench.running.isolation import isolated
from guiderail.bench.running.results import Result
from guiderail.bench.running.run import run
from guiderail.bench.running.workers import Progress
from guiderail.sources import is_outside
from guiderail.tasks.core.registry import stored_task
from guiderail.tasks.core.task import Budget

TOLERANCE = 1e-3
"""Of each episode's scores, absolute and relative: room for another processor's rounding."""


class ScoreChange(NamedTuple):
    """Of one list of one split."""

    split: str
    score: str
    stored: float
    rerun: float
    differing: int
    episodes: int


@dataclass(frozen=True)
class Verification:
    comparisons: list[ScoreChange]
    claims: list[str]
    """What else the stored result says that the rerun does not."""
    circumstances: list[str]
    """Versions that differ, which may explain a difference."""

    @property
    def passed(self) -> bool:
        return not self.claims and not any(each.differing for each in self.comparisons)


def verify(
    stored: Result, agent: str | None = None, progress: Progress = lambda *_: None
) -> Verification:
    """A user's agent must be named again as `agent`, since a file may not choose what code runs."""
    if agent is None and is_outside(stored.agent):
        raise ValueError(
            f"this result is of {stored.agent!r}, and a file may not choose what code runs; if you "
            "trust it, name it with --agent"
        )
    task = stored.as_run(stored_task(stored.task))
    if stored.env_id != task.env_id:
        raise ValueError(f"this result is of {stored.env_id}, and {task.name} is now {task.env_id}")
    if not stored.quick:
        if stored.budget.keys() != {"steps", "demonstrations"}:
            raise ValueError("this result's budget must have steps and demonstrations")
        task = replace(task, budget=Budget(**stored.budget))
    kind = agent_class(name := agent or stored.agent, task)
    settings = type(kind.default_settings(task.name)).model_validate(stored.settings)
    with isolated(stored.seed):
        fresh = kind(problem_for(task, stored.seed), settings)
        return compare(stored, run(fresh, name, task, quick=stored.quick, progress=progress))


def compare(stored: Result, rerun: Result) -> Verification:
    comparisons, claims = [], []
    for split, lists in stored.splits.items():
        for score, values in lists.items():
            again = rerun.splits.get(split, {}).get(score, [])
            if len(again) != len(values):
                claims.append(f"{split} {score}: {len(values)} episodes, and now {len(again)}")
                continue
            differing = ~np.isclose(np.array(values, float), again, TOLERANCE, TOLERANCE)
            then, now = np.mean([values, again], axis=1).tolist()
            comparisons.append(ScoreChange(split, score, then, now, differing.sum(), len(values)))
    for name in ("uses", "env_steps", "demonstrations", "budget", "env_options", "training_cost"):
        if (then := getattr(stored, name)) not in (None, now := getattr(rerun, name)):
            claims.append(f"{name}: {then}, and now {now}")
    for name, value in stored.structure.items():
        if not np.isclose(
            value, again_mean := rerun.structure.get(name, np.nan), TOLERANCE, TOLERANCE
        ):
            claims.append(f"{name}: {value}, and now {again_mean}")
    circumstances = [
        f"{name}: {then}, and now {rerun.versions.get(name)}"
        for name, then in stored.versions.items()
        if then != rerun.versions.get(name)
    ]
    if stored.revision != rerun.revision:
        circumstances.append(f"the task's revision: {stored.revision}, and now {rerun.revision}")
    return Verification(comparisons, claims, circumstances)
