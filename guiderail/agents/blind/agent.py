"""What the blind scripts share."""

from collections.abc import Mapping
from typing import Any, ClassVar

from guiderail.agents.core.agent import Agent


class Blind(Agent):
    """It may replay, regress actions on readings, use feedback, and filter and zero its sensors.

    It never estimates a quantity of `truth()`. Where a task ranks on structure, it reports the best
    regression on a single reading.
    """

    SEARCH: ClassVar[Mapping[str, tuple[float, float]]] = {}
    """The lowest and the highest value of each setting that leaderboards/tuning/blind.py tunes."""
    TUNED: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """What that found, by task."""

    @classmethod
    def _tuned(cls, task: str) -> Mapping[str, Any]:
        return cls.TUNED.get(task, {})

    def explain(self) -> str:
        return " ".join(f"A script that learns no structure. {type(self).__doc__}".split())
