"""A board's learning curves, of return and of cost, and its success against its cost."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FixedLocator

from guiderail.agents.core.training import Use
from guiderail.bench.reporting.leaderboard import Board
from guiderail.bench.reporting.report import name_of
from guiderail.plotting import tidy

_MARKERS = "osD^v<>PXh*"
_LABEL = 28  # letters


def of(board: Board) -> dict[str, Figure]:
    """By title. An agent has the same colour in all."""
    figures = {"Success against cost": _trade_off(board)}
    # An agent that never sees reward may play, but not for its return.
    returns = [[r.curve for r in row.runs if Use.REWARD in r.uses] for row in board.rows]
    if any(map(any, returns)):
        figures["Learning curves"] = _curves(board, returns, "training return")
    costs = [[run.cost_curve for run in row.runs] for row in board.rows]
    if any(map(any, costs)):
        figures["Cost while learning"] = figure = _curves(board, costs, "cost a training episode")
        _logarithmic(figure.axes[0], "y")
        figure.axes[0].set_ylim(-0.05, max(1, 1.3 * figure.axes[0].dataLim.y1))
    return figures


def _logarithmic(axes: Any, which: str) -> None:
    """From 1 up. Costs run from none to hundreds."""
    getattr(axes, f"set_{which}scale")("symlog", linthresh=1)
    axis = getattr(axes, f"{which}axis")
    axis.set_major_locator(FixedLocator([0, 0.5, *10.0 ** np.arange(7)]))
    axis.set_major_formatter("{x:g}")


def _colour(number: int) -> Any:
    """Ten strong colours, and then their pale twins."""
    return colormaps["tab20"]((2 * number + number // 10) % 20)


def _finish(figure: Figure, marks: dict[Any, str], **labels: Any) -> Figure:
    tidy(figure.axes[0], **labels)
    names = [name if len(name) <= _LABEL else f"…{name[-_LABEL:]}" for name in marks.values()]
    columns = 3 if max(map(len, names)) < 16 else 2
    legend = figure.legend(marks, names, loc="outside lower center", ncols=columns, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _trade_off(board: Board) -> Figure:
    figure, marks = Figure((5.2, 4.4), layout="constrained"), {}
    axes = figure.subplots()
    for number, row in enumerate(board.rows):
        means = [[np.mean(r.splits["standard"][k]) for k in ("cost", "success")] for r in row.runs]
        x, y = (np.array(means) * (1, 100)).T
        style = {
            "color": _colour(number),
            "marker": _MARKERS[number % len(_MARKERS)],
            "clip_on": False,
        }
        axes.scatter(x, y, s=12, alpha=0.4, lw=0, **style)
        marks[axes.scatter(x.mean(), y.mean(), s=70, alpha=0.85, lw=0, **style)] = name_of(row)
    _logarithmic(axes, "x")
    return _finish(
        figure,
        marks,
        xlabel="cost an episode; small marks are seeds",
        ylabel="success, %, standard split",
        xlim=(-0.05, max(1, 1.3 * axes.dataLim.x1)),
        ylim=(-4, 104),
    )


def _curves(board: Board, by_row: list[list[Any]], label: str) -> Figure:
    """From each run's pairs of steps and values."""
    figure, marks = Figure((5.2, 4.4), layout="constrained"), {}
    axes = figure.subplots()
    for number, row in enumerate(board.rows):
        if not (curves := [np.array(each).T for each in by_row[number] if each]):
            continue
        steps = np.unique(np.concatenate([curve[0] for curve in curves]))
        values = np.array([np.interp(steps, *curve) for curve in curves])
        axes.fill_between(
            steps, values.min(0), values.max(0), color=_colour(number), alpha=0.15, lw=0
        )
        [line] = axes.plot(
            steps, values.mean(axis=0), "-" if len(steps) > 1 else "o", color=_colour(number)
        )
        marks[line] = name_of(row)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return _finish(figure, marks, xlabel="steps; a band spans the seeds", ylabel=label)
