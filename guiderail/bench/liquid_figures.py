"""Plots of stirring: what the stick did, and what a calibrated model says that it should."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from guiderail.agents.liquids import Liquid, Recording, simulate_stir
from guiderail.agents.liquids.calibration import COARSE_PARTICLES
from guiderail.arrays import Floats, take
from guiderail.bench.figures import BLUE, ORANGE, tidy
from guiderail.envs.stir import Stir
from guiderail.tasks.demonstrations import record
from guiderail.tasks.policy import belief_of
from guiderail.tasks.task import Task


def draw_stir(axes: Any, times: Floats, seen: Floats, modelled: Floats | None, title: str) -> None:
    """The inclination towards +x."""
    axes.plot(times, np.degrees(seen[:, 0]), color=BLUE, label="recorded")
    if modelled is not None:
        axes.plot(times, np.degrees(modelled[:, 0]), "--", color=ORANGE, label="calibrated model")
    tidy(axes, title=title, xlabel="time, s", ylabel="inclination, °")


def beside_the_model(policy: Any, task: Task, name: str, seeds: list[int]) -> Figure:
    episode = next(record(policy, task.env_id, seeds[:1], **task.env_options))
    times = Recording.period * np.arange(len(episode) + 1)
    seen, modelled = episode.observations[:, Stir.STATE["inclination"]], None
    if "viscosity" in (belief := belief_of(policy)):
        recording = Recording.from_observations(episode.observations)
        modelled = simulate_stir(Liquid(**take(belief, 0)), recording, COARSE_PARTICLES)
    figure = Figure((10, 3.8), layout="constrained")
    stick, colours = figure.subplots(1, 2, width_ratios=(2, 1))
    draw_stir(stick, times, seen, modelled, f"The stick, under {name}")
    colours.plot(times, episode.signals["mixing"], color=BLUE)
    tidy(colours, title="The colours", xlabel="time, s", ylabel="mixing", ylim=(0, 1))
    return figure
