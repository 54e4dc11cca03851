"""Scoring and showing the symbols that an agent reads. No map is fitted to them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from guiderail.arrays import Floats
from guiderail.tasks.core.overlay import Note
from guiderail.tasks.core.plots import PlotContext
from guiderail.tasks.core.structure import StructureScore
from guiderail.text import aligned

_ROWS = 8  # of the table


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


def overlay(
    names: Sequence[str], estimate: Mapping[str, Any], truth: Mapping[str, Any]
) -> Iterator[Note]:
    sides = {"read": estimate.get("symbols"), "true": truth["symbols"]}
    known = {side: values for side, values in sides.items() if values is not None}
    yield Note("", " / ".join(known), "silver")
    for name, *values in zip(names, *known.values(), strict=True):
        yield Note(name.replace("_", " "), " / ".join(map(_as_text, values)))


def table(names: Sequence[str], context: PlotContext) -> str:
    """Some steps of an episode, if the agent reads symbols."""
    episode = context.episode()
    if (believed := episode.estimates.get("symbols")) is None:
        return ""
    steps = np.unique(np.geomspace(1, len(episode), _ROWS).round().astype(int) - 1)
    rows = [
        [str(step), *map(_side_by_side, believed[step], episode.truth["symbols"][step])]
        for step in steps
    ]
    return "\n".join(["Symbols in an episode, read / true:", *aligned([["step", *names], *rows])])


def _side_by_side(believed: Any, true: Any) -> str:
    return f"{_as_text(believed)} / {_as_text(true)}"


def _as_text(value: Any) -> str:
    return str(value) if isinstance(value, np.integer) else f"{value:z.2f}"
