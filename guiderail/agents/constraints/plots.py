"""The plot of what constrains a recording."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from guiderail.agents.constraints import Constraint, Surface
from guiderail.arrays import Floats
from guiderail.plotting import BLUE, GREY, ORANGE

_SHOWN = 3000  # points in a scatter


def constraint_figure(
    velocities: Floats,
    positions: Floats | None,
    constraint: Constraint,
    surface: Surface | None,
    names: Sequence[str],
) -> Figure:
    """The samples with what they keep to, and the speed along each principal direction."""
    figure = Figure((10, 4.4), layout="constrained")
    samples = velocities[constraint.inliers] if positions is None else positions
    samples = samples[:: -(-len(samples) // _SHOWN)]
    title = "Velocities" if positions is None else "Positions"
    if len(names) == 3:
        _in_space(
            figure.add_subplot(121, projection="3d"), samples, constraint, surface, names, title
        )
    else:
        _on_page(figure.add_subplot(121), samples, constraint, names, title)

    bars, size = figure.add_subplot(122), len(names)
    for label, color, span in (
        ("constrained", ORANGE, range(constraint.rank)),
        ("free", BLUE, range(constraint.rank, size)),
    ):
        if span:
            bars.bar(np.add(span, 1), constraint.spread[span], color=color, label=label, log=True)
    bars.set(
        title="Speed along each principal direction",
        xlabel="direction, slowest first",
        ylabel="RMS speed, relative to the fastest",
        ylim=(min(0.05, constraint.spread[0] / 2), 1.3),
    )
    bars.locator_params(axis="x", integer=True)
    bars.legend(frameon=False, loc="upper left")
    bars.spines[["top", "right"]].set_visible(False)
    return figure


def _in_space(
    axes: Any,
    samples: Floats,
    constraint: Constraint,
    surface: Surface | None,
    names: Sequence[str],
    title: str,
) -> None:
    centre = np.median(samples, axis=0)
    reach = 0.9 * np.quantile(np.linalg.norm(samples - centre, axis=1), 0.98)
    samples = samples[np.linalg.norm(samples - centre, axis=1) <= 2 * reach]  # not the jumps
    axes.scatter(*samples.T, s=4, color=BLUE, alpha=0.7, linewidths=0)
    if surface:
        feet = surface.project(samples[:: -(-len(samples) // 40)])
        for normals in surface.rows(feet).swapaxes(0, 1):
            axes.quiver(
                *feet.T,
                *(0.25 * reach * normals.T),
                color=ORANGE,
                linewidth=1,
                pivot="middle",
                arrow_length_ratio=0,
            )
        title += ", and the surface's normals"
    elif constraint.rank:
        for row in constraint.rows:
            axes.quiver(*centre, *(0.7 * reach * row), color=ORANGE, linewidth=2)
        title += ", and the directions without motion"
    if constraint.rank == 1 and not surface:
        plane = np.linalg.eigh(constraint.projection).eigenvectors[:, 1:].T
        corners = np.stack(np.meshgrid([-reach, reach], [-reach, reach]), axis=-1) @ plane + centre
        axes.plot_surface(*corners.T, color=GREY, alpha=0.2, shade=False)
    for axis, name, middle in zip("xyz", names, centre, strict=True):
        getattr(axes, f"set_{axis}label")(name, parse_math=False)
        getattr(axes, f"set_{axis}lim")(middle - reach, middle + reach)
    axes.set_box_aspect((1, 1, 1), zoom=0.9)
    axes.locator_params(nbins=4)
    axes.set_title(title)


def _on_page(
    axes: Any, samples: Floats, constraint: Constraint, names: Sequence[str], title: str
) -> None:
    """Edge on: along the direction of most spread, and along a constrained one or the least."""
    if len(names) == 2:
        points, labels = samples, names
    else:
        directions = np.linalg.svd(samples - samples.mean(axis=0), full_matrices=False).Vh
        across = constraint.rows[0] if constraint.rank else directions[-1]
        points = samples @ np.array([directions[0], across]).T
        labels = [
            "widest direction",
            "first constraint row" if constraint.rank else "narrowest direction",
        ]
    axes.scatter(*points.T, s=3, color=BLUE, alpha=0.5, linewidths=0)
    axes.set_xlabel(labels[0], parse_math=False)
    axes.set_ylabel(labels[1], parse_math=False)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_title(title)
