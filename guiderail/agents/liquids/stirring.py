"""A recorded stir, and the internal model that repeats it in a liquid of our choice."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.signal import savgol_filter

from guiderail.arrays import Floats
from guiderail.envs.liquid import Cup, Fluid, Liquid, Solid, cupful, pose, spacing_for
from guiderail.envs.liquid.fluid import GRAVITY
from guiderail.envs.stir import environment as stir

FEWEST_READINGS, MOST_SECONDS = 12, 60.0
_PERIOD = 0.0125  # s between trades of pose and torque
_CENTRED = 0.002  # m


@dataclass(frozen=True, kw_only=True)
class Rig:
    """An upright cup, and a uniform rod that hangs from a pivot: Stir-v0's, in SI units."""

    cup: Cup = stir.CUP
    depth: float = stir.DEPTH
    """Of the liquid, without the rod in it."""
    length: float = stir.STICK_LENGTH
    radius: float = stir.STICK_RADIUS
    mass: float = stir.STICK_MASS
    pivot_height: float = stir.PIVOT_HEIGHT
    """Above the cup's floor."""

    def __post_init__(self) -> None:
        if not (0 < self.radius < self.cup.radius and 0 < self.mass < np.inf):
            raise ValueError("the rod needs a positive mass, and a radius below the cup's")
        if not 0 < self.pivot_height - self.length < self.depth < self.cup.height:
            raise ValueError(
                "the rod's tip must hang between the cup's floor and the liquid's surface, "
                "and that must be below the rim"
            )

    def rod(self, pivot_height: float = 0.0) -> Solid:
        bottom = pivot_height - self.length
        return Solid(outer=self.radius, bottom=bottom, top=pivot_height, rounding=self.radius)


@dataclass(frozen=True)
class Recording:
    """A stir that starts at rest, with the pivot on the cup's axis."""

    pivot: Floats
    """(T, 2): m from the cup's axis."""
    inclination: Floats
    """(T, 2): rad by which the tip is off towards +x, and towards +y."""
    period: float = stir.Stir.CONTROL_PERIOD
    """s between readings."""
    rig: Rig = field(default_factory=Rig)

    def __post_init__(self) -> None:
        for name in ("pivot", "inclination"):
            object.__setattr__(self, name, _readings(name, getattr(self, name)))
        if len(self.pivot) != len(self.inclination):
            counts = f"{len(self.pivot)} and {len(self.inclination)}"
            raise ValueError(f"pivot and inclination must be equally long, got {counts} readings")
        if not 0 < self.period * (len(self.pivot) - 1) <= MOST_SECONDS:
            raise ValueError(f"a recording must last from 0 to {MOST_SECONDS:g} s; is period in s?")
        if np.abs(self.inclination).max() > 1:
            raise ValueError("the inclination passes 1 rad: give it in radians")
        if np.abs(self.pivot).max() > self.rig.cup.radius + self.rig.length / 2:
            raise ValueError(
                "the pivot is too far from the cup's axis: give it in metres from that"
            )
        if np.abs(self.pivot[0]).max() > _CENTRED:
            raise ValueError(f"the pivot must start on the cup's axis, not at {self.pivot[0]}")
        if np.abs(self.pivot).max() <= _CENTRED:
            raise ValueError("the pivot hardly moves, so the recording says nothing of the liquid")

    @classmethod
    def from_observations(cls, observations: ArrayLike) -> "Recording":
        """From one episode of Stir-v0's state observations, (T, 7), from the reset on."""
        seen, layout = np.asarray(observations), stir.Stir.STATE
        if seen.shape[1:] != layout.space().shape:
            raise ValueError(f"Stir-v0's observations are shaped (T, 7), got {seen.shape}")
        return cls(seen[:, layout["pivot_position"]], seen[:, layout["inclination"]])

    @property
    def times(self) -> Floats:
        return self.period * np.arange(len(self.pivot))

    def slowed(self, period: float) -> "Recording":
        """With a reading each `period` if it has more, by a parabola through those nearby."""
        period = min(period, self.times[-1] / FEWEST_READINGS)
        if period <= self.period * (1 + 1e-9):
            return self
        times = np.arange(0, self.times[-1] * (1 + 1e-9), period)
        window = 2 * math.ceil(period / self.period) + 1
        pivot, inclination = (
            CubicSpline(self.times, savgol_filter(each, window, 2, axis=0))(times)
            for each in (self.pivot, self.inclination)
        )
        pivot[0] = pivot[0].clip(-_CENTRED, _CENTRED)
        return Recording(pivot, inclination, period, self.rig)


def _readings(name: str, given: ArrayLike) -> Floats:
    values = np.array(given, float)
    if values.shape[1:] != (2,) or len(values) < FEWEST_READINGS:
        raise ValueError(f"{name} must be shaped (T ≥ {FEWEST_READINGS}, 2), got {values.shape}")
    if not (finite := np.isfinite(values).all(axis=1)).all():
        raise ValueError(f"{name} is not finite in row {finite.argmin()}")
    return values


def simulate_stir(liquid: Liquid, recording: Recording, particles: int) -> Floats:
    """The inclinations, (T, 2), of a spherical pendulum whose pivot moves as recorded."""
    rig, upright = recording.rig, pose()
    times = np.arange(0, recording.times[-1] + _PERIOD, _PERIOD)
    path = CubicSpline(recording.times, recording.pivot, bc_type=((1, (0, 0)), "not-a-knot"))(times)
    pivots = np.column_stack([path, np.full(len(path), rig.pivot_height)])
    jolts = np.diff(pivots, 2, axis=0, prepend=pivots[:1]) / _PERIOD**2
    fluid = Fluid.of(
        liquid,
        cupful(rig.cup, rig.depth, particles, rig.rod(rig.pivot_height)),
        spacing_for(rig.cup.volume(rig.depth), particles),
        [rig.rod(), *rig.cup.solids],
        [pose(pivots[0]), upright, upright],
    )
    poses, up, swing, leans = fluid.poses[0].copy(), np.eye(3)[2], np.zeros(3), [np.zeros(2)]
    for pivot, jolt in zip(pivots[1:], jolts, strict=True):
        x, y, z = up
        turn = np.array([[0, z, -y], [-z, 0, x], [y, -x, 0]])  # turn @ v = v × up
        pull = rig.mass * rig.length / 2 * (jolt + np.array([0, 0, GRAVITY]))
        # The last term makes the drag implicit, as in the environment.
        inertia = rig.mass * rig.length**2 / 3 + _PERIOD / 2 * fluid.damping[0, 0]
        swing += _PERIOD * (pull + turn @ fluid.wrenches[0, 0, 3:]) / inertia
        swing -= (swing @ up) * up
        up = up + _PERIOD * swing
        for along in (rig.pivot_height - rig.cup.height, rig.length - rig.radius):
            place = pivot[:2] - along * up[:2]
            if along > 0 and (beyond := np.hypot(*place) - (rig.cup.radius - rig.radius)) > 0:
                back = beyond / along * place / np.hypot(*place)  # it slides along the wall
                up[:2], swing[:2] = up[:2] + back, swing[:2] + back / _PERIOD
        x, y, z = up = up / np.linalg.norm(up)
        k = 1 / (1 + z)  # the shortest turn from upright
        poses[0, :, :3] = [
            [1 - k * x * x, -k * x * y, x],
            [-k * x * y, 1 - k * y * y, y],
            [-x, -y, z],
        ]
        poses[0, :, 3] = pivot
        fluid.advance(_PERIOD, poses)
        leans.append(-up[:2])
    return np.arcsin(CubicSpline(times, leans)(recording.times).clip(-1, 1))


def drag(recording: Recording, inclination: Floats) -> tuple[Floats, Floats]:
    """The force that the liquid must have put on the rod's tip, and the tip's velocity, (T − 2, 2).

    The pendulum's own swing is taken out, which any knock sets going and so never repeats.
    """
    rig, lean, period = recording.rig, np.sin(inclination), recording.period
    swinging, jolts = (np.diff(each, 2, axis=0) / period**2 for each in (lean, recording.pivot))
    force = rig.mass * (rig.length / 3 * swinging + (GRAVITY * lean[1:-1] + jolts) / 2)
    tip = recording.pivot + rig.length * lean
    return force, (tip[2:] - tip[:-2]) / (2 * period)
