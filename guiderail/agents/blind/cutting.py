"""Cutting with no notion of the fruit's toughness or its boundary."""

import numpy as np

from guiderail.agents.blind.agent import Blind
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Use
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.core.arm import JOINTS
from guiderail.envs.core.kinematics import level_force
from guiderail.envs.cut.environment import HALF_LENGTH, KNIFE_LENGTH, MAX_HEADING, Cut
from guiderail.tasks.cut.steering import RATES, steer

_ANGLES, _TORQUES, _POSE = (Cut.STATE[k] for k in ("joint_angles", "joint_torques", "blade_pose"))
_HEEDED = np.arange(JOINTS) < JOINTS - 1  # the last joint's torque goes into turning the knife
_FAINTEST = 0.3  # N, which is the noise in the force


class CutterSettings(Settings):
    depth: float = 0.03
    """m, of the arch."""
    speed: float = 0.024
    """m/s."""
    tare: int = 6
    """Steps for which it stands still, and averages the torques."""
    smoothing: float = 0.2
    """The share of the filtered force that a step keeps."""
    level: float = 7.0
    """N, at which it keeps to the arch's heading."""
    sharpness: float = 1.0
    """Of the tanh, per unit of the force's logarithm."""
    gain: float = 0.5
    """rad."""
    lead: float = 0.5
    """Steps by which the force is extrapolated."""
    high_pass: float = 0.0
    """The share of that logarithm's lasting part which a step filters out."""
    lean: float = 0.0
    """rad, towards the peel."""
    homing: float = 5.0
    """rad/m, back towards the arch."""
    felt: float = 0.002
    """m past the face, from where it heeds the force."""


class BlindCutter(Blind):
    """It follows one arch, and turns from it by tanh of the tared, filtered forward force."""

    uses = frozenset({Use.MODEL})
    settings: CutterSettings
    SEARCH = {
        "depth": (0.02, 0.04),
        "speed": (0.018, 0.04),
        "tare": (1, 20),
        "smoothing": (0.0, 0.9),
        "level": (2.0, 14.0),
        "sharpness": (0.2, 4.0),
        "gain": (0.0, 1.5),
        "lead": (0.0, 6.0),
        "high_pass": (0.0, 0.2),
        "lean": (-0.5, 0.5),
        "homing": (0.0, 60.0),
        "felt": (0.0, 0.008),
    }

    def begin(self, batch_size: int) -> None:
        self._steps, self._force, self._lasting = np.zeros((3, batch_size))
        self._zero, self._set_points = np.zeros((batch_size, JOINTS)), np.zeros((batch_size, 3))

    def act(self, observations: Floats, starting: Mask) -> Array:
        own, poses, torques = self.settings, observations[:, _POSE], observations[:, _TORQUES]
        self._steps[starting] = self._force[starting] = self._lasting[starting] = 0
        self._zero[starting] = 0
        self._set_points[starting] = poses[starting]
        self._steps += 1
        self._zero += (self._steps <= own.tare)[:, None] * torques / own.tare

        along, depth, heading = poses.T
        force = level_force(
            observations[:, _ANGLES], _HEEDED * (torques - self._zero), KNIFE_LENGTH
        )
        forward = force[:, 0] * np.sin(heading) + force[:, 1] * np.cos(heading)
        change = (1 - own.smoothing) * (forward - self._force) * (self._steps >= own.tare)
        self._force += change
        excess = np.log((self._force + own.lead * change).clip(min=_FAINTEST) / own.level)
        excess = (excess - self._lasting) * (depth > own.felt)
        self._lasting += own.high_pass * excess
        turn = own.gain * np.tanh(own.sharpness * excess) - own.lean * (depth > own.felt)

        off_arch = depth - own.depth * (1 - (along / HALF_LENGTH) ** 2)
        headings = np.arctan(-2 * own.depth * along / HALF_LENGTH**2) - own.homing * off_arch - turn
        actions = steer(
            poses, self._set_points, headings.clip(-MAX_HEADING, MAX_HEADING), own.speed
        )
        actions[self._steps < own.tare] = 0
        self._set_points += RATES * actions
        return actions
