"""What each particle reads from its neighbours: smoothed particle hydrodynamics' sums.

Lengths are in spacings, so a particle's mass and volume are one. A symmetric tensor is two
quads: (xx, yy, zz) and (xy, yz, zx).
"""

from typing import NamedTuple

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.liquid.neighbours import Pairs
from guiderail.envs.liquid.quads import (
    Quad,
    add_to,
    compiled,
    cycled,
    dot,
    inlined,
    load,
    quad,
    store,
    take_from,
)
from guiderail.envs.liquid.walls import Contacts, cover

F = np.float32

# The rows that `Surroundings.sums` has for each particle.
SCALARS, GRADIENT, ACCELERATION, SPIN, PACKING, STRAIN, ROWS = 0, 1, 2, 3, 4, 6, 8


class Surroundings(NamedTuple):
    sums: Array
    """(ROWS·n, 4). SCALARS: Σ W and Σ |∇W|². GRADIENT: Σ ∇W. ACCELERATION: from viscosity.
    PACKING: Σ x ⊗ ∇W, which is the identity among evenly spread neighbours. STRAIN and SPIN: the
    symmetric and the skew part of the velocity's gradient, which leave the walls out."""
    density: Array
    """Over that at rest."""
    closing: float
    """The fastest that any pair approaches."""


@inlined
def kernel(r: F) -> tuple[F, F]:
    """The cubic spline W(r), and −W′(r)."""
    outer, inner = F(2) - r, max(F(1) - r, F(0))
    outer2, inner2 = outer * outer, F(4) * inner * inner
    return F(0.25 / np.pi) * (outer2 * outer - inner2 * inner), F(0.75 / np.pi) * (outer2 - inner2)


@inlined
def gradient_terms(relative: Quad, gradient: Quad) -> tuple[Quad, Quad, Quad]:
    """A neighbour's share in the two rows of STRAIN, and in SPIN."""
    above, below = relative * cycled(gradient) * 0.5, cycled(relative) * gradient * 0.5
    return relative * gradient, above + below, above - below


@inlined
def _shared(sums: Array, row: int, term: Quad) -> Quad:
    """A term that is the same for both of a pair: give it to the other, and return it."""
    add_to(sums, row, term)
    return term


@compiled
def survey(
    pairs: Pairs,
    contacts: Contacts,
    positions: Array,
    velocities: Array,
    viscosity: float,
) -> Surroundings:
    """Take the sums, and fill in the pairs' gradients, weights and distances.

    `viscosity` is as much as is stable without a solve.
    """
    first, other, gradients, weights, distances = pairs
    count = len(positions)
    for i in range(count):
        place = load(positions, i)
        for k in range(first[i], first[i + 1]):
            apart = load(positions, other[k]) - place
            store(gradients, k, apart)
            weights[k] = dot(apart, apart)

    # A loop of its own, which the compiler vectorises.
    terms = np.empty((3, first[count]), F)
    for k in range(terms.shape[1]):
        r = np.sqrt(weights[k] + F(1e-6))
        value, slope = kernel(r)
        inverse = F(1) / r
        terms[0, k], terms[1, k], terms[2, k] = value, slope, inverse
        weights[k], distances[k] = F(10) * inverse / (slope + F(1e-6)), r

    sums, closing = np.zeros((ROWS * count, 4), F), F(0)
    for i in range(count):
        velocity, zero = load(velocities, i), quad(0, 0, 0)
        scalars, gradient, acceleration, spin = zero, zero, zero, zero
        packing, packing_off, strain, strain_off = zero, zero, zero, zero
        for k in range(first[i], first[i + 1]):
            j, slope, inverse = ROWS * other[k], terms[1, k], terms[2, k]
            apart, relative = load(gradients, k), load(velocities, other[k]) - velocity
            toward = apart * inverse
            g, parting = toward * slope, dot(relative, toward)
            store(gradients, k, g)
            closing = max(closing, -parting)

            force = g * (F(10 * viscosity) * inverse * parting)
            gradient, acceleration = gradient + g, acceleration + force
            take_from(sums, j + GRADIENT, g)
            take_from(sums, j + ACCELERATION, force)
            stretching, shearing, turning = gradient_terms(relative, g)
            scalars += _shared(sums, j + SCALARS, quad(terms[0, k], slope * slope, 0))
            spin += _shared(sums, j + SPIN, turning)
            packing += _shared(sums, j + PACKING, apart * g)
            packing_off += _shared(sums, j + PACKING + 1, apart * cycled(g))
            strain += _shared(sums, j + STRAIN, stretching)
            strain_off += _shared(sums, j + STRAIN + 1, shearing)
        own = (scalars, gradient, acceleration, spin, packing, packing_off, strain, strain_off)
        for row in range(ROWS):
            add_to(sums, ROWS * i + row, own[row])

    density = _add_walls(contacts, sums)
    return Surroundings(sums, density, np.float64(closing))


@inlined
def _add_walls(contacts: Contacts, sums: Array) -> Array:
    """Add the neighbours that the walls stand for, and return the densities."""
    density = np.zeros(len(sums) // ROWS, F)
    for c in range(len(contacts.particle)):
        i, distance = contacts.particle[c], contacts.distance[c]
        share, slope = cover(distance)
        density[i] += share - density[i] * share  # in a corner, two walls' shares overlap
        g, row = load(contacts.gradient, c), ROWS * i
        add_to(sums, row + GRADIENT, g)
        apart = g * ((distance * slope - share) / (slope * slope + F(1e-12)))
        add_to(sums, row + PACKING, apart * g)
        add_to(sums, row + PACKING + 1, apart * cycled(g))
    for i in range(len(density)):
        density[i] += kernel(F(0))[0] + sums[ROWS * i + SCALARS, 0]
    return density
