"""What the blind scripts share."""

from guiderail.agents.core.agent import Agent


class Blind(Agent):
    """It may replay, regress actions on readings, use feedback, and filter and zero its sensors.

    It never estimates a quantity of `truth()`. Where a task ranks on structure, it reports the best
    regression on a single reading.
    """

    TUNED_AS = "blind"

    def explain(self) -> str:
        return " ".join(f"A script that learns no structure. {type(self).__doc__}".split())
