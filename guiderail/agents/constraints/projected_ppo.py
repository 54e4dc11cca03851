"""PPO behind `ProjectVectorActions`, with a constraint that is learned in each episode."""

import gymnasium as gym
import numpy as np

from guiderail.agents.baselines.ppo import PPO, PPOSettings
from guiderail.agents.constraints.contact_models import Plane, Quadric
from guiderail.agents.constraints.probing import Prober
from guiderail.agents.constraints.projection import Projector, ProjectVectorActions
from guiderail.agents.constraints.surface_agent import SurfaceGains
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.training import Use
from guiderail.arrays import Array, Floats, Mask
from guiderail.tasks.wipe.strokes import along_surface


class ProjectedSettings(PPOSettings):
    guide: SurfaceGains
    """Only its probe and force loop are used. A `bend` of zero fits a plane."""


class WipingGuide:
    """A is the learned normal, and drift along it is the force error, which b corrects.

    Until the probe is over nothing is known to be free, so A = I and b is the probe.
    """

    def __init__(self, problem: Problem, gains: SurfaceGains, batch_size: int) -> None:
        model = (
            Quadric(batch_size, gains.bend, gains.convexity) if gains.bend else Plane(batch_size)
        )
        self.prober = Prober(problem, gains, model, batch_size)

    def constraint(self, observations: Floats, starting: Mask) -> tuple[Floats, Floats]:
        prober = self.prober
        prober.sense(observations, starting)
        loop, normal = prober.loop, prober.normal
        along = normal[:, :, None] * normal[:, None]
        rows = np.where(prober.probed[:, None, None], along, np.eye(3))
        probe = along_surface(prober.circle(), normal) * (loop.touched & ~prober.probed)[:, None]
        return rows, (probe + loop.press()[:, None] * normal) / prober.problem.action_scale

    def commanded(self, actions: Floats) -> None:
        self.prober.loop.commanded(actions)


class ProjectedPPO(PPO):
    """The same PPO, budget and action scale as `ppo`; it only chooses within the surface."""

    uses = PPO.uses | {Use.MODEL}
    TUNED_AS = "ppo-projected"
    settings: ProjectedSettings

    def _wrap(self, envs: gym.vector.VectorEnv) -> gym.vector.VectorEnv:
        return ProjectVectorActions(
            envs, WipingGuide(self.problem, self.settings.guide, envs.num_envs)
        )

    def begin(self, batch_size: int) -> None:
        super().begin(batch_size)
        self._guide = WipingGuide(self.problem, self.settings.guide, batch_size)
        self._projector = Projector(self._guide)

    def act(self, observations: Floats, starting: Mask) -> Array:
        self._projector.observe(observations, starting)
        return self._projector.project(super().act(observations, starting))

    def estimate(self) -> dict[str, Array]:
        return self._guide.prober.estimate()

    def explain(self) -> str:
        shape = "quadric" if self.settings.guide.bend else "plane"
        return (
            f"{self.describe_network()}\n"
            f"Its actions are projected onto a {shape} that is fitted to the tool's motion in each "
            f"episode, along whose normal a force loop holds {self.settings.guide.force:.1f} N."
        )
