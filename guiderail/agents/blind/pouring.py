"""Pouring by the arm's sag, with no model of the liquid."""

import gymnasium as gym
import numpy as np

from guiderail.agents.blind.agent import Blind
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Use
from guiderail.arrays import Array, Floats, Mask
from guiderail.envs.core.arm import MAX_TOOL_SPEED
from guiderail.envs.pour.environment import HOME, MAX_TILT, MAX_TILT_RATE, Pour
from guiderail.envs.pour.path import CARRY_SECONDS, FORESIGHT, RETURN_RATE, lip_on_the_way

_BRISK, _DRY = 1.3, 0.7  # rad/s up to this tilt, at which nothing has left yet
_TARING = (38, 50)  # steps: the arm has stopped swinging, and little has left
_SIGHTING = 5  # steps over which the glass's place is averaged


class BlindPourerSettings(Settings):
    rate: float = 0.3
    """rad/s, once the liquid may flow."""
    stop: float = 2.1
    gain: float = 3.0
    """It turns back when the tilt, and `gain` rad for each mm that the lip rose, come to `stop`."""
    smoothing: float = 0.2
    """The weight of a new reading in the filtered rise."""
    distance: float = 0.02
    """m short of the glass's axis."""
    trials: int = 0
    """Weighed pours of each liquid, which move `stop`."""
    aim: float = 0.48
    """The share that should have left the cup in one."""
    correction: float = 0.8
    """rad for a whole cupful too little."""


class BlindPourer(Blind):
    """It uses the arm as a spring scale: it tilts until the lip, tared and filtered, has risen.

    The noisier the scale, the more it goes by the tilt instead. With `trials`, it first corrects
    that tilt for each liquid by trial and error.
    """

    uses = frozenset({Use.MODEL})
    probe = "pour"
    settings: BlindPourerSettings
    SEARCH = {
        "rate": (0.2, 0.7),
        "stop": (1.1, 2.4),
        "gain": (0.0, 4.0),
        "smoothing": (0.05, 0.6),
        "distance": (0.01, 0.03),
    }
    TUNED = {"pour-hard": {"stop": 1.6, "gain": 0.2, "smoothing": 0.15, "trials": 3}}
    _shift = 0.0

    def prepare(self, probe_env: gym.Env) -> None:
        self._shift = 0.0
        for trial in range(self.settings.trials):
            (observation, weighed), starting = probe_env.reset(), np.ones(1, bool)
            while not weighed:
                action = self.predict(observation, episode_start=starting)[0]
                (observation, *_, weighed), starting = probe_env.step(action), np.zeros(1, bool)
            short = self.settings.aim - weighed["poured"] - weighed["spill"]
            self._shift += self.settings.correction * short / np.sqrt(trial + 1)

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

        height, (first, last) = 1000 * lip[:, 2], _TARING
        self._tare += ((first < steps) & (steps <= last)) * height / (last - first)
        self._rise += (steps > last) * own.smoothing * (height - self._tare - self._rise)
        self._enough |= self._tilt + own.gain * self._rise > own.stop + self._shift
        self._enough |= self._tilt > MAX_TILT - own.rate * period

        onwards = np.where(self._tilt < _DRY, _BRISK, own.rate) * (steps * period > CARRY_SECONDS)
        rate = np.where(self._enough, np.maximum(-self._tilt / period, -RETURN_RATE), onwards)
        soon = self._tilt + np.minimum(rate * period, rate * FORESIGHT)
        wanted = lip_on_the_way(steps * period, HOME, self._mouth, soon, own.distance)
        moves = ((wanted - self._lip) / (period * MAX_TOOL_SPEED)).clip(-1, 1)
        self._lip += period * MAX_TOOL_SPEED * moves
        self._tilt += period * rate
        return np.column_stack([moves, rate / MAX_TILT_RATE]).astype(np.float32)
