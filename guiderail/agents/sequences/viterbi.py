"""Labelling a sequence when a change of label has a price."""

import numpy as np

from guiderail.arrays import Floats, Ids


def best_path(misfits: Floats, switch: float) -> tuple[Ids, float]:
    """Viterbi's: a label for each step, with the least misfit plus `switch` for each change."""
    totals = misfits.copy()
    for step in range(1, len(totals)):
        totals[step] += np.minimum(totals[step - 1], totals[step - 1].min() + switch)
    labels = totals.argmin(axis=1)
    for step in range(len(totals) - 2, -1, -1):
        if totals[step, labels[step + 1]] <= totals[step, labels[step]] + switch:
            labels[step] = labels[step + 1]
    return labels, float(totals[-1].min())
