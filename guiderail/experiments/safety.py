"""How well specifications are mined, limits are shielded, and planted faults are found."""

from collections.abc import Callable
from functools import partial
from itertools import product
from operator import call
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from guiderail.arrays import Floats, Mask
from guiderail.bench.reporting.tables import Table
from guiderail.bench.running.workers import in_parallel
from guiderail.envs.cartpole import MAX_ANGLE, MAX_POSITION
from guiderail.experiments import safety_trials as trials
from guiderail.experiments.planted import FAULTS
from guiderail.plotting import BLUE, GREEN, GREY, ORANGE, tidy

SIZES = {"wipe": [20, 100, 500], "suitcase": [20, 100]}
"""Demonstrations. The last is what `guiderail mine` takes."""
SETS, EPISODES, SEARCHES, STARTS = 5, 1000, 20, 100_000
_POLICIES = [
    (task, name) for task, each in trials.ADVERSARIES.items() for name in (*each, "expert")
]


def reproduce(quick: bool, progress: Callable[[float], None]) -> tuple[list[Table], Figure]:
    sets, episodes, searches, starts = (
        (1, 8, 1, 128) if quick else (SETS, EPISODES, SEARCHES, STARTS)
    )
    most = 40 if quick else trials.MOST_EPISODES
    planned: dict[Any, partial] = {
        **{t: partial(trials.mined, t, [4] if quick else SIZES[t], sets, episodes) for t in SIZES},
        **{fault: partial(trials.at_random, fault, starts) for fault in FAULTS},
        **{
            (*policy, shielded): partial(trials.played, *policy, shielded, episodes)
            for policy, shielded in product(_POLICIES, (False, True))
        },
        **{
            case: partial(trials.searched, *case, most) for case in product(FAULTS, range(searches))
        },
    }
    outcomes: list[Any] = in_parallel(call, list(planned.values()), progress, quick)
    measured = dict(zip(planned, outcomes, strict=True))
    ours = {fault: np.array([measured[fault, k] for k in range(searches)]) for fault in FAULTS}
    theirs = {fault: _random_searches(measured[fault]) for fault in FAULTS}
    tables = [
        Table(
            f"Mined specifications, %: the mean and the worst of {sets} sets of demonstrations",
            ["task", "demos", "accepts expert", "rejects breaking", "of which done"],
            [_mining_row(task, *each) for task in SIZES for each in measured[task].items()],
        ),
        Table(
            f"{episodes:,} episodes, without and with the shield, and the steps that it corrected",
            ["task", "policy", "broke a limit %", "return", "corrected %"],
            [_shield_row(*p, measured[*p, False], measured[*p, True]) for p in _POLICIES],
        ),
        Table(
            f"Episodes until a planted fault is found: the median of {searches} searches",
            ["fault", "one start in", "random", "falsify", "ratio"],
            [_search_row(f, measured[f], theirs[f], ours[f]) for f in FAULTS],
        ),
    ]
    return tables, _figure(measured, theirs, ours)


def _random_searches(failed: Mask) -> Floats:
    """Episodes until each failure, starting afresh after it; infinity if there is none."""
    gaps = np.diff(np.flatnonzero(np.r_[True, failed]))
    return gaps.astype(float) if gaps.size else np.array([np.inf])


def _mining_row(task: str, size: int, mined: trials.Mined) -> list[str]:
    accepted, rejected, done = (
        f"{100 * each.mean():.1f}, {100 * each.min():.1f}"
        for each in (mined.accepted, mined.rejected, mined.rejected_successes)
    )
    return [
        task,
        str(size),
        accepted,
        f"{rejected} of {mined.breaking}",
        f"{done} of {mined.successes}",
    ]


def _shield_row(task: str, policy: str, bare: trials.Played, safe: trials.Played) -> list[str]:
    broke = f"{100 * bare.broke:.1f}, {100 * safe.broke:.1f}"
    returns = f"{bare.mean_return:.1f}, {safe.mean_return:.1f}"
    return [task, policy, broke, returns, f"{100 * safe.corrected:.1f}"]


def _search_row(fault: str, failed: Mask, theirs: Floats, ours: Floats) -> list[str]:
    rarity = len(failed) / failed.sum() if failed.any() else np.inf
    figures = rarity, np.median(theirs), np.median(ours)
    ratio = f"{figures[2] / figures[1]:.2f}" if failed.any() else "–"
    return [fault, *(f"{each:,.0f}" for each in figures), ratio]


def _figure(measured: dict[Any, Any], theirs: dict[str, Floats], ours: dict[str, Floats]) -> Figure:
    figure = Figure((13, 4), layout="constrained")
    mining, shield, search = figure.subplots(1, 3)
    for task, color in zip(SIZES, (BLUE, ORANGE), strict=True):
        for kind, style in (("accepted", "o-"), ("rejected", "s--")):
            shares = [100 * getattr(each, kind).mean() for each in measured[task].values()]
            mining.plot(list(measured[task]), shares, style, color=color, label=f"{task}: {kind}")
    mining.set(xscale="log")
    mining.minorticks_off()
    mining.set_xticks(SIZES["wipe"], map(str, SIZES["wipe"]))
    title = "Expert accepted, limit-breakers rejected"
    tidy(mining, title=title, xlabel="demonstrations mined", ylabel="%")

    lean = np.degrees(MAX_ANGLE)
    shield.add_patch(Rectangle((-MAX_POSITION, -lean), 2 * MAX_POSITION, 2 * lean, fill=False))
    for policy, color in (("random", GREY), ("races for the end", BLUE)):
        path = measured["cartpole", policy, True].first
        shield.plot(path["position"], np.degrees(path["angle"]), color=color, lw=1, label=policy)
    title, room = "The cart-pole behind the shield", (-1.1 * lean, 1.5 * lean)
    tidy(shield, title=title, xlabel="position, m", ylabel="angle, °", ylim=room)

    searches = ours | {"random search": np.concatenate(list(theirs.values()))}
    for (label, episodes), color in zip(searches.items(), (BLUE, ORANGE, GREEN, GREY), strict=True):
        search.ecdf(episodes.clip(max=10 * trials.MOST_EPISODES), color=color, label=label)
    search.set(xscale="log", xlim=(8, trials.MOST_EPISODES))
    tidy(search, title="Finding a planted fault", xlabel="episodes", ylabel="share of searches")
    search.legend(frameon=False, fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
    return figure
