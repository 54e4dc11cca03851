"""Does the structure earn an agent's lead? Each acts again with its estimate held constant."""

from collections.abc import Callable

import numpy as np
from matplotlib.figure import Figure

from guiderail.bench.reporting.tables import Table
from guiderail.experiments.trials import first_run, fitted, safe_success
from guiderail.plotting import BLUE, GREY, ORANGE, tidy
from guiderail.tasks import task_named
from guiderail.tasks.core.guessing import best_constant

METHODS = {
    "wipe-hard": "surface",
    "suitcase-hard": "hinge-follower",
    "cut-hard": "edge-follower",
    "inspect-hard": "program",
    "arrange-hard": "relational",
}
_COLUMNS = {"estimate": BLUE, "constant": ORANGE, "blind": GREY}
_RUNS, _EPISODES = 20, 25  # of the draws that the constant is fitted to


def reproduce(quick: bool, progress: Callable[[float], None]) -> tuple[list[Table], Figure]:
    scores = {}
    for name, method in METHODS.items():
        task = first_run(name, quick)
        agent = fitted(method, task)
        own = safe_success(agent, task)
        # Across runs, since the truth of this one would be no guess.
        agent.assume(best_constant(task_named(name), 2 if quick else _RUNS, _EPISODES))
        scores[name] = own, safe_success(agent, task), safe_success(fitted("blind", task), task)
        progress(len(scores) / len(METHODS))
    table = Table(
        "Safe success, %, on its own estimate and on the best constant",
        ["task", "agent", *_COLUMNS, "lost"],
        [
            [name, METHODS[name], *(f"{each:.0f}" for each in (*row, row[0] - row[1]))]
            for name, row in scores.items()
        ],
    )
    figure = Figure((8, 3.6), layout="constrained")
    axes, places = figure.subplots(), np.arange(len(scores))
    for k, (label, color) in enumerate(_COLUMNS.items()):
        heights = [row[k] for row in scores.values()]
        axes.bar(places + 0.27 * (k - 1), heights, 0.25, color=color, label=label)
    axes.set_xticks(places, [f"{name}\n{method}" for name, method in METHODS.items()])
    tidy(axes, title="Acting on", ylabel="safe success, %", ylim=(0, 100))
    axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return [table], figure
