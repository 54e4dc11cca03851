"""Learning the strokes from demonstrations on many surfaces, and carrying them to a new one."""

import numpy as np

from guiderail.agents.constraints.constraint import null_space_projection
from guiderail.agents.constraints.metrics import ncpe
from guiderail.agents.constraints.policies import learn_policy
from guiderail.agents.constraints.polynomials import polynomial_features
from guiderail.agents.constraints.surface_agent import SurfaceGains, SurfaceWiper
from guiderail.agents.constraints.surface_fitting import learn_surface
from guiderail.agents.core.training import Demonstration, Training, Use
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.wipe.base import FORCE_DELAY
from guiderail.envs.wipe.dirt import MIN_FORCE
from guiderail.tasks.wipe.strokes import ahead


class ConstraintAwareSettings(SurfaceGains):
    """The planner's `speed` and `agility` go unused."""

    degree: int
    """Of the policy, a polynomial in the heading to the nearest spot and the tool's velocity."""
    tempo: float
    """Share of the demonstrated strokes' speed. The expert knew its surface, and could be brisk."""


class ConstraintAware(SurfaceWiper):
    """`surface` with a learned policy π in place of the stroke planner.

    A demonstrated action is N(x)·π plus pressing along the normal. Each demonstration's N comes
    from its own motion, so π is fitted free of the surfaces, and a new one only has to supply N.
    """

    uses = frozenset({Use.DEMONSTRATIONS, Use.MODEL})
    TUNED_AS = "constraint-aware"
    SEARCH = {"degree": (1, 5), "tempo": (0.6, 1.0), "caution": (0.0, 0.15)}
    settings: ConstraintAwareSettings

    def fit(self, training: Training) -> None:
        episodes = training.demonstrations(training.budget.demonstrations)
        samples = []
        for done, episode in enumerate(episodes, start=1):
            samples.append(self._in_contact(episode))
            training.progress(done / len(episodes))
        features, velocities, projections = map(np.concatenate, zip(*samples, strict=True))
        self._policy = learn_policy(features, velocities, projections)
        self._error = np.array(ncpe(velocities, features @ self._policy, projections))

    def _in_contact(self, episode: Demonstration) -> tuple[Floats, Floats, Floats]:
        """Features, commanded velocities and N of the steps in which the sponge was pressing."""
        layout, seen = self.problem.layout, episode.observations.astype(float)
        steps = np.flatnonzero(seen[FORCE_DELAY:, layout["force"].start] > MIN_FORCE)
        seen = seen[steps]
        positions, velocities = seen[:, layout["tool_position"]], seen[:, layout["tool_velocity"]]
        leads = ahead(positions, velocities, self.problem.control_period)
        normals = learn_surface(positions, velocities, rank=1).rows(leads)
        commands = self.problem.action_scale * episode.actions[steps]
        return self._features(seen), commands, null_space_projection(normals)

    def _features(self, observations: Floats) -> Floats:
        to_dirt = observations[:, self.problem.layout["nearest_dirt"]]
        heading = to_dirt / np.linalg.norm(to_dirt, axis=1, keepdims=True).clip(min=1e-9)
        velocity = (
            observations[:, self.problem.layout["tool_velocity"]][:, :2] / self.problem.action_scale
        )
        return polynomial_features(np.hstack([heading, velocity]), self.settings.degree)

    def act(self, observations: Floats, starting: Mask) -> Array:
        self._prober.sense(observations, starting)
        restraint = self._prober.loop.restraint(self.settings.tempo * self._prober.pace())
        return self._prober.actions(
            self._features(observations) @ self._policy * restraint[:, None]
        )

    def weights(self) -> dict[str, Array]:
        return {"policy": self._policy, "error": self._error}

    def set_weights(self, weights: dict[str, Array]) -> None:
        self._policy, self._error = weights["policy"], weights["error"]

    def explain(self) -> str:
        layout = self.problem.layout
        states = np.zeros((3, layout.space().shape[0]))
        states[:, layout["nearest_dirt"].start] = 1
        states[:, layout["tool_velocity"].start] = (0, 0.2, -0.2)
        rest, towards, away = (self._features(states) @ self._policy)[:, 0]
        return (
            f"Its strokes are a polynomial of degree {self.settings.degree}, which leaves "
            f"{self._error:.1%} of the demonstrated ones' variance.\n"
            f"It heads for the nearest spot at {rest:.2f} m/s from rest, {towards:.2f} when "
            f"going there at 0.2, and {away:.2f} when going away at 0.2.\n"
            f"{super().explain()}"
        )
