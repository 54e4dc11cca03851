"""Program induction, after Burke, Penkov and Ramamoorthy (RSS 2019), and the talk's goal errors."""

from collections.abc import Callable
from functools import partial
from itertools import product
from operator import call
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from guiderail.agents.programs import METHODS
from guiderail.arrays import Floats
from guiderail.bench.reporting.tables import Table
from guiderail.bench.running.workers import in_parallel
from guiderail.experiments import program_trials as trials
from guiderail.plotting import BLUE, GREY, ORANGE, tidy

PROGRAMS, CORRUPTIONS = 50, 200
_TALK = {"sdn": 0.8, "bc": 1.47, "mdn": 3.95}  # degrees
_SHOWN = 1  # the program whose demonstration is drawn


def reproduce(quick: bool, progress: Callable[[float], None]) -> tuple[list[Table], Figure]:
    numbers, wrong = range(1, 2 if quick else PROGRAMS + 1), range(4)
    planned: dict[Any, partial] = {
        **{name: partial(trials.predicted, name, quick) for name in _TALK},
        **{case: partial(trials.explained, *case) for case in product(METHODS, numbers)},
        **{k: partial(trials.corrupted, k, 2 if quick else CORRUPTIONS) for k in wrong},
        "attention": partial(trials.saliency, _SHOWN),
    }
    outcomes: list[Any] = in_parallel(call, list(planned.values()), progress, quick)
    measured = dict(zip(planned, outcomes, strict=True))
    methods = {method: [measured[method, number] for number in numbers] for method in METHODS}
    goals = {name: _root_mean_squares(*measured[name]) for name in _TALK}
    tables = [
        Table(
            f"From one demonstration of each of {len(numbers)} generated programs. Goal errors are "
            "in degrees, before clustering",
            ["", "goal error", "if it turns early", "exact %", "and no longer %"],
            [[method, *_summary(runs)] for method, runs in methods.items()],
        ),
        Table(
            "The talk's sequence with some symbols replaced at random, %",
            ["replaced", "a loop round a palindrome", "the true order"],
            [[str(k), *(f"{100 * share:.0f}" for share in measured[k])] for k in wrong],
        ),
        Table(
            "Root-mean-square error of the predicted goal, in degrees",
            ["agent", "the talk", "every step", "between objects", "median step"],
            [
                [name, f"{_TALK[name]}", *(f"{error:.2f}" for error in errors)]
                for name, errors in goals.items()
            ],
        ),
    ]
    return tables, _figure(methods, goals, measured["attention"])


def _root_mean_squares(errors: Floats, turning: Any) -> list[Any]:
    return [*(np.sqrt(np.mean(each**2)) for each in (errors, errors[~turning])), np.median(errors)]


def _goal_errors(runs: list[trials.Explained]) -> tuple[float, float]:
    errors = np.concatenate([run.errors for run in runs])
    return errors.mean(), errors[np.concatenate([run.hasty for run in runs])].mean()


def _summary(runs: list[trials.Explained]) -> list[str]:
    shares = np.mean([(run.exact, run.short) for run in runs], axis=0)
    return [*(f"{e:.2f}" for e in _goal_errors(runs)), *(f"{100 * share:.0f}" for share in shares)]


def _figure(methods: dict[str, Any], goals: dict[str, Any], saliency: Floats) -> Figure:
    figure = Figure((12, 7), layout="constrained")
    top, bottom = figure.subfigures(2, squeeze=False)[:, 0]
    trace, given = top.subplots(), trials.demonstration(_SHOWN)
    trace.plot(given.motion.angles[:, 0], color="black", lw=1, label="the joint")
    true = given.goals[given.aims, 0]
    trace.stairs(true, baseline=None, color=GREY, lw=5, alpha=0.6, label="the expert's goal")
    for method, color in (("change-points", BLUE), ("flat", ORANGE)):
        starts, stops, laws = zip(*methods[method][_SHOWN - 1].segments, strict=True)
        trace.hlines([law.goal[0] for law in laws], starts, stops, color, lw=2, label=method)
    tidy(trace, title="One demonstration, as switching laws", xlabel="step", ylabel="joint 1, rad")
    trace.legend(frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))

    scene, seen, priors, networks = bottom.subplots(1, 4, width_ratios=(2, 2, 3, 3))
    usual = np.median(saliency / saliency.sum(axis=(1, 2), keepdims=True), axis=0)
    for axes, picture, title in ((scene, given.images[0], "The camera"), (seen, usual, "Saliency")):
        axes.imshow(picture, cmap="magma")
        axes.set(title=title, xticks=[], yticks=[])
    errors = {method: _goal_errors(runs) for method, runs in methods.items()}
    _bars(priors, errors, ("all visits", "it turns early"), "Goals of the segments")
    talk = {name: (*each[:2], _TALK[name]) for name, each in goals.items()}
    _bars(networks, talk, ("every step", "between objects", "the talk"), "Goals of the networks")
    return figure


def _bars(axes: Any, values: dict[str, Any], labels: tuple[str, ...], title: str) -> None:
    places, width = np.arange(len(values)), 0.8 / len(labels)
    for k, (label, color) in enumerate(zip(labels, (BLUE, ORANGE, GREY), strict=False)):
        heights = [each[k] for each in values.values()]
        axes.bar(places - 0.4 + width * (k + 0.5), heights, 0.95 * width, color=color, label=label)
    axes.set_xticks(places, [name.replace("-", "-\n") for name in values])
    axes.margins(y=0.3)
    tidy(axes, title=title, ylabel="error, °")
