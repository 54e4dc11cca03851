"""The plot that `explain` draws for a task."""

from collections.abc import Callable
from typing import Any

from matplotlib.figure import Figure

from guiderail.bench import (
    cut_figures,
    liquid_figures,
    mode_figures,
    program_figures,
    relation_figures,
    symbol_figures,
)
from guiderail.tasks.task import Task

PORTRAITS: dict[str, Callable[[Any, Task, str, list[int]], Figure]] = {
    "pendulum": mode_figures.over_the_phase_plane,
    "suitcase": mode_figures.over_an_episode,
    "cartpole": symbol_figures.over_an_episode,
    "go-to-pose": symbol_figures.frame_by_frame,
    "collect-wood": symbol_figures.frame_by_frame,
    "stir": liquid_figures.beside_the_model,
    "inspect": program_figures.route_and_order,
    "cut": cut_figures.over_the_boundary,
    "arrange": relation_figures.over_an_episode,
}
"""By task: from a policy, the task, the policy's name and some episodes' seeds, to a figure."""
