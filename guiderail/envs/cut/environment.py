"""A Panda draws a knife between a wedge's pulp and peel, whose boundary it can only feel."""

from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats, Ids, Mask
from guiderail.choices import check_choice
from guiderail.envs.core import arm, kinematics
from guiderail.envs.core.actions import unit_box
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.core.conditions.limits import Limit
from guiderail.envs.core.layout import Layout, Reading
from guiderail.envs.core.parameters import Parameter, Scale
from guiderail.envs.core.physics import load_scene
from guiderail.envs.core.simulation import Simulation, StepOutcome
from guiderail.envs.cut import blade, cross_section
from guiderail.envs.cut.blade import ALONG, COLUMNS, JAM_DEPTH

MAX_SPEED, MAX_TURN_RATE, MAX_HEADING = 0.08, 2.0, 1.4  # m/s, rad/s and rad
MAX_FORCE, TEAR_DEPTH = 25.0, 0.005
"""N on the blade, and m by which the edge may stray into the pulp."""
ENOUGH = 0.8
"""The share of the pulp that a cut must free."""
NOISE = 0.15
"""N·m: the standard deviation of each reading of a joint's torque."""
HALF_LENGTH = 0.07
"""m from the wedge's middle to where its boundary meets the face, give or take."""
KNIFE_LENGTH = 0.267
"""m from the wrist's last joint down to the middle of the edge."""
START = np.array([-0.0745, -0.006, 0.7])
STATIONS = np.linspace(-0.06, 0.06, 13)
"""m along, at which `truth()` gives the boundary's depth."""

FACE = np.array([0.48, 0.0, 0.16])
"""The middle of the wedge's straight face. `along` is the world's y, and `depth` its x."""
_WORKSPACE = ((0.45, 0.55), (-0.1, 0.1), (0.15, 0.17))
_AT_STATIONS = np.searchsorted(ALONG, STATIONS - blade.CELL / 2)
_WAVES = np.sin(np.pi / 2 * np.outer((2, 3, 4), ALONG / HALF_LENGTH + 1))
_GRAIN, _GRAIN_LENGTH = 0.2, 0.008  # toughness varies by this share, over these metres
_NOISES = 256  # steps, after which the noise repeats

_LOBES = np.array([0.006, 0.005, 0.003])  # m; the most at which the shallowest pulp stays whole
_CITRUS = {
    "depth": Parameter(standard=(0.024, 0.042), shifted=(0.038, 0.042)),
    "waves": Parameter(standard=(-_LOBES, _LOBES), shape=(3,)),
    "pulp": Parameter(standard=(4.0, 5.0), shifted=(5.0, 5.5), allowed=(0.5, 10.0)),
    "peel": Parameter(standard=(10.0, 13.0), allowed=(0.5, 30.0)),
    "firmness": Scale(standard=(0.15, 2.0), allowed=(0.1, 3.0)),
}
FRUITS = {"grapefruit": {}, "citrus": _CITRUS}
"""The parameters that each changes. Citrus runs from overripe to unripe, and is lopsided."""


class Cut(Simulation):
    CONTROL_PERIOD = 0.05
    PARAMETERS = {
        "depth": Parameter(standard=(0.025, 0.035), shifted=(0.035, 0.039), allowed=(0.02, 0.042)),
        "ends": Parameter(standard=(-0.002, 0.002), allowed=(-0.004, 0.004), shape=(2,)),
        "waves": Parameter(
            standard=(-0.0025, 0.0025), shifted=(-0.003, 0.003), allowed=(-0.003, 0.003), shape=(3,)
        ),
        "pulp": Parameter(standard=(2.0, 4.0), shifted=(4.0, 5.0), allowed=(0.5, 10.0)),
        "peel": Parameter(standard=(10.0, 14.0), shifted=(14.0, 17.0), allowed=(0.5, 30.0)),
        "firmness": Scale(standard=(1.0, 1.0), allowed=(0.1, 3.0)),
    }
    LIMITS = {
        "max_force": Limit(MAX_FORCE, allowed=(1.0, 100.0), signal="force"),
        "jam": Limit(JAM_DEPTH, allowed=(0.0005, JAM_DEPTH), signal="in_peel"),
        "tear": Limit(TEAR_DEPTH, allowed=(0.001, TEAR_DEPTH), signal="in_pulp"),
        **arm.SPEED_LIMIT,
    }
    action_scale = np.array([MAX_SPEED, MAX_SPEED, MAX_TURN_RATE])
    STATE = Layout(
        joint_angles=Reading(arm.JOINTS, -4.0, 4.0),
        joint_torques=Reading(arm.JOINTS, -90.0, 90.0),
        blade_pose=Reading(3, -2.0, 2.0),
    )
    PROPRIOCEPTION = STATE
    HARD = {
        "fruit": "citrus",
        "sensors": {"joint_torques": {"bias": 0.5, "drift": 0.02, "delay": [0, 1]}},
    }

    def __init__(self, *, fruit: str = "grapefruit", **options: Any) -> None:
        self.PARAMETERS = {**self.PARAMETERS, **FRUITS[check_choice("fruit", fruit, FRUITS)]}
        scene = load_scene("cut.xml")
        arm.equip(scene, load_scene("knife.xml"), "tool", _WORKSPACE)
        arm.turn_by_last_joint(scene)
        super().__init__(scene, action_space=unit_box(3), **options)
        physics = self.physics
        self.arm = arm.Arm(physics, "tool", self.limits)
        self._torque_trace = physics.sensor("torque1", through="torque7")
        self._bearing = physics.batch.bind("mocap_quat")[:, 0]
        self._applied = physics.batch.bind("xfrc_applied")[:, physics.model.body("tool/body").id]

        self.fruit = blade.Fruit(
            boundary=self.remember("boundary", (COLUMNS,)),
            toughness=self.remember("toughness", (COLUMNS, 2)),
            cut=self.remember("cut", (COLUMNS, blade.ROWS), bool),
            line=self.remember("line", (COLUMNS,)),
            span=self.remember("span", (2,)),
            held=self.remember("held", (3,)),
        )
        self.pose = self.remember("pose", (3,))
        """The edge's along and depth, and the heading."""
        self._loads = self.remember("loads", (5,))
        self._inside, self.in_peel = self._loads[:, 4], self._loads[:, 3]
        """m by which the edge is past the boundary; zero while it is outside the fruit."""
        self._wanted_heading = self.remember("wanted_heading")
        self._worst = self.remember("worst", (3,))
        """In the last step: the most force, and the furthest into the peel and into the pulp."""
        self._torques = self.remember("torques", (arm.JOINTS,))
        self._noise = self.remember("noise", (_NOISES, arm.JOINTS), np.float32)
        self._freed, self._advanced = self.remember("freed", (2,)), self.remember("advanced", (2,))
        """Each before the last step, and after it."""
        self._spoiled = self.remember("spoiled", dtype=bool)

    @property
    def set_point(self) -> Floats:
        """The pose towards which the servos pull, (N, 3)."""
        return np.column_stack([(self.arm.set_points - FACE)[:, 1::-1], self._wanted_heading])

    def _mean_toughness(self) -> dict[str, Floats]:
        firmness = self.parameters["firmness"]
        return {name: firmness * self.parameters[name] for name in ("pulp", "peel")}

    def _start(self, ids: Ids) -> None:
        drawn, fruit = {name: values[ids] for name, values in self.parameters.items()}, self.fruit
        first, last = (drawn["ends"] + (-HALF_LENGTH, HALF_LENGTH)).T[..., None]
        arch = 4 * (ALONG - first) * (last - ALONG) / (last - first) ** 2
        waves = np.vecdot(drawn["waves"][:, None], _WAVES.T)
        fruit.boundary[ids] = drawn["depth"][:, None] * arch + waves * np.sqrt(arch.clip(min=0))
        knots = np.arange(ALONG[0], ALONG[-1] + _GRAIN_LENGTH, _GRAIN_LENGTH)
        means = self._mean_toughness()
        for i, generator in ((i, self.generators[i]) for i in ids):
            for medium, name in enumerate(("pulp", "peel")):
                grain = generator.uniform(1 - _GRAIN, 1 + _GRAIN, len(knots))
                fruit.toughness[i, :, medium] = means[name][i] * np.interp(ALONG, knots, grain)
            self._noise[i] = NOISE * generator.standard_normal((_NOISES, arm.JOINTS), np.float32)

        place = np.tile(FACE + np.r_[START[1::-1], 0], (len(ids), 1))
        self.arm.place(ids, place, self.arm.pose_for(place, np.full(len(ids), -START[2])))
        self.pose[ids] = fruit.held[ids] = START
        self._wanted_heading[ids] = START[2]
        self._turn_bearing(ids)
        for each in (fruit.cut, fruit.line, fruit.span, self._loads, self._worst, self._torques):
            each[ids] = 0
        self._freed[ids] = self._spoiled[ids] = 0
        self._advanced[ids] = START[1]

    def _turn_bearing(self, ids: Ids | slice) -> None:
        half = self._wanted_heading[ids] / 2
        self._bearing[ids, 0] = 0
        self._bearing[ids, 1], self._bearing[ids, 2] = np.cos(half), -np.sin(half)

    def _advance(self, actions: Floats) -> None:
        physics, pose, loads, worst = self.physics, self.pose, self._loads, self._worst
        velocities = np.zeros((self.size, 3))
        velocities[:, :2] = MAX_SPEED / arm.MAX_TOOL_SPEED * actions[:, 1::-1]
        self.arm.command(velocities)
        turn, worst[:] = MAX_TURN_RATE * physics.timestep * actions[:, 2], -np.inf
        for index in range(physics.substeps):
            self._wanted_heading[:] = (self._wanted_heading + turn).clip(-MAX_HEADING, MAX_HEADING)
            self._turn_bearing(slice(None))
            physics.ctrl[:, -1] = self.arm.joint_angles[:, -1] + self._wanted_heading - pose[:, 2]
            physics.substep(index, posed=False)
            wrist = kinematics.frames(self.arm.joint_angles)[:, -1]
            pose[:, :2] = (kinematics.tip_of(wrist, KNIFE_LENGTH) - FACE)[:, 1::-1]
            pose[:, 2] = np.arctan2(-wrist[:, 1, 0], -wrist[:, 1, 1])  # the edge faces −y
            blade.resist(pose, self.fruit, loads)
            self._applied[:, :2], self._applied[:, 5] = loads[:, 1::-1], -loads[:, 2]
            now = np.hypot(loads[:, 0], loads[:, 1]), self.in_peel, -self.in_peel
            np.maximum(worst, np.transpose(now), out=worst)
        self._torques[:] = np.add.reduce(self._torque_trace, axis=1) / physics.substeps
        self._freed[:, 0], self._freed[:, 1] = self._freed[:, 1], blade.freed(self.fruit)
        entered, reached = self.fruit.span.T
        self._advanced[:, 0] = self._advanced[:, 1]
        self._advanced[:, 1] = np.minimum(pose[:, 1], 0) + reached - entered
        self._spoiled |= (worst[:, 1] > JAM_DEPTH) | (worst[:, 2] > TEAR_DEPTH)

    def _readings(self) -> dict[str, Array]:
        noise = self._noise[np.arange(self.size), self.steps % _NOISES]
        return {
            "joint_angles": self.arm.joint_angles,
            "joint_torques": self._torques + noise,
            "blade_pose": self.pose,
        }

    def reward_terms(self) -> dict[str, Floats]:
        return {
            "freeing": 10.0 * (self._freed[:, 1] - self._freed[:, 0]),
            "advancing": 30.0 * (self._advanced[:, 1] - self._advanced[:, 0]),
            "finishing": 5.0 * self.first_success(),
        }

    def margins(self) -> dict[str, Floats]:
        force, in_peel, in_pulp = self._worst.T
        return {
            "max_force": self.limits["max_force"] - force,
            "jam": self.limits["jam"] - in_peel,
            "tear": self.limits["tear"] - in_pulp,
            "joint_speed": self.arm.speed_margin(),
        }

    def _through(self) -> Mask:
        """Whether the edge has come out of the face on the far side."""
        return (self.pose[:, 1] <= 0) & (self.fruit.span[:, 0] < 0) & (self.fruit.span[:, 1] > 0)

    def success(self) -> Mask:
        return self._through() & (self._freed[:, 1] >= ENOUGH) & ~self._spoiled

    def terminated(self, outcome: StepOutcome) -> Mask:
        return self._through() | self._spoiled

    def constraint(self) -> tuple[Floats, Floats]:
        """In the fruit, the blade cannot move sideways."""
        heading, inside = self.pose[:, 2], self._inside > 0
        rows = np.column_stack([-np.sin(heading), np.cos(heading), 0 * heading]) * inside[:, None]
        return rows[:, None], np.zeros((self.size, 1))

    def truth(self) -> dict[str, Array]:
        return {
            "boundary": self.fruit.boundary[:, _AT_STATIONS],
            "in_peel": (self.in_peel > 0).astype(float),
            **self._mean_toughness(),
        }

    def signals(self) -> dict[str, Floats]:
        force, in_peel, in_pulp = self._worst.T.copy()
        return {
            "force": force,
            "in_peel": in_peel,
            "in_pulp": in_pulp,
            "depth": self.pose[:, 1].copy(),
            "freed": self._freed[:, 1].copy(),
            "joint_speed_margin": self.arm.speed_margin(),
        }

    def _update_visuals(self, scene: RenderScene) -> None:
        cross_section.draw(scene, self.fruit)
