"""Gymnasium wrappers that keep a policy's actions on a constraint.

An action a becomes A⁺b + N·a: the policy chooses within the null space, and b pulls any drift back
to the surface, as in ATACOM (Liu et al., 2021).
"""

from copy import deepcopy
from dataclasses import fields
from typing import Any, Protocol, Self, cast

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode

from guiderail.agents.constraints.constraint import Constraint
from guiderail.agents.constraints.surface import Surface
from guiderail.arrays import Array, Floats, Mask, Tree, map_arrays
from guiderail.envs.core.arm import within_bounds


class Guide(Protocol):
    """Says what constrains the actions of a batch of episodes. It may learn as they go."""

    def constraint(self, observations: Tree, starting: Mask) -> tuple[Floats, Floats]:
        """A, (N, rows, A), and b, (N, rows), for the next action. Called once per observation."""

    def commanded(self, actions: Floats) -> None:
        """Is called with the projected actions, (N, A), that answer the last observation."""


class LearnedConstraint:
    """The guide for a constraint that was learned beforehand, when actions are velocities.

    `position` is where a flat observation holds the position. `gain` is the action per unit of
    drift: 1 / (speed of a unit action × period) would undo it in one step. A `Surface` measures
    drift from itself, and a `Constraint` from where the episode began.
    """

    def __init__(self, learned: Constraint | Surface, position: slice, gain: float) -> None:
        self._learned, self._position, self._gain = learned, position, gain
        self._origin: Floats | float = 0.0

    def constraint(self, observations: Floats, starting: Mask) -> tuple[Floats, Floats]:
        learned, points = self._learned, observations[:, self._position]
        if isinstance(learned, Surface):
            return learned.rows(points), -self._gain * learned.drift(points)
        self._origin = np.where(starting[:, None], points, self._origin)
        drift = (points - self._origin) @ learned.rows.T
        return np.tile(learned.rows, (len(points), 1, 1)), -self._gain * drift

    def commanded(self, actions: Floats) -> None:
        pass

    def as_data(self) -> dict[str, Any]:
        """As JSON can hold it. Of a `Constraint`'s evidence, the mask of inliers is left out."""
        learned, at = self._learned, self._position
        parts = {each.name: getattr(learned, each.name) for each in fields(learned)}
        if "inliers" in parts:
            parts["inliers"] = np.zeros(0, bool)
        return {
            "kind": type(learned).__name__,
            "parts": {name: np.asarray(part).tolist() for name, part in parts.items()},
            "shapes": {name: list(np.shape(part)) for name, part in parts.items()},
            "position": [at.start, at.stop, at.step],
            "gain": float(self._gain),
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Self:
        kind = {"Constraint": Constraint, "Surface": Surface}[data["kind"]]
        parts = {k: np.reshape(part, data["shapes"][k])[()] for k, part in data["parts"].items()}
        return cls(kind(**parts), slice(*data["position"]), data["gain"])


class Projector:
    """The wrappers' work, for a policy that is run without them: `observe`, then `project`."""

    def __init__(self, guide: Guide) -> None:
        self.guide = guide
        self._constraint: tuple[Floats, Floats] | None = None

    def observe(self, observations: Tree, starting: Mask) -> None:
        self._constraint = self.guide.constraint(observations, starting)

    def project(self, actions: Floats) -> Floats:
        """A⁺b + N·a = a + A⁺(b − A·a), scaled into [−1, 1] without turning."""
        if self._constraint is None:
            raise ResetNeeded("call reset() before step()")
        rows, targets = self._constraint
        if np.shape(actions) != rows.shape[::2] or not np.isfinite(actions).all():
            raise ValueError(f"the action must be {rows.shape[2]} finite numbers per environment")
        actions = np.clip(actions, -1, 1)
        error = targets - np.vecdot(rows, actions[:, None])
        projected = within_bounds(actions + np.vecdot(np.linalg.pinv(rows), error[:, None]))
        self.guide.commanded(projected)
        return projected


def _check_space(space: gym.Space) -> None:
    unit = isinstance(space, gym.spaces.Box) and (space.low == -1).all() and (space.high == 1).all()
    if not unit or len(space.shape or ()) != 1:
        raise ValueError(f"actions must be a vector in [-1, 1], as from RescaleAction; got {space}")


class ProjectActions(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Projects each action onto the constraint that `guide` gives.

    Its `spec` holds a `LearnedConstraint` as plain data, which a Minari dataset can store.
    """

    def __init__(self, env: gym.Env, guide: Guide | dict[str, Any]) -> None:
        _check_space(env.action_space)
        if isinstance(guide, dict):  # from a spec; no two environments share a guide's memory
            own = deepcopy(guide.get("copy_of"))
            guide = cast(Guide, own or LearnedConstraint.from_data(guide))
        stored = guide.as_data() if type(guide) is LearnedConstraint else {"copy_of": guide}
        gym.utils.RecordConstructorArgs.__init__(self, guide=stored, _disable_deepcopy=True)
        gym.Wrapper.__init__(self, env)
        self._projector = Projector(guide)

    def reset(self, **kwargs: Any) -> tuple[Tree, dict[str, Any]]:
        observation, info = self.env.reset(**kwargs)
        self._observe(observation, starting=True)
        return observation, info

    def step(self, action: Array) -> tuple[Tree, Any, bool, bool, dict[str, Any]]:
        step = self.env.step(self._projector.project(np.asarray(action)[None])[0])
        self._observe(step[0], starting=False)
        return step

    def _observe(self, observation: Tree, starting: bool) -> None:
        batch = map_arrays(lambda array: array[None], observation)
        self._projector.observe(batch, np.array([starting]))


class ProjectVectorActions(gym.vector.VectorWrapper):
    """`ProjectActions` for a vector environment, in any autoreset mode."""

    def __init__(self, envs: gym.vector.VectorEnv, guide: Guide) -> None:
        _check_space(envs.single_action_space)
        super().__init__(envs)
        self._projector = Projector(guide)
        self._ended = np.zeros(self.num_envs, bool)
        # The guide sees an observation only when it is acted on, so a partial reset, which repeats
        # the other environments' observations, does not count as a step for them.
        self._pending: Tree = None
        self._starting = np.ones(self.num_envs, bool)

    def reset(self, **kwargs: Any) -> tuple[Tree, dict[str, Any]]:
        chosen = np.array((kwargs.get("options") or {}).get("reset_mask", True))
        observations, info = self.env.reset(**kwargs)
        self._pending = map_arrays(np.copy, observations)
        self._starting |= chosen
        self._ended &= ~chosen
        return observations, info

    def step(self, actions: Array) -> tuple[Tree, Array, Array, Array, dict[str, Any]]:
        if self._pending is not None:
            self._projector.observe(self._pending, self._starting)
            self._pending = None
        step = self.env.step(self._projector.project(np.asarray(actions)))
        ended = step[2] | step[3]
        same_step = self.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP
        self._starting = (ended if same_step else self._ended).copy()
        self._pending, self._ended = map_arrays(np.copy, step[0]), ended
        return step
