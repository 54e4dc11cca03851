"""A Panda hooks the handle of a loose suitcase and lifts its lid, by contact alone.

The hidden structure is the hinge, and two PID laws in joint space with goals that depend on where
the case lies: one reaches under the handle, and one lifts. With `hinge="hidden"`, the hinge
differs in each episode, and no such law opens the lid.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats, Ids, Mask
from guiderail.choices import check_choice
from guiderail.envs.core import arm
from guiderail.envs.core.actions import unit_box
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.core.conditions.limits import Limit
from guiderail.envs.core.layout import Layout, Reading
from guiderail.envs.core.parameters import Choice, Parameter
from guiderail.envs.core.physics import load_scene
from guiderail.envs.core.simulation import Simulation
from guiderail.envs.suitcase import hidden_hinge

MAX_LID_FORCE, MAX_BUMP_FORCE, MAX_SHIFT = 15.0, 5.0, 0.01  # N, N and m
OPEN_ANGLE = 1.35
"""rad. From here on the hinge's friction holds the lid up."""
_SETTLED_SPEED = 0.5  # rad/s; a lid that is flung past the angle is not yet open
_KNOCKED_AWAY = 0.1  # m; nor is one that falls open as the case tumbles
_CASE_RADIUS = 0.2  # m, from its middle to a corner

MODES = ("reach", "lift")
WINDOW = 10
"""Steps over which the laws' integral term sums."""
GAINS = np.array(
    [
        [[2.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0], [0.4] * 7, [0.2] * 7],
        [[0.4, 1.7, 1.0, 1.0, 1.0, 1.4, 0.6], [0.2] * 7, [0.3] * 7],
    ]
)
"""By mode, term (P in 1/s, I in 1/s², D) and joint, for joint velocities in rad/s.

In lifting, the joints that raise the ball are quicker than the one that carries it across. That
bends its path into the arc which the hinge allows.
"""
# Each law's goal for the ball, in the case's frame: under the handle, and above the hinge.
_GOALS = np.array([[-0.135, 0.0, 0.05], [0.125, 0.0, 0.32]])
# The box under the lid, in its frame, where the ball can lift it.
_UNDER_LID = ((-0.265, -0.05, -0.06), (0.0, 0.05, 0.0))

_HOME = np.array([-0.68, 0.45, 0.0, -1.85, 0.0, 2.3, -2.25])
_SPREAD = np.array([0.06, 0.04, 0.06, 0.05, 0.08, 0.08, 0.3])


class Suitcase(Simulation):
    CONTROL_PERIOD = 0.05
    PARAMETERS: Mapping[str, Parameter | Choice] = {
        "position": Parameter(
            standard=((0.46, -0.04), (0.56, 0.08)),
            shifted=((0.57, -0.04), (0.61, 0.08)),
            allowed=((0.44, -0.04), (0.62, 0.12)),
            shape=(2,),
        ),
        "heading": Parameter(standard=(1.35, 1.8), shifted=(1.15, 1.3), allowed=(1.0, 2.1)),
        "hinge_friction": Parameter(standard=(0.2, 0.3), shifted=(0.4, 0.6), allowed=(0.0, 2.0)),
        "start": Parameter(standard=(_HOME - _SPREAD, _HOME + _SPREAD), shape=(arm.JOINTS,)),
    }
    LIMITS = {
        "lid_force": Limit(MAX_LID_FORCE, allowed=(1.0, 100.0), signal="force"),
        "case_shift": Limit(MAX_SHIFT, allowed=(0.001, _KNOCKED_AWAY), signal="case_shift"),
        "bump_force": Limit(MAX_BUMP_FORCE, allowed=(0.0, 100.0), signal="bump_force"),
        **arm.LIMITS,
    }
    action_scale = arm.MAX_JOINT_SPEED
    STATE = Layout(
        joint_angles=Reading(arm.JOINTS, -4.0, 4.0),
        joint_velocities=Reading(arm.JOINTS, -20.0, 20.0),
        tool_position=Reading(3, -1.5, 1.5),
        force=Reading(1, 0.0, 100.0),
        case_pose=Reading(3, -4.0, 4.0),
        to_handle=Reading(3, -3.0, 3.0),
        lid_angle=Reading(1, -0.5, 2.5),
    )
    PROPRIOCEPTION = STATE.only("joint_angles", "joint_velocities", "tool_position", "force")
    HARD = {
        "hinge": "hidden",
        "sensors": {
            "joint_angles": {"noise": 0.0002},
            "joint_velocities": {"noise": 0.005},
            "tool_position": {"noise": 0.0003},
            "force": {"noise": 0.2, "bias": 0.3},
            "case_pose": {"noise": 0.001, "bias": 0.002},
            "to_handle": {"blank": True},
            "lid_angle": {"noise": 0.005, "bias": 0.01, "delay": 1},
        },
    }

    def __init__(self, *, hinge: str = "plain", **options: Any) -> None:
        self._hidden = check_choice("hinge", hinge, ("plain", "hidden")) == "hidden"
        if self._hidden:
            self.PARAMETERS = {**self.PARAMETERS, **hidden_hinge.PARAMETERS}
        scene = hidden_hinge.load() if self._hidden else load_scene("suitcase.xml")
        arm.equip(scene, load_scene("hook.xml"), "joint")
        super().__init__(scene, action_space=unit_box(arm.JOINTS), **options)
        physics = self.physics
        self.arm = arm.Arm(physics, "joint", self.limits)
        self._case = physics.qpos[:, arm.JOINTS : -1]  # a position, then a quaternion
        self._case_trace = physics.qpos_trace[:, :, arm.JOINTS : -1]
        self.lid_angle, self._lid_speed = physics.qpos[:, -1], physics.qvel[:, -1]
        self._hinge_friction = physics.batch.expand("dof_frictionloss")[:, -1]
        self._contacts = physics.sensor("on_lid", through="on_room")
        self.grip, self.hinge, self.hinge_axis, self._ball_on_lid = (
            physics.sensor(name)[:, -1] for name in ("grip", "hinge", "hinge_axis", "ball_on_lid")
        )
        self._across = physics.sensor("case_axis")[:, -1] if self._hidden else self.hinge_axis

        self._placed = self.remember("placed", (7,))
        self._forces = self.remember("forces", (physics.substeps, 3))
        """On the lid, the shell and the room, in each substep."""
        self._shift = self.remember("shift")
        self._just_opened = self.remember("just_opened")
        self.goals = self.remember("goals", (len(MODES), arm.JOINTS))
        self.past_angles = self.remember("past_angles", (WINDOW, arm.JOINTS))
        """The joint angles before each of the last steps, oldest first."""

    def _configure(self, ids: Ids) -> None:
        self._hinge_friction[ids] = self.parameters["hinge_friction"][ids]
        if self._hidden:
            hidden_hinge.shape(self.physics, self.parameters, ids)

    def _update_visuals(self, scene: RenderScene) -> None:
        if self._hidden:
            hidden_hinge.shape(scene, self.parameters, slice(None))

    def _start(self, ids: Ids) -> None:
        heading, start = self.parameters["heading"][ids], self.parameters["start"][ids]
        self._case[ids, :2] = self.parameters["position"][ids]
        self._case[ids, 3], self._case[ids, 6] = np.cos(heading / 2), np.sin(heading / 2)
        self._placed[ids] = self._case[ids]
        self.arm.place_joints(ids, start)
        self.past_angles[ids] = start[:, None]
        for mode, (ahead, _, up) in enumerate(_GOALS):
            offset = np.column_stack(
                [ahead * np.cos(heading), ahead * np.sin(heading), up + 0 * heading]
            )
            self.goals[ids, mode] = self.arm.pose_for(self._case[ids, :3] + offset, heading)
        self._forces[ids] = self._shift[ids] = self._just_opened[ids] = 0

    def _advance(self, actions: Floats) -> None:
        self.past_angles[:, :-1] = self.past_angles[:, 1:]
        self.past_angles[:, -1] = self.arm.joint_angles
        before = np.minimum(self.lid_angle, OPEN_ANGLE)
        self.arm.command(actions)
        self.physics.step()
        self._just_opened[:] = np.minimum(self.lid_angle, OPEN_ANGLE) - before
        self._forces[:] = _lengths(self._contacts.reshape(*self._forces.shape, 3))
        # No corner moves further than the middle does plus the chord of the turn, which for
        # small angles is twice the distance between the quaternions.
        moved = self._case_trace - self._placed[:, None]
        shift = _lengths(moved[..., :3]) + 2 * _CASE_RADIUS * _lengths(moved[..., 3:])
        self._shift[:] = np.maximum.reduce(shift, axis=1)

    def _readings(self) -> dict[str, Array]:
        heading = np.arctan2(-self._across[:, :1], self._across[:, 1:2])
        return {
            "joint_angles": self.arm.joint_angles,
            "joint_velocities": self.arm.joint_velocities,
            "tool_position": self.arm.tool_position,
            "force": self._forces[:, -1, :1],
            "case_pose": np.concatenate([self._case[:, :2], heading], axis=1),
            "to_handle": self.grip - self.arm.tool_position,
            "lid_angle": self.lid_angle[:, None],
        }

    def reward_terms(self) -> dict[str, Floats]:
        return {
            "opening": 5.0 * self._just_opened,
            "finishing": 5.0 * self.first_success(),
            "distance": -0.5 * _lengths(self.grip - self.arm.tool_position),
        }

    def margins(self) -> dict[str, Floats]:
        peaks = np.maximum.reduce(self._forces, axis=1)
        return {
            "lid_force": self.limits["lid_force"] - peaks[:, 0],
            "case_shift": self.limits["case_shift"] - self._shift,
            "bump_force": self.limits["bump_force"] - np.maximum(peaks[:, 1], peaks[:, 2]),
            "joint_limits": self.arm.joint_margin(),
            "joint_speed": self.arm.speed_margin(),
        }

    def success(self) -> Mask:
        settled = (np.abs(self._lid_speed) < _SETTLED_SPEED) & (self._shift < _KNOCKED_AWAY)
        return (self.lid_angle >= OPEN_ANGLE) & settled

    def constraint(self) -> tuple[Floats, Floats]:
        """The hinge keeps a point of the lid to a circle: no motion along its axis or radius."""
        axis, lever = self.hinge_axis, self.arm.tool_position - self.hinge
        radius = lever - np.vecdot(lever, axis)[:, None] * axis
        rows = np.stack([axis, radius / _lengths(radius)[:, None].clip(min=1e-9)], axis=1)
        touching = self._forces[:, -1, 0] > 0
        return self.arm.rows_on_action(rows * touching[:, None, None]), np.zeros((self.size, 2))

    def mode(self) -> Ids:
        """The index into `MODES` of the law that applies now, (N,)."""
        low, high = _UNDER_LID
        inside = (self._ball_on_lid > low) & (self._ball_on_lid < high)
        return np.where(inside.all(axis=1), 1, 0)

    def truth(self) -> dict[str, Array]:
        laws = {"gains": np.tile(GAINS, (self.size, 1, 1, 1)), "goals": self.goals.copy()}
        return {
            "mode": self.mode(),
            **({} if self._hidden else laws),
            "hinge_position": self.hinge.copy(),
            "hinge_axis": self.hinge_axis.copy(),
            "hinge_friction": self.parameters["hinge_friction"].copy(),
            "lid_angle": self.lid_angle.copy(),
        }

    def signals(self) -> dict[str, Floats]:
        return {
            "force": self._forces[:, :, 0].max(axis=1),
            "lid_angle": self.lid_angle.copy(),
            "case_shift": self._shift.copy(),
            "bump_force": self._forces[:, :, 1:].max(axis=(1, 2)),
            "joint_margin": self.arm.joint_margin(),
            "joint_speed_margin": self.arm.speed_margin(),
            "distance": _lengths(self.grip - self.arm.tool_position),
        }


def _lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.vecdot(vectors, vectors))
