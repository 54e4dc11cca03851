"""One body of liquid, advanced through a period in as many steps as it needs.

Lengths are in spacings and times in seconds, and whatever would hold a mass is divided by the
density. The arrays of `Particles` keep their order; each step works on copies sorted by cell.
"""

from typing import NamedTuple

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.liquid.neighbours import Pairs, by_axis, find_pairs, sort_by_cell
from guiderail.envs.liquid.pressure import correct_pressure, push
from guiderail.envs.liquid.quads import add_to, compiled, dot, length, load, quad, store
from guiderail.envs.liquid.stress import JITTER_VISCOSITY, apply_stress, load_gel
from guiderail.envs.liquid.surroundings import ACCELERATION, ROWS, survey
from guiderail.envs.liquid.viscosity import PAIR_RATE, apply_viscosity, wall_grips
from guiderail.envs.liquid.walls import Walls, clearances, find_contacts, frame, move, strike

F = np.float32

_COURANT = 0.7  # spacings by which a pair may approach in one step
_PRESSURE_COURANT = 0.65  # dt·√p, beyond which the particles under most pressure rattle
_MOST_SPLITS = 8  # of the longest step, however violent the flow
_EXPLICIT = 0.5  # up to this share of a step's momentum, viscosity needs no solve
# Among disordered particles, pair forces pass on this share of the viscosity that they would in a
# continuum: measured on the decay of a swirl.
_PAIR_EFFICIENCY = 0.83


class Particles(NamedTuple):
    position: Array
    """(n, 4); so is `velocity`."""
    velocity: Array
    pressure: Array
    """(n,); so is `density`, which is over that at rest."""
    density: Array
    stress: Array
    """(2·n, 4): a gel's."""


class Medium(NamedTuple):
    viscosity: float
    own_viscosity: float
    """What the solver shows when it is given none. It counts towards `viscosity`."""
    strength: float
    modulus: float
    tension: float
    gravity: float
    top_speed: float
    longest_step: float


@compiled
def advance(
    particles: Particles, medium: Medium, walls: Walls, period: float, pairs: Pairs
) -> tuple[Array, Array]:
    """Returns what the solids took, as in `strike`, and the grips on each about its origin."""
    impulses, holds = np.zeros((2 * len(walls.section), 4), F), np.zeros(len(walls.section))
    time = 0.0
    while time < period * (1 - 1e-9):
        time += _step(particles, medium, walls, time, period, pairs, impulses, holds)
    return impulses, holds


@compiled
def _longest_step(medium: Medium, closing: float, pressure: Array) -> float:
    total, squares = 1e-9, 1e-9
    for value in pressure:
        total += value
        squares += value * value
    rate: float = max(closing / _COURANT, np.sqrt(squares / total) / _PRESSURE_COURANT)
    return medium.longest_step / min(max(rate * medium.longest_step, 1.0), _MOST_SPLITS)


@compiled
def _step(
    particles: Particles,
    medium: Medium,
    walls: Walls,
    time: float,
    period: float,
    pairs: Pairs,
    impulses: Array,
    holds: Array,
) -> float:
    order, cells = sort_by_cell(particles.position)
    count = len(order)
    positions, before = np.empty((count, 4), F), np.empty((count, 4), F)
    pressure, stress = np.empty(count, F), np.empty((2 * count, 4), F)
    for i in range(count):
        store(positions, i, load(particles.position, order[i]))
        store(before, i, load(particles.velocity, order[i]))
        pressure[i] = particles.pressure[order[i]]
        for part in range(2):
            store(stress, 2 * i + part, load(particles.stress, 2 * order[i] + part))

    columns = by_axis(particles.position, order)
    find_pairs(columns, cells, pairs)
    clearance = clearances(walls, time, columns)
    contacts = find_contacts(walls, time, positions, clearance)
    added = max(medium.viscosity - medium.own_viscosity, 0.0) / _PAIR_EFFICIENCY
    solved = added if PAIR_RATE * added * medium.longest_step > _EXPLICIT else 0.0
    explicit = JITTER_VISCOSITY + added - solved
    around = survey(pairs, contacts, positions, before, explicit)

    longest = _longest_step(medium, around.closing, pressure)
    dt = (period - time) / np.ceil((period - time) / longest - 1e-6)

    # The old pressure acts before viscosity does, or a thick liquid would creep down the walls.
    support, pushed = np.empty(count, F), np.zeros((count, 4), F)
    for i in range(count):
        support[i] = pressure[i] * F(dt)
    push(pairs, contacts, support, pushed)
    velocities, gravity = np.empty((count, 4), F), quad(0, 0, -medium.gravity)
    for i in range(count):
        acceleration = load(around.sums, ROWS * i + ACCELERATION) + gravity
        store(velocities, i, load(before, i) + load(pushed, i) + acceleration * dt)
    if medium.strength:
        load_gel(stress, contacts, around.sums, before, medium.modulus, medium.strength, dt)
    apply_stress(pairs, contacts, around.sums, stress, pressure, medium.tension, velocities, dt)
    grips = wall_grips(contacts, before, max(medium.viscosity, medium.own_viscosity))
    apply_viscosity(pairs, contacts, grips, solved, before, velocities, dt)
    correct_pressure(pairs, contacts, around, support, pushed, velocities, dt, longest)

    for c in range(len(grips)):
        solid = int(contacts.solid[c])
        lever = load(positions, contacts.particle[c]) - frame(walls, solid, time)[0]
        strike(impulses, solid, lever, load(contacts.impulse, c))
        holds[solid] += grips[c] * dt * dot(lever, lever)
    for i in range(count):
        speed = length(load(velocities, i))
        if speed > medium.top_speed:
            add_to(velocities, i, load(velocities, i) * (medium.top_speed / speed - 1))
    move(walls, time, dt, clearance, positions, velocities, impulses)

    for i in range(count):
        store(particles.position, order[i], load(positions, i))
        store(particles.velocity, order[i], load(velocities, i))
        particles.pressure[order[i]] = support[i] / F(dt)
        particles.density[order[i]] = around.density[i]
        for part in range(2):
            store(particles.stress, 2 * order[i] + part, load(stress, 2 * i + part))
    return dt
