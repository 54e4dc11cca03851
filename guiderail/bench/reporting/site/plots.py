"""A board's learning curves, and its success against its cost."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FixedLocator

from guiderail.agents.core.training import Use
from guiderail.arrays import Array
from guiderail.bench.reporting.leaderboard import Board, Row
from guiderail.bench.reporting.report import name_of
from guiderail.plotting import tidy

_MARKERS = "osD^v<>PXh*"
_LABEL = 28  # letters


def of(board: Board) -> dict[str, Figure]:
    """By title. An agent has the same colour in both."""
    figures = {"Success against cost": _trade_off(board)}
    if any(map(_learned, board.rows)):
        figures["Learning curves"] = _curves(board)
    return figures


def _learned(row: Row) -> list[Array]:
    """Steps and returns. An agent that never sees reward may play, but not for its return."""
    return [np.array(run.curve).T for run in row.runs if run.curve and Use.REWARD in run.uses]


def _colour(number: int) -> Any:
    return colormaps["tab10"](number % 10)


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
    axes.set_xscale("symlog", linthresh=1)
    axes.xaxis.set_major_locator(FixedLocator([0, 0.5, *10.0 ** np.arange(7)]))
    axes.xaxis.set_major_formatter("{x:g}")
    return _finish(
        figure,
        marks,
        xlabel="cost an episode; small marks are seeds",
        ylabel="success, %, standard split",
        xlim=(-0.05, max(1, 1.3 * axes.dataLim.x1)),
        ylim=(-4, 104),
    )


def _curves(board: Board) -> Figure:
    figure, marks = Figure((5.2, 4.4), layout="constrained"), {}
    axes = figure.subplots()
    for number, row in enumerate(board.rows):
        if not (curves := _learned(row)):
            continue
        steps = np.unique(np.concatenate([curve[0] for curve in curves]))
        returns = np.array([np.interp(steps, *curve) for curve in curves])
        axes.fill_between(
            steps, returns.min(0), returns.max(0), color=_colour(number), alpha=0.15, lw=0
        )
        [line] = axes.plot(
            steps, returns.mean(axis=0), "-" if len(steps) > 1 else "o", color=_colour(number)
        )
        marks[line] = name_of(row)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    return _finish(figure, marks, xlabel="steps; a band spans the seeds", ylabel="training return")
