"""The runner's record of training: the steps spent, and how the episodes went."""

from collections.abc import Callable, Mapping
from typing import TypeAlias

import numpy as np

from guiderail.arrays import Floats, Mask
from guiderail.tasks.core.task import Budget

_CURVE_POINTS = 50

Listener: TypeAlias = Callable[[int, Mapping[str, float]], None]
"""Is called with the steps so far, and some figures by name."""


class BudgetError(RuntimeError):
    """An agent asked for more than the task allows, or for something that it did not declare."""


class BudgetCounter:
    """Counts steps against the budget, and notes the return and cost of each training episode."""

    def __init__(self, budget: Budget, listener: Listener = lambda *_: None) -> None:
        self.budget, self._listener = budget, listener
        self.steps = self.demonstrations = 0
        self.cost = 0.0
        """Of every step, validation and practice included."""
        self._episodes: list[Floats] = []
        self._told = self._told_steps = 0

    def spend(self, steps: int) -> None:
        if self.steps + steps > self.budget.steps:
            raise BudgetError(f"the budget of {self.budget.steps:,} environment steps is spent")
        self.steps += steps

    def log(self, scalars: Mapping[str, float]) -> None:
        self._listener(self.steps, scalars)

    def note(self, returns: Floats, costs: Floats, success: Mask) -> None:
        """Of episodes that have just ended. The listener gets their means now and then."""
        steps = np.full(len(returns), self.steps)
        self._episodes.append(np.array([steps, returns, costs, success, success & (costs == 0)]))
        if self.steps - self._told_steps >= self.budget.steps / (4 * _CURVE_POINTS):
            means = np.hstack(self._episodes[self._told :])[1:].mean(axis=1).tolist()
            names = ("return", "cost", "success", "safe_success", "cost_so_far")
            self.log({f"training/{k}": v for k, v in zip(names, [*means, self.cost], strict=True)})
            self._told, self._told_steps = len(self._episodes), self.steps

    def curve(self, of_cost: bool = False) -> list[tuple[int, float]]:
        """Pairs of steps and the mean return of the episodes that ended since the pair before."""
        if not self._episodes:
            return []
        steps, values = np.hstack(self._episodes)[[0, 1 + of_cost]]
        bins = np.ceil(steps * _CURVE_POINTS / self.steps)
        return [
            (int(steps[bins == b].max()), round(values[bins == b].mean().item(), 4))
            for b in np.unique(bins)
        ]
