"""Where the sponge went, how hard it pressed, and how well the agent knew the surface."""

from collections.abc import Iterator, Mapping
from typing import Any

from guiderail.envs.wipe.base import Wiping
from guiderail.envs.wipe.dirt import MIN_FORCE
from guiderail.plotting import BLUE, GREEN, ORANGE, Canvas, resize, tidy
from guiderail.tasks.core.overlay import Note
from guiderail.tasks.core.plots import PlotContext
from guiderail.tasks.wipe.scores import normal_error_deg

_DIRT = "#5c2b0f"


def overlay(estimate: Mapping[str, Any], truth: Mapping[str, Any]) -> Iterator[Note]:
    if "normal" in estimate:
        [error] = normal_error_deg(
            *({"normal": side["normal"][None]} for side in (estimate, truth))
        )
        yield Note("normal error", f"{error:.1f}°")


def path_force_and_normal(figure: Canvas, context: PlotContext) -> None:
    episode = context.episode()
    seen, forces = episode.observations, episode.signals["force"]
    resize(figure, 11, 4.8)
    knows = "normal" in episode.estimates
    panels = figure.subplot_mosaic("ab;ac" if knows else "ab", width_ratios=(5, 6))

    x, y, _ = seen[:, Wiping.STATE["tool_position"]].T
    spots = seen[0, Wiping.STATE["dirt_positions"]].reshape(-1, 2)
    left = seen[-1, Wiping.STATE["dirt_left"]] > 0
    above = panels["a"]
    above.plot(y, x, color=BLUE, lw=1.3, label="the sponge")
    above.plot(y[0], x[0], "o", color=BLUE, markersize=5)
    for chosen, fill, label in ((~left, "none", "wiped"), (left, _DIRT, "left")):
        above.scatter(*spots[chosen, ::-1].T, 140, facecolors=fill, edgecolors=_DIRT, label=label)
    title = f"From above, under {context.name}"
    tidy(above, title=title, xlabel="y, m", ylabel="x, m", aspect="equal")
    above.invert_yaxis()  # as the camera sees it
    above.legend(
        frameon=False, fontsize="small", ncols=3, loc="upper center", bbox_to_anchor=(0.5, -0.14)
    )

    limit = forces[0] + episode.margins["max_force"][0]
    panels["b"].axhspan(
        MIN_FORCE, limit, color=GREEN, alpha=0.15, lw=0, label="cleans, and is safe"
    )
    panels["b"].plot(episode.times, forces, color=BLUE, lw=1.3)
    tidy(panels["b"], title="The force", xlabel="time, s", ylabel="N")
    if knows:
        errors = normal_error_deg(episode.estimates, {"normal": episode.truth["normal"][:-1]})
        panels["c"].plot(episode.times[:-1], errors, color=ORANGE, lw=1.3)
        panels["c"].sharex(panels["b"])
        title = "Its normal's angle to the true one"
        tidy(panels["c"], title=title, xlabel="time, s", ylabel="degrees", ylim=(0, None))
