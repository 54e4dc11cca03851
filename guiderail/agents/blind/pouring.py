"""Pouring by the arm's sag, with no model of the liquid."""

import gymnasium as gym
import numpy as np

from guiderail.agents.blind.agent import Blind
from guiderail.agents.blind.stirring import WINDOW, BlindStirrer, BlindStirrerSettings, summary
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Use
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.core.arm import MAX_TOOL_SPEED
from guiderail.envs.pour.environment import HOME, MAX_TILT, MAX_TILT_RATE, Pour
from guiderail.envs.pour.path import CARRY_SECONDS, FORESIGHT, RETURN_RATE, lip_on_the_way
from guiderail.envs.stir.environment import Stir

_BRISK, _DRY = 1.3, 0.7  # rad/s up to this tilt, at which nothing has left yet
_STEADY = 38  # steps, after which the arm has stopped swinging, and little has left
_SIGHTING = 5  # steps over which the glass's place is averaged
_PER_RISE = 6.0  # rad/mm: a dose takes about 1.5 rad, and raises the lip by about 0.25 mm
_MOUTH = 0.18  # m above the arm's base, on the basic task
_STIRS = (1.0, 9.5)  # rad/s; the crawl is first, since once mixed it would end the episode


class BlindPourerSettings(Settings):
    rate: float = 0.3
    """rad/s, once the liquid may flow."""
    stop: float = 1.6
    """rad. It turns back when a mean of the tilt and the lip's rise comes to this."""
    trust: float = 1.0
    """The weight of the rise in that mean."""
    taring: int = 4
    """Steps over which the lip's height is zeroed. A thin liquid is already leaving."""
    smoothing: float = 0.2
    """The weight of a new reading in the filtered rise."""
    distance: float = 0.02
    """m short of the glass's axis."""
    per_height: float = 0.0
    """rad added to `stop` for each mm by which the glass's mouth is higher than usual."""
    regression: tuple[float, ...] = ()
    """rad added for each unit of what `stir` returns. Without these it does not probe."""


class BlindPourer(Blind):
    """It uses the arm as a spring scale: it tilts until the lip, tared and filtered, has risen.

    On the hard task that scale is noisy. There it stirs at two speeds first, and regresses the tilt
    on the stick's lean, the size of the pivot's circle and the glass's height.
    """

    uses = frozenset({Use.MODEL})
    settings: BlindPourerSettings
    SEARCH = {
        "rate": (0.2, 0.7),
        "stop": (0.8, 2.0),
        "trust": (0.0, 1.0),
        "taring": (2, 14),
        "smoothing": (0.05, 0.6),
        "distance": (0.01, 0.03),
        "per_height": (0.0, 0.04),
    }
    _shift = 0.0

    def prepare(self, probe_env: gym.Env) -> None:
        weights = self.settings.regression
        self._shift = np.dot(weights, self.stir(probe_env)) if weights else 0.0

    def stir(self, probe_env: gym.Env) -> Floats:
        """The `summary` of the inclination at each of two speeds, and then of the pivot's place."""
        stirrer, seen = BlindStirrer(self.problem, BlindStirrerSettings()), [probe_env.reset()[0]]
        for rate in np.repeat(_STIRS, WINDOW[1]).tolist():
            stirrer.settings = BlindStirrerSettings(rate=rate, spare=1.0)
            action = stirrer.act(seen[-1][None], np.array([len(seen) == 1]))[0]
            seen.append(probe_env.step(action)[0])
        stirs = np.reshape(seen[1:], (len(_STIRS), WINDOW[1], -1))[:, WINDOW[0] :]
        names = ("inclination", "pivot_position")
        return np.concatenate([summary(stirs[..., Stir.STATE[name]]) for name in names])

    def begin(self, batch_size: int) -> None:
        self._steps, self._enough = np.zeros(batch_size, int), np.zeros(batch_size, bool)
        self._tilt, self._tare, self._rise = np.zeros((3, batch_size))
        self._lip, self._mouth = np.zeros((2, batch_size, 3))

    def act(self, observations: Floats, starting: Mask) -> Array:
        own, period, steps = self.settings, Pour.CONTROL_PERIOD, self._steps
        lip, to_glass = (observations[:, Pour.STATE[name]] for name in ("lip_position", "to_glass"))
        for memory in (steps, self._enough, self._tilt, self._tare, self._rise, self._mouth):
            memory[starting] = 0
        self._lip[starting] = HOME
        steps += 1
        self._mouth += ((steps <= _SIGHTING) / steps)[:, None] * (lip + to_glass - self._mouth)

        height, last = 1000 * lip[:, 2], _STEADY + own.taring
        self._tare += ((steps > _STEADY) & (steps <= last)) * height / own.taring
        self._rise += (steps > last) * own.smoothing * (height - self._tare - self._rise)
        stop = own.stop + self._shift + own.per_height * 1000 * (self._mouth[:, 2] - _MOUTH)
        self._enough |= (1 - own.trust) * self._tilt + own.trust * _PER_RISE * self._rise > stop
        self._enough |= self._tilt > MAX_TILT - own.rate * period

        onwards = np.where(self._tilt < _DRY, _BRISK, own.rate) * (steps * period > CARRY_SECONDS)
        rate = np.where(self._enough, np.maximum(-self._tilt / period, -RETURN_RATE), onwards)
        soon = self._tilt + np.minimum(rate * period, rate * FORESIGHT)
        wanted = lip_on_the_way(steps * period, HOME, self._mouth, soon, own.distance)
        moves = ((wanted - self._lip) / (period * MAX_TOOL_SPEED)).clip(-1, 1)
        self._lip += period * MAX_TOOL_SPEED * moves
        self._tilt += period * rate
        return np.column_stack([moves, rate / MAX_TILT_RATE]).astype(np.float32)
