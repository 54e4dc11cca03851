"""Scoring episodes against a specification as they are played."""

from collections import defaultdict

import numpy as np

from guiderail.arrays import Array
from guiderail.stl import Formula
from guiderail.tasks.core.rollout import TimeStep


class SpecificationScorer:
    """Give it every time step. Without a formula it has no scores."""

    def __init__(self, formula: Formula | None) -> None:
        self._formula = formula
        self._batches: dict[str, list[Array]] = defaultdict(list)

    def update(self, timestep: TimeStep) -> None:
        if self._formula is None:
            return
        if timestep.actions is None:
            self._monitor = self._formula.monitor(timestep.envs.dt, timestep.envs.num_envs)
        self._monitor.update(timestep.envs.signals(), timestep.running)
        if timestep.last:
            self._batches["robustness"].append(self._monitor.robustness)
            self._batches["satisfied"].append(self._monitor.satisfied)

    def scores(self) -> dict[str, Array]:
        return {name: np.concatenate(batches) for name, batches in self._batches.items()}
