"""A batch of liquids among moving solids, in SI units: the solver's face."""

from collections.abc import Sequence
from dataclasses import astuple

import numba
import numpy as np
from numpy.typing import ArrayLike

from guiderail.arrays import Array, Floats, Ids, Mask
from guiderail.envs.liquid.neighbours import Pairs, count_neighbours, room_for_pairs
from guiderail.envs.liquid.properties import Liquid, as_liquid
from guiderail.envs.liquid.quads import compiled
from guiderail.envs.liquid.solids import Solid
from guiderail.envs.liquid.stepping import Medium, Particles, advance
from guiderail.envs.liquid.walls import Walls
from guiderail.threads import share

GRAVITY = 9.81
MOST_IN_ALL = 100_000_000
"""Particles in a batch, which then takes 7 GB."""
_OWN_VISCOSITY = 0.01  # m²/s per metre of spacing: what the solver shows when it is given less
_GEL_MODULUS = 300.0  # Pa in shear, as of hand gels
_LONGEST_PERIOD = 60  # s; a kernel cannot be interrupted
_TOP_SPEED = 8.0  # m/s, which is a fall of three metres
# A step is this share of √(spacing / g) at most, and as long as a gel's shear wave allows.
_STEP, _WAVE_COURANT = 0.24, 0.75


class Fluid:
    """`size` bodies of liquid, each of `count` particles that stand for a cube of side `spacing`.

    A pose is (3, 4): a frame's axes as columns, then its origin. Gravity is along −z.
    """

    def __init__(
        self,
        solids: Sequence[Solid],
        count: int,
        spacing: float,
        *,
        size: int = 1,
        threads: int = 1,
        gravity: float = GRAVITY,
    ) -> None:
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            raise RuntimeError(
                "the liquid's solver is made of compiled code: unset NUMBA_DISABLE_JIT"
            )
        if not (0 < spacing < 1 and 0 < size * count <= MOST_IN_ALL):
            raise ValueError(
                f"a batch takes from 1 to {MOST_IN_ALL:,} particles, spaced from 0 to 1 m; "
                f"got {size * count:,}, spaced {spacing:g}"
            )
        self.spacing, self.count, self._gravity = spacing, count, gravity
        self.spacings = np.zeros(size)
        """Of each body: `spacing`, unless `resize` has given it another."""
        self._sections = np.zeros((size, len(solids), 5), np.float32)
        self.resize(np.arange(size), solids, spacing)
        self._pairs = [room_for_pairs(count) for _ in range(min(threads, size))]
        shapes = ((count, 4), (count, 4), (count,), (count,), (2 * count, 4))
        self._particles = Particles(*(np.zeros((size, *shape), np.float32) for shape in shapes))
        self.properties = np.zeros((size, 4))
        """In the order of `Liquid`'s fields."""
        self.poses = np.zeros((size, len(solids), 3, 4))
        self.wrenches = np.zeros((size, len(solids), 6))
        """The last period's mean force on each solid, and its torque about the solid's origin."""
        self.damping = np.zeros((size, len(solids)))
        """N·m·s: the most that viscosity can resist each solid's turning about its origin."""

    @classmethod
    def of(
        cls,
        liquid: Liquid | str,
        positions: Floats,
        spacing: float,
        solids: Sequence[Solid] = (),
        poses: ArrayLike = (),
        *,
        gravity: float = GRAVITY,
    ) -> "Fluid":
        """One body of liquid, at rest."""
        fluid = cls(solids, len(positions), spacing, gravity=gravity)
        properties = astuple(as_liquid(liquid))
        fluid.place(np.array([0]), positions, np.reshape(poses, (-1, 3, 4)), properties)
        return fluid

    @property
    def arrays(self) -> dict[str, Array]:
        """The live arrays that make up the state."""
        own = {name: getattr(self, name) for name in ("properties", "poses", "wrenches", "damping")}
        return {f"liquid.{name}": each for name, each in (self._particles._asdict() | own).items()}

    @property
    def positions(self) -> Floats:
        """A new array, (N, count, 3); so is `velocities`, which can also be assigned to."""
        return self._particles.position[..., :3] * self.spacings[:, None, None]

    @property
    def velocities(self) -> Floats:
        return self._particles.velocity[..., :3] * self.spacings[:, None, None]

    @velocities.setter
    def velocities(self, values: Floats) -> None:
        if not np.isfinite(values).all():
            raise ValueError("the velocities must be finite")
        self._particles.velocity[..., :3] = values / self.spacings[:, None, None]

    def effective_viscosity(self) -> Floats:
        """Pa·s with which each body really flows, (N,): never less than the solver's own."""
        viscosity, density = self.properties[:, :2].T
        return np.maximum(viscosity, _OWN_VISCOSITY * self.spacings * density)

    def compression(self) -> Floats:
        """The mean share by which the particles are denser than at rest, (N,)."""
        return (self._particles.density - 1).clip(min=0).mean(axis=1)

    def neighbours(self, colours: Mask, ids: Ids) -> Array:
        """How many each particle has of its own colour, and of the other, (len(ids), 2, count)."""
        positions, counts = self._particles.position, np.empty((len(ids), 2, self.count), np.int32)

        def count_one(k: int, thread: int) -> None:
            counts[k] = count_neighbours(positions[ids[k]], colours[ids[k]], self._pairs[thread])

        share(count_one, len(ids), min(len(self._pairs), len(ids)))
        return counts

    def mixing(self, colours: Mask, ids: Ids) -> Floats:
        """Twice the share of neighbours that differ in colour, in `ids`: one if well mixed."""
        like, unlike = self.neighbours(colours, ids).sum(axis=2).T
        return 2 * unlike / (like + unlike).clip(min=1)

    def resize(self, ids: Ids, solids: Sequence[Solid], spacing: float) -> None:
        """Give some of the batch another volume, or solids of other sizes, before `place`."""
        sections = np.reshape([solid.section() for solid in solids], (-1, 5))
        self.spacings[ids], self._sections[ids] = spacing, sections / spacing

    def place(self, ids: Ids, positions: Floats, poses: Floats, properties: ArrayLike) -> None:
        """Start some of the batch anew, at rest, with the pressure of still liquid."""
        if not (np.isfinite(positions).all() and np.isfinite(poses).all()):
            raise ValueError("the particles' positions and the solids' poses must be finite")
        for array in self.arrays.values():
            array[ids] = 0
        depths = positions[..., 2].max(axis=-1, keepdims=True) - positions[..., 2]
        spacings = self.spacings[ids, None]
        self._particles.position[ids, :, :3] = positions / spacings[..., None]
        self._particles.pressure[ids] = self._gravity * depths / spacings**2
        self._particles.density[ids] = 1
        self.poses[ids], self.properties[ids] = poses, properties

    def advance(self, period: float, poses: ArrayLike | None = None) -> None:
        """Let `period` pass, while the solids move steadily to `poses`. Keep each turn small."""
        if not 0 < period <= _LONGEST_PERIOD:
            raise ValueError(f"the period must be from 0 to {_LONGEST_PERIOD} s, got {period}")
        before = self.poses.copy()
        if poses is not None:
            if not np.isfinite(poses).all():
                raise ValueError("the solids' poses must be finite")
            self.poses[:] = poses
        shared = (self._gravity, float(period))
        own = (self.properties, before, self.poses, self.wrenches, self.damping)

        # Gels and thick liquids take longest: start them first, so that the threads end together.
        order = np.lexsort(-self.properties.T[::2]).tolist()

        def advance_one(turn: int, thread: int) -> None:
            i = order[turn]
            sizes = (self._sections[i], self.spacings[i])
            _advance_one(i, *self._particles, *own, *sizes, *shared, *self._pairs[thread])

        share(advance_one, len(before), len(self._pairs))


# Numba is slow to unpack named tuples from Python, so they are put together on this side.
@compiled
def _advance_one(
    i: int,
    position: Array,
    velocity: Array,
    pressure: Array,
    densities: Array,
    stress: Array,
    properties: Array,
    before: Array,
    after: Array,
    wrenches: Array,
    damping: Array,
    sections: Array,
    spacing: float,
    gravity: float,
    period: float,
    first: Array,
    other: Array,
    gradient: Array,
    weight: Array,
    distance: Array,
) -> None:
    viscosity, density, strength, cohesion = properties[i]
    longest = _STEP * np.sqrt(spacing / GRAVITY)
    if strength:
        longest = min(longest, _WAVE_COURANT * spacing * np.sqrt(density / _GEL_MODULUS))
    per_pascal = 1 / (density * spacing**2)
    medium = Medium(
        viscosity * per_pascal,
        _OWN_VISCOSITY / spacing,
        strength * per_pascal,
        _GEL_MODULUS * per_pascal,
        cohesion * per_pascal / spacing,
        gravity / spacing,
        _TOP_SPEED / spacing,
        longest,
    )
    impulses, holds = advance(
        Particles(position[i], velocity[i], pressure[i], densities[i], stress[i]),
        medium,
        _walls(sections, before[i], after[i], spacing, period),
        period,
        Pairs(first, other, gradient, weight, distance),
    )
    newtons = density * spacing**4 / period
    for solid in range(len(sections)):
        damping[i, solid] = holds[solid] * newtons * spacing
        for k in range(3):
            wrenches[i, solid, k] = impulses[2 * solid, k] * newtons
            wrenches[i, solid, 3 + k] = impulses[2 * solid + 1, k] * newtons * spacing


@compiled
def _walls(sections: Array, before: Array, after: Array, spacing: float, period: float) -> Walls:
    rows = np.zeros((5, len(sections), 4), np.float32)
    for solid in range(len(sections)):
        old, new = before[solid], after[solid]
        for k in range(3):
            rows[0, solid, k], rows[1, solid, k] = old[k, 3] / spacing, old[k, 2]
            rows[2, solid, k] = (new[k, 3] - old[k, 3]) / spacing / period
            rows[3, solid, k] = (new[k, 2] - old[k, 2]) / period
            a, b = (k + 1) % 3, (k + 2) % 3
            # A small turn is half the sum of each axis crossed with its image.
            for axis in range(3):
                turn = old[a, axis] * new[b, axis] - old[b, axis] * new[a, axis]
                rows[4, solid, k] += turn / (2 * period)
    return Walls(sections, rows[0], rows[1], rows[2], rows[3], rows[4])
