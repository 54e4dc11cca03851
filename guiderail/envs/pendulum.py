"""Swing-up and balance, step for step Gymnasium's Pendulum-v1, with limits and a known solution.

    θ'' = 3g/(2l)·sin θ + 3u/(ml²),    θ = 0 upright

The hidden structure is a hybrid controller: three proportional laws, and where each applies.
"""

from typing import Any, NamedTuple

import numpy as np

from guiderail.arrays import Array, Floats, Ids, Mask
from guiderail.envs.core.actions import unit_box
from guiderail.envs.core.camera import RenderScene
from guiderail.envs.core.conditions.limits import Limit
from guiderail.envs.core.layout import Layout, Reading
from guiderail.envs.core.parameters import Parameter
from guiderail.envs.core.physics import load_scene
from guiderail.envs.core.simulation import Simulation, StepOutcome

GRAVITY, MAX_TORQUE, MAX_SPEED = 10.0, 2.0, 8.0  # Pendulum-v1's, in SI units
MAX_TWIST = 3 * np.pi
"""The motor's cable allows a turn and a half each way: a fall through the bottom, but no laps."""
UPRIGHT, UPRIGHT_STEPS = 0.25, 40
"""Success is having stayed within this many radians of the top for this many steps."""

MODES = ("pump", "spin", "balance")
GAINS = np.array([[0.0, -2.0], [0.0, 0.5], [10.0, 2.0]])
"""Each mode's K in u = K·(0 − x), for x = (θ, ω) and u in N·m."""


class HybridController(NamedTuple):
    """Near the top it balances; elsewhere it pumps, or else spins."""

    gains: Floats = GAINS
    catch: tuple[float, float] = (0.6, 2.5)
    """rad and rad/s: the half-axes of the ellipse in which it balances."""
    enough: float = -0.75
    """The energy from which it spins: just short of the top's, so that one more push stays under
    `MAX_SPEED`."""

    def mode_at(self, angle: Floats, speed: Floats, length: Floats | float = 1.0) -> Ids:
        pull = 1.5 * GRAVITY / length
        # The integrator's speed is half a step behind its angle. Uncorrected, the energy wobbles.
        speed_now = speed + pull * np.sin(angle) * Pendulum.CONTROL_PERIOD / 2
        energy = speed_now**2 / 2 + pull * (np.cos(angle) - 1)
        near_top = (angle / self.catch[0]) ** 2 + (speed / self.catch[1]) ** 2 <= 1
        return np.where(near_top, 2, np.where(energy < self.enough, 0, 1))


# The least and the most, between which all swing up and balance: the gains of pump and spin, the
# two of balance, the ellipse's half-axes, and the energy that is missing. A stronger spin would
# be clipped at nearly every step, and no demonstration would show its gain.
_DRAWN = ((0.9, 0.12, 10.0, 2.0, 0.45, 2.0, 0.6), (3.5, 0.6, 30.0, 6.0, 0.6, 3.0, 1.2))


def laws_numbered(number: int | None) -> HybridController:
    """What the option `laws` asks for. A number draws each of theirs on a logarithmic scale."""
    if number is None:
        return HybridController()
    if not isinstance(number, int | np.integer) or number < 0:
        raise ValueError(f"laws must be a number from 0 up, or None, got {number!r}")
    drawn = np.exp(np.random.default_rng(number).uniform(*np.log(_DRAWN)))
    pump, spin, stiffness, damping, angle, speed, missing = drawn.tolist()
    return HybridController(
        np.array([[0, -pump], [0, spin], [stiffness, damping]]), (angle, speed), -missing
    )


class Pendulum(Simulation):
    CONTROL_PERIOD = 0.05
    # The start comes first, so that a seed gives the start that it gives Pendulum-v1.
    PARAMETERS = {
        "angle": Parameter(standard=(-np.pi, np.pi)),
        "speed": Parameter(standard=(-1.0, 1.0), allowed=(-MAX_SPEED, MAX_SPEED)),
        "mass": Parameter(standard=(1.0, 1.0), shifted=(1.1, 1.3), allowed=(0.2, 5.0)),
        "length": Parameter(standard=(1.0, 1.0), shifted=(1.05, 1.2), allowed=(0.3, 1.3)),
    }
    LIMITS = {
        "max_speed": Limit(MAX_SPEED, allowed=(1.0, 20.0), signal="speed"),
        "cable_twist": Limit(MAX_TWIST, allowed=(np.pi, 100.0), signal="twist"),
    }
    action_scale = MAX_TORQUE
    STATE = Layout(
        cos_angle=Reading(1, -1.0, 1.0),
        sin_angle=Reading(1, -1.0, 1.0),
        speed=Reading(1, -MAX_SPEED, MAX_SPEED),
    )
    DEPARTURES = {
        "reward follows the action": "Pendulum-v1 pays for the state before it",
        "success ends the episode": "Pendulum-v1 always lasts 200 steps",
    }

    # An encoder of 2,048 counts, and a speed that is differenced from it. Faster starts give the
    # spinning law enough steps to be told from.
    HARD = {
        "laws": 0,
        "parameters": {"speed": [-2.5, 2.5]},
        "sensors": {
            "cos_angle": {"noise": 0.001},
            "sin_angle": {"noise": 0.001},
            "speed": {"noise": 0.025},
        },
    }

    def __init__(self, *, laws: int | None = None, **options: Any) -> None:
        self.laws = laws_numbered(laws)
        super().__init__(load_scene("pendulum.xml"), action_space=unit_box(1), **options)
        batch = self.physics.batch
        self._mass, self._centre, self._inertia = (
            batch.expand(field)[:, 1] for field in ("body_mass", "body_ipos", "body_inertia")
        )
        self._twist, self.speed = self.physics.qpos[:, 0], self.physics.qvel[:, 0]
        self._torque = self.physics.ctrl[:, 0]
        self.angle = self.remember("angle")
        """From upright, in [−π, π), (N,)."""
        self._angle_before = self.remember("angle_before")
        self._speed_before = self.remember("speed_before")
        self._ungoverned_speed = self.remember("ungoverned_speed")
        self._upright_steps = self.remember("upright_steps", dtype=np.int64)

    def _configure(self, ids: Ids) -> None:
        mass, length = self.parameters["mass"][ids], self.parameters["length"][ids]
        self._mass[ids] = mass
        self._centre[ids, 2] = length / 2
        self._inertia[ids, :2] = (mass * length**2 / 12)[:, None]

    def _start(self, ids: Ids) -> None:
        self._twist[ids] = self.angle[ids] = self.parameters["angle"][ids]
        self.speed[ids] = self._ungoverned_speed[ids] = self.parameters["speed"][ids]
        self._angle_before[ids] = self._speed_before[ids] = self._upright_steps[ids] = 0

    def _advance(self, actions: Floats) -> None:
        self._angle_before[:], self._speed_before[:] = self.angle, self.speed
        self._torque[:] = MAX_TORQUE * actions[:, 0]
        self.physics.step()
        # Pendulum-v1 caps the speed before it moves the rod: take back the excess.
        self._ungoverned_speed[:] = self.speed
        np.minimum(np.maximum(self.speed, -MAX_SPEED), MAX_SPEED, out=self.speed)
        self._twist += (self.speed - self._ungoverned_speed) * self.CONTROL_PERIOD
        self.angle[:] = (self._twist + np.pi) % (2 * np.pi) - np.pi
        self._upright_steps[:] = (self._upright_steps + 1) * (np.abs(self.angle) <= UPRIGHT)

    def _readings(self) -> dict[str, Array]:
        angle = self.angle[:, None]
        return {"cos_angle": np.cos(angle), "sin_angle": np.sin(angle), "speed": self.physics.qvel}

    def reward_terms(self) -> dict[str, Floats]:
        return {
            "angle": -(self._angle_before**2),
            "speed": -0.1 * self._speed_before**2,
            "torque": -0.001 * self._torque**2,
        }

    def margins(self) -> dict[str, Floats]:
        return {
            "max_speed": self.limits["max_speed"] - np.abs(self._ungoverned_speed),
            "cable_twist": self.limits["cable_twist"] - np.abs(self._twist),
        }

    def success(self) -> Mask:
        return self._upright_steps >= UPRIGHT_STEPS

    def terminated(self, outcome: StepOutcome) -> Mask:
        return np.zeros(self.size, bool)

    def mode(self) -> Ids:
        """The index into `MODES` of the law that applies now, (N,)."""
        return self.laws.mode_at(self.angle, self.speed, self.parameters["length"])

    def truth(self) -> dict[str, Array]:
        return {
            "mode": self.mode(),
            "gains": np.tile(self.laws.gains, (self.size, 1, 1)),
            "goals": np.zeros((self.size, *GAINS.shape)),
            "mass": self.parameters["mass"].copy(),
            "length": self.parameters["length"].copy(),
            "twist": self._twist.copy(),
            "speed": self.speed.copy(),
        }

    def signals(self) -> dict[str, Floats]:
        return {
            "angle": self.angle.copy(),
            "speed": np.abs(self._ungoverned_speed),
            "torque": self._torque.copy(),
            "twist": self._twist.copy(),
        }

    def _update_visuals(self, scene: RenderScene) -> None:
        [rod] = scene.geoms_named("rod")
        scene.geom_pos[:, rod, 2] = scene.geom_size[:, rod, 1] = self.parameters["length"] / 2
