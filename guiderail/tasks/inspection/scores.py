"""How well a program and its goals are known."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.envs.core.arm import JOINTS
from guiderail.envs.inspection.environment import MAX_GOALS
from guiderail.tasks.common.sequences import median_sequence
from guiderail.tasks.core.structure import levenshtein

_HOPELESS = 180.0  # degrees
_OTHERS = 16  # episodes with which each one's goals are compared
_LAYOUTS = 100  # that are tried as the goals of a constant


def degrees_apart(believed: Floats, true: Floats) -> Floats:
    """The root mean square over the joints, (..., believed poses, true poses)."""
    errors = np.degrees(believed[..., :, None, :] - true[..., None, :, :])
    return np.fmin(np.sqrt(np.mean(errors**2, axis=-1)), _HOPELESS)


def _goals(estimate: Mapping[str, Any]) -> Floats:
    goals = np.asarray(estimate["goals"], float)
    if goals.shape[2:] != (JOINTS,) or not 1 <= goals.shape[1] <= MAX_GOALS:
        raise ValueError(
            f'estimate()["goals"] must hold 1 to {MAX_GOALS} poses of {JOINTS} joint angles after '
            f"the batch axis, got {goals.shape[1:]}"
        )
    return goals


def goal_error_deg(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """From each pose that the program visits to the agent's nearest goal: the root mean square."""
    nearest = degrees_apart(_goals(estimate), truth["goals"]).min(axis=1)
    return np.sqrt(np.mean(nearest[:, np.unique(truth["sequence"])] ** 2, axis=1))


def goal_tracking(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """1 − `goal_error_deg` ÷ its mean when each episode is given the goals of other episodes.

    Goals that never change have a mean of exactly 0, however many and wherever they are.
    """
    errors, goals = goal_error_deg(estimate, truth), _goals(estimate)
    shifts = range(1, min(len(goals), _OTHERS + 1)) or [0]
    chance = np.mean([goal_error_deg({"goals": np.roll(goals, k, axis=0)}, truth) for k in shifts])
    return 1 - errors / max(chance.item(), 1e-9)


def edit_distance(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """Between the two sequences, when each of the agent's goals stands for the nearest object."""
    objects = degrees_apart(_goals(estimate), truth["goals"]).argmin(axis=2)
    believed = np.asarray(estimate["sequence"])
    if believed.ndim != 2 or not np.isin(believed, np.arange(objects.shape[1])).all():
        raise ValueError('estimate()["sequence"] must hold indices into estimate()["goals"]')
    named = np.take_along_axis(objects, believed.astype(int), axis=1)
    return np.array(list(map(levenshtein, named, truth["sequence"])), float)


def median_program(runs: Sequence[Mapping[str, Any]]) -> dict[str, Array]:
    """The constant goals and sequence with the least mean `edit_distance`.

    The goals are those of the layout which most often stands for as many different objects.
    """
    poses = np.concatenate([run["goals"] for run in runs])
    sequences = [sequence for run in runs for sequence in run["sequence"]]
    meanings = [degrees_apart(goals, poses).argmin(axis=2) for goals in poses[:_LAYOUTS]]
    best = np.argmax([np.count_nonzero(np.diff(np.sort(each))) for each in meanings])
    return {"goals": poses[best], "sequence": median_sequence(sequences, meanings[best])[0]}
