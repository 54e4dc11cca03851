"""The benchmark's `program`: the pipeline, on one of the run's first demonstrations."""

from collections.abc import Iterator, Mapping

import numpy as np

from guiderail.agents.core.agent import Agent
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Demonstration, Training, Use
from guiderail.agents.programs.grounding import UPDATES
from guiderail.agents.programs.induction import EDIT_COST
from guiderail.agents.programs.laws import Motion, change_points
from guiderail.agents.programs.learning import learn_routine
from guiderail.agents.programs.routine import Routine
from guiderail.agents.programs.symbols import cluster
from guiderail.arrays import Array, Floats, Mask, Tree
from guiderail.tasks.core.overlay import Listing


def steps_of(demonstration: Demonstration, problem: Problem) -> tuple[Array, Floats, Floats]:
    """Its pictures, joint angles and commanded velocities, with a row per step."""
    seen, velocities = demonstration.observations, problem.action_scale * demonstration.actions
    return seen["image"][:-1], seen["proprioception"][:-1], velocities


class ProgramSettings(Settings):
    demonstrations: int = 1
    """Of these it takes the first with the commonest number of visits, as some may go astray."""
    method: str = "change-points"
    edit_cost: float = EDIT_COST
    updates: int = UPDATES


class Programmed(Agent):
    uses = frozenset({Use.DEMONSTRATIONS, Use.MODEL})
    TUNED_AS = "program"
    SEARCH = {"edit_cost": (2.0, 8.0), "updates": (300, 1200)}
    settings: ProgramSettings
    routine: Routine

    def fit(self, training: Training) -> None:
        options = self.settings.model_dump()
        count = min(options.pop("demonstrations"), training.budget.demonstrations)
        shown = [steps_of(each, self.problem) for each in training.demonstrations(count)]
        visits = [self._visits(*each[1:]) for each in shown] if count > 1 else [0]
        usual = max(visits, key=lambda each: (each > 0, visits.count(each), each))
        self.routine = learn_routine(*shown[visits.index(usual)], seed=self.problem.seed, **options)

    def _visits(self, angles: Floats, velocities: Floats) -> int:
        """None in a motion that makes no sense."""
        try:
            motion = Motion(angles, velocities, limit=float(np.max(self.problem.action_scale)))
            return len(cluster(motion, change_points(motion)).sequence)
        except ValueError:
            return 0

    def act(self, observations: Tree, starting: Mask) -> Array:
        return self.routine.predict(observations, episode_start=starting)[0]

    def estimate(self) -> dict[str, Array]:
        return self.routine.estimate()

    def assume(self, estimate: Mapping[str, Array]) -> None:
        self.routine = self.routine.edited(self.routine.program)
        self.routine.assumed = estimate

    def video_overlay(self) -> Iterator[Listing]:
        if belief := self.estimate():
            yield Listing(str(belief["source"][0]), int(belief["line"][0]))

    def explain(self) -> str:
        routine = self.routine
        goals = ", ".join(f"{name} {goal.gain:.1f}" for name, goal in routine.goals.items())
        return f"# {len(routine.program.steps)} visits. Gains, 1/s: {goals}\n{routine}"

    def weights(self) -> dict[str, Array]:
        return self.routine.arrays()

    def set_weights(self, weights: dict[str, Array]) -> None:
        self.routine = Routine.from_arrays(weights)
