"""Plots of an arrangement: what the camera saw, and the relations of the plan's objects."""

from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from guiderail.bench.figures import BLUE, ORANGE
from guiderail.envs.arranging.words import RELATIONS
from guiderail.tasks.arrange import steps_of
from guiderail.tasks.policy import belief_of
from guiderail.tasks.rollout import play
from guiderail.tasks.task import Task

_FRAMES = 6


def over_an_episode(policy: Any, task: Task, name: str, seeds: list[int]) -> Figure:
    images, true, believed = [], [], []
    for moment in play(policy, task.env_id, seeds[:1], **task.env_options):
        env: Any = moment.envs.simulation
        images.append(moment.observations["image"][0])
        true.append(env.relations()[0])
        if moment.actions is not None and "relations" in (belief := belief_of(policy)):
            believed.append(belief["relations"][0])
    steps = steps_of(env.truth()["plan"][0])
    figure = Figure((11, 2 + 2.2 * len(steps)), layout="constrained")
    film, strips = figure.subfigures(2, 1, squeeze=False, height_ratios=(2, 2.2 * len(steps))).flat
    shown = np.linspace(0, len(images) - 1, _FRAMES).round().astype(int)
    for axes, step in zip(film.subplots(1, _FRAMES), shown, strict=True):
        axes.imshow(images[step])
        axes.set(title=f"step {step}", xticks=[], yticks=[])

    sides = {"true": true[:-1]} | ({f"read by {name}": believed} if believed else {})
    colours = ListedColormap([ORANGE, "white", BLUE])
    for number, row in enumerate(
        strips.subplots(len(steps), len(sides), squeeze=False, sharey=True)
    ):
        [subject], [target] = env.pair(np.array([number]))
        for axes, (side, labels) in zip(row, sides.items(), strict=True):
            axes.imshow(
                np.array(labels)[:, subject, target].T, colours, vmin=-1, vmax=1, aspect="auto"
            )
            axes.set_yticks(range(len(RELATIONS)), map(" / ".join, RELATIONS))
            axes.set_title(f"{steps[number].subject} to {steps[number].target}, {side}")
    strips.supxlabel(
        "step. Blue is the first word, orange the second, and white ambiguous", size=10
    )
    return figure
