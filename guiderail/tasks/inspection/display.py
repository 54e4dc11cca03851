"""Plots of an inspection: where the tool went, and in which order."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from guiderail.envs.core.arm import downward_tool_position
from guiderail.envs.inspection.environment import NAMES, VISIT_RADIUS, tool_length
from guiderail.plotting import BLUE, GREY, Canvas, resize, tidy
from guiderail.tasks.common import modes
from guiderail.tasks.core.overlay import Note
from guiderail.tasks.core.plots import PlotContext
from guiderail.tasks.inspection.scores import degrees_apart


def route_and_order(figure: Canvas, context: PlotContext) -> None:
    from matplotlib.patches import Circle  # Matplotlib is slow to import

    episode, length = context.episode(), tool_length()
    belief, truth = episode.last_estimate, {k: values[-1] for k, values in episode.truth.items()}
    resize(figure, 12, 3.8)
    above, order = figure.subplots(1, 2, width_ratios=(2, 3))

    for (x, y), colour in zip(truth["places"], NAMES, strict=False):
        above.add_patch(Circle((y, x), VISIT_RADIUS, color=colour, alpha=0.45, lw=0))
    x, y, _ = downward_tool_position(episode.observations["proprioception"], length).T
    above.plot(y, x, color=GREY, lw=0.8, label="the tool")
    if "goals" in belief:
        x, y, _ = downward_tool_position(belief["goals"], length).T
        above.plot(y, x, "k+", markersize=9, label="its goals")
    tidy(
        above,
        title=f"From above, under {context.name}",
        xlabel="y, m",
        ylabel="x, m",
        aspect="equal",
    )
    above.set_ylim(0.7, 0.27)  # as the camera sees it
    above.legend(frameon=False, fontsize="small", ncols=2, loc="upper center")

    visits = np.arange(1, len(truth["sequence"]) + 1)
    order.plot(visits, truth["sequence"], color=GREY, lw=3, alpha=0.6, label="the true program")
    order.plot(visits[: truth["done"]], truth["sequence"][: truth["done"]], "k.", label="made")
    if "sequence" in belief:
        objects = degrees_apart(belief["goals"], truth["goals"]).argmin(axis=1)
        believed = objects[belief["sequence"]]
        order.plot(np.arange(len(believed)) + 1, believed, color=BLUE, lw=1, label="its program")
    order.set_yticks(range(len(truth["places"])), NAMES[: len(truth["places"])])
    tidy(order, title="The order of the visits", xlabel="visit", ylim=(-0.3, 5.4))
    order.legend(frameon=False, fontsize="small", ncols=3, loc="upper center")


def overlay(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Iterator[Note]:
    yield from modes.overlay((), estimate, truth)
    if "aim" in estimate:
        yield Note("goal", str(estimate["aim"]))
