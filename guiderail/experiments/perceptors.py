"""The experiments of Penkov and Ramamoorthy (ICLR 2019): learning speed, symbols, generated images.

Agents have their leaderboard settings, but a shorter budget, which holds the rise of the curves.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from guiderail.agents import agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.arrays import Array, Floats
from guiderail.bench.reporting.tables import Table
from guiderail.bench.running.run import fit
from guiderail.bench.running.workers import in_parallel
from guiderail.plotting import BLUE, GREEN, GREY, ORANGE
from guiderail.tasks import task_named
from guiderail.tasks.blocks.display import show_image
from guiderail.tasks.cartpole.display import LABELS as CARTPOLE_LABELS
from guiderail.tasks.core.evaluation import evaluate
from guiderail.tasks.core.plots import PlotContext
from guiderail.tasks.core.seeds import Stream, episode_seeds

SEEDS = 5
STEPS = {"cartpole": 50_000, "go-to-pose": 50_000, "collect-wood": 75_000}
_SCRATCH = "perceptor, from scratch"
_COLORS = {"perceptor": BLUE, "perceptor-dynamics": GREEN, _SCRATCH: ORANGE, "reinforce": GREY}
_AGENTS = {
    "cartpole": ("perceptor", "perceptor-dynamics", "reinforce"),
    "go-to-pose": ("perceptor", "reinforce"),
    "collect-wood": ("perceptor", _SCRATCH, "reinforce"),
}
_GOOD = 0.8  # of the expert's return, in training and so despite exploration
# The robot walks up to the wood, then circles another: x, y, heading, and the wood's x and y.
_CHOSEN = [(0, 0, 0, 4, 0), (1, 0, 0, 4, 0), (2, 0, 0, 4, 0), (3, 0, 0, 4, 0)]
_CHOSEN += [(4, 1, 1, 4, 2), (3, 2, 0, 4, 2), (4, 3, 3, 4, 2), (0, 4, 2, 2, 1)]


class PerceptorTrial(NamedTuple):
    task: str
    agent: str
    seed: int
    quick: bool


class PerceptorOutcome(NamedTuple):
    curve: Floats
    """(points, 2): steps, practice included, and training return."""
    practice: int
    scores: dict[str, float]
    exhibit: Any
    """For seed 0: true and read symbols on the cart-pole, or generated images."""


def run_trial(trial: PerceptorTrial) -> PerceptorOutcome:
    task = task_named(trial.task)
    task = replace(
        task, budget=replace(task.budget, steps=1500 if trial.quick else STEPS[task.name])
    )
    if task.name == "cartpole":
        task = task.with_options(reward="upright")  # Gymnasium's, as the expert's return below
    kind = agent_class(trial.agent.split(",")[0], task.name)
    settings: Any = kind.default_settings(task.name)
    if trial.agent == _SCRATCH:
        settings.practice_share = 0
    agent: Any = kind(problem_for(task, trial.seed), settings)
    curve = np.reshape(fit(agent, task).curve(), (-1, 2))
    episodes = 2 if trial.quick else 20
    scores = evaluate(agent, task.env_id, episodes, seed=trial.seed, threads=1, **task.env_options)

    exhibit = None
    if trial.seed == 0 and task.name == "cartpole":
        seeds = episode_seeds(trial.seed, Stream.EVALUATION, 1 if trial.quick else 4)
        shown = map(PlotContext(agent, task, trial.agent, seeds).episode, range(len(seeds)))
        exhibit = [(each.truth["symbols"][:-1], each.estimates.get("symbols")) for each in shown]
    elif trial[:3] == ("collect-wood", "perceptor", 0):
        exhibit = agent.perceptor.imagine(_CHOSEN)
    practice = int(settings.practice_share * task.budget.steps)
    return PerceptorOutcome(
        curve, practice, {k: v.mean().item() for k, v in scores.items()}, exhibit
    )


def reproduce(quick: bool, progress: Callable[[float], None]) -> tuple[list[Table], Figure]:
    cases = [(task, agent) for task, agents in _AGENTS.items() for agent in agents]
    trials = [
        PerceptorTrial(*case, seed, quick)
        for case in cases
        for seed in range(1 if quick else SEEDS)
    ]
    runs: dict[tuple[str, str], list[PerceptorOutcome]] = {case: [] for case in cases}
    outcomes = in_parallel(run_trial, trials, progress, quick)
    for trial, outcome in zip(trials, outcomes, strict=True):
        runs[trial.task, trial.agent].append(outcome)
    experts = {
        name: evaluate(task_named(name).expert, task_named(name).env_id, 500)["return"].mean()
        for name in STEPS
    }
    tables = [
        Table(
            f"{task}: thousands of steps to {_GOOD:.0%} of the expert's return, by seed",
            ["agent", "practice", "steps after it", "return", "success %", "symbols"],
            [[agent, *_cells(runs[task, agent], _GOOD * experts[task])] for agent in agents],
        )
        for task, agents in _AGENTS.items()
    ]
    return tables, _figure(runs, experts)


def _cells(outcomes: list[PerceptorOutcome], good: float) -> list[str]:
    def first_good(outcome: PerceptorOutcome) -> str:
        steps, returns = outcome.curve.T
        # The first episodes to end are the lucky ones, so a run has to end well too.
        if not returns.size or returns[-1] < good:
            return "–"
        return f"{(steps[returns >= good][0] - outcome.practice) / 1000:.0f}"

    means = {k: np.mean([each.scores[k] for each in outcomes]) for k in outcomes[0].scores}
    symbols = [f"{value:.2f}" for name, value in means.items() if name.startswith("symbol")]
    return [
        f"{outcomes[0].practice / 1000:.0f}",
        " ".join(map(first_good, outcomes)),
        f"{means['return']:.1f}",
        f"{100 * means['success']:.0f}",
        *(symbols or ["–"]),
    ]


def _figure(
    runs: dict[tuple[str, str], list[PerceptorOutcome]], experts: dict[str, float]
) -> Figure:
    figure = Figure((12, 9), layout="constrained")
    top, middle, bottom = figure.subfigures(3, squeeze=False, height_ratios=(4, 3.4, 2.3))[:, 0]
    top.suptitle("Training return: one line a seed")
    for axes, task in zip(top.subplots(1, 3), STEPS, strict=True):
        _draw_curves(axes, task, runs, experts[task])
    middle.suptitle("The cart-pole's symbols against the truth, seed 0")
    for symbol, axes in enumerate(middle.subplots(1, 4)):
        for agent in ("perceptor", "perceptor-dynamics"):
            true, read = np.hstack(runs["cartpole", agent][0].exhibit)[..., symbol]
            axes.plot(true, read, ".", color=_COLORS[agent], markersize=2, label=agent)
        axes.axline((0, 0), slope=1, color="k", linewidth=0.7)
        axes.set(xlabel=f"true {CARTPOLE_LABELS[symbol]}", ylabel="read" * (symbol == 0))
        axes.locator_params(nbins=4)
    bottom.suptitle("Images generated from chosen symbols: x, y, heading; the wood's x, y")
    images: Array = runs["collect-wood", "perceptor"][0].exhibit
    for axes, image, symbols in zip(bottom.subplots(1, len(images)), images, _CHOSEN, strict=True):
        show_image(axes, image, "{} {} {}; {} {}".format(*symbols))
    return figure


def _draw_curves(
    axes: Any, task: str, runs: dict[tuple[str, str], list[PerceptorOutcome]], expert: float
) -> None:
    for agent in _AGENTS[task]:
        for seed, (curve, practice, *_) in enumerate(runs[task, agent]):
            label = None if seed else agent + ", stacked" * bool(practice)
            axes.plot(curve[:, 0] / 1000, curve[:, 1], color=_COLORS[agent], lw=1, label=label)
    axes.axhline(expert, color="k", linestyle=":", linewidth=1)
    axes.set(title=task, xlabel="thousands of steps")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(
        frameon=False, fontsize="small", loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2
    )
