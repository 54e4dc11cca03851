"""One trial: fit an agent under some settings, and score it on validation episodes."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from guiderail.agents.core.problem import problem_for
from guiderail.agents.core.registry import agent_class
from guiderail.arrays import Array
from guiderail.bench.running.isolation import isolated
from guiderail.bench.running.run import fit
from guiderail.bench.running.variants import validated
from guiderail.bench.running.workers import Progress, RunFailure
from guiderail.bench.tuning.log import Trial
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.guessing import FIRST_RUN
from guiderail.tasks.core.registry import task_named
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.core.task import Task

_RECENT = 5  # reports of the training return, whose mean says how a fit is going


class _Pruned(BaseException):
    """No `Exception`, so that an agent which catches those still stops."""


def objective(scores: Mapping[str, Array], task: Task) -> float:
    """What the task ranks on. Safe success is flat where it is zero, so success, cost and return
    give it a slope; their logarithms keep that slope small on any task's scale."""
    if task.ranks_on != "safe_success":
        return float(np.mean(scores.get(task.ranks_on, scores["safe_success"] - 1)))
    slope = 4 * scores["success"] + np.arcsinh(scores["return"]) - np.log1p(scores["cost"])
    return float(np.mean(scores["safe_success"] + 0.05 * slope))


@dataclass(frozen=True, kw_only=True)
class TrialJob:
    """Plain data, to send to a worker. All trials have the same runs and episodes."""

    task_name: str
    agent: str
    runs: int
    episodes: int
    quick: bool = False
    changes: str = "{}"
    """To the task's options, as `changed_options` gives them."""
    settings: dict[str, Any]
    bars: dict[str, float]
    """It is pruned at a stage where it is below this."""

    @property
    def task(self) -> Task:
        task = task_named(self.task_name).with_options(**json.loads(self.changes))
        return task.quick() if self.quick else task

    @property
    def terms(self) -> dict[str, Any]:
        task = self.task
        scoring = {"revision": task.revision, "runs": self.runs, "episodes": self.episodes}
        changed = json.loads(self.changes)
        return scoring | vars(task.budget) | ({"options": changed} if changed else {})

    def compute(self, progress: Progress = lambda *_: None) -> Trial:
        started, stages, each = time.process_time(), dict[str, float](), list[dict[str, Array]]()
        outcome: dict[str, Any] = {}
        try:
            for run in range(self.runs):
                each.append(self._run(run, stages, progress))
                scores = {k: np.concatenate([own[k] for own in each]) for k in each[0]}
                means = {name: round(values.mean().item(), 4) for name, values in scores.items()}
                outcome = {"objective": round(objective(scores, self.task), 8), "scores": means}
                if run + 1 < self.runs:
                    self._reach(f"run {run + 1}", outcome["objective"], stages)
        except _Pruned:
            outcome["state"] = "pruned"
        except Exception as error:
            outcome = {"state": "failed", "reason": RunFailure.of(error).reason}
        seconds = round(time.process_time() - started, 1)
        return Trial(
            seconds=seconds, stages=stages, terms=self.terms, settings=self.settings, **outcome
        )

    def _run(self, run: int, stages: dict[str, float], progress: Progress) -> dict[str, Array]:
        seed, returns = FIRST_RUN + run, list[float]()
        task = self.task.for_run(seed)
        kind = agent_class(self.agent, task)

        def listen(steps: int, scalars: Mapping[str, float]) -> None:
            if "training/return" in scalars:
                returns.append(scalars["training/return"])

        def fitted(share: float) -> None:
            progress(f"run {run + 1}", share)
            if share >= 0.5 and returns and not run and "half fitted" not in stages:
                self._reach("half fitted", round(fmean(returns[-_RECENT:]), 4), stages)

        with isolated(seed):
            settings = validated(kind.default_settings(task.name), self.settings)
            agent = kind(problem_for(task, seed), settings)
            fit(agent, task, fitted, listen)
            seeds = episode_seeds(seed, Stream.VALIDATION, self.episodes)
            return score(agent, task, seeds, threads=1)

    def _reach(self, stage: str, value: float, stages: dict[str, float]) -> None:
        stages[stage] = value
        if value < self.bars.get(stage, -np.inf):
            raise _Pruned
