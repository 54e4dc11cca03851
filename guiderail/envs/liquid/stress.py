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
from guiderail.envs.liquid.surroundings import PACKING, ROWS, SPIN, STRAIN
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


@compiled
def load_gel(stress: Array, sums: Array, modulus: float, strength: float, dt: float) -> None:
    """Strain a gel elastically, and let it flow where the stress passes its `strength`.

    τ̇ = 2G·D + Wτ − τW, within von Mises' √(τ:τ/2) ≤ τ_y: with the viscosity, Saramito's model.
    """
    for i in range(len(stress) // 2):
        diagonal, off, row = load(stress, 2 * i), load(stress, 2 * i + 1), ROWS * i
        spin = load(sums, row + SPIN)
        turning = (spin * off - cycled(cycled(spin * off))) * 2
        turning_off = spin * (cycled(diagonal) - diagonal)
        turning_off += cycled(spin * cycled(off) - cycled(spin) * off)
        diagonal += (_traceless(load(sums, row + STRAIN)) * (2 * modulus) + turning) * dt
        off += (load(sums, row + STRAIN + 1) * (2 * modulus) + turning_off) * dt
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
        impulse = _times(load(stress, 2 * i), load(stress, 2 * i + 1), load(contacts.gradient, c))
        add_to(velocities, i, impulse)
        take_from(contacts.impulse, c, impulse)
