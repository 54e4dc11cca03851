"""What an agent has learned, in words and in a plot, beside the truth."""

from typing import TYPE_CHECKING

import numpy as np

from guiderail.agents.core.agent import Agent
from guiderail.arrays import Array
from guiderail.bench.running.run import first_eval_episode
from guiderail.tasks.core.evaluation import score
from guiderail.tasks.core.plots import PlotContext
from guiderail.tasks.core.skill import SKILL
from guiderail.tasks.core.task import Task

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EPISODES = 20
"""For scores over steps, and for plots: a single episode seldom shows enough."""
_SIZE = (8.0, 4.0)  # inches, for a plot that asks for none


def explanation(context: PlotContext) -> str:
    """Plays the run's first evaluation episode, and scores the agent's estimate."""
    agent, task = context.policy, context.task
    count = EPISODES if any(each.each_step for each in task.structure.values()) else 1
    scores = score(agent, task, context.seeds[:count])
    episode = first_eval_episode(agent, task, agent.problem.seed)

    lines = [agent.explain()]
    if task.describe and (described := task.describe(context)):
        lines += ["", described]
    lines += ["", "The truth at the end of an episode (SI units, radians):"]
    lines += [_entry(task, name, values[-1]) for name, values in episode.truth.items()]
    outcome = "succeeded" if episode.success else "failed"
    cost = episode.costs.sum()
    lines.append(f"That episode {outcome} after {len(episode)} steps, at a cost of {cost:.0f}.")
    replaced = {each.replaces for name, each in task.structure.items() if name in scores}
    shown = [name for name in (*task.structure, SKILL) if name not in replaced]
    over = f" over {count} episodes" * (count > 1)
    lines += [f"{k}: {scores[k].mean():.3f}{over}" for k in shown if k in scores]
    return "\n".join(lines)


def has_plot(task: Task, kind: type[Agent]) -> bool:
    return bool(task.plot) or _plots(kind)


def explanation_plot(context: PlotContext) -> "Figure":
    """The task's plot, and below it the agent's."""
    from matplotlib.figure import Figure  # Matplotlib is slow to import

    agent = context.policy
    plots = [context.task.plot] if context.task.plot else []
    plots += [agent.explain_plot] if _plots(type(agent)) else []
    figure, sizes = Figure(layout="constrained"), []
    grid = figure.add_gridspec(len(plots), 1)
    for row, plot in enumerate(plots):
        figure.set_size_inches(_SIZE)
        plot(figure.add_subfigure(grid[row]) if len(plots) > 1 else figure, context)
        sizes.append(figure.get_size_inches().copy())
    widths, heights = np.transpose(sizes)
    grid.set_height_ratios(heights)
    figure.set_size_inches(widths.max(), heights.sum())
    return figure


def _plots(kind: type[Agent]) -> bool:
    return kind.explain_plot is not Agent.explain_plot


def _entry(task: Task, name: str, value: Array) -> str:
    label = f"  {name}: "
    if name in task.wording:
        return label + task.wording[name](value)
    text = np.array2string(value, precision=3, suppress_small=True, prefix=label)
    return label + text.replace("\n\n", "\n")
