"""How good a learned constraint or policy is.

Samples are (n, Q). A projection is (Q, Q), or (n, Q, Q) where it depends on the state. Each error
is a mean squared distance over V(π), the sum of the variances of the unconstrained policy.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import subspace_angles

from guiderail.agents.constraints.samples import as_samples
from guiderail.arrays import Floats


def nppe(policy: ArrayLike, projection: ArrayLike, learned_projection: ArrayLike) -> float:
    """Normalised projected policy error: ‖Nπ − N̂π‖². It can be small for a wrong constraint."""
    policy = as_samples("policy", policy)
    return _normalised(_apply(projection, policy) - _apply(learned_projection, policy), policy)


def npoe(
    velocities: ArrayLike, learned_projection: ArrayLike, policy: ArrayLike | None = None
) -> float:
    """Normalised projected observation error: ‖y − N̂y‖², over V(y) if π is not given.

    It needs no ground truth, but N̂ = I scores zero, so it cannot choose the rank.
    """
    velocities = as_samples("velocities", velocities)
    reference = velocities if policy is None else as_samples("policy", policy, len(velocities))
    return _normalised(velocities - _apply(learned_projection, velocities), reference)


def nupe(policy: ArrayLike, learned_policy: ArrayLike) -> float:
    """Normalised unconstrained policy error: ‖π − π̂‖²."""
    policy = as_samples("policy", policy)
    return _normalised(policy - as_samples("learned_policy", learned_policy, len(policy)), policy)


def ncpe(policy: ArrayLike, learned_policy: ArrayLike, projection: ArrayLike) -> float:
    """Normalised constrained policy error: ‖N(π − π̂)‖²."""
    policy = as_samples("policy", policy)
    error = policy - as_samples("learned_policy", learned_policy, len(policy))
    return _normalised(_apply(projection, error), policy)


def principal_angles(rows: ArrayLike, other_rows: ArrayLike) -> Floats:
    """The angles between two row spaces in radians, largest first.

    Each dimension that one has more than the other adds a right angle, so a wrong rank shows.
    """
    first, second = (np.atleast_2d(np.asarray(each, float)) for each in (rows, other_rows))
    ranks = [np.linalg.matrix_rank(each) if each.size else 0 for each in (first, second)]
    shared = subspace_angles(first.T, second.T) if min(ranks) else []
    return np.concatenate([np.full(max(ranks) - min(ranks), np.pi / 2), shared])


def _apply(projection: ArrayLike, samples: Floats) -> Floats:
    return np.vecdot(np.asarray(projection, float), samples[:, None])


def _normalised(errors: Floats, reference: Floats) -> float:
    if not np.ptp(reference, axis=0).any():
        raise ValueError("the error cannot be normalised: the samples do not vary")
    return float(np.vecdot(errors, errors).mean() / reference.var(axis=0, ddof=1).sum())
