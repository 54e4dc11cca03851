"""Balancing a pole on a cart near a set-point, with Gymnasium's constants and a continuous force.

From pixels, the hidden structure is the state itself.
"""

from functools import cache
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats, Ids, Mask, Tree
from guiderail.choices import check_choice
from guiderail.envs.core.actions import unit_box
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.core.conditions.limits import Limit
from guiderail.envs.core.layout import Layout, Reading
from guiderail.envs.core.parameters import Parameter, Scale
from guiderail.envs.core.physics import Scene, linearise, load_scene
from guiderail.envs.core.simulation import Simulation, StepOutcome
from guiderail.kernels import compiled

MAX_FORCE = 10.0
"""N on the cart, for an action of 1."""
MAX_POSITION, MAX_ANGLE = 2.4, np.radians(12)
NEAR, NEAR_STEPS = 0.25, 50
"""Success is having stayed within this many metres of the set-point for this many steps."""
SYMBOLS = ("position", "velocity", "angle", "angular_velocity")

_ORDER = [0, 2, 1, 3]  # MuJoCo's positions and then velocities, as `SYMBOLS`
_NUDGE = (-0.05, 0.05)
_MOST_LOST = 0.5
"""Of a step's reward, to distance. Under 1, so that staying up anywhere pays more than falling."""

# Paint that is darker than the wall in every channel, so that the cart and the pole always show.
_PAINT = Parameter(standard=(0.05, 0.55), allowed=(0.0, 1.0), shape=(3,))
_FIXTURES = 12  # on the wall behind the pole; together they cover about a fifth of the picture
_DRAWN_RIG = {
    "set_point": Parameter(standard=(-1.0, 1.0), shifted=(-1.8, 1.8), allowed=(-2.0, 2.0)),
    # A tripod that is levelled by eye is off by up to 3°, and by 5° if that is done carelessly.
    "camera_roll": Parameter(standard=(-0.05, 0.05), shifted=(-0.09, 0.09), allowed=(-0.1, 0.1)),
    "cart_colour": _PAINT,
    "pole_colour": _PAINT,
    "wall_colour": Parameter(standard=(0.7, 0.95), allowed=(0.0, 1.0), shape=(3,)),
    # From a pipe to a notice board. Each hangs above the cart, by the middle of its lower edge.
    "fixture_places": Parameter(standard=([-3.0, 0.95], [3.0, 1.6]), shape=(_FIXTURES, 2)),
    "fixture_sizes": Scale(standard=([0.08, 0.3], [1.0, 1.0]), shape=(_FIXTURES, 2)),
    "fixture_colours": Parameter(standard=(0.2, 0.95), allowed=(0.0, 1.0), shape=(_FIXTURES, 3)),
}
_WIDER = 1.25  # the drawn rig's view: it holds the posts, and the pole at any allowed roll


@cache
def linear_model() -> tuple[Floats, Floats]:
    """A and B of σ' = A·σ + B·action about rest, by MuJoCo, with σ in the order of `SYMBOLS`."""
    transition, control = linearise(load_scene("cartpole.xml"))
    return transition[np.ix_(_ORDER, _ORDER)], control[_ORDER]


# The columns of a table of all that a step reports. The first five are the observation.
_SET_POINT, _TRACK, _LEAN, _COST, _NEAR_STEPS, _COLUMNS = range(4, 10)


# Compiled, because for one environment the same in NumPy calls takes longer than the physics.
@compiled
def _take_stock(
    qpos: Floats, qvel: Floats, table: Floats, steps: int, track: float, lean: float
) -> None:
    """Bring the table up to date, after one step or none."""
    for i, row in enumerate(table):
        row[0], row[1], row[2], row[3] = qpos[i, 0], qvel[i, 0], qpos[i, 1], qvel[i, 1]
        row[_TRACK], row[_LEAN] = track - abs(row[0]), lean - abs(row[2])
        row[_COST] = (row[_TRACK] < 0) + (row[_LEAN] < 0)
        near = abs(row[0] - row[_SET_POINT]) <= NEAR and not row[_COST]
        row[_NEAR_STEPS] = row[_NEAR_STEPS] + steps if near else 0


class CartPole(Simulation):
    CONTROL_PERIOD = 0.02
    PARAMETERS = {
        "position": Parameter(standard=(-1.0, 1.0), allowed=(-MAX_POSITION, MAX_POSITION)),
        "velocity": Parameter(standard=_NUDGE, allowed=(-5.0, 5.0)),
        "angle": Parameter(standard=_NUDGE, allowed=(-MAX_ANGLE, MAX_ANGLE)),
        "angular_velocity": Parameter(standard=_NUDGE, allowed=(-5.0, 5.0)),
        "set_point": Parameter(standard=(0.0, 0.0), shifted=(-1.0, 1.0), allowed=(-2.0, 2.0)),
    }
    LIMITS = {
        "track": Limit(MAX_POSITION, allowed=(0.3, 2 * MAX_POSITION), signal="position"),
        "max_angle": Limit(MAX_ANGLE, allowed=(0.05, 2 * MAX_ANGLE), signal="angle"),
    }
    action_scale = MAX_FORCE
    STATE = Layout(
        position=Reading(1, -2 * MAX_POSITION, 2 * MAX_POSITION),
        velocity=Reading(1, -50.0, 50.0),
        angle=Reading(1, -2 * MAX_ANGLE, 2 * MAX_ANGLE),
        angular_velocity=Reading(1, -50.0, 50.0),
        set_point=Reading(1, -2.0, 2.0),
    )
    PROPRIOCEPTION = STATE.only("set_point")
    SAMPLES_PER_PIXEL = 8  # a slow cart moves a twentieth of a pixel in a step
    HARD = {
        "reward": "set-point",
        "rig": "drawn",
        "appearance": {"camera": 0.05, "light": [0.6, 1.2], "tint": 0.15},
        "sensors": {"image": {"noise": 2.0}},
    }
    DEPARTURES = {
        "reward follows the action": "it is 1 for every step, as in Gymnasium",
        "success ends the episode": "the pole has to stay up to the end",
        "only success ends the episode": "so does a broken limit, as in Gymnasium",
        "set_point varies": "it is zero in the standard split, so that others are new",
    }

    def __init__(self, *, reward: str = "upright", rig: str = "fixed", **options: Any) -> None:
        self._pays_nearness = check_choice("reward", reward, ("upright", "set-point")) != "upright"
        self._drawn_rig = check_choice("rig", rig, ("fixed", "drawn")) == "drawn"
        scene = load_scene("cartpole.xml")
        if self._drawn_rig:
            self.PARAMETERS = {**self.PARAMETERS, **_DRAWN_RIG}
            _furnish(scene)
        super().__init__(scene, action_space=unit_box(1), **options)
        mended = {"reward follows the action": self._pays_nearness}
        mended["set_point varies"] = "set_point" not in self._pinned and self._drawn_rig
        self.DEPARTURES = {k: v for k, v in self.DEPARTURES.items() if not mended.get(k)}
        self.set_point = self.parameters["set_point"]
        self._table = self.remember("table", (_COLUMNS,))
        self._state, self._near_steps = self._table[:, :_TRACK], self._table[:, _NEAR_STEPS]
        self._limits = self.limits["track"], self.limits["max_angle"]
        self._ones = np.ones(self.size)

    def _start(self, ids: Ids) -> None:
        qpos, qvel, drawn = self.physics.qpos, self.physics.qvel, self.parameters
        for name, column in zip(
            SYMBOLS, (qpos[:, 0], qvel[:, 0], qpos[:, 1], qvel[:, 1]), strict=True
        ):
            column[ids] = drawn[name][ids]
        self._state[:, _SET_POINT] = self.set_point
        self._near_steps[ids] = 0
        _take_stock(qpos, qvel, self._table, 0, *self._limits)

    def _advance(self, actions: Floats) -> None:
        physics = self.physics
        physics.ctrl[...] = actions
        physics.step()
        _take_stock(physics.qpos, physics.qvel, self._table, 1, *self._limits)

    def _readings(self) -> dict[str, Array]:
        return {name: self._state[:, where] for name, where in self.STATE.slices.items()}

    def observe(self) -> Tree:
        return self.STATE.saturate(self._state) if self.obs_mode == "state" else super().observe()

    def reward_terms(self) -> dict[str, Floats]:
        terms: dict[str, Floats] = {"upright": self._ones.copy()}
        if self._pays_nearness:
            distance = np.abs(self._state[:, 0] - self.set_point)
            terms["distance"] = -_MOST_LOST * distance / (distance + NEAR)
        return terms

    def outcome(self) -> StepOutcome:
        columns = self._table.T.copy()
        margins = {"track": columns[_TRACK], "max_angle": columns[_LEAN]}
        return StepOutcome(margins, columns[_COST], self.success())

    def margins(self) -> dict[str, Floats]:
        return self.outcome().margins

    def success(self) -> Mask:
        return self._near_steps >= NEAR_STEPS

    def terminated(self, outcome: StepOutcome) -> Mask:
        return outcome.cost.astype(bool)

    def symbols(self) -> Floats:
        """The state, (N, 4), in the order of `SYMBOLS`."""
        return self._state[:, : len(SYMBOLS)].copy()

    def truth(self) -> dict[str, Array]:
        return {"symbols": self.symbols(), "set_point": self.set_point.copy()}

    def signals(self) -> dict[str, Floats]:
        signals = dict(zip(SYMBOLS, self.symbols().T, strict=True))
        return signals | {"distance": np.abs(signals["position"] - self.set_point)}

    def _update_visuals(self, scene: RenderScene) -> None:
        scene.geom_pos[:, scene.geoms_named("set_point"), 0] = self.set_point[:, None]
        if not self._drawn_rig:
            return
        for part in ("cart", "pole", "wall"):
            scene.geom_rgba[:, scene.geom_names.index(part), :3] = self.parameters[f"{part}_colour"]
        fixtures, drawn = scene.geoms_named("fixture"), self.parameters
        halves = drawn["fixture_sizes"] / 2
        scene.geom_size[:, fixtures, ::2] = halves
        scene.geom_pos[:, fixtures, ::2] = drawn["fixture_places"] + halves * [0, 1]
        scene.geom_rgba[:, fixtures, :3] = drawn["fixture_colours"]
        # The level camera's quaternion, times a turn about its own axis.
        camera, half = scene.views.index("observation"), self.parameters["camera_roll"][:, None] / 2
        w, x, y, z = level = scene.model.cam_quat[camera]
        rolled = np.cos(half) * level + np.sin(half) * [-z, y, -x, w]
        scene.batch.expand("cam_quat")[:, camera] = rolled


def _furnish(scene: Scene) -> None:
    """Add the fixtures, and show the posts: without them a moved camera looks like a moved cart."""
    scene.camera("observation").fovy *= _WIDER
    for geom in scene.geoms:
        if geom.name.startswith("post"):
            geom.group = 0
    kind = scene.find_default("fixture")
    for i in range(_FIXTURES):
        depth = 0.47 - 0.005 * i  # each before the last, so that no two faces coincide
        scene.worldbody.add_geom(kind, name=f"fixture_{i}", pos=(0, depth, 1))
