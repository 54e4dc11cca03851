"""The pendulum of Burke, Hristov and Ramamoorthy (CoRL 2019), and learning from few demonstrations.

Every agent is fitted through the runner, and scored on the starts of the leaderboard's runs.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from guiderail.agents import agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.arrays import Array
from guiderail.bench.reporting.tables import Table
from guiderail.bench.running.run import fit
from guiderail.bench.running.workers import in_parallel
from guiderail.envs import pendulum, suitcase
from guiderail.plotting import BLUE, GREY, ORANGE
from guiderail.tasks import task_named
from guiderail.tasks.core.evaluation import evaluate
from guiderail.tasks.pendulum.display import PhasePlane, draw_modes, phase_plane

SEEDS, CURVE_SEEDS = 5, 3
COUNTS = (1, 2, 5, 10, 20)
_STEPS = 200
_TASKS = ("pendulum", "suitcase")
_COLORS = {"sdn": BLUE, "mdn": ORANGE, "bc": GREY}
_MODES = {"pendulum": pendulum.MODES, "suitcase": suitcase.MODES}
_GUMBEL = "sdn, Gumbel"
_TALK = {
    "expert": "−0.812 ± 0.514",
    "sdn": "–",
    _GUMBEL: "−0.857 ± 0.621",
    "mdn": "–",
    "bc": "−0.850 ± 0.538",
}


class SwitchingTrial(NamedTuple):
    task: str
    agent: str
    demonstrations: int | None
    """None for the task's whole budget."""
    seed: int
    quick: bool


class SwitchingOutcome(NamedTuple):
    scores: dict[str, Array]
    plane: PhasePlane | None


def run_trial(trial: SwitchingTrial) -> SwitchingOutcome:
    task = task_named(trial.task)
    whole = task.budget.demonstrations
    count = trial.demonstrations or (5 if trial.quick else whole)
    task = replace(task, budget=replace(task.budget, demonstrations=count))
    kind = agent_class(trial.agent.split(",")[0], task.name)
    settings: Any = kind.default_settings(task.name)
    if trial.agent == _GUMBEL:
        settings.training, settings.modes = "gumbel", len(_MODES[task.name])
    if trial.agent in ("bc", "mdn"):
        # About as many updates as on the whole budget, or less data would also be less training.
        settings.epochs = 5 if trial.quick else settings.epochs * whole // max(count, 3)
    elif trial.quick and trial.agent != "expert":
        settings.updates = 50 if trial.agent == _GUMBEL else 400
        settings.modes = len(_MODES[task.name])
    agent = kind(problem_for(task, trial.seed), settings)
    fit(agent, task)
    episodes = 4 if trial.quick else 100 if trial.demonstrations else task.episodes
    scores = evaluate(agent, task.env_id, episodes, seed=trial.seed, threads=1)
    drawn = trial.agent in ("sdn", "mdn") and (trial.demonstrations, trial.seed) == (None, 0)
    return SwitchingOutcome(scores, phase_plane(agent, task) if drawn else None)


def reproduce(quick: bool, progress: Callable[[float], None]) -> tuple[list[Table], Figure]:
    counts = COUNTS[:1] if quick else COUNTS
    cases: list[tuple[str, str, int | None]] = [
        *product(["pendulum"], _TALK, [None]),
        *product(_TASKS, _COLORS, counts),
    ]
    trials = [
        SwitchingTrial(*case, seed, quick)
        for case in cases
        for seed in range(1 if quick else CURVE_SEEDS if case[2] else SEEDS)
    ]
    runs: dict[tuple, list[SwitchingOutcome]] = {case: [] for case in cases}
    outcomes = in_parallel(run_trial, trials, progress, quick)
    for trial, outcome in zip(trials, outcomes, strict=True):
        runs[trial[:3]].append(outcome)

    def scores(name: str, *case: Any) -> Array | None:
        """(seeds, episodes)."""
        each = [outcome.scores.get(name) for outcome in runs[case]]
        return None if each[0] is None else np.array(each)

    success = {
        (task, agent): np.array([scores("safe_success", task, agent, n) for n in counts]).mean(2)
        for task, agent in product(_TASKS, _COLORS)
    }
    tables = [_beside_the_talk(lambda name, agent: scores(name, "pendulum", agent, None))]
    tables.append(
        Table(
            "Safe success %, by the number of demonstrations",
            ["task", "agent", *map(str, counts)],
            [[*key, *(f"{100 * v:.0f}" for v in rates.mean(1))] for key, rates in success.items()],
        )
    )
    planes = {agent: runs["pendulum", agent, None][0].plane for agent in ("sdn", "mdn")}
    return tables, _figure(planes, counts, success)


def _beside_the_talk(scores: Callable[[str, str], Any]) -> Table:
    rows = []
    for agent, published in _TALK.items():
        rewards, expert = (scores("return", whose) / _STEPS for whose in (agent, "expert"))
        accuracy, error = scores("mode_accuracy", agent), scores("gain_error", agent)
        rows.append(
            [
                agent,
                f"{rewards.mean():.3f} ± {rewards.std():.3f}".replace("-", "−"),
                published,
                f"{(expert - rewards).mean(axis=1).max():z.3f}",
                "–" if accuracy is None else f"{accuracy.mean(axis=1).min():.3f}",
                "–" if error is None else f"{error.max():.3f}",
            ]
        )
    return Table(
        "Pendulum: reward a step ± its spread over episodes, then the worst of the seeds",
        ["agent", "ours", "the talk", "gap", "accuracy", "gain error"],
        rows,
    )


def _figure(planes: dict[str, Any], counts: tuple[int, ...], success: dict[tuple, Array]) -> Figure:
    figure = Figure((11, 7), layout="constrained")
    top, bottom = figure.subfigures(2, squeeze=False)[:, 0]
    true, *learned = top.subplots(1, 3)
    draw_modes(true, planes["sdn"].true_modes, "The expert's modes", pendulum.MODES)
    for axes, (agent, plane) in zip(learned, planes.items(), strict=True):
        draw_modes(axes, plane.modes, f"Those of {agent}, seed 0")
    for axes, task in zip(bottom.subplots(1, 2), _TASKS, strict=True):
        for agent, color in _COLORS.items():
            rates = 100 * success[task, agent]
            axes.plot(counts, rates.mean(axis=1), "o-", color=color, label=agent)
            axes.fill_between(counts, rates.min(1), rates.max(1), color=color, alpha=0.15, lw=0)
        axes.set(title=f"{task.capitalize()}: mean and range over seeds", xscale="log")
        axes.set(xlabel="demonstrations", ylabel="safe success, %", ylim=(-3, 103))
        axes.set_xticks(counts, map(str, counts))
        axes.minorticks_off()
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        axes.legend(frameon=False, loc="lower right")
    return figure
