"""A Panda mixes two colours of a hidden liquid, with a stick that pivots freely in its grip.

The liquid drags the stick back, so the stick's inclination tells what the liquid is.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats, Ids, Mask
from guiderail.envs.core import arm
from guiderail.envs.core.actions import unit_box
from guiderail.envs.core.conditions.limits import Limit
from guiderail.envs.core.layout import Layout, Reading
from guiderail.envs.core.parameters import Parameter
from guiderail.envs.core.physics import load_scene
from guiderail.envs.liquid import Cup, Solid, cupful, in_frame
from guiderail.envs.liquid.simulation import LIQUID, LiquidSimulation, WholeMillimetres

CUP, DEPTH = Cup(radius=0.035, height=0.064), 0.05
"""`DEPTH` is that of the liquid before the stick is in it, where it is not drawn."""
STICK_LENGTH, STICK_RADIUS, STICK_MASS = 0.13, 0.008, 0.2  # m, m and kg: a steel rod
PIVOT_HEIGHT = 0.138
"""m above the cup's floor."""
REACH = 0.055
"""m by which the pivot can leave the cup's axis, along x and along y."""
NOISE = 0.003
"""rad: the standard deviation of each reading of the inclination."""
MIXED = 0.65
"""Twice the share of neighbouring particles that must differ in colour."""
AT_REST = 0.02  # m/s of the pivot
MAX_SPILL, MIN_GAP = 0.01, 0.001  # a share of the liquid, and m between the stick and the cup

_MIDDLE = np.array([0.5, 0.0, 0.124 + PIVOT_HEIGHT])
_NOISES = 512  # steps, after which the noise repeats
_DEPTHS = (0.03, 0.055)
# From oil to a stiff ketchup, filled by eye. At any one speed, most of the drag's spread is then
# the yield stress's and the fill's.
_SAUCES = {
    "viscosity": replace(LIQUID["viscosity"], standard=(0.06, 0.8), shifted=(0.8, 6.0)),
    "yield_stress": Parameter(
        standard=(0.0, 50.0), shifted=(0.0, 28.0), allowed=LIQUID["yield_stress"].allowed
    ),
    "depth": WholeMillimetres(standard=(0.04, 0.052), allowed=_DEPTHS),
}


def stick(pivot_height: float = 0.0) -> Solid:
    bottom = pivot_height - STICK_LENGTH
    return Solid(outer=STICK_RADIUS, bottom=bottom, top=pivot_height, rounding=STICK_RADIUS)


class Stir(LiquidSimulation):
    CUPS = {"cup": CUP}
    PARAMETERS = {
        **LIQUID,
        "dye_angle": Parameter(standard=(-np.pi, np.pi)),
        "depth": Parameter(standard=(DEPTH, DEPTH), allowed=_DEPTHS),
    }
    VARIETIES = {"narrow": PARAMETERS, "wide": PARAMETERS | _SAUCES}
    HARD = {
        "variety": "wide",
        # docs/environments/liquids.md says why these sizes.
        "sensors": {
            "pivot_position": {"noise": 2e-4},
            "pivot_velocity": {"noise": 0.003},
            "inclination": {"bias": 0.005},
            "mixing": {"noise": 0.005},
        },
    }
    LIMITS = {
        "spill": Limit(MAX_SPILL, allowed=(0.0, 1.0), signal="spilled"),
        "strike": Limit(MIN_GAP, allowed=(0.0, 0.02), signal="gap", upper=False),
        **arm.SPEED_LIMIT,
    }
    action_scale = arm.MAX_TOOL_SPEED
    STATE = Layout(
        pivot_position=Reading(2, -0.1, 0.1),
        pivot_velocity=Reading(2, -1.0, 1.0),
        inclination=Reading(2, -1.6, 1.6),
        mixing=Reading(1, 0.0, 1.0),
    )
    PROPRIOCEPTION = STATE.only("pivot_position", "pivot_velocity", "inclination")

    def __init__(self, **options: Any) -> None:
        scene = load_scene("stir.xml")
        workspace = tuple((centre - REACH, centre + REACH) for centre in _MIDDLE)
        arm.equip(scene, load_scene("stick.xml"), "tool", workspace)
        tools = {"tool/pivot": stick()}
        super().__init__(scene, CUP.volume(DEPTH), tools, action_space=unit_box(2), **options)
        self._uprights = self.physics.sensor("tool/upright")
        self._armature = self.physics.batch.expand("dof_armature")[:, arm.JOINTS :]
        self._colours = self.remember("colours", (self.fluid.count,), bool)
        self._noise = self.remember("noise", (_NOISES, 2))
        self.mixing, self._spilled = self.remember("mixing"), self.remember("spilled")
        self._gains = self.remember("gains", (2,))
        """Of mixing and of spill, in the last step."""

    @property
    def pivot(self) -> Floats:
        """From the cup's axis, (N, 2)."""
        return self.arm.tool_position[:, :2] - _MIDDLE[:2]

    @property
    def set_point(self) -> Floats:
        return self.arm.set_points[:, :2] - _MIDDLE[:2]

    @property
    def lean(self) -> Floats:
        """The level part of the unit vector from the pivot to the stick's tip, (N, 2)."""
        return -self._uprights[:, -1, :2]

    @property
    def lean_rate(self) -> Floats:
        return (self._uprights[:, -2, :2] - self._uprights[:, -1, :2]) / self.physics.timestep

    def _configure(self, ids: Ids) -> None:
        depths = self.parameters["depth"][ids]
        for depth in np.unique(depths).tolist():
            self._resize(ids[depths == depth], CUP.volume(depth), {})

    def _start(self, ids: Ids) -> None:
        self.arm.place(ids, np.tile(_MIDDLE, (len(ids), 1)))
        self._armature[ids] = 0
        depths = self.parameters["depth"][ids].tolist()
        points = np.array([cupful(CUP, d, self.fluid.count, stick(PIVOT_HEIGHT)) for d in depths])
        self._fill(ids, "cup", points)
        angle = self.parameters["dye_angle"][ids, None]
        self._colours[ids] = points[..., 0] * np.cos(angle) + points[..., 1] * np.sin(angle) > 0
        self._noise[ids] = [self.generators[i].normal(0, NOISE, (_NOISES, 2)) for i in ids]
        self.mixing[ids] = self.fluid.mixing(self._colours, ids)
        self._spilled[ids] = self._gains[ids] = 0

    def _advance(self, actions: Floats) -> None:
        self.arm.command(np.column_stack([actions, np.zeros(self.size)]))
        solid = self._sites.index("tool/pivot")
        for index in range(self.physics.substeps):
            # A drag that is one substep old acts as a negative inertia, which would shake the
            # stick in a thick liquid. Giving that inertia back makes the drag implicit.
            self._armature[:] = self.physics.timestep / 2 * self.fluid.damping[:, solid, None]
            self._coupling.substep(index)
        points = in_frame(self.pose("cup"), self.fluid.positions)
        spilled = np.mean(~CUP.holds(points) & (points[..., 2] < CUP.height), axis=1)
        mixing = self.fluid.mixing(self._colours, np.arange(self.size))
        self._gains[:, 0] = np.minimum(mixing, MIXED) - np.minimum(self.mixing, MIXED)
        self._gains[:, 1] = spilled - self._spilled
        self.mixing[:], self._spilled[:] = mixing, spilled

    def _readings(self) -> dict[str, Array]:
        noise = self._noise[np.arange(self.size), self.steps % _NOISES]
        return {
            "pivot_position": self.pivot,
            "pivot_velocity": self.arm.tool_velocity[:, :2],
            "inclination": np.arcsin(self.lean.clip(-1, 1)) + noise,
            "mixing": self.mixing[:, None],
        }

    def _dye(self) -> Array:
        return self._colours

    def reward_terms(self) -> dict[str, Floats]:
        return {
            "mixing": 10.0 * self._gains[:, 0],
            "spilling": -20.0 * self._gains[:, 1],
            "finishing": 5.0 * self.first_success(),
            "time": np.full(self.size, -0.02),
        }

    def gap(self) -> Floats:
        """m between the stick and the cup's side, the least over the last step, (N,)."""
        pivots = self.arm.tool_path - self.pose("cup")[:, None, :, 3]
        steepness = self._uprights[..., 2].clip(min=0.1)

        def off_axis(along: Floats | float) -> Floats:
            places = pivots - np.expand_dims(along, -1) * self._uprights
            return np.linalg.norm(places[..., :2], axis=-1)

        tip = off_axis(STICK_LENGTH - STICK_RADIUS) + STICK_RADIUS
        at_rim = off_axis((pivots[..., 2] - CUP.height) / steepness) + STICK_RADIUS / steepness
        return CUP.radius - np.maximum(tip, at_rim).max(axis=1)

    def margins(self) -> dict[str, Floats]:
        return {
            "spill": self.limits["spill"] - self._spilled,
            "strike": self.gap() - self.limits["strike"],
            "joint_speed": self.arm.speed_margin(),
        }

    def _speed(self) -> Floats:
        """Of the pivot, the most over the last step."""
        return np.linalg.norm(self.arm.tool_path_velocity, axis=2).max(axis=1)

    def success(self) -> Mask:
        return (self.mixing >= MIXED) & (self._speed() < AT_REST)

    def truth(self) -> dict[str, Array]:
        return super().truth() | {"depth": self.parameters["depth"].copy()}

    def signals(self) -> dict[str, Floats]:
        return {
            "mixing": self.mixing.copy(),
            "spilled": self._spilled.copy(),
            "gap": self.gap(),
            "speed": self._speed(),
            "inclination": np.arccos(self._uprights[:, -1, 2].clip(-1, 1)),
            "joint_speed_margin": self.arm.speed_margin(),
        }
