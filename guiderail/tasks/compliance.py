"""Scoring episodes against a specification as they are played."""

from collections import defaultdict

import numpy as np

from guiderail.arrays import Array
from guiderail.stl import Formula
from guiderail.tasks.rollout import Moment


class Compliance:
    """Hears every moment. Without a formula it has no scores."""

    def __init__(self, formula: Formula | None) -> None:
        self._formula = formula
        self._batches: dict[str, list[Array]] = defaultdict(list)

    def note(self, moment: Moment) -> None:
        if self._formula is None:
            return
        if moment.actions is None:
            self._monitor = self._formula.monitor(moment.envs.dt, moment.envs.num_envs)
        self._monitor.update(moment.envs.signals(), moment.running)
        if moment.last:
            self._batches["robustness"].append(self._monitor.robustness)
            self._batches["satisfied"].append(self._monitor.satisfied)

    def scores(self) -> dict[str, Array]:
        return {name: np.concatenate(batches) for name, batches in self._batches.items()}
