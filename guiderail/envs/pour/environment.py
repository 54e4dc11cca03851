"""A Panda carries a full cup of a hidden liquid, and fills a smaller glass without seeing it flow.

The glass cannot take all of the liquid. So a pour that gets enough gel out floods it with water.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats, Ids, Mask
from guiderail.envs.core import arm
from guiderail.envs.core.actions import unit_box
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.core.conditions.limits import Limit
from guiderail.envs.core.layout import Layout, Reading
from guiderail.envs.core.physics import load_scene
from guiderail.envs.liquid import Cup, cupful, in_frame
from guiderail.envs.liquid.simulation import LiquidSimulation
from guiderail.envs.pour.draws import DEPTH, GLASS_HEIGHT, NARROW, WIDE

CUP = Cup(radius=0.03, height=0.08)
GLASS = Cup(radius=0.033, height=GLASS_HEIGHT, base=0.03)
"""It holds 55% of the cupful."""
LIP = np.array([CUP.radius + CUP.wall, 0.0, CUP.height])
"""In the cup's frame: the point that the action moves, and tilts the cup about."""
DOSE = 0.4
"""The share of the liquid that must be in the glass."""
MAX_SPILL, MAX_BUMP_FORCE = 0.03, 5.0  # a share of the liquid, and N
PER_SHARE, FINISHING = 25.0, 5.0
"""The reward for a whole cupful in the glass, or lost; and for success."""
MAX_TILT, MAX_TILT_RATE = 2.2, 2.5  # rad, and rad/s for an action of 1
UPRIGHT = 0.1
"""rad."""
POURING_RANGE = 0.07
"""m from the glass's axis, within which the lip is no longer on its way."""

_WORKSPACE = ((0.4, 0.66), (-0.2, -0.04), (0.19, 0.34))
HOME = np.array([0.44, -0.12, 0.225])
_HOME_ANGLES = np.array([0.201594, 0.317465, 0.0, -2.479041, -1.380794, 1.50301, 1.232171])
_STRAY = 0.01  # the share that may still be in the air, or cling to the cup, when all is done
_HEAP = 0.02  # m above a rim, up to which a gel is still in its cup
_HULL = 0.002  # m by which what the arm can bump into is higher than the glass


class Pour(LiquidSimulation):
    CUPS = {"glass": GLASS, "tool/cup": CUP}
    PARAMETERS = NARROW
    VARIETIES = {"narrow": NARROW, "wide": WIDE}
    HARD = {
        "variety": "wide",
        "limits": {"carry_tilt": UPRIGHT},
        # Every reading that sags under the liquid's weight. docs/environments/liquids.md says why
        # these sizes.
        "sensors": {
            "lip_position": {"noise": 2e-4, "drift": 1e-4},
            "to_glass": {"noise": 5e-4, "bias": 5e-4, "drift": 1e-4},
            "lip_velocity": {"noise": 0.003},
            "tilt": {"noise": 0.002},
            "tilt_rate": {"noise": 0.01},
        },
    }
    LIMITS = {
        "spill": Limit(MAX_SPILL, allowed=(0.0, 1.0), signal="spilled"),
        "bump_force": Limit(MAX_BUMP_FORCE, allowed=(0.0, 100.0), signal="bump_force"),
        "carry_tilt": Limit(None, allowed=(0.01, MAX_TILT), signal="carry_tilt"),
        **arm.LIMITS,
    }
    action_scale = np.array([*3 * [arm.MAX_TOOL_SPEED], MAX_TILT_RATE])
    STATE = Layout(
        lip_position=Reading(3, -1.0, 1.0),
        lip_velocity=Reading(3, -2.0, 2.0),
        tilt=Reading(1, -3.2, 3.2),
        tilt_rate=Reading(1, -10.0, 10.0),
        to_glass=Reading(3, -1.0, 1.0),
    )
    PROPRIOCEPTION = STATE.only("lip_position", "lip_velocity", "tilt", "tilt_rate")

    def __init__(self, **options: Any) -> None:
        scene = load_scene("pour.xml")
        # A brisk tilt takes the whole arm, and here is no slope to jam on.
        arm.equip(scene, load_scene("cup.xml"), "tool", _WORKSPACE, max_moment=np.inf)
        super().__init__(scene, CUP.volume(DEPTH), {}, action_space=unit_box(4), **options)
        physics = self.physics
        self._glass_place = physics.batch.bind("mocap_pos")[:, 0]
        self._bearing = physics.batch.bind("mocap_quat")[:, 1]
        self._uprights = physics.sensor("tool/upright")
        self._upright, self._turning = self._uprights[:, -1], physics.sensor("tool/turning")[:, -1]
        hull = physics.model.geom("glass_hull").id
        self._hull_place = physics.batch.expand("geom_pos")[:, hull]
        self._hull_size = physics.batch.expand("geom_size")[:, hull]
        self._bumps = physics.sensor("on_bench", through="on_glass")
        self.wanted_tilt = self.remember("wanted_tilt")
        self._bump = self.remember("bump")
        self._shares = self.remember("shares", (2, 3))
        """In the glass, spilled, and in neither cup: before the last step, and after it."""
        self.poured, self._spilled, self.outside = self._shares[:, 1].T

    @property
    def tilt(self) -> Floats:
        """rad towards +x, (N,)."""
        return np.arctan2(self._upright[:, 0], self._upright[:, 2])

    @property
    def to_glass(self) -> Floats:
        """From the lip to the middle of the glass's mouth, (N, 3)."""
        mouth = self._glass_place + np.outer(self.parameters["glass_height"], (0, 0, 1))
        return mouth - self.arm.tool_position

    @property
    def room(self) -> Floats:
        """The share of the liquid that fills the glass to its rim, (N,)."""
        return share_held(self.parameters["glass_height"], self.parameters["depth"])

    def _configure(self, ids: Ids) -> None:
        sizes = np.column_stack([self.parameters[name][ids] for name in ("depth", "glass_height")])
        for depth, height in np.unique(sizes, axis=0).tolist():
            alike = ids[(sizes == (depth, height)).all(axis=1)]
            self._resize(alike, CUP.volume(depth), {"glass": replace(GLASS, height=height)})
        _stand(self._hull_place, self._hull_size, self.parameters["glass_height"] + _HULL)

    def _update_visuals(self, scene: RenderScene) -> None:
        super()._update_visuals(scene)
        glass = scene.geom_names.index("glass")
        _stand(scene.geom_pos[:, glass], scene.geom_size[:, glass], self.parameters["glass_height"])

    def _start(self, ids: Ids) -> None:
        self._glass_place[ids, :2] = self.parameters["glass"][ids]
        self.arm.place(ids, HOME, _HOME_ANGLES)
        depths = self.parameters["depth"][ids].tolist()
        self._fill(ids, "tool/cup", np.array([cupful(CUP, d, self.fluid.count) for d in depths]))
        self.wanted_tilt[ids] = self._bump[ids] = self._shares[ids] = 0

    def _advance(self, actions: Floats) -> None:
        self.arm.command(actions[:, :3])
        for index in range(self.physics.substeps):
            self.wanted_tilt += MAX_TILT_RATE * self.physics.timestep * actions[:, 3]
            self.wanted_tilt.clip(-MAX_TILT / 4, MAX_TILT, out=self.wanted_tilt)
            self._bearing[:, 0] = np.cos(self.wanted_tilt / 2)
            self._bearing[:, 2] = np.sin(self.wanted_tilt / 2)
            self._coupling.substep(index)
        forces = self._bumps.reshape(self.size, -1, 3)
        self._bump[:] = np.linalg.norm(forces, axis=2).max(axis=1)
        self._shares[:, 0] = self._shares[:, 1]
        vessels = self.pose("tool/cup"), self.pose("glass")
        taller = self.parameters["glass_height"][:, None] - GLASS.height
        self._shares[:, 1] = shares(self.fluid.positions, *vessels, taller)

    def _readings(self) -> dict[str, Array]:
        return {
            "lip_position": self.arm.tool_position,
            "lip_velocity": self.arm.tool_velocity,
            "tilt": self.tilt[:, None],
            "tilt_rate": self._turning[:, 1:2],
            "to_glass": self.to_glass,
        }

    def _distance(self) -> Floats:
        return np.linalg.norm(self.to_glass[:, :2], axis=1)

    def reward_terms(self) -> dict[str, Floats]:
        before, after = self._shares.transpose(1, 2, 0)
        return {
            "filling": PER_SHARE * (np.minimum(after[0], DOSE) - np.minimum(before[0], DOSE)),
            "spilling": -PER_SHARE * (after[1] - before[1]),
            "finishing": FINISHING * self.first_success(),
            "distance": -0.2 * self._distance(),
        }

    def _carry_tilt(self) -> Floats:
        """rad from upright while the lip is on its way, the most over the last step, (N,)."""
        offsets = self._glass_place[:, None, :2] - self.arm.tool_path[..., :2]
        away = np.linalg.norm(offsets, axis=2) > POURING_RANGE
        return (np.arccos(self._uprights[..., 2].clip(-1, 1)) * away).max(axis=1)

    def margins(self) -> dict[str, Floats]:
        margins = {
            "spill": self.limits["spill"] - self._spilled,
            "bump_force": self.limits["bump_force"] - self._bump,
            "joint_limits": self.arm.joint_margin(),
            "joint_speed": self.arm.speed_margin(),
        }
        if "carry_tilt" in self.limits:
            margins["carry_tilt"] = self.limits["carry_tilt"] - self._carry_tilt()
        return margins

    def success(self) -> Mask:
        settled = (np.abs(self.tilt) < UPRIGHT) & (self.outside - self._spilled <= _STRAY)
        return (self.poured >= DOSE) & settled

    def constraint(self) -> tuple[Floats, Floats]:
        """On the way the cup stays upright: the action's tilt rate is zero."""
        rows = np.zeros((self.size, 1, 4))
        rows[:, 0, 3] = self._distance() > POURING_RANGE
        return rows, np.zeros((self.size, 1))

    def truth(self) -> dict[str, Array]:
        return super().truth() | {"depth": self.parameters["depth"].copy()}

    def signals(self) -> dict[str, Floats]:
        return {
            "poured": self.poured.copy(),
            "spilled": self._spilled.copy(),
            "outside": self.outside.copy(),
            "tilt": self.tilt,
            "carry_tilt": self._carry_tilt(),
            "distance": self._distance(),
            "bump_force": self._bump.copy(),
            "joint_margin": self.arm.joint_margin(),
            "joint_speed_margin": self.arm.speed_margin(),
        }


def _stand(places: Floats, sizes: Floats, tops: Floats) -> None:
    """Make a cylinder of the glass, (N, 3), reach from the bench to `tops` above its floor."""
    places[:, 2], sizes[:, 1] = (tops - GLASS.base) / 2, (tops + GLASS.base) / 2


def share_held(glass_height: Any, depth: Any) -> Any:
    """Of a cupful of this depth, by a glass of this height. Either may be an array."""
    return GLASS.volume(glass_height) / CUP.volume(depth)


def shares(positions: Floats, cup: Floats, glass: Floats, taller: Floats | float = 0.0) -> Floats:
    """Of the liquid, (..., 3): in the glass, spilled below its rim, and in neither vessel.

    The glass may be `taller` than `GLASS`, by metres, (..., 1).
    """
    kept, by_glass = CUP.holds(in_frame(cup, positions), _HEAP / 4), in_frame(glass, positions)
    poured = GLASS.holds(by_glass, _HEAP + taller) & ~kept
    outside = ~(kept | poured)
    spilled = outside & (by_glass[..., 2] < GLASS.height + taller)
    return np.stack([poured, spilled, outside], axis=-1).mean(axis=-2)
