"""A cut, over the boundary that the agent could only feel."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from guiderail.arrays import Floats
from guiderail.envs.cut.blade import ALONG, PEEL_THICKNESS
from guiderail.plotting import BLUE, GREY, Canvas, resize, tidy
from guiderail.policies import belief_of
from guiderail.tasks.core.overlay import Note
from guiderail.tasks.core.plots import PlotContext

_PULP, _PEEL = "#fbd9d4", "#fbe9b7"


class Track(NamedTuple):
    """In millimetres."""

    boundary: Floats
    """At each of `ALONG`."""
    along: Floats
    """Of the edge, at each state that the policy acted on; so are the rest."""
    depth: Floats
    in_peel: Floats
    belief: Floats | None
    jam: float
    """The limit in force; so is `tear`."""
    tear: float


def track(context: PlotContext) -> Track:
    states, beliefs = [], []
    for timestep in context.rollout():
        env: Any = timestep.envs.simulation
        states.append(1000 * np.r_[env.pose[0, :2], env.in_peel[0]])
        if timestep.actions is not None and "in_peel" in (belief := belief_of(context.policy)):
            beliefs.append(belief["in_peel"][0])
    along, depth, in_peel = np.transpose(states[:-1] if beliefs else states)
    believed = np.array(beliefs) if beliefs else None
    jam, tear = 1000 * env.limits["jam"], 1000 * env.limits["tear"]
    return Track(1000 * env.fruit.boundary[0], along, depth, in_peel, believed, jam, tear)


def draw_wedge(axes: Any, cut: Track, title: str) -> None:
    boundary = cut.boundary
    along, stretch = 1000 * ALONG, np.hypot(1, np.gradient(boundary, 1000 * ALONG))
    skin = boundary + 1000 * PEEL_THICKNESS * stretch
    axes.fill_between(along, 0, boundary.clip(0), color=_PULP, lw=0, label="pulp")
    axes.fill_between(along, boundary.clip(0), skin.clip(0), color=_PEEL, lw=0, label="peel")
    for limit, label in ((cut.jam, "jams or tears"), (-cut.tear, None)):
        edge = np.ma.masked_less(boundary + limit * stretch, 0)
        axes.plot(along, edge, ":", color=GREY, lw=1, label=label)
    deepest = max(50, skin.max() + 2)
    axes.set(title=title, ylabel="depth, mm", xlim=(-85, 85), ylim=(deepest, -10), aspect="equal")


def over_the_boundary(figure: Canvas, context: PlotContext) -> None:
    """The cut, and along it the agent's probability of peel beside where the edge truly was."""
    cut = track(context)
    resize(figure, 10, 6.6)
    wedge, below = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    draw_wedge(
        wedge,
        cut,
        f"The cut of {context.name}" + ", darker where it feels peel" * (cut.belief is not None),
    )
    wedge.plot(cut.along, cut.depth, color="black", lw=1)
    tidy(wedge)
    wedge.legend(frameon=False, fontsize="small", loc="upper center", ncols=4)
    below.axhspan(0, cut.jam, color=_PEEL)
    below.axhspan(-cut.tear, 0, color=_PULP)
    below.plot(cut.along, np.ma.masked_equal(cut.in_peel, 0), color="black", lw=1)
    tidy(below, xlabel="along, mm", ylabel="truly in the peel by, mm", ylim=(-5.5, 5.5))
    if cut.belief is not None:
        wedge.scatter(
            cut.along, cut.depth, 12, cut.belief, cmap="Blues", vmin=-0.2, vmax=1, zorder=3
        )
        beliefs = below.twinx()
        beliefs.plot(cut.along, cut.belief, color=BLUE, lw=1.2)
        beliefs.set_ylim(-0.05, 1.05)
        beliefs.set_ylabel("its probability of peel", color=BLUE)
        beliefs.spines["top"].set_visible(False)


def overlay(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Iterator[Note]:
    if "in_peel" in estimate:
        yield Note("P(peel)", f"{estimate['in_peel']:.2f}")
    yield Note("truly in peel", "yes" if truth["in_peel"] else "no")
