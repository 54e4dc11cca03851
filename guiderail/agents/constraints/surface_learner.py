"""What `null-space` and `surface` share: each learns its surface in one of two ways."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import cast

import numpy as np

from guiderail.agents.constraints.contact_models import ContactModel
from guiderail.agents.constraints.impedance import ImpedanceWiper
from guiderail.agents.constraints.probing import Prober, ProbingGains
from guiderail.agents.core.agent import Agent
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.search import Space, in_force
from guiderail.agents.core.training import Use
from guiderail.arrays import Array, Floats, Mask


class SurfaceLearner(Agent):
    """By a filter on positions if its settings have `filtering`, or else from velocities."""

    uses = frozenset({Use.MODEL})
    settings: ProbingGains
    _assumed: Floats | None = None

    @classmethod
    def search_space(cls, problem: Problem) -> Space:
        return in_force(cls.SEARCH, cls.default_settings(problem.task), "filtering")

    @abstractmethod
    def _model(self, batch_size: int) -> ContactModel:
        """What it fits to velocities."""

    @abstractmethod
    def _explain_fit(self) -> str:
        """Of that model."""

    def assume(self, estimate: Mapping[str, Array]) -> None:
        if not self.settings.filtering:
            super().assume(estimate)
        self._assumed = np.reshape(estimate["normal"], (-1, 3)).mean(axis=0)
        self._batch_size = 0  # so that it begins anew

    def begin(self, batch_size: int) -> None:
        self._way: ImpedanceWiper | Prober
        if gains := self.settings.filtering:
            self._way = ImpedanceWiper(self.problem, gains, batch_size, self._assumed)
        else:
            model = self._model(batch_size)
            self._way = self._prober = Prober(self.problem, self.settings, model, batch_size)

    def act(self, observations: Floats, starting: Mask) -> Array:
        return self._way.act(observations, starting)

    def estimate(self) -> dict[str, Array]:
        return self._way.estimate()

    def explain(self) -> str:
        if not self.settings.filtering:
            return self._explain_fit()
        method = "Filters the surface from its own motion in each episode, and slows if unsure."
        return (
            f"{method}\n{cast(ImpedanceWiper, self._way).explain()}" if self._batch_size else method
        )
