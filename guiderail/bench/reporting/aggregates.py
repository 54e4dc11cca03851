"""Comparing agents across tasks, on safe success and on structure skill."""

import json
from collections import defaultdict
from dataclasses import dataclass

from guiderail.agents.core.training import Use
from guiderail.bench.reporting import statistics
from guiderail.bench.reporting.leaderboard import Board, Row
from guiderail.bench.reporting.statistics import Interval
from guiderail.tasks.core.counterexample import stored_options
from guiderail.tasks.core.registry import TASKS
from guiderail.tasks.core.skill import SKILL


@dataclass(frozen=True)
class Entrant:
    agent: str
    rows: list[Row]
    """One for each task."""
    skilled: list[Row]
    """Those of the tasks that have a skill."""

    @property
    def privileged(self) -> bool:
        return Use.TRUE_STATE in self.uses

    @property
    def uses(self) -> set[Use]:
        return {use for row in self.rows for use in row.uses}

    def safe_success(self, split: str) -> Interval:
        return statistics.interquartile_mean(
            [row.means(split, "safe_success") for row in self.rows]
        )

    def skill(self, split: str) -> Interval | None:
        """None if no task has one, or if an estimate was scored before there was a skill."""
        runs = [run for row in self.skilled for run in row.runs]
        if not runs or any(run.structure and run.ranks_on is None for run in runs):
            return None
        return statistics.interquartile_mean([row.means(split, SKILL) for row in self.skilled])

    def improvement(self, other: "Entrant") -> Interval:
        ours, theirs = (
            [row.means("standard", "safe_success") for row in each.rows] for each in (self, other)
        )
        return statistics.improvement(ours, theirs)


@dataclass(frozen=True)
class Standing:
    tasks: tuple[str, ...]
    entrants: list[Entrant]
    """Every agent that has all those tasks, the best first, and those that use true state last."""


def standings(boards: list[Board]) -> list[Standing]:
    """One for each set of tasks of one level that some agent has.

    Means over different tasks do not compare.
    """
    chosen = _one_for_each_task(boards)
    rows: dict[str, dict[str, Row]] = defaultdict(dict)
    for board in chosen.values():
        for row in board.rows:
            rows[row.agent][board.task] = row

    def standing(tasks: tuple[str, ...]) -> Standing:
        skilled = [t for t in tasks if chosen[t].has_skill or (t in TASKS and TASKS[t].skill)]
        entrants = [
            Entrant(agent, [own[task] for task in tasks], [own[task] for task in skilled])
            for agent, own in rows.items()
            if own.keys() >= set(tasks)
        ]
        return Standing(
            tasks, sorted(entrants, key=lambda e: (e.privileged, -e.safe_success("standard").mean))
        )

    hard = {name for name, task in TASKS.items() if task.level == "hard"}
    groups = {
        tuple(task for task in own if (task in hard) == is_hard)
        for own in rows.values()
        for is_hard in (False, True)
    }
    ordered = sorted(groups, key=lambda tasks: (hard.isdisjoint(tasks), -len(tasks), tasks))
    return [standing(tasks) for tasks in ordered if len(tasks) > 1]


def _one_for_each_task(boards: list[Board]) -> dict[str, Board]:
    """Of full runs. Where a task has several, the one of its present revision and options."""
    by_task: dict[str, list[Board]] = defaultdict(list)
    for board in boards:
        by_task[board.task] += [board] * (not board.quick)
    left = (own if len(own) == 1 else list(filter(_is_usual, own)) for own in by_task.values())
    return {own[0].task: own[0] for own in left if len(own) == 1}


def _is_usual(board: Board) -> bool:
    if (task := TASKS.get(board.task)) is None:
        return False
    options = stored_options(task.env_options)
    return (board.revision, json.loads(board.options)) == (task.revision, options)
