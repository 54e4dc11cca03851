"""Safe success on basic tasks under imperfections that no agent was fitted or trained with."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from guiderail.agents import Agent
from guiderail.bench.reporting.tables import Table
from guiderail.experiments.trials import first_run, fitted, safe_success
from guiderail.plotting import BLUE, GREY, ORANGE, tidy


class Sweep(NamedTuple):
    task: str
    imperfection: str
    sizes: tuple[float, ...]
    """In the units that `imperfection` names."""
    options: Callable[[float], dict[str, Any]]


def _sensor(name: str, kind: str, unit: float) -> Callable[[float], dict[str, Any]]:
    return lambda size: {"sensors": {name: {kind: size / unit}}}


_POSITION = "position noise, mm", (0.3, 0.5, 1), _sensor("tool_position", "noise", 1000)
_VELOCITY = "velocity noise, mm/s", (5, 10, 20), _sensor("tool_velocity", "noise", 1000)
_FORCE = "force later by, ms", (50, 100, 200), _sensor("force", "delay", 50)
SWEEPS = (
    *(
        Sweep(task, *each)
        for task in ("wipe", "wipe-curved")
        for each in (_POSITION, _VELOCITY, _FORCE)
    ),
    Sweep("cut", "torques late by, ms", (100, 200, 400), _sensor("joint_torques", "delay", 50)),
    Sweep(
        "cut",
        "fruit softer by, %",
        (30, 50, 70),
        lambda x: {"parameters": {"firmness": 1 - x / 100}},
    ),
    Sweep("inspect", "camera off by, cm", (2, 4, 6), lambda x: {"appearance": {"camera": x / 100}}),
    Sweep(
        "inspect", "light tinted by, %", (15, 30, 45), lambda x: {"appearance": {"tint": x / 100}}
    ),
    Sweep("arrange", "masks off by, pixels", (1, 2, 3), lambda x: {"mask_error": x}),
)
METHODS = {
    "wipe": "null-space",
    "wipe-curved": "surface",
    "cut": "edge-follower",
    "inspect": "program",
    "arrange": "relational",
}
BASELINES = ("teacher-student", "blind")
"""The best on the board, of those that learn and of those that do not."""
_COLUMNS = 3


def reproduce(quick: bool, progress: Callable[[float], None]) -> tuple[list[Table], Figure]:
    @cache
    def trained(task: str, name: str) -> tuple[Agent, float]:
        agent = fitted(name, first_run(task, quick))
        return agent, safe_success(agent, first_run(task, quick))

    figure = Figure((11, 2.8 * (lines := math.ceil(len(SWEEPS) / _COLUMNS))), layout="constrained")
    rows = []
    for number, sweep in enumerate(SWEEPS, start=1):
        task, axes = first_run(sweep.task, quick), figure.add_subplot(lines, _COLUMNS, number)
        sizes = sweep.sizes[-1:] if quick else sweep.sizes
        for name, color in zip(
            (METHODS[sweep.task], *BASELINES), (BLUE, ORANGE, GREY), strict=True
        ):
            agent, usual = trained(sweep.task, name)
            scores = [safe_success(agent, task, **sweep.options(size)) for size in sizes]
            axes.plot((0, *sizes), (usual, *scores), "o-", color=color, label=name)
            listed = (", ".join(f"{each:.3g}" for each in values) for values in (sizes, scores))
            rows.append([sweep.task, sweep.imperfection, name, f"{usual:.3g}", *listed])
        tidy(
            axes,
            title=sweep.task,
            xlabel=sweep.imperfection,
            ylabel="safe success, %",
            ylim=(-3, 103),
        )
        progress(number / len(SWEEPS))
    header = ["task", "imperfection", "agent", "without", "at", "with"]
    return [Table("Safe success, %, on the standard split", header, rows)], figure
