"""Scoring and showing the symbols that an agent reads. No map is fitted to them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from guiderail.arrays import Array, Floats
from guiderail.tasks.core.overlay import Note
from guiderail.tasks.core.plots import PlotContext
from guiderail.tasks.core.skill import Skill
from guiderail.tasks.core.structure import StructureScore
from guiderail.text import aligned

_ROWS = 8  # of the table
_KNOTS = 24  # of a function of time; closest at the start, where a regulator's response is fastest
_ROUNDING = 1e-6  # of a symbol's size: what a float32 estimate keeps once all of it is explained


def symbol_correlation(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """The lowest of the symbols' Pearson correlations with the truth, over all episodes' steps.

    Within one episode a quantity may hardly vary, so every episode gets this one value. A symbol
    that is constant, or not finite, has a correlation of zero.
    """
    _check_shapes(estimate, truth)
    believed, true = (np.concatenate(each["symbols"], dtype=float) for each in (estimate, truth))
    return np.full(len(truth["symbols"]), _lowest_correlation(believed, true))


def partial_correlation(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Floats:
    """`symbol_correlation` of what the time and the set-point leave unexplained on each side.

    A demonstration heads for its set-point, so those two alone would predict much of it.
    """
    _check_shapes(estimate, truth)
    lengths = [len(steps) for steps in truth["symbols"]]
    steps = np.concatenate([np.arange(1, length + 1) for length in lengths])
    # At most a knot in ten steps, so that something is left of a single episode.
    knots = np.geomspace(1, max(lengths), min(_KNOTS, len(steps) // 10 + 1))
    hats = np.transpose([np.interp(steps, knots, peak) for peak in np.eye(len(knots))])
    given = np.hstack([hats, hats * np.repeat(truth["set_point"], lengths)[:, None]])
    fit = np.linalg.pinv(given)

    def unexplained(episodes: Sequence[Array]) -> Floats:
        symbols = np.concatenate(episodes, dtype=float)
        with np.errstate(invalid="ignore", over="ignore"):
            rest = symbols - given @ (fit @ symbols)
            return rest * (rest.std(axis=0) > _ROUNDING * np.abs(symbols).max(axis=0))

    lowest = _lowest_correlation(unexplained(estimate["symbols"]), unexplained(truth["symbols"]))
    return np.full(len(lengths), round(lowest, 12))  # so that the truth has exactly 1


def _lowest_correlation(believed: Floats, true: Floats) -> float:
    with np.errstate(invalid="ignore", divide="ignore"):
        correlations = [np.corrcoef(*pair)[0, 1] for pair in zip(believed.T, true.T, strict=True)]
    return np.nan_to_num(correlations).min().item()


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


CORRELATION = {
    "symbol_correlation": StructureScore(symbol_correlation, each_step=("symbols",)),
    "guided_correlation": StructureScore(
        partial_correlation, each_step=("symbols",), guided=True, replaces="symbol_correlation"
    ),
}
ACCURACY = {
    "symbol_accuracy": StructureScore(symbol_accuracy, each_step=("symbols",)),
    "guided_accuracy": StructureScore(
        symbol_accuracy, each_step=("symbols",), guided=True, replaces="symbol_accuracy"
    ),
}


def _any_symbols(truths: Sequence[Mapping[str, Any]]) -> dict[str, Array]:
    return {"symbols": np.zeros_like(truths[0]["symbols"][0][0])}


def _commonest_symbols(truths: Sequence[Mapping[str, Any]]) -> dict[str, Array]:
    """A step counts for its share of its episode, as in `symbol_accuracy`."""
    episodes = [steps for truth in truths for steps in truth["symbols"]]
    symbols, which = np.unique(np.concatenate(episodes), axis=0, return_inverse=True)
    shares = np.concatenate([np.full(len(steps), 1 / len(steps)) for steps in episodes])
    return {"symbols": symbols[np.bincount(which.ravel(), shares).argmax()]}


# Every constant has a correlation of zero.
CORRELATION_SKILL = Skill(
    score="guided_correlation",
    standard=1.0,
    shifted=1.0,
    is_error=False,
    best_constant=_any_symbols,
)


def accuracy_skill(*, standard: float, shifted: float) -> Skill:
    return Skill(
        score="guided_accuracy",
        standard=standard,
        shifted=shifted,
        is_error=False,
        best_constant=_commonest_symbols,
    )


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
