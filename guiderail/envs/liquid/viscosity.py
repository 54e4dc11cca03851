"""Viscosity by backward Euler, with no slip at the walls.

A pair's force acts along the line between them, so a rigid turn meets no resistance.
"""

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.liquid.neighbours import Pairs
from guiderail.envs.liquid.quads import add_to, compiled, dot, length, load, quad, store, take_from
from guiderail.envs.liquid.walls import Contacts

F = np.float32

PAIR_RATE = 5.0
"""The rate at which a particle takes its neighbours' velocity, over ν."""
_SKIN_FRICTION = 0.005  # half the C_f of a turbulent boundary layer, too thin to be resolved
_TOLERANCE, _STILL, _MOST_ITERATIONS = 0.03, 1e-3, 40  # relative, and in spacings/s


@compiled
def wall_grips(contacts: Contacts, velocities: Array, viscosity: float) -> Array:
    """Each contact's force over its slip: the stress μ·v/d, fading out a spacing from the wall."""
    grips = np.empty(len(contacts.particle), F)
    for c in range(len(grips)):
        slip = length(load(velocities, contacts.particle[c]) - load(contacts.velocity, c))
        distance = contacts.distance[c]
        grips[c] = (2 * viscosity + _SKIN_FRICTION * slip) * (1 - distance) / distance
    return grips


@compiled
def apply_viscosity(
    pairs: Pairs,
    contacts: Contacts,
    grips: Array,
    viscosity: float,
    guess: Array,
    velocities: Array,
    dt: float,
) -> None:
    """Solve (1 − dt·ν∇²)·v′ = v. With no `viscosity` left between the pairs, only walls act."""
    inertia = np.ones(len(velocities), F)
    for c in range(len(grips)):
        inertia[contacts.particle[c]] += grips[c] * dt
        add_to(velocities, contacts.particle[c], load(contacts.velocity, c) * (grips[c] * dt))
    if viscosity:
        _solve(pairs, inertia, F(viscosity * dt), guess, velocities)
    else:
        for i in range(len(velocities)):
            store(velocities, i, load(velocities, i) * (F(1) / inertia[i]))
    for c in range(len(grips)):
        slip = load(velocities, contacts.particle[c]) - load(contacts.velocity, c)
        add_to(contacts.impulse, c, slip * (grips[c] * dt))


@compiled
def _solve(pairs: Pairs, inertia: Array, spread: F, guess: Array, velocities: Array) -> None:
    """Conjugate gradients, preconditioned by the diagonal."""
    count = len(velocities)
    residual, direction, image = np.empty_like(guess), np.zeros_like(guess), np.empty_like(guess)
    scale = np.empty(count, F)
    _multiply(pairs, inertia, spread, guess, image)
    error = 0.0
    for i in range(count):
        scale[i] = F(1) / (inertia[i] + F(PAIR_RATE) * spread)
        left = load(velocities, i) - load(image, i)
        store(residual, i, left)
        store(velocities, i, load(guess, i))
        error += dot(left, left) * scale[i]

    goal, previous = max(_TOLERANCE**2 * error, count * _STILL**2), error
    for _ in range(_MOST_ITERATIONS):
        if error < goal:
            break
        for i in range(count):
            kept = load(direction, i) * (error / previous)
            store(direction, i, load(residual, i) * scale[i] + kept)
        _multiply(pairs, inertia, spread, direction, image)
        curvature = 0.0
        for i in range(count):
            curvature += dot(load(direction, i), load(image, i))
        stride, previous, error = error / curvature, error, 0.0
        for i in range(count):
            add_to(velocities, i, load(direction, i) * stride)
            left = load(residual, i) - load(image, i) * stride
            store(residual, i, left)
            error += dot(left, left) * scale[i]


@compiled
def _multiply(pairs: Pairs, inertia: Array, spread: F, velocities: Array, out: Array) -> None:
    first, other, gradients, weights, _ = pairs
    for i in range(len(velocities)):
        store(out, i, quad(0, 0, 0))
    for i in range(len(velocities)):
        velocity, total = load(velocities, i), load(out, i)
        for k in range(first[i], first[i + 1]):
            g = load(gradients, k)
            force = g * (weights[k] * dot(g, velocity - load(velocities, other[k])))
            total += force
            take_from(out, other[k], force)
        store(out, i, total * spread + velocity * inertia[i])
