"""Scoring and showing a switching controller: when each law applies, and its gains.

An agent numbers its modes as it likes. One matching, over all the episodes, pairs each true mode
with at most one of the agent's, so splitting a mode in two or merging two costs accuracy.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats, Ids
from guiderail.plotting import palette
from guiderail.tasks.common.balancing import balanced_weights, weighted_accuracy
from guiderail.tasks.core.overlay import Note
from guiderail.tasks.core.structure import StructureScore

UNMATCHED = -1
MODE_COLORS = (
    "#4aa3e8",
    "#f0a23c",
    "#4cc38a",
    "#c58af0",
    "#ee7b8e",
    "#d9d35a",
    "#6fd6d6",
    "#b9a08a",
)


def match_modes(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Ids:
    """For each true mode, its partner under the best balanced accuracy, or `UNMATCHED`."""
    believed, true = np.concatenate(estimate["mode"]), np.concatenate(truth["mode"])
    return _heaviest_matching(believed, true, 1 / np.bincount(true)[true], truth["gains"].shape[1])


def _heaviest_matching(believed: Array, true: Ids, weights: Floats, count: int) -> Ids:
    from scipy.optimize import linear_sum_assignment  # it would add a third to `import guiderail`

    labels, columns = np.unique(believed, return_inverse=True)
    shared = np.zeros((count, len(labels)))
    np.add.at(shared, (true, columns), weights * (believed >= 0))
    modes, partners = linear_sum_assignment(shared, maximize=True)
    matches = np.full(count, UNMATCHED)
    matches[modes] = np.where(shared[modes, partners] > 0, labels[partners], UNMATCHED)
    return matches


def mode_accuracy(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """The share of a true mode's steps that the agent labels rightly, averaged over the modes.

    A mode that an episode never enters counts there with its mean over the episodes that do, and
    as zero if none does. So a constant answer earns 1/K at most, whatever the agent avoids.
    """
    matches = match_modes(estimate, truth)
    steps, hits = np.zeros((2, len(truth["mode"]), len(matches)))
    for episode, (believed, true) in enumerate(zip(estimate["mode"], truth["mode"], strict=True)):
        right = (believed == matches[true]) & (matches[true] != UNMATCHED)
        steps[episode] = np.bincount(true, minlength=len(matches))
        hits[episode] = np.bincount(true, right, minlength=len(matches))
    recalls, entered = hits / steps.clip(min=1), steps > 0
    usual = recalls.sum(axis=0) / entered.sum(axis=0).clip(min=1)
    return np.where(entered, recalls, usual).mean(axis=1)


def balanced_mode_accuracy(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """With the modes balanced at each time, over all the episodes, which all get this one value."""
    believed, true = np.concatenate(estimate["mode"]), np.concatenate(truth["mode"])
    weights = balanced_weights(truth["mode"])
    partners = _heaviest_matching(believed, true, weights, true.max(initial=0) + 1)[true]
    right = (believed == partners) & (partners != UNMATCHED)
    return np.full(len(truth["mode"]), weighted_accuracy(right, weights))


def gain_error(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """The largest relative error in any gain of the matched laws.

    Where the true gain is zero, the error is relative to that law's largest. A law without a
    match, or a gain that is not finite, has an error of 1.
    """
    matches, true = match_modes(estimate, truth), truth["gains"]
    given: Array = np.asarray(estimate["gains"], float)
    _check_gains(given, true, matches.max() + 1)
    believed, true = (each.reshape(*true.shape[:2], -1) for each in (given[:, matches], true))
    scale = np.where(true != 0, np.abs(true), np.abs(true).max(axis=2, keepdims=True))
    errors = np.abs(believed - true) / scale
    answered = np.isfinite(errors) & (matches != UNMATCHED)[:, None]
    return np.where(answered, errors, 1.0).max(axis=(1, 2))


def law_error(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """The mean over the laws of ‖K̂ − K‖ / ‖K‖, each at most 1, under the best matching.

    A law that is missing or spare has an error of 1, and so has one of all zeros.
    """
    from scipy.optimize import linear_sum_assignment

    given, true = np.asarray(estimate["gains"], float), truth["gains"]
    _check_gains(given, true, 1)
    believed, true = (each.reshape(*each.shape[:2], -1) for each in (given, true))
    apart = np.linalg.norm(believed[:, None] - true[:, :, None], axis=3)
    credits = 1 - np.fmin(apart / np.linalg.norm(true, axis=2, keepdims=True), 1)
    earned = [each[linear_sum_assignment(each, maximize=True)].sum() for each in credits]
    return 1 - np.array(earned) / max(credits.shape[1:])


def typical_laws(truths: Sequence[Mapping[str, Any]]) -> dict[str, Array]:
    """The gains with the least mean `law_error`: a weighted geometric median for each law."""
    true = np.concatenate([each["gains"] for each in truths])

    def median(laws: Floats) -> Floats:
        from scipy.optimize import minimize

        def error(law: Floats) -> Any:
            return np.fmin(
                np.linalg.norm(laws - law, axis=1) / np.linalg.norm(laws, axis=1), 1
            ).mean()

        return minimize(error, np.median(laws, axis=0), method="Nelder-Mead").x

    laws = true.reshape(*true.shape[:2], -1).swapaxes(0, 1)
    return {"gains": np.reshape(list(map(median, laws)), true.shape[1:])}


def _check_gains(given: Array, true: Array, modes: int) -> None:
    if given.shape[2:] != true.shape[2:] or given.shape[1] < modes:
        raise ValueError(
            f'estimate()["gains"] must have one entry of shape {true.shape[2:]} for each of the '
            f"agent's modes, after the batch axis; got {given.shape[1:]}"
        )


SCORES = {
    "mode_accuracy": StructureScore(mode_accuracy, each_step=("mode",)),
    "gain_error": StructureScore(gain_error, each_step=("mode",), at_end=("gains",)),
    "law_error": StructureScore(law_error, at_end=("gains",), replaces="gain_error"),
}


def in_words(names: Sequence[str], mode: Any) -> str:
    return f"{mode}. Modes are {', '.join(f'{i} {name}' for i, name in enumerate(names))}."


def overlay(
    names: Sequence[str], estimate: Mapping[str, Any], truth: Mapping[str, Any]
) -> Iterator[Note]:
    if "mode" in truth:
        yield Note("true mode", f"{truth['mode']} {names[truth['mode']]}", _colour(truth["mode"]))
    if "mode" in estimate:
        yield Note("its mode", str(estimate["mode"]), _colour(estimate["mode"]))


def colour_scale() -> dict[str, Any]:
    """For an image of modes, modulo the number of colours."""
    return {"cmap": palette(MODE_COLORS), "vmin": -0.5, "vmax": len(MODE_COLORS) - 0.5}


def legend_keys(modes: Array, names: Sequence[str]) -> list[Any]:
    from matplotlib.patches import Patch  # Matplotlib is slow to import

    return [
        Patch(color=_colour(mode), label=names[mode] if names else mode)
        for mode in np.unique(modes)
    ]


def _colour(mode: int) -> str:
    return MODE_COLORS[int(mode) % len(MODE_COLORS)]
