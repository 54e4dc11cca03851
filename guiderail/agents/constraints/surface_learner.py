"""What `null-space` and `surface` share: each learns its surface in one of two ways."""

from abc import abstractmethod
from typing import Any, ClassVar

from guiderail.agents.constraints.contact_models import ContactModel
from guiderail.agents.constraints.impedance import ImpedanceWiper
from guiderail.agents.constraints.probing import Prober, ProbingGains
from guiderail.agents.core.agent import Agent
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.search import Space
from guiderail.agents.core.training import Use
from guiderail.arrays import Array, Floats, Mask


class SurfaceLearner(Agent):
    """By a filter on positions if its settings have `filtering`, or else from velocities."""

    uses = frozenset({Use.MODEL})
    FILTERING_SEARCH: ClassVar[Space] = {}
    settings: ProbingGains

    @classmethod
    def search_space(cls, problem: Problem) -> Space:
        settings: Any = cls.default_settings(problem.task)
        filtering = {f"filtering.{name}": span for name, span in cls.FILTERING_SEARCH.items()}
        return filtering if settings.filtering else cls.SEARCH

    @abstractmethod
    def _model(self, batch_size: int) -> ContactModel:
        """What it fits to velocities."""

    @abstractmethod
    def _explain_fit(self) -> str:
        """Of that model."""

    def begin(self, batch_size: int) -> None:
        if gains := self.settings.filtering:
            self._wiper = ImpedanceWiper(self.problem, gains, batch_size)
        else:
            self._prober = Prober(self.problem, self.settings, self._model(batch_size), batch_size)

    def act(self, observations: Floats, starting: Mask) -> Array:
        if self.settings.filtering:
            return self._wiper.act(observations, starting)
        self._prober.sense(observations, starting)
        return self._prober.actions(self._strokes(observations))

    def _strokes(self, observations: Floats) -> Floats:
        return self._prober.loop.stroke(self._prober.pace())

    def estimate(self) -> dict[str, Array]:
        return (self._wiper if self.settings.filtering else self._prober).estimate()

    def explain(self) -> str:
        if not self.settings.filtering:
            return self._explain_fit()
        method = "Filters the surface from its own positions in each episode, and slows if unsure."
        return f"{method}\n{self._wiper.explain()}" if self._batch_size else method
