"""Plots of the symbols that a policy reads, beside the truth."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from guiderail.arrays import Array
from guiderail.bench.figures import BLUE
from guiderail.bench.readings import readings
from guiderail.envs.cartpole import CartPole
from guiderail.tasks.task import Task

CARTPOLE_LABELS = ("position, m", "velocity, m/s", "angle, rad", "angular velocity, rad/s")
_FRAMES = 12


def over_an_episode(policy: Any, task: Task, name: str, seeds: list[int]) -> Figure:
    figure = Figure((10, 7), layout="constrained")
    columns = figure.subplots(len(task.symbols), 2, sharex="col").T
    for column, split, seed in zip(columns, ("standard", "shifted"), seeds, strict=False):
        _, true, believed = readings(policy, task, seed, split)
        times = CartPole.CONTROL_PERIOD * np.arange(len(true))
        for symbol, axes in enumerate(column):
            if believed is not None:
                axes.plot(times, believed[:, symbol], color=BLUE, label=f"read by {name}")
            axes.plot(times, true[:, symbol], "k--", linewidth=1, label="true")
            axes.set_ylabel(CARTPOLE_LABELS[symbol])
            axes.spines[["top", "right"]].set_visible(False)
        column[0].set_title(f"An episode of the {split} split")
        column[-1].set_xlabel("seconds")
    columns[0, 0].legend(frameon=False)
    return figure


def frame_by_frame(policy: Any, task: Task, name: str, seeds: list[int]) -> Figure:
    images, true, believed = readings(policy, task, seeds[0])
    count = min(_FRAMES, len(images))
    rows = -(-count // 6)
    figure = Figure((11, 0.5 + 2.4 * rows), layout="constrained")
    figure.suptitle(f"What {name} sees, step by step, with {', '.join(task.symbols)}")
    for step in range(count):
        caption = f"true {_spaced(true[step])}"
        wrong = believed is not None and (believed[step] != true[step]).any()
        if believed is not None:
            caption += f"\nread {_spaced(believed[step])}"
        show_image(figure.add_subplot(rows, 6, step + 1), images[step], caption, wrong=wrong)
    return figure


def show_image(axes: Any, image: Array, caption: str, *, wrong: bool = False) -> None:
    axes.imshow(image, interpolation="nearest")
    axes.set(xticks=[], yticks=[])
    axes.set_xlabel(caption, family="monospace", fontsize="small", color="red" if wrong else "k")


def _spaced(symbols: Array) -> str:
    return " ".join(map(str, symbols))
