"""How well a liquid is known."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from guiderail.arrays import Floats


def log10_viscosity_error(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """Decades. An estimate that is no positive number is as wrong as one can be, which is ten."""
    believed = np.nan_to_num(np.asarray(estimate["viscosity"], float)).clip(1e-30, 1e30)
    return np.abs(np.log10(believed / truth["viscosity"])).clip(max=10.0)


def yield_stress_error(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """Pa, and a hundred at most."""
    return np.fmin(np.abs(estimate["yield_stress"] - truth["yield_stress"]), 100.0)
