"""Scoring the symbols that an agent reads from its observations. No map is fitted to them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from guiderail.arrays import Floats
from guiderail.tasks.structure import StructureScore


def symbol_correlation(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """The lowest of the symbols' Pearson correlations with the truth, over all episodes' steps.

    Within one episode a quantity may hardly vary, so every episode gets this one value. A symbol
    that is constant, or not finite, has a correlation of zero.
    """
    _check_shapes(estimate, truth)
    believed, true = (np.concatenate(each["symbols"], dtype=float) for each in (estimate, truth))
    with np.errstate(invalid="ignore", divide="ignore"):
        correlations = [np.corrcoef(*pair)[0, 1] for pair in zip(believed.T, true.T, strict=True)]
    return np.full(len(truth["symbols"]), np.nan_to_num(correlations).min())


def symbol_accuracy(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """The share of an episode's steps at which every symbol is right."""
    _check_shapes(estimate, truth)
    pairs = zip(estimate["symbols"], truth["symbols"], strict=True)
    return np.array([(believed == true).all(axis=1).mean() for believed, true in pairs])


def _check_shapes(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> None:
    believed, true = (each["symbols"][0].shape[1:] for each in (estimate, truth))
    if believed != true:
        raise ValueError(
            f'estimate()["symbols"] must have shape {true} after the batch axis, got {believed}'
        )


CORRELATION = {"symbol_correlation": StructureScore(symbol_correlation, each_step=("symbols",))}
ACCURACY = {"symbol_accuracy": StructureScore(symbol_accuracy, each_step=("symbols",))}
