"""Scoring the map that an agent reads."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from guiderail.arrays import Floats
from guiderail.tasks.core.structure import StructureScore


def map_accuracy(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """The mean of the shares of stones and of free cells that are right: 0.5 for a blank map.

    A cell is read as a stone above 0.5, so the estimate may hold probabilities.
    """
    believed, true = np.asarray(estimate["map"]) > 0.5, np.asarray(truth["map"]) > 0.5
    if believed.shape != true.shape:
        raise ValueError(
            f'estimate()["map"] must have shape {true.shape[1:]} after the batch axis, '
            f"got {believed.shape[1:]}"
        )
    classes = np.array([true, ~true])
    right, cells = (classes & (believed == true)).sum(axis=(2, 3)), classes.sum(axis=(2, 3))
    # A pinned map may have no stone.
    return (right / cells.clip(1)).sum(axis=0) / (cells > 0).sum(axis=0)


MAP = {"map_balanced_accuracy": StructureScore(map_accuracy, at_end=("map",))}
