"""The pressures that keep the liquid from being compressed, and never pull.

With J the rate of each density by the velocities, a step solves the complementarity problem
0 ≤ p ⊥ J·(v − dt·Jᵀp) + recovery ≤ 0, starting from the last step's pressures.
"""

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.liquid.neighbours import Pairs
from guiderail.envs.liquid.quads import add_to, compiled, dot, load, quad, store, take_from
from guiderail.envs.liquid.surroundings import GRADIENT, ROWS, SCALARS, Surroundings
from guiderail.envs.liquid.walls import Contacts

F = np.float32

_RELAXATION, _MOST_MOMENTUM, _MOST_ITERATIONS = 0.55, 0.75, 30
_TOLERANCE = 0.0014  # the mean change of density that one step may leave unanswered
_RECOVERY = 0.4  # of an error in density, in a longest step; more would ring
# A body of more particles than this rings sooner, and would spend iterations on its own jitter. So
# it recovers more slowly.
_LARGE = 3500
_LOOSE = 0.1  # a particle this far below the density at rest meets no pressure until it gets there


@compiled
def push(pairs: Pairs, contacts: Contacts, impulses: Array, velocities: Array) -> None:
    """v −= Jᵀ·impulses, where an impulse is a pressure times the step."""
    first, other, gradients = pairs.first, pairs.other, pairs.gradient
    for i in range(len(impulses)):
        own, total = impulses[i], quad(0, 0, 0)
        for k in range(first[i], first[i + 1]):
            impulse = load(gradients, k) * (own + impulses[other[k]])
            total += impulse
            add_to(velocities, other[k], impulse)
        take_from(velocities, i, total)
    for c in range(len(contacts.particle)):
        i = contacts.particle[c]
        take_from(velocities, i, load(contacts.gradient, c) * impulses[i])


@compiled
def _compression_rates(pairs: Pairs, contacts: Contacts, velocities: Array, out: Array) -> None:
    """J·v, with the walls' own motion. Each is the sum of a row of `out`."""
    first, other, gradients = pairs.first, pairs.other, pairs.gradient
    for i in range(len(velocities)):
        store(out, i, quad(0, 0, 0))
    for i in range(len(velocities)):
        velocity, total = load(velocities, i), quad(0, 0, 0)
        for k in range(first[i], first[i + 1]):
            rate = load(gradients, k) * (velocity - load(velocities, other[k]))
            total += rate
            add_to(out, other[k], rate)
        add_to(out, i, total)
    for c in range(len(contacts.particle)):
        i = contacts.particle[c]
        approach = load(velocities, i) - load(contacts.velocity, c)
        add_to(out, i, load(contacts.gradient, c) * approach)


@compiled
def correct_pressure(
    pairs: Pairs,
    contacts: Contacts,
    around: Surroundings,
    impulses: Array,
    pushed: Array,
    velocities: Array,
    dt: float,
    longest_step: float,
) -> None:
    """Improve on `impulses`, which have already added `pushed` to the velocities."""
    count, sums = len(impulses), around.sums
    recovery, compliance = np.empty(count, F), np.empty(count, F)
    rate = F(_RECOVERY * min(np.sqrt(_LARGE / count), 1.0) / longest_step)
    for i in range(count):
        excess = around.density[i] - F(1)
        gap = min(excess + F(_LOOSE), F(0))
        recovery[i] = rate * (excess - gap) + gap * F(1 / dt)
        gradient = load(sums, ROWS * i + GRADIENT)
        compliance[i] = F(_RELAXATION) / (
            sums[ROWS * i + SCALARS, 1] + dot(gradient, gradient) + F(0.01)
        )

    # Iteration is slowest to mend an error that is as smooth as the pressure itself, such as after
    # a jolt. So first find the best multiple of all the pressures, which takes no pass over pairs.
    slope, curvature = 0.0, 1e-9
    for i in range(count):
        slope += impulses[i] * recovery[i] - dot(load(pushed, i), load(velocities, i))
        curvature += dot(load(pushed, i), load(pushed, i))
    for c in range(len(contacts.particle)):
        retreat = dot(load(contacts.gradient, c), load(contacts.velocity, c))
        slope -= impulses[contacts.particle[c]] * retreat
    growth = F(min(max(slope / curvature, -1.0), 1.0))
    for i in range(count):
        impulses[i] *= F(1) + growth
        add_to(velocities, i, load(pushed, i) * growth)

    # Projected Jacobi iterations, with momentum.
    change, rates = np.zeros(count, F), np.empty_like(velocities)
    for iteration in range(_MOST_ITERATIONS):
        momentum, error = F(min((iteration + 1) / (iteration + 4), _MOST_MOMENTUM)), F(0)
        _compression_rates(pairs, contacts, velocities, rates)
        for i in range(count):
            residual = rates[i, 0] + rates[i, 1] + rates[i, 2] + recovery[i]
            change[i] = max(compliance[i] * residual + momentum * change[i], -impulses[i])
            impulses[i] += change[i]
            error += abs(residual) if impulses[i] > 0 else F(0)
        push(pairs, contacts, change, velocities)
        if iteration and error * dt < _TOLERANCE * count:
            break
    for c in range(len(contacts.particle)):
        add_to(contacts.impulse, c, load(contacts.gradient, c) * impulses[contacts.particle[c]])
