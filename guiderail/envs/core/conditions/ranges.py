"""A user's own value or range for a parameter, in place of the split's."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from guiderail.arrays import Floats
from guiderail.envs.core.conditions.values import entries
from guiderail.envs.core.parameters import SPLITS, Choice, Parameter, Scale


def values_and_ranges(
    declared: Mapping[str, Parameter | Choice], given: Any, split: str
) -> tuple[dict[str, Floats], dict[str, Parameter]]:
    """The parameters that are pinned, and those that are drawn from a new range."""
    values, ranges = {}, {}
    for name, setting in entries("parameter", given, declared).items():
        parameter = declared[name]
        by_split = isinstance(setting, Mapping)
        settings = entries("split", setting, SPLITS) if by_split else {split: setting}
        ends = {key: _ends(name, parameter, each) for key, each in settings.items()}
        match ends.get(split):
            case [value]:
                values[name] = value
            case [low, high] if isinstance(parameter, Parameter):
                kind = Scale if isinstance(parameter, Scale) else Parameter
                allowed = parameter.allowed or parameter.standard
                ranges[name] = kind(standard=(low, high), allowed=allowed, shape=parameter.shape)
    return values, ranges


def _ends(name: str, parameter: Parameter | Choice, setting: Any) -> list[Floats]:
    """A value, or the two ends of a range. What has the parameter's own shape is a value."""
    shape, whole = parameter.shape, parameter.dtype is not float
    try:
        given = np.asarray(setting)
        parts = [given] if given.shape in (shape, ()) or whole else list(given)
        ends = [np.broadcast_to(each, shape) for each in parts]
    except ValueError:
        ends = []
    if len(ends) not in (1, 2) or ends[0].dtype.kind not in "iuf":
        form = f"{np.prod(shape)} numbers shaped {shape}" if shape else "a number"
        either = "" if whole else ", or (lowest, highest) with such a value at each end"
        raise ValueError(f"the parameter {name} must be {form}{either}; got {setting!r}")
    for objection in filter(None, map(parameter.objection, ends)):
        raise ValueError(f"the parameter {name} {objection}, got {setting!r}")
    if np.any(ends[0] > ends[-1]):
        raise ValueError(f"the range of {name} must be (lowest, highest), got {setting!r}")
    return [end.astype(float) for end in ends]
