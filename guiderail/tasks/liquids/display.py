"""What the stick and the colours did, and the liquid that an agent found."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from guiderail.arrays import Floats
from guiderail.envs.stir import Stir
from guiderail.plotting import BLUE, ORANGE, Canvas, resize, tidy
from guiderail.tasks.core.overlay import Note
from guiderail.tasks.core.plots import PlotContext

_LABELS = {"effective_viscosity": "viscosity, Pa s", "yield_stress": "yield stress, Pa"}


def overlay(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Iterator[Note]:
    if "viscosity" in estimate:
        estimate = {"effective_viscosity": estimate["viscosity"], **estimate}
    found = {"found": estimate} if "effective_viscosity" in estimate else {}
    sides = found | {"true": truth}
    yield Note("", " / ".join(sides), "silver")
    for name, label in _LABELS.items():
        yield Note(
            label,
            " / ".join(f"{side[name]:.2g}" if name in side else "-" for side in sides.values()),
        )


def draw_stir(axes: Any, times: Floats, seen: Floats, modelled: Floats | None, title: str) -> None:
    """The inclination towards +x."""
    axes.plot(times, np.degrees(seen[:, 0]), color=BLUE, label="recorded")
    if modelled is not None:
        axes.plot(times, np.degrees(modelled[:, 0]), "--", color=ORANGE, label="calibrated model")
    tidy(axes, title=title, xlabel="time, s", ylabel="inclination, °")


def stick_and_colours(figure: Canvas, context: PlotContext) -> None:
    episode = context.episode()
    seen = episode.observations[:, Stir.STATE["inclination"]]
    resize(figure, 10, 3.8)
    stick, colours = figure.subplots(1, 2, width_ratios=(2, 1))
    draw_stir(stick, episode.times, seen, None, f"The stick, under {context.name}")
    colours.plot(episode.times, episode.signals["mixing"], color=BLUE)
    tidy(colours, title="The colours", xlabel="time, s", ylabel="mixing", ylim=(0, 1))
