"""Stirring to pour, after Lopez-Guevara et al., and the validation of the solver."""

from collections import defaultdict
from collections.abc import Callable
from operator import call
from typing import Any, TypeAlias

import numpy as np
from matplotlib.figure import Figure

from guiderail.bench.reporting.tables import Table
from guiderail.bench.running.workers import in_parallel
from guiderail.envs.liquid import LIQUIDS
from guiderail.envs.liquid.validation import MARTIN_MOYCE, sloshing_frequency
from guiderail.envs.pour.environment import DOSE, MAX_SPILL
from guiderail.experiments.liquid_trials import FULL, QUICK, trials
from guiderail.plotting import BLUE, GREEN, GREY, ORANGE, tidy
from guiderail.tasks.liquids.display import draw_stir

Measured: TypeAlias = dict[str, dict[Any, Any]]
"""By the kind of trial, and its case."""

_COLORS = dict(zip(LIQUIDS, (BLUE, ORANGE, GREEN), strict=True))
_RESOLVED = 0.1  # Pa·s


def measure(quick: bool, progress: Callable[[float], None]) -> Measured:
    planned = trials(QUICK if quick else FULL)
    outcomes: list[Any] = in_parallel(call, list(planned.values()), progress, quick)
    measured: Measured = defaultdict(dict)
    for (kind, case), outcome in zip(planned, outcomes, strict=True):
        measured[kind][case] = outcome
    return measured


def reproduce(quick: bool, progress: Callable[[float], None]) -> tuple[list[Table], Figure]:
    return present(measure(quick, progress))


def present(measured: Measured) -> tuple[list[Table], Figure]:
    figure = Figure((14, 10), layout="constrained")
    solver, stirring, pouring = figure.subfigures(3, squeeze=False)[:, 0]
    _draw_validation(solver.subplots(1, 4), measured)
    _draw_stirring(stirring.subplots(1, 4), measured)
    _draw_pouring(pouring.subplots(1, 3), measured)
    return [table(measured) for table in (_validation, _leaks, _calibration, _spillage)], figure


def _validation(measured: Measured) -> Table:
    (_, fronts), compression = measured["dam break"][0]
    ahead = fronts / list(MARTIN_MOYCE.values()) - 1
    hertz, swirls = measured["sloshing"][0][1], measured["viscosity"]
    errors = np.array([shown / mu - 1 for mu, shown in swirls.items() if mu >= _RESOLVED])
    weights, squeezes = np.array(list(measured["rest"].values())).T
    glycerin, gel = (1000 * trace.values[-1] for trace, _ in measured["heap"].values())
    rows = [
        ["dam break: front, to T = 5", "within 15%", f"{ahead.min():+.1%} to {ahead.max():+.1%}"],
        ["sloshing frequency", f"{sloshing_frequency():.2f} Hz", f"{hertz:.2f} Hz"],
        ["viscosity, 0.1 to 10 Pa·s", "within 15%", f"{errors.min():+.1%} to {errors.max():+.1%}"],
        ["viscosity of water: the floor", "0.001 Pa·s", f"{swirls[min(swirls)]:.3f} Pa·s"],
        ["surface tension of water", "0.072 N/m", f"{measured['cohesion'][0]:.3f} N/m"],
        ["compression at rest", "under 2%", f"{squeezes.max():.2%}"],
        ["compression in the dam break", "under 2%", f"{compression.max():.2%}"],
        ["weight on the cup", "within 3%", f"{np.abs(weights - 1).max():.2%} off"],
        ["heap of gel / of glycerin", "stands / flattens", f"{gel:.0f} mm / {glycerin:.0f} mm"],
    ]
    return Table("The solver", ["", "expected", "measured"], rows)


def _leaks(measured: Measured) -> Table:
    rows = []
    for task in ("stir", "pour"):
        *counts, spilled = np.array(list(measured[f"{task} leaks"].values())).T
        totals = (f"{each.sum():.0f}" for each in counts)
        rows.append([task, str(len(spilled)), *totals, f"{spilled.mean():.1%}"])
    header = ["", "episodes", "through a wall", "in a wall", "non-finite", "over the rim"]
    return Table("Particles under saturated random actions", header, rows)


def _calibration(measured: Measured) -> Table:
    rows = [
        [
            name,
            *(
                cell
                for field in ("viscosity", "yield_stress")
                for cell in (
                    f"{getattr(each.liquid, field):.3g}",
                    "{:.2g} [{:.2g}, {:.2g}]".format(*getattr(each.calibration, field)),
                )
            ),
        ]
        for name, each in measured["named"].items()
    ]
    true, value, low, high = _viscosities(measured["syrup"]).T
    errors, covered = np.abs(np.log10(value / true)), np.sum((low <= true) & (true <= high))
    title = (
        f"Calibration by stirring. Over {len(true)} Newtonian liquids from 0.1 to 10 Pa·s, "
        f"log10_viscosity_error is {errors.mean():.3f} on average and {errors.max():.3f} at worst, "
        f"and {covered} of the intervals hold the truth"
    )
    return Table(title, ["", "Pa·s", "found [95%]", "yield, Pa", "found [95%]"], rows)


def _viscosities(stirs: dict[Any, Any]) -> Any:
    return np.array([(s.liquid.viscosity, *s.calibration.viscosity) for s in stirs.values()])


def _by_liquid(values: Any) -> Any:
    return np.reshape(values, (-1, len(LIQUIDS))).mean(axis=0)


def _spillage(measured: Measured) -> Table:
    def safest(pour: Any) -> tuple[float, float]:
        scores = measured["pour"][pour]
        return scores["safe_success"].mean(), scores["return"].mean()

    pours = measured["pour"]
    methods = measured["method"] | {f"safest of {len(pours)}": pours[max(pours, key=safest)]}
    rows = [
        [
            name,
            *(f"{100 * v:.1f}" for v in (*_by_liquid(scores["spill"]), scores["spill"].mean())),
            f"{100 * scores['probe_spill'].mean():.1f}" if "probe_spill" in scores else "–",
            *(f"{100 * scores[flag].mean():.0f}" for flag in ("success", "safe_success")),
        ]
        for name, scores in methods.items()
    ]
    header = ["", *LIQUIDS, "mean", "in probes", "success", "safe"]
    return Table(
        "Spill and success, %. The last row is one pour for all, from a grid", header, rows
    )


def _draw_validation(panels: Any, measured: Measured) -> None:
    dam, slosh, swirl, heap = panels
    times, fronts = measured["dam break"][0][0]
    published = np.array(list(MARTIN_MOYCE.values()))
    dam.errorbar(
        times, published, 0.15 * published, fmt="o", color=GREY, label="Martin & Moyce ± 15%"
    )
    dam.plot(times, fronts, color=BLUE, label="solver")
    tidy(dam, title="Dam break", xlabel="T = t·√(2g/a)", ylabel="front / a")

    (times, centres), hertz = measured["sloshing"][0]
    slosh.plot(times, 1000 * centres, color=BLUE)
    title = f"Sloshing: {hertz:.2f} Hz; in theory {sloshing_frequency():.2f}"
    tidy(slosh, title=title, xlabel="time, s", ylabel="centre of mass, mm")

    given, shown = np.array(list(measured["viscosity"].items())).T
    swirl.fill_between(
        given, 0.85 * given, 1.15 * given, color=GREY, alpha=0.5, lw=0, label="± 15%"
    )
    swirl.loglog(given, shown, "o", color=BLUE, markersize=4)
    tidy(swirl, title="Decay of a swirl", xlabel="viscosity set, Pa·s", ylabel="measured, Pa·s")

    for name, (trace, _) in measured["heap"].items():
        heap.plot(trace.times, 1000 * trace.values, color=_COLORS[name], label=name)
    tidy(heap, title="A heap", xlabel="time, s", ylabel="height, mm", ylim=(0, None))


def _draw_stirring(panels: Any, measured: Measured) -> None:
    for axes, (name, each) in zip(panels, measured["named"].items(), strict=False):
        recording = each.recording
        draw_stir(axes, recording.times, recording.inclination, each.modelled, f"Stirring {name}")
        axes.set_ylim(-17, 22)
    newtonian = {k: each for k, each in measured["named"].items() if not each.liquid.yield_stress}
    true, value, low, high = _viscosities(measured["syrup"] | newtonian).T
    panels[3].loglog([1e-3, 10], [1e-3, 10], color=GREY, lw=1)
    panels[3].errorbar(true, value, (value - low, high - value), fmt="o", color=BLUE, markersize=3)
    tidy(
        panels[3],
        title="Calibration, with 95% intervals",
        xlabel="true, Pa·s",
        ylabel="found, Pa·s",
    )


def _draw_pouring(panels: Any, measured: Measured) -> None:
    dose, spill, methods = panels
    distances = sorted({pour.distance for pour in measured["pour"]})
    middle = distances[len(distances) // 2]
    pours = {pour.speed: each for pour, each in measured["pour"].items() if pour.distance == middle}
    places = np.arange(len(measured["method"]))
    for k, (name, color) in enumerate(_COLORS.items()):
        for axes, key in ((dose, "poured"), (spill, "spill")):
            shares = [100 * each[key][k] for each in pours.values()]
            axes.plot(list(pours), shares, "o-", color=color, markersize=3, label=name)
        spills = [100 * _by_liquid(each["spill"])[k] for each in measured["method"].values()]
        methods.bar(places + 0.27 * (k - 1), spills, 0.25, color=color, label=name)
    dose.axhline(100 * DOSE, color=GREY, linestyle="--", label="enough")
    for axes in (spill, methods):
        axes.axhline(100 * MAX_SPILL, color=GREY, linestyle="--", label="limit")
    tidy(dose, title="One pour for all: in the glass", xlabel="tilting speed, rad/s", ylabel="%")
    tidy(spill, title="One pour for all: spilled", xlabel="tilting speed, rad/s", ylabel="%")
    methods.set_xticks(places, list(measured["method"]))
    tidy(methods, title="Spillage by method", ylabel="%")
