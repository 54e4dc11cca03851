"""The benchmark's `program`: the pipeline, on the run's first demonstration."""

from guiderail.agents.agent import Agent
from guiderail.agents.programs.grounding import UPDATES
from guiderail.agents.programs.induction import EDIT_COST
from guiderail.agents.programs.learning import learn_routine
from guiderail.agents.programs.routine import Routine
from guiderail.agents.settings import Settings
from guiderail.agents.training import Demonstration, Training, Use
from guiderail.arrays import Array, Floats, Mask, Tree
from guiderail.envs.core.arm import MAX_JOINT_SPEED


def steps_of(demonstration: Demonstration) -> tuple[Array, Floats, Floats]:
    """Its pictures, joint angles and commanded velocities, with a row per step."""
    seen, velocities = demonstration.observations, MAX_JOINT_SPEED * demonstration.actions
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
        self.routine = learn_routine(*steps_of(demonstration), seed=self.problem.seed, **options)

    def act(self, observations: Tree, starting: Mask) -> Array:
        return self.routine.predict(observations, episode_start=starting)[0]

    def estimate(self) -> dict[str, Array]:
        return self.routine.estimate()

    def explain(self) -> str:
        routine = self.routine
        goals = ", ".join(f"{name} {goal.gain:.1f}" for name, goal in routine.goals.items())
        return f"# {len(routine.program.steps)} visits. Gains, 1/s: {goals}\n{routine}"

    def weights(self) -> dict[str, Array]:
        return self.routine.arrays()

    def set_weights(self, weights: dict[str, Array]) -> None:
        self.routine = Routine.from_arrays(weights)
