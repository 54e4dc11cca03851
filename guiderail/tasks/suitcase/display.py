"""A policy's modes and commands over an episode, beside the true modes."""

import numpy as np

from guiderail.envs.core.arm import JOINTS, MAX_JOINT_SPEED
from guiderail.envs.suitcase import MODES
from guiderail.plotting import Canvas, resize
from guiderail.tasks.common.modes import MODE_COLORS, colour_scale, legend_keys
from guiderail.tasks.core.plots import PlotContext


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
