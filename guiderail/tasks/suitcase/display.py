"""A policy's modes and commands over an episode, beside the true modes; or its path and hinge."""

from typing import cast

import numpy as np

from guiderail.arrays import Floats
from guiderail.envs.core.arm import JOINTS, MAX_JOINT_SPEED
from guiderail.envs.suitcase import MODES, OPEN_ANGLE, Suitcase
from guiderail.plotting import BLUE, GREY, ORANGE, Canvas, resize, tidy
from guiderail.tasks.common.modes import MODE_COLORS, colour_scale, legend_keys
from guiderail.tasks.core.plots import PlotContext
from guiderail.tasks.core.rollout import TimeStep


def modes_and_joints(figure: Canvas, context: PlotContext) -> None:
    episode = context.episode()
    resize(figure, 9, 6)
    bands, joints, lid = figure.subplots(3, sharex=True, height_ratios=(1, 4, 2))
    rows = {"true mode": episode.truth["mode"][:-1]}
    if "mode" in episode.estimates:
        rows[f"{context.name}'s mode"] = episode.estimates["mode"]
    values = np.array(list(rows.values())) % len(MODE_COLORS)
    bands.pcolormesh(episode.times, np.arange(len(rows) + 1) - 0.5, values, **colour_scale())
    bands.set_yticks(range(len(rows)), rows)
    bands.set_title(f"One episode of {context.name}")
    names = [f"{number}: {mode}" for number, mode in enumerate(MODES)]
    beside = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "frameon": False}
    bands.legend(handles=legend_keys(np.arange(len(names)), names), **beside)
    labels = [f"joint {number}" for number in range(1, JOINTS + 1)]
    joints.plot(episode.times[:-1], MAX_JOINT_SPEED * episode.actions, label=labels)
    joints.set_ylabel("commanded velocity, rad/s")
    joints.legend(**beside)
    lid.plot(episode.times[1:], np.degrees(episode.signals["lid_angle"][1:]), "k")
    lid.set(xlabel="seconds", ylabel="lid, degrees")


def about_the_hinge(figure: Canvas, context: PlotContext) -> None:
    """The ball's path from above, with the true hinge and the believed one; and the lid."""
    path = np.array([_ball(timestep) for timestep in context.rollout()])
    episode = context.episode()
    resize(figure, 10, 4.6)
    panels = figure.subplot_mosaic("ab;ac")
    above, lid, force = panels["a"], panels["b"], panels["c"]
    above.plot(*path[:, :2].T, color="black", lw=1, label="the ball")
    above.plot(*path[-1, :2], "o", color="black")
    true = {name: values[-1] for name, values in episode.truth.items()}
    for label, hinge, color in (("true", true, ORANGE), ("its", episode.last_estimate, BLUE)):
        if {"hinge_position", "hinge_axis"} <= hinge.keys():
            point, axis = hinge["hinge_position"], hinge["hinge_axis"]
            axis = axis / np.linalg.norm(axis).clip(min=1e-9)
            nearest = point + (true["hinge_position"] - point) @ axis * axis
            ends = nearest + np.outer((-0.15, 0.15), axis)
            above.plot(*ends[:, :2].T, color=color, lw=2, label=f"{label} hinge")
    tidy(above, title=f"{context.name}, from above", xlabel="x, m", ylabel="y, m")
    above.set_aspect("equal", "datalim")
    above.legend(frameon=False, fontsize="small")
    lid.plot(episode.times, np.degrees(episode.signals["lid_angle"]), "k")
    lid.axhline(np.degrees(OPEN_ANGLE), color=GREY, ls=":")
    tidy(lid, ylabel="lid, degrees")
    force.plot(episode.times, episode.signals["force"], "k")
    force.axhline(episode.signals["force"][0] + episode.margins["lid_force"][0], color=GREY, ls=":")
    tidy(force, xlabel="seconds", ylabel="force on the lid, N")


def _ball(timestep: TimeStep) -> Floats:
    return cast(Suitcase, timestep.envs.simulation).arm.tool_position[0].copy()
