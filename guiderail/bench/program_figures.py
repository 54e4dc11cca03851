"""Plots of an inspection: where the tool went, and in which order."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from guiderail.agents.programs import Rig
from guiderail.bench.figures import BLUE, GREY, tidy
from guiderail.envs.inspection import NAMES, VISIT_RADIUS
from guiderail.tasks.demonstrations import record
from guiderail.tasks.inspection import degrees_apart
from guiderail.tasks.policy import belief_of
from guiderail.tasks.task import Task


def route_and_order(policy: Any, task: Task, name: str, seeds: list[int]) -> Figure:
    episode = next(record(policy, task.env_id, seeds[:1], **task.env_options))
    belief, rig = belief_of(policy), Rig.of_inspect()
    truth = {key: values[-1] for key, values in episode.truth.items()}
    figure = Figure((12, 3.8), layout="constrained")
    above, order = figure.subplots(1, 2, width_ratios=(2, 3))

    for (x, y), colour in zip(truth["places"], NAMES, strict=False):
        above.add_patch(Circle((y, x), VISIT_RADIUS, color=colour, alpha=0.45, lw=0))
    x, y, _ = rig.tool_position(episode.observations["proprioception"]).T
    above.plot(y, x, color=GREY, lw=0.8, label="the tool")
    if "goals" in belief:
        x, y, _ = rig.tool_position(belief["goals"][0]).T
        above.plot(y, x, "k+", markersize=9, label="its goals")
    tidy(above, title=f"From above, under {name}", xlabel="y, m", ylabel="x, m", aspect="equal")
    above.set_ylim(0.7, 0.27)  # as the camera sees it
    above.legend(frameon=False, fontsize="small", ncols=2, loc="upper center")

    visits = np.arange(1, len(truth["sequence"]) + 1)
    order.plot(visits, truth["sequence"], color=GREY, lw=3, alpha=0.6, label="the true program")
    order.plot(visits[: truth["done"]], truth["sequence"][: truth["done"]], "k.", label="made")
    if "sequence" in belief:
        objects = degrees_apart(belief["goals"][0], truth["goals"]).argmin(axis=1)
        believed = objects[belief["sequence"][0]]
        order.plot(np.arange(len(believed)) + 1, believed, color=BLUE, lw=1, label="its program")
    order.set_yticks(range(len(truth["places"])), NAMES[: len(truth["places"])])
    tidy(order, title="The order of the visits", xlabel="visit", ylim=(-0.3, 5.4))
    order.legend(frameon=False, fontsize="small", ncols=3, loc="upper center")
    return figure
