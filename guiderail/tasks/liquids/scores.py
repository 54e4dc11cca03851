"""How well a liquid is known."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.tasks.core.structure import StructureScore


def _decades(believed: Any, true: Any) -> Floats:
    """A belief that is no positive number is as wrong as one can be, which is ten."""
    believed = np.nan_to_num(np.asarray(believed, float)).clip(1e-30, 1e30)
    return np.abs(np.log10(believed / true)).clip(max=10.0)


def log10_viscosity_error(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """From the viscosity that was set, which a thin liquid does not show."""
    return _decades(estimate["viscosity"], truth["viscosity"])


def log10_effective_viscosity_error(
    estimate: Mapping[str, Any], truth: Mapping[str, Any]
) -> Floats:
    return _decades(estimate["effective_viscosity"], truth["effective_viscosity"])


def median_viscosity(runs: Sequence[Mapping[str, Any]]) -> dict[str, Array]:
    """The constant with the least mean error in decades."""
    drawn = np.concatenate([truth["effective_viscosity"] for truth in runs])
    return {"effective_viscosity": np.median(drawn)}


def viscosity_coverage(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """1 where the 95% interval holds the effective viscosity, and otherwise 0."""
    (low, high), true = np.transpose(estimate["viscosity_interval"]), truth["effective_viscosity"]
    return ((low <= true) & (true <= high)).astype(float)


def log10_interval_width(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """What the coverage was bought with. Ten unless both ends are positive numbers, in order."""
    low, high = np.asarray(estimate["viscosity_interval"], float).T
    sound = (low > 0) & (low <= high) & np.isfinite(high)
    return _decades(np.where(sound, high, 0), np.where(sound, low, 1))


def yield_stress_error(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """Pa, and a hundred at most."""
    return np.fmin(np.abs(estimate["yield_stress"] - truth["yield_stress"]), 100.0)


SCORES = {
    "log10_viscosity_error": StructureScore(log10_viscosity_error, at_end=("viscosity",)),
    "log10_effective_viscosity_error": StructureScore(
        log10_effective_viscosity_error,
        at_end=("effective_viscosity",),
        stand_ins={"effective_viscosity": "viscosity"},
        replaces="log10_viscosity_error",
    ),
    "viscosity_coverage": StructureScore(viscosity_coverage, at_end=("viscosity_interval",)),
    "log10_interval_width": StructureScore(log10_interval_width, at_end=("viscosity_interval",)),
    "yield_stress_error": StructureScore(yield_stress_error, at_end=("yield_stress",)),
}
