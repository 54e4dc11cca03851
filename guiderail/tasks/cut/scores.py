"""How well the boundary and the medium are known."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.envs.cut.environment import STATIONS
from guiderail.tasks.common.balancing import balanced_weights, weighted_accuracy

_HOPELESS = 100.0  # mm


def boundary_error_mm(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """The mean error in depth over the stations."""
    believed = np.asarray(estimate["boundary"], float)
    if believed.shape[1:] != STATIONS.shape:
        raise ValueError(
            f'estimate()["boundary"] must hold {len(STATIONS)} depths after the batch axis, got '
            f"{believed.shape[1:]}"
        )
    return np.fmin(1000 * np.abs(believed - truth["boundary"]), _HOPELESS).mean(axis=1)


def median_boundary(runs: Sequence[Mapping[str, Any]]) -> dict[str, Array]:
    """The constant with the least `boundary_error_mm`."""
    return {"boundary": np.median(np.concatenate([run["boundary"] for run in runs]), axis=0)}


def medium_accuracy(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """The share of an episode's steps at which it gives the true medium over half its belief."""
    pairs = zip(estimate["in_peel"], truth["in_peel"], strict=True)
    return np.array([np.mean(np.abs(believed - true) < 0.5) for believed, true in pairs])


def balanced_medium_accuracy(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """The same share with the media balanced at each time. All the episodes get this one value."""
    believed, true = np.concatenate(estimate["in_peel"]), np.concatenate(truth["in_peel"])
    accuracy = weighted_accuracy(np.abs(believed - true) < 0.5, balanced_weights(truth["in_peel"]))
    return np.full(len(truth["in_peel"]), accuracy)
