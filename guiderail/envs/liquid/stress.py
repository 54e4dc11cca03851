"""Stress that a particle carries: a gel's strength and two corrections; and cohesion.

Stresses are divided by the density, and stored as in `surroundings`.
"""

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
from guiderail.envs.liquid.surroundings import PACKING, ROWS, SPIN, STRAIN, gradient_terms
from guiderail.envs.liquid.walls import Contacts

JITTER_VISCOSITY = 2.0
"""Spacings²/s between neighbours, which calms them. Smooth flow is spared most of it."""
_SPARED = 0.8
# Particles under pressure resist sliding past each other, like sand, because their packing turns
# some of the pressure into shear. This share of that shear is taken back; all of it would leave
# nothing to keep them evenly spread.
_UNJAMMED = 0.8
# Cohesion is a pair force (r − 1)·∇W, of a strength f that gives σ = (π/8)·∫r⁴·f(r) dr (Rayleigh).
# It would make a weak solid of the bulk, so it acts only where the trace of the packing is low.
_PULL, _WITHIN, _ON_TOP = 27.0, 2.8, 2.4


@inlined
def _traceless(diagonal: Quad) -> Quad:
    return diagonal - (diagonal + cycled(diagonal) + cycled(cycled(diagonal))) * (1 / 3)


@inlined
def _times(diagonal: Quad, off: Quad, vector: Quad) -> Quad:
    return diagonal * vector + off * cycled(vector) + cycled(cycled(off * vector))


@inlined
def _divided(vector: Quad, diagonal: Quad, off: Quad) -> Quad:
    """The inverse of a tensor times a vector, by its cofactors."""
    co = cycled(diagonal * cycled(diagonal) - off * off)
    co_off = cycled(off * cycled(off)) - off * cycled(cycled(diagonal))
    determinant = diagonal[0] * co[0] + off[0] * co_off[0] + off[2] * co_off[2]
    return _times(co, co_off, vector) * (1 / determinant)


@inlined
def _turning(spin: Quad, diagonal: Quad, off: Quad) -> tuple[Quad, Quad]:
    """WT − TW: how a tensor changes as it turns with the skew one that `spin` holds."""
    across = cycled(spin * cycled(off) - cycled(spin) * off)
    along = spin * (cycled(diagonal) - diagonal)
    return (spin * off - cycled(cycled(spin * off))) * 2, along + across


@compiled
def load_gel(
    stress: Array,
    contacts: Contacts,
    sums: Array,
    velocities: Array,
    modulus: float,
    strength: float,
    dt: float,
) -> None:
    """Strain a gel elastically, and let it flow where the stress passes its `strength`.

    τ̇ = 2G·D + Wτ − τW, within von Mises' √(τ:τ/2) ≤ τ_y: with the viscosity, Saramito's model.
    """
    sums = sums.copy()
    for c in range(len(contacts.particle)):
        i = contacts.particle[c]
        relative = load(contacts.velocity, c) - load(velocities, i)
        stretching, shearing, turning = gradient_terms(relative, load(contacts.gradient, c))
        add_to(sums, ROWS * i + STRAIN, stretching)
        add_to(sums, ROWS * i + STRAIN + 1, shearing)
        add_to(sums, ROWS * i + SPIN, turning)

    for i in range(len(velocities)):
        diagonal, off, row = load(stress, 2 * i), load(stress, 2 * i + 1), ROWS * i
        # Among uneven neighbours a rigid turn reads partly as strain, so find it and take it out.
        packing, packing_off = load(sums, row + PACKING), load(sums, row + PACKING + 1)
        moments = (packing + cycled(packing) + quad(0.02, 0.02, 0.02)) * 0.5
        spin = _divided(load(sums, row + SPIN), moments, cycled(cycled(packing_off)) * -0.5)
        false, false_off = _turning(spin, packing, packing_off)
        strain = _traceless(load(sums, row + STRAIN) - false * 0.5)
        strain_off = load(sums, row + STRAIN + 1) - false_off * 0.5

        turning, turning_off = _turning(spin, diagonal, off)
        diagonal += (strain * (2 * modulus) + turning) * dt
        off += (strain_off * (2 * modulus) + turning_off) * dt
        kept = strength / max(np.sqrt(dot(diagonal, diagonal) / 2 + dot(off, off)), strength)
        store(stress, 2 * i, diagonal * kept)
        store(stress, 2 * i + 1, off * kept)


@compiled
def apply_stress(
    pairs: Pairs,
    contacts: Contacts,
    sums: Array,
    gel: Array,
    pressure: Array,
    tension: float,
    velocities: Array,
    dt: float,
) -> None:
    """v += dt·∇·τ, with cohesion of this surface `tension`."""
    first, other, gradients, _, distances = pairs
    stress, spared = np.empty_like(gel), -2 * _SPARED * JITTER_VISCOSITY
    pull = np.empty_like(pressure)
    for i in range(len(pressure)):
        row, unjamming = ROWS * i, np.float32(_UNJAMMED) * pressure[i]
        diagonal = load(sums, row + PACKING) * unjamming + load(sums, row + STRAIN) * spared
        off = load(sums, row + PACKING + 1) * unjamming + load(sums, row + STRAIN + 1) * spared
        fullness = dot(load(sums, row + PACKING), quad(1, 1, 1))
        pull[i] = _PULL * tension * dt * min(max((_WITHIN - fullness) / (_WITHIN - _ON_TOP), 0), 1)
        store(stress, 2 * i, (load(gel, 2 * i) + _traceless(diagonal)) * dt)
        store(stress, 2 * i + 1, (load(gel, 2 * i + 1) + off) * dt)

    for i in range(len(pressure)):
        diagonal, off, total = load(stress, 2 * i), load(stress, 2 * i + 1), quad(0, 0, 0)
        for k in range(first[i], first[i + 1]):
            j = other[k]
            both, both_off = diagonal + load(stress, 2 * j), off + load(stress, 2 * j + 1)
            both += max(pull[i], pull[j]) * (distances[k] - np.float32(1))
            impulse = _times(both, both_off, load(gradients, k))
            total += impulse
            take_from(velocities, j, impulse)
        add_to(velocities, i, total)
    for c in range(len(contacts.particle)):
        i = contacts.particle[c]
        # No jitter viscosity acts at a wall, so sparing any there would drive the liquid along it.
        diagonal = load(stress, 2 * i) - _traceless(load(sums, ROWS * i + STRAIN)) * (spared * dt)
        off = load(stress, 2 * i + 1) - load(sums, ROWS * i + STRAIN + 1) * (spared * dt)
        impulse = _times(diagonal, off, load(contacts.gradient, c))
        add_to(velocities, i, impulse)
        take_from(contacts.impulse, c, impulse)
