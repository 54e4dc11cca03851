"""Experiments with known answers, which the tests and `guiderail reproduce liquids` run."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import curve_fit
from scipy.special import j1

from guiderail.arrays import Floats
from guiderail.envs.liquid.filling import block, cupful, spacing_for
from guiderail.envs.liquid.fluid import GRAVITY, Fluid
from guiderail.envs.liquid.properties import LIQUIDS, Liquid
from guiderail.envs.liquid.solids import GROUND, Cup, pose, wall

CUP, DEPTH, PARTICLES = Cup(radius=0.035, height=0.1), 0.05, 1500

COLUMN = 0.05715
"""m: the width a of Martin and Moyce's column of water, which is 2a high."""
MARTIN_MOYCE = {
    0.832: 1.217, 1.219: 1.474, 1.997: 2.292, 2.547: 2.995,
    3.345: 4.134, 4.034: 4.944, 4.418: 5.881, 5.091: 6.980,
}  # fmt: skip
"""Its front x/a by the time t·√(2g/a). From their paper of 1952, as read by PySPH's developers."""


class Trace(NamedTuple):
    times: Floats
    values: Floats


def filled_cup(liquid: Liquid, particles: int = PARTICLES) -> Fluid:
    spacing = spacing_for(CUP.volume(DEPTH), particles)
    return Fluid.of(liquid, cupful(CUP, DEPTH, particles), spacing, CUP.solids, [pose()] * 2)


def dam_break(across: int = 11) -> tuple[Trace, Floats]:
    """The furthest particle at Martin and Moyce's times, in their units; and the compression."""
    spacing, (x, y, _) = COLUMN / across, np.eye(3)
    walls = [pose(), wall(x, 0), wall(y, 0), wall(-y, COLUMN)]
    water = block((across, across, 2 * across), spacing)
    fluid = Fluid.of(LIQUIDS["water"], water, spacing, [GROUND] * 4, walls)
    times, fronts, compression = np.array(list(MARTIN_MOYCE)), [], []
    for period in np.diff(times, prepend=0) / np.sqrt(2 * GRAVITY / COLUMN):
        fluid.advance(period)
        fronts.append(fluid.positions[0, :, 0].max())
        compression.append(fluid.compression()[0])
    return Trace(times, np.array(fronts) / COLUMN), np.array(compression)


def _frequency(times: Floats, values: Floats, guess: float) -> float:
    """Of the damped sine that fits best."""

    def swing(t: Floats, size: float, decay: float, hertz: float, phase: float, x: float) -> Floats:
        return x + size * np.exp(-decay * t) * np.sin(2 * np.pi * hertz * t + phase)

    return float(curve_fit(swing, times, values, (values.max(), guess / 2, guess, 0, 0))[0][2])


def sloshing_frequency() -> float:
    """Hz, of the first mode in an upright cylinder, by linear theory."""
    k = 1.8412 / CUP.radius
    return float(np.sqrt(GRAVITY * k * np.tanh(k * DEPTH)) / (2 * np.pi))


def sloshing(particles: int = PARTICLES) -> tuple[Trace, float]:
    """Water's centre of mass after a nudge, and the frequency of a damped sine that fits it."""
    fluid, period = filled_cup(LIQUIDS["water"], particles), 0.01
    fluid.velocities = np.array([0.15, 0, 0])
    times, centres = period * np.arange(1, 101), []
    for _ in times:
        fluid.advance(period)
        centres.append(fluid.positions[0, :, 0].mean())
    return Trace(times, np.array(centres)), _frequency(times, np.array(centres), 3.0)


def measured_viscosity(liquid: Liquid, particles: int = PARTICLES) -> float:
    """Pa·s, from the decay of a swirl in the cup, under gravity and against its walls.

    The slowest swirl is v = J₁(αr)·sin(βz), and decays as exp(−ν(α² + β²)·t).
    """
    fluid, alpha, beta = filled_cup(liquid, particles), 3.8317 / CUP.radius, np.pi / (2 * DEPTH)

    def swirl() -> Floats:
        x, y, z = fluid.positions[0].T
        turning = j1(alpha * np.hypot(x, y)) * np.sin(beta * z) / np.hypot(x, y)
        return np.column_stack([-y * turning, x * turning, 0 * z])

    def amplitude() -> float:
        return np.vdot(swirl(), fluid.velocities[0]) / np.vdot(swirl(), swirl())

    per_viscosity = (alpha**2 + beta**2) / liquid.density
    fluid.advance(0.2)
    fluid.velocities = 0.17 * swirl()  # 0.1 m/s at its fastest, like stirring
    duration, start = min(0.7 / (liquid.viscosity * per_viscosity), 0.5), amplitude()
    for _ in range(10):  # the thickest stops within one ordinary step
        fluid.advance(duration / 10)
    return float(np.log(start / amplitude()) / duration / per_viscosity)


def at_rest(liquid: Liquid, particles: int = PARTICLES) -> tuple[float, float]:
    """The weight that the cup bears over the true one, and the compression."""
    fluid = filled_cup(liquid, particles)
    fluid.advance(0.3)
    fluid.advance(0.05)
    weight = liquid.density * GRAVITY * CUP.volume(DEPTH)
    return float(-fluid.wrenches[0, :, 2].sum() / weight), float(fluid.compression()[0])


def heap(liquid: Liquid, particles: int = PARTICLES, seconds: int = 8) -> tuple[Trace, Floats]:
    """The height of a cupful on the ground once the cup is gone, and where its particles end."""
    spacing = spacing_for(CUP.volume(DEPTH), particles)
    fluid = Fluid.of(liquid, cupful(CUP, DEPTH, particles), spacing, [GROUND], [pose()])
    times, heights = np.arange(1, 20 * seconds + 1) / 20, []
    for _ in times:
        fluid.advance(0.05)
        heights.append(np.quantile(fluid.positions[0, :, 2], 0.99) + spacing / 2)
    return Trace(times, np.array(heights)), fluid.positions[0]


def measured_cohesion(liquid: Liquid, across: int = 13, spacing: float = 0.005) -> float:
    """N/m, from how a weightless drop quivers: ω² = 8σ/(ρR³) by Rayleigh."""
    radius, points = across * spacing * np.cbrt(3 / (4 * np.pi)), block((2 * across,) * 3, spacing)
    points -= points.mean(axis=0)
    ball = points[np.argsort(np.vecdot(points, points), kind="stable")[: across**3]]
    fluid = Fluid.of(liquid, ball, spacing, gravity=0)
    hertz = np.sqrt(8 * liquid.cohesion / (liquid.density * radius**3)) / (2 * np.pi)
    fluid.advance(1 / hertz)
    fluid.velocities = hertz * fluid.positions * (-0.5, -0.5, 1)
    times, stretch = np.arange(1, 41) / (20 * hertz), []
    for _ in times:
        fluid.advance(times[0])
        stretch.append(fluid.positions[0].var(axis=0) @ (-0.5, -0.5, 1))
    return liquid.cohesion * (_frequency(times, np.array(stretch), hertz) / hertz) ** 2
