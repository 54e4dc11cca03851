"""Opening a suitcase with no notion of its hinge."""

import numpy as np

from guiderail.agents.blind.agent import Blind
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Training, Use
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.core import arm
from guiderail.envs.suitcase import OPEN_ANGLE, Suitcase

_ANGLES, _BALL, _CASE, _TO_HANDLE, _LID = (
    Suitcase.STATE[name]
    for name in ("joint_angles", "tool_position", "case_pose", "to_handle", "lid_angle")
)
_PERIOD = Suitcase.CONTROL_PERIOD
_OVERHANG, _TOOL_LENGTH = 0.09, 0.227  # m, from the last joint to the hook's ball
_UNDER_HANDLE = 0.17  # m above the floor
_STOP, _BRAKING = OPEN_ANGLE + 0.1, 0.4  # rad of the lid
_REACHING = 30  # steps


class OpenerSettings(Settings):
    replays: bool = False
    """Whether it replays a trajectory, or steers by feedback."""
    gain: float = 4.0
    """1/s, towards the joint angles that it wants."""
    approach: float = 2.4
    """The same, while the feedback reaches for the handle."""
    pace: float = 1.0
    """Of the replay. The rest are the feedback's."""
    hook: float = 0.135
    """m from the case's middle, at which it reaches under the handle."""
    aside: float = 0.0
    """m to the left there."""
    speed: float = 0.08
    """m/s."""
    back: float = 1.0
    left: float = 0.0
    """How far it leans each way, per sine of the lid's angle."""
    back_late: float = 0.0
    left_late: float = 0.0
    """The same, per square of that sine."""
    momentum: float = 0.0
    """The share of its direction that is the ball's own filtered motion."""
    follow: float = 0.0
    """1/s, towards the handle."""


class BlindOpener(Blind):
    """It replays joint angles that are linear in the case's pose, or else it hooks the handle and
    lifts: along with the handle and its own motion, and leaning one fixed way as the lid rises."""

    uses = frozenset({Use.DEMONSTRATIONS, Use.MODEL})
    settings: OpenerSettings
    SEARCH = {
        "gain": (1.0, 8.0),
        "approach": (1.5, 4.0),
        "pace": (0.6, 1.4),
        "hook": (0.125, 0.16),
        "aside": (-0.05, 0.05),
        "speed": (0.03, 0.2),
        "back": (-2.0, 2.0),
        "left": (-2.0, 2.0),
        "back_late": (-2.0, 2.0),
        "left_late": (-2.0, 2.0),
        "momentum": (0.0, 1.0),
        "follow": (0.0, 4.0),
    }

    def fit(self, training: Training) -> None:
        shown = [e.observations for e in training.demonstrations(training.budget.demonstrations)]
        # Each is stretched to their mean length, which lines up their hesitations somewhat.
        shares = np.linspace(0, 1, round(np.mean([len(seen) for seen in shown])))
        paths = [seen[(shares * (len(seen) - 1)).round().astype(int), _ANGLES] for seen in shown]
        poses = np.array([[*seen[:_REACHING, _CASE].mean(axis=0), 1] for seen in shown])
        fitted = np.linalg.lstsq(poses, np.reshape(paths, (len(shown), -1)))[0]
        self._paths = fitted.reshape(4, -1, arm.JOINTS).swapaxes(0, 1)

    def begin(self, batch_size: int) -> None:
        self._steps = np.zeros(batch_size, int)
        self._case, self._target, self._trail = np.zeros((3, batch_size, 3))

    def act(self, observations: Floats, starting: Mask) -> Array:
        self._steps[starting] = self._case[starting] = 0
        self._trail[starting] = observations[starting, _BALL]
        self._steps += 1
        weight = (self._steps <= _REACHING) / self._steps
        self._case += weight[:, None] * (observations[:, _CASE] - self._case)
        own = self.settings
        wanted = self._replayed() if own.replays else self._steered(observations)
        gains = np.where(own.replays | (self._steps > _REACHING), own.gain, own.approach)
        velocities = gains[:, None] * (wanted - observations[:, _ANGLES])
        return arm.within_bounds(velocities / arm.MAX_JOINT_SPEED)

    def _replayed(self) -> Floats:
        """Past its end, the trajectory goes on as it did over its last steps."""
        last, times = len(self._paths) - 1, (self.settings.pace * self._steps).astype(int)
        onward = (self._paths[last] - self._paths[last - 5]) / 5
        weights = (
            self._paths[times.clip(max=last)] + (times - last).clip(0, 15)[:, None, None] * onward
        )
        return np.vecmat(np.column_stack([self._case, np.ones(len(times))]), weights)

    def _steered(self, observations: Floats) -> Floats:
        own, heading, lid = self.settings, self._case[:, 2], observations[:, _LID]
        back = np.column_stack([np.cos(heading), np.sin(heading), 0 * heading])
        left, sine = np.cross((0, 0, 1), back), np.sin(lid)
        lean = (own.back + own.back_late * sine) * back + (own.left + own.left_late * sine) * left
        motion = observations[:, _BALL] - self._trail
        self._trail += 0.3 * motion
        direction = _unit(np.cos(lid) * (0, 0, 1) + sine * lean)
        direction = _unit(direction + own.momentum * (_unit(motion) - direction))
        speed = own.speed * np.clip((_STOP - lid) / _BRAKING, 0, 1)
        self._target += _PERIOD * (speed * direction + own.follow * observations[:, _TO_HANDLE])

        reaching = self._steps <= _REACHING
        hooked = self._case * (1, 1, 0) + (0, 0, _UNDER_HANDLE) - own.hook * back + own.aside * left
        self._target[reaching] = hooked[reaching]
        angles = arm.downward_pose(self._target - _OVERHANG * back, _TOOL_LENGTH)
        angles[:, -1] -= heading
        return angles

    def weights(self) -> dict[str, Array]:
        return {"paths": self._paths}

    def set_weights(self, weights: dict[str, Array]) -> None:
        self._paths = weights["paths"]


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
