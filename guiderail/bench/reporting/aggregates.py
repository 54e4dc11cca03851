"""Comparing agents across tasks, on returns that are scaled from `random`'s to `expert`'s."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import fmean

from guiderail.bench.reporting import statistics
from guiderail.bench.reporting.leaderboard import Board, Row
from guiderail.bench.reporting.statistics import Interval
from guiderail.envs.core.parameters import SPLITS

_ENDS = ("random", "expert")


@dataclass(frozen=True)
class Entrant:
    agent: str
    privileged: bool
    scores: dict[str, list[list[float]]]
    """By split, for each task, one per run."""

    def iqm(self, split: str) -> Interval:
        return statistics.interquartile_mean(self.scores[split])

    def improvement(self, other: "Entrant") -> Interval:
        return statistics.improvement(self.scores["standard"], other.scores["standard"])


@dataclass(frozen=True)
class Standing:
    tasks: tuple[str, ...]
    entrants: list[Entrant]
    """Every agent that has all those tasks, the best first, and those that use true state last."""


def normalised(row: Row, floor: Row, ceiling: Row, split: str) -> list[float] | None:
    """A run is set beside the references' runs of its own seed, which had its starts and its plan.

    Where they have none, their mean serves. None if the ceiling is not above the floor.
    """
    own, low, high = (
        {run.seed: fmean(run.splits[split]["return"]) for run in each.runs}
        for each in (row, floor, ceiling)
    )
    scores = []
    for seed, value in own.items():
        bottom, top = (end.get(seed, fmean(end.values())) for end in (low, high))
        if top <= bottom:
            return None
        scores.append((value - bottom) / (top - bottom))
    return scores


def standings(boards: list[Board]) -> list[Standing]:
    """One for each set of tasks that some agent has: means over different tasks do not compare.

    A task counts if it has one board of full runs, with both references on it.
    """
    full = [board for board in boards if not board.quick]
    counts = Counter(board.task for board in full)
    rows: dict[str, dict[str, Row]] = defaultdict(dict)
    scores: dict[tuple[str, str, str], list[float]] = {}
    for board in full:
        by_name = {row.agent: row for row in board.rows}
        if counts[board.task] > 1 or not by_name.keys() >= set(_ENDS):
            continue
        floor, ceiling = map(by_name.pop, _ENDS)
        for agent, row in by_name.items():
            found = {split: normalised(row, floor, ceiling, split) for split in SPLITS}
            if all(found.values()):
                rows[agent][board.task] = row
                scores |= {(agent, board.task, s): values for s, values in found.items() if values}

    def standing(tasks: tuple[str, ...]) -> Standing:
        entrants = [
            Entrant(
                agent,
                any(own[task].privileged for task in tasks),
                {split: [scores[agent, task, split] for task in tasks] for split in SPLITS},
            )
            for agent, own in rows.items()
            if own.keys() >= set(tasks)
        ]
        return Standing(
            tasks, sorted(entrants, key=lambda e: (e.privileged, -e.iqm("standard").mean))
        )

    groups = {tuple(own) for own in rows.values() if len(own) > 1}
    return [standing(tasks) for tasks in sorted(groups, key=lambda tasks: (-len(tasks), tasks))]
