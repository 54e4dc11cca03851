"""How well the hinge is known, and the switch from reaching to lifting."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.tasks.common.modes import balanced_mode_accuracy

_MOVED = 0.002  # rad, which is more than a shut lid settles by
_ENDS = np.array([-0.1, 0.1])[:, None, None]  # m along the true axis: about the hinge's length
_SLACK, _HOPELESS = 0.5, 1000.0  # mm; the case may shift by the first within a step


def early_mode_accuracy(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """`balanced_mode_accuracy` before the lid has moved: it is easy to tell afterwards."""
    shut = [np.logical_and.accumulate(angles < _MOVED) for angles in truth["lid_angle"]]
    believed, true = (
        [modes[early] for modes, early in zip(side["mode"], shut, strict=True)]
        for side in (estimate, truth)
    )
    return balanced_mode_accuracy({"mode": believed}, {"mode": true})


def one_mode(_: Sequence[Mapping[str, Any]]) -> dict[str, Array]:
    """Every constant has the same `early_mode_accuracy`."""
    return {"mode": np.array(0)}


def hinge_error_mm(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """The mean distance of the true hinge's two ends from the believed axis, beyond some slack.

    Any point of that axis will do, and a direction of either sign and of any length.
    """
    point, axis = (np.asarray(estimate[key], float) for key in ("hinge_position", "hinge_axis"))
    if not point.shape[1:] == axis.shape[1:] == (3,):
        raise ValueError(
            'estimate()["hinge_position"] and ["hinge_axis"] must each hold x, y and z after the '
            f"batch axis, got {point.shape[1:]} and {axis.shape[1:]}"
        )
    ends = truth["hinge_position"] + _ENDS * truth["hinge_axis"]
    with np.errstate(all="ignore"):  # no direction is no answer
        gaps = np.linalg.norm(np.cross(ends - point, axis), axis=2) / np.linalg.norm(axis, axis=1)
    return np.fmin((1000 * gaps - _SLACK).clip(min=0), _HOPELESS).mean(axis=0)


def best_fixed_hinge(runs: Sequence[Mapping[str, Any]]) -> dict[str, Array]:
    """The constant with the least `hinge_error_mm`. Each side makes a local minimum."""
    from scipy.optimize import minimize  # it would add a third to `import guiderail`

    keys = ("hinge_position", "hinge_axis")
    truth = {key: np.concatenate([run[key] for run in runs]) for key in keys}

    def error(line: Floats) -> float:
        return hinge_error_mm(dict(zip(keys, line.reshape(2, 1, 3), strict=True)), truth).mean()

    starts = np.hstack([truth[key][:24] for key in keys])
    best = min((minimize(error, start) for start in starts), key=lambda found: found.fun)
    return dict(zip(keys, best.x.reshape(2, 3), strict=True))
