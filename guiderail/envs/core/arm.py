"""The Panda: its servos, its sensors, and the poses that point its tool straight down."""

from collections.abc import Mapping
from typing import TypeAlias

import mujoco
import numpy as np

from guiderail.arrays import Floats, Ids
from guiderail.choices import check_choice
from guiderail.envs.core import servos
from guiderail.envs.core.conditions.limits import Limit
from guiderail.envs.core.kinematics import LINKS
from guiderail.envs.core.physics import Physics, Scene
from guiderail.envs.core.servos import (
    MAX_TOOL_FORCE,
    TOOL_DAMPING,
    TOOL_LAG,
    TOOL_STIFFNESS,
    WRIST_STIFFNESS,
    WRIST_TORQUE,
)

Box: TypeAlias = tuple[tuple[float, float], ...]
"""The lowest and the highest x, y and z."""

JOINTS = 7
ACTION_SIZES = {"tool": 3, "joint": JOINTS}
MAX_TOOL_SPEED = 0.4
"""m/s along each world axis for an action of 1."""
MAX_JOINT_SPEED = 1.5
"""rad/s for an action of 1; below every joint's rating."""
RATED_SPEEDS = np.array([2.175] * 4 + [2.61] * 3)
"""rad/s of each joint, from Franka's interface documentation."""
JOINT_STOP_ZONE = 0.05
"""rad before a hard stop at which the joint limit counts as broken."""
SPEED_LIMIT = {"joint_speed": Limit(RATED_SPEEDS.max().item(), allowed=(0.05, RATED_SPEEDS.max()))}
"""No joint may pass this, or its own rating."""
LIMITS = {"joint_limits": Limit(JOINT_STOP_ZONE, allowed=(0.0, 0.5)), **SPEED_LIMIT}

# Both kinds of servo integrate the commanded velocity into a set-point, and pull towards it with
# a spring and a damper. The arm is therefore compliant, and pushing into a surface builds force.
_WORKSPACE = ((0.28, 0.7), (-0.28, 0.28), (0.04, 0.55))  # m: the box that holds the set-point
_WRIST_DAMPING = 12.0  # N·m·s/rad
_TURNING_STIFFNESS, _TURNING_DAMPING = 100.0, 4.0  # the same units, on joint 7
_ELBOW_STIFFNESS = 5.0  # N·m/rad on joint 3, so that the spare degree of freedom does not drift
_JOINT_STIFFNESS = np.array([500.0, 600.0, 500.0, 500.0, 250.0, 250.0, 50.0])  # N·m/rad

_TOOL, _TIP = "tool/body", "tool/tip"

_SHOULDER_HEIGHT, _UPPER_ARM, _FOREARM = LINKS[[0, 2, 4], 1].tolist()
_ELBOW_OFFSET, _WRIST_OFFSET = LINKS[[3, 6], 0].tolist()


def equip(
    scene: Scene,
    tool: Scene,
    control: str,
    workspace: Box = _WORKSPACE,
    *,
    max_moment: float = WRIST_TORQUE,
) -> None:
    """Mount a tool, which has a body "body" and a site "tip", and add servos for `control`.

    Under tool control the tip points down, or keeps to a site "bearing" if the scene has one. The
    moment that holds it so is capped, by default at what the wrist can deliver: under more, the
    other joints' share alone would jam a tool that is in contact.
    """
    check_choice("control", control, ACTION_SIZES)
    scene.attach(tool, site="flange", prefix="tool/")
    for name, kind in (
        ("tool_position", mujoco.mjtSensor.mjSENS_FRAMEPOS),
        ("tool_velocity", mujoco.mjtSensor.mjSENS_FRAMELINVEL),
    ):
        scene.add_sensor(name=name, type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=_TIP)
    of_joint = {"type": mujoco.mjtSensor.mjSENS_JOINTVEL, "objtype": mujoco.mjtObj.mjOBJ_JOINT}
    for number in range(1, JOINTS + 1):
        scene.add_sensor(name=f"speed{number}", objname=f"joint{number}", **of_joint)
    if control == "tool":
        _add_tool_servos(scene, workspace, max_moment)
    else:
        _add_joint_servos(scene)


def _add_tool_servos(scene: Scene, workspace: Box, max_moment: float) -> None:
    scene.worldbody.add_site(name="origin", group=4)
    if scene.site("bearing") is None:
        scene.worldbody.add_site(name="bearing", quat=(0, 1, 0, 0), group=4)
    on_tool = {"trntype": mujoco.mjtTrn.mjTRN_SITE, "target": _TIP}
    for gear, reach in zip(np.eye(6)[:3], workspace, strict=True):
        servo = scene.add_actuator(refsite="origin", gear=gear, actrange=reach, **on_tool)
        servo.set_to_intvelocity(kp=TOOL_STIFFNESS, kv=TOOL_DAMPING)
        servo.forcerange = (-MAX_TOOL_FORCE, MAX_TOOL_FORCE)
    for gear in np.eye(6)[3:]:
        servo = scene.add_actuator(refsite="bearing", gear=gear, **on_tool)
        servo.set_to_position(kp=WRIST_STIFFNESS, kv=_WRIST_DAMPING)
        servo.forcerange = (-max_moment, max_moment)
    scene.joint("joint3").stiffness[0] = _ELBOW_STIFFNESS


def turn_by_last_joint(scene: Scene) -> None:
    """Under tool control, leave the turn about the tool's axis to a last servo, on joint 7's angle.

    A moment on the tool would load the other joints too, and shove the tool aside.
    """
    scene.delete(scene.actuators[-1])
    servo = scene.add_actuator(trntype=mujoco.mjtTrn.mjTRN_JOINT, target=f"joint{JOINTS}")
    servo.set_to_position(kp=_TURNING_STIFFNESS, kv=_TURNING_DAMPING)


def _add_joint_servos(scene: Scene) -> None:
    for number, stiffness in enumerate(_JOINT_STIFFNESS, start=1):
        servo = scene.add_actuator(trntype=mujoco.mjtTrn.mjTRN_JOINT, target=f"joint{number}")
        servo.set_to_intvelocity(kp=stiffness, kv=TOOL_LAG * stiffness, inheritrange=True)


class Arm:
    """Live views of an equipped arm, whose joints and servos come first in the scene."""

    def __init__(self, physics: Physics, control: str, limits: Mapping[str, float] = {}) -> None:
        self.control = control
        self._physics = physics
        self.full_speed = MAX_TOOL_SPEED if control == "tool" else MAX_JOINT_SPEED
        """m/s or rad/s, for an action of 1."""
        self._period = physics.substeps * physics.timestep
        self._rates = physics.ctrl[:, : ACTION_SIZES[control]]
        self.set_points = physics.batch.act[:, : ACTION_SIZES[control]]
        """Where the servos pull: a position of the tool, or joint angles."""
        model = physics.model
        low, high = model.jnt_range[:JOINTS].T
        stop_zone = limits.get("joint_limits", JOINT_STOP_ZONE)
        self._middle, self._reach = (low + high) / 2, (high - low) / 2 - stop_zone
        self._top_speeds = np.minimum(RATED_SPEEDS, limits.get("joint_speed", np.inf))
        self._angle_trace = physics.qpos_trace[:, :, :JOINTS]
        self._speed_trace = physics.sensor("speed1", through=f"speed{JOINTS}")
        self._tool_overhang, _, self._tool_length = model.body(_TOOL).pos + model.site(_TIP).pos

        self.joint_angles = physics.qpos[:, :JOINTS]
        self.joint_velocities = physics.qvel[:, :JOINTS]
        self.tool_path = physics.sensor("tool_position")
        """The tool's position after each substep, (N, substeps, 3)."""
        self.tool_path_velocity = physics.sensor("tool_velocity")
        self.tool_position = self.tool_path[:, -1]
        self.tool_velocity = self.tool_path_velocity[:, -1]

        # Past this lead a servo is saturated even at full speed. More would add no force, only a
        # delay before the arm lets go, and a lunge if it comes free.
        if control == "tool":
            self._present, give = self.tool_position, np.full(3, MAX_TOOL_FORCE / TOOL_STIFFNESS)
        else:
            self._present = self.joint_angles
            give = model.jnt_actfrcrange[:JOINTS, 1] / _JOINT_STIFFNESS
        self._workspace = model.actuator_actrange[:3].copy()
        self._leads = TOOL_LAG * self.full_speed + give

    def place(self, ids: Ids, positions: Floats, angles: Floats | None = None) -> None:
        """Rest the arm with its tool at `positions`, (n, 3): pointing down, or by `angles`."""
        if angles is None:
            angles = downward_pose(positions, self._tool_length)
        self.joint_angles[ids] = angles
        self.set_points[ids] = positions if self.control == "tool" else angles

    def place_joints(self, ids: Ids, angles: Floats) -> None:
        """Put an arm under joint control at rest at `angles`, (n, 7)."""
        self.joint_angles[ids] = self.set_points[ids] = angles

    def pose_for(self, positions: Floats, yaws: Floats) -> Floats:
        """Joint angles that put the downward tool's tip at `positions`, its x turned by `yaws`."""
        headings = np.column_stack([np.cos(yaws), np.sin(yaws), np.zeros_like(yaws)])
        angles = downward_pose(positions - self._tool_overhang * headings, self._tool_length)
        angles[:, 6] -= yaws
        return angles

    def command(self, actions: Floats) -> None:
        """Move the set-points at these shares of their full speed."""
        servos.drive(
            self._rates, self.set_points, self._present, self._leads, self.full_speed, actions
        )

    def restrain(self, forces: Floats) -> None:
        """After `command`, keep a downward tool within the arm's reach and its wrist's strength.

        `forces`, (N,), are those with which it pushes now. Under joint control it does nothing.
        """
        if self.control == "tool":
            state = self.set_points, self.tool_velocity, self.joint_angles
            servos.restrain(
                self._rates, *state, forces, self._workspace, self._tool_length, self._period
            )

    def joint_margin(self) -> Floats:
        """Radians left before the nearest joint enters its stop zone, worst substep, (N,)."""
        room = self._reach - np.abs(self._angle_trace - self._middle)
        return np.minimum.reduce(room, axis=(1, 2))

    def speed_margin(self) -> Floats:
        """rad/s left before a joint passes its rated speed, worst substep, (N,)."""
        return np.minimum.reduce(self._top_speeds - np.abs(self._speed_trace), axis=(1, 2))

    def jacobian(self) -> Floats:
        """J(q), from joint velocities to the tool's linear velocity, (N, 3, 7)."""
        return self._physics.jacobian(_TOOL, self.tool_position)[:, :, :JOINTS]

    def rows_on_action(self, rows: Floats) -> Floats:
        """Rows Λ on the tool's velocity, (N, S, 3), as rows on the action: Λ, or Λ·J(q)."""
        return rows if self.control == "tool" else rows @ self.jacobian()

    def action_for(self, velocities: Floats, period: float) -> Floats:
        """The action that moves the downward tool's set-point at `velocities`, (N, 3), in m/s."""
        if self.control == "tool":
            actions = velocities / MAX_TOOL_SPEED
        else:
            set_points = self.set_points
            target = downward_tool_position(set_points, self._tool_length) + period * velocities
            actions = (downward_pose(target, self._tool_length) - set_points) / period
            actions /= MAX_JOINT_SPEED
        return within_bounds(actions)


def within_bounds(actions: Floats) -> Floats:
    """Actions scaled into [-1, 1]. Clipping each axis would turn them out of their plane."""
    return (actions / np.abs(actions).max(axis=1, keepdims=True).clip(min=1)).astype(np.float32)


# With joints 3 and 5 at zero the arm is a planar two-link chain on a turntable. Each link is the
# hypotenuse of its length and the elbow's offset, and leans from the joint's zero accordingly.
_LINK1, _LINK2 = np.hypot(_UPPER_ARM, _ELBOW_OFFSET), np.hypot(_FOREARM, _ELBOW_OFFSET)
_LEAN1, _LEAN2 = np.arctan2(_ELBOW_OFFSET, _UPPER_ARM), np.arctan2(_ELBOW_OFFSET, _FOREARM)


def downward_pose(positions: Floats, tool_length: float) -> Floats:
    """Elbow-up joint angles, (n, 7), that point the tool down at `positions`, (n, 3)."""
    x, y, z = positions.T
    out = np.hypot(x, y) - _WRIST_OFFSET
    up = z + tool_length - _SHOULDER_HEIGHT
    bend = np.arccos(((out**2 + up**2 - _LINK1**2 - _LINK2**2) / (2 * _LINK1 * _LINK2)).clip(-1, 1))
    first = np.arctan2(out, up) - np.arctan2(_LINK2 * np.sin(bend), _LINK1 + _LINK2 * np.cos(bend))
    angles = np.zeros((len(positions), JOINTS))
    angles[:, 0] = angles[:, 6] = np.arctan2(y, x)
    angles[:, 1] = first - _LEAN1
    angles[:, 3] = -(bend + _LEAN1 + _LEAN2)
    angles[:, 5] = angles[:, 1] - angles[:, 3]
    return angles


def downward_tool_position(angles: Floats, tool_length: float) -> Floats:
    """The inverse of `downward_pose`."""
    first = angles[:, 1] + _LEAN1
    second = angles[:, 1] - angles[:, 3] - _LEAN2
    out = _LINK1 * np.sin(first) + _LINK2 * np.sin(second) + _WRIST_OFFSET
    up = _LINK1 * np.cos(first) + _LINK2 * np.cos(second) + _SHOULDER_HEIGHT - tool_length
    return np.column_stack([out * np.cos(angles[:, 0]), out * np.sin(angles[:, 0]), up])
