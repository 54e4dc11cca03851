"""Plots of an arrangement: what the camera saw, and the relations of the plan's objects."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from guiderail.arrays import Array
from guiderail.envs.arrange.plans import Step, in_words
from guiderail.envs.arranging.words import COLOURS, NAMES, RELATIONS, SHAPES, SIZES, WORDS
from guiderail.plotting import BLUE, ORANGE, Canvas, palette, resize
from guiderail.policies import belief_of
from guiderail.tasks.core.overlay import Note
from guiderail.tasks.core.plots import PlotContext

_FRAMES = 6


def relations_over_time(figure: Canvas, context: PlotContext) -> None:
    images, true, believed = [], [], []
    for timestep in context.rollout():
        env: Any = timestep.envs.simulation
        images.append(timestep.observations["image"][0])
        true.append(env.relations()[0])
        if timestep.actions is not None and "relations" in (belief := belief_of(context.policy)):
            believed.append(belief["relations"][0])
    steps = steps_of(env.truth()["plan"][0])
    resize(figure, 11, 2 + 2.2 * len(steps))
    pictures, strips = figure.subfigures(
        2, 1, squeeze=False, height_ratios=(2, 2.2 * len(steps))
    ).flat
    shown = np.linspace(0, len(images) - 1, _FRAMES).round().astype(int)
    for axes, step in zip(pictures.subplots(1, _FRAMES), shown, strict=True):
        axes.imshow(images[step])
        axes.set(title=f"step {step}", xticks=[], yticks=[])

    sides = {"true": true[:-1]} | ({f"read by {context.name}": believed} if believed else {})
    colours = palette([ORANGE, "white", BLUE])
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


def steps_of(plan: Array) -> list[Step]:
    """A plan as `truth()` has it, (steps, 3), in words."""
    return [Step(NAMES[subject], WORDS[word], NAMES[target]) for subject, word, target in plan]


def _objects(concepts: Array) -> str:
    return ", ".join(f"{SIZES[size]} {COLOURS[c]} {SHAPES[shape]}" for c, shape, size in concepts)


def _contacts(relations: Array) -> str:
    found = [(i, RELATIONS[r][0], j) for i, j, r in np.argwhere(relations > 0) if r >= 4]
    return ", ".join(f"object {i} {word} {j}" for i, word, j in found) or "none on, in or facing"


WORDING = {
    "plan": lambda plan: in_words(steps_of(plan)),
    "concepts": _objects,
    "relations": _contacts,
}


def overlay(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Iterator[Note]:
    steps = steps_of(truth["plan"])
    due = steps[truth["done"] :]
    if steps[0].subject in COLOURS:
        yield Note("due", " ".join(due[0]) if due else "nothing")
        return
    # Two names by shape and size are too long for one line.
    subject, word, target = due[0] if due else ("nothing", "", "")
    yield from (Note("due", subject), Note(word, target))
