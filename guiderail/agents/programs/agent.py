"""The benchmark's `program`: the pipeline, on the run's first demonstration."""

from collections.abc import Iterator

from guiderail.agents.core.agent import Agent
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Demonstration, Training, Use
from guiderail.agents.programs.grounding import UPDATES
from guiderail.agents.programs.induction import EDIT_COST
from guiderail.agents.programs.learning import learn_routine
from guiderail.agents.programs.routine import Routine
from guiderail.arrays import Array, Floats, Mask, Tree
from guiderail.tasks.core.overlay import Listing


def steps_of(demonstration: Demonstration, problem: Problem) -> tuple[Array, Floats, Floats]:
    """Its pictures, joint angles and commanded velocities, with a row per step."""
    seen, velocities = demonstration.observations, problem.action_scale * demonstration.actions
    return seen["image"][:-1], seen["proprioception"][:-1], velocities


class ProgramSettings(Settings):
    method: str = "change-points"
    edit_cost: float = EDIT_COST
    updates: int = UPDATES


class Programmed(Agent):
    uses = frozenset({Use.DEMONSTRATIONS, Use.MODEL})
    settings: ProgramSettings
    routine: Routine

    def fit(self, training: Training) -> None:
        [demonstration], options = training.demonstrations(1), self.settings.model_dump()
        self.routine = learn_routine(
            *steps_of(demonstration, self.problem), seed=self.problem.seed, **options
        )

    def act(self, observations: Tree, starting: Mask) -> Array:
        return self.routine.predict(observations, episode_start=starting)[0]

    def estimate(self) -> dict[str, Array]:
        return self.routine.estimate()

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
