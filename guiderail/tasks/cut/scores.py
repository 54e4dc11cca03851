"""How well the boundary and the medium are known."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.envs.cut.environment import STATIONS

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
    """The same share in each medium, averaged over the two, so that a constant earns ½ at most.

    A medium that an episode never enters counts there with its mean over the episodes that do.
    """
    steps, hits = np.zeros((2, len(truth["in_peel"]), 2))
    for i, (believed, true) in enumerate(zip(estimate["in_peel"], truth["in_peel"], strict=True)):
        steps[i] = np.bincount(true > 0, minlength=2)
        hits[i] = np.bincount(true > 0, np.abs(believed - true) < 0.5, minlength=2)
    recalls, entered = hits / steps.clip(min=1), steps > 0
    usual = recalls.sum(axis=0) / entered.sum(axis=0).clip(min=1)
    return np.where(entered, recalls, usual).mean(axis=1)
