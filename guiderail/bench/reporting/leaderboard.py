"""Ranking results: one board per task, one row per agent."""

import json
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from guiderail.agents.core.registry import AGENTS
from guiderail.agents.core.settings import same_settings
from guiderail.agents.core.training import Use
from guiderail.agents.tuned import Tuning
from guiderail.bench.reporting import statistics
from guiderail.bench.reporting.statistics import Interval
from guiderail.bench.running.results import SCORES, Result
from guiderail.sources import is_outside
from guiderail.tasks.core.registry import TASKS
from guiderail.tasks.core.skill import SKILL

RATES = ("safe_success", "success", "satisfied")
_SPECIFICATION = ("robustness", "satisfied")


@dataclass(frozen=True)
class Row:
    """One agent's runs on a task, one per seed."""

    runs: list[Result]

    @property
    def agent(self) -> str:
        return self.runs[0].entrant

    @property
    def uses(self) -> set[Use]:
        return set(self.runs[0].uses)

    @property
    def privileged(self) -> bool:
        return Use.TRUE_STATE in self.uses

    @property
    def unchecked(self) -> bool:
        """Whether it may have learned where the runner could not count.

        A user's agent that took nothing from the runner may be a script, or a loaded model.
        """
        took = any(run.env_steps or run.demonstrations for run in self.runs)
        return Use.PRETRAINED in self.uses or (is_outside(self.runs[0].agent) and not took)

    @property
    def tuning(self) -> Tuning | None:
        """The most that a run records. Tuning may have gone on without changing the settings."""
        recorded = (run.tuning for run in self.runs if run.tuning)
        return max(recorded, key=lambda each: each.seconds, default=None)

    @property
    def mixed(self) -> bool:
        """Whether its seeds ran on more than one Guiderail."""
        return len({run.versions.get("source") for run in self.runs}) > 1

    def means(self, split: str, name: str) -> list[float]:
        """One for each run. A run with no estimate has a skill of 0."""
        return [fmean(run.splits[split].get(name, [0.0])) for run in self.runs]

    def score(self, split: str, name: str) -> Interval | None:
        """None if the agent has no such score, as when it estimates no structure."""
        if not all(name in run.splits[split] for run in self.runs):
            return None
        values = [run.splits[split][name] for run in self.runs]
        return statistics.rate(values) if name in RATES else statistics.mean(values)


@dataclass(frozen=True)
class Board:
    task: str
    env_id: str
    revision: int
    options: str
    """Of the environment, as JSON."""
    quick: bool
    budget: dict[str, int]
    rows: list[Row]
    """By what it `ranks_on` in the standard split, then return. Those with true state come last."""

    @property
    def edited(self) -> bool:
        """Whether its rows ran on different code of a user's task."""
        return len({row.runs[0].versions.get("task") for row in self.rows}) > 1

    @property
    def less_tuned(self) -> list[Row]:
        """Our baselines that had less processor time for tuning than one of our methods."""
        known = [
            (row, AGENTS[row.agent].role, row.tuning.seconds)
            for row in self.rows
            if row.agent in AGENTS and row.tuning and not row.privileged
        ]
        most = max((seconds for _, role, seconds in known if role == "method"), default=0)
        return [row for row, role, seconds in known if role == "baseline" and seconds < most]

    @property
    def ranks_on(self) -> str:
        return _ranks_on(self.rows)

    @property
    def has_skill(self) -> bool:
        return any(SKILL in run.splits["standard"] for row in self.rows for run in row.runs)

    @property
    def structure_scores(self) -> list[str]:
        """Without those that flatter, where every row that has one has its replacement."""
        runs = [run for row in self.rows for run in row.runs]
        declared = TASKS[self.task].structure if self.task in TASKS else {}
        replaced = {
            score.replaces
            for name, score in declared.items()
            if all(name in run.structure for run in runs if score.replaces in run.structure)
        }
        return sorted({name for run in runs for name in run.structure} - replaced)

    @property
    def metrics(self) -> list[str]:
        """The task's own further lists."""
        runs = [run for row in self.rows for run in row.runs]
        names = {name: None for run in runs for name in run.splits["standard"]}
        shared = (
            *SCORES,
            *_SPECIFICATION,
            SKILL,
            *(name for run in runs for name in run.structure),
        )
        return [name for name in names if name not in shared]


def boards(results: Mapping[Path, Result]) -> list[Board]:
    """Results are ranked together only if their environment, revision, options and budget match."""
    groups: dict[tuple, dict[str, dict[Path, Result]]] = defaultdict(lambda: defaultdict(dict))
    for path, result in results.items():
        budget = tuple(sorted(result.budget.items()))
        options = json.dumps(result.env_options, sort_keys=True)
        terms = (result.task, result.env_id, result.revision, options, result.quick, budget)
        groups[terms][result.entrant][path] = result
    return [
        Board(
            task,
            env_id,
            revision,
            options,
            quick,
            dict(budget),
            _ranked(list(map(_row, agents.values()))),
        )
        for (task, env_id, revision, options, quick, budget), agents in sorted(groups.items())
    ]


def _row(runs: dict[Path, Result]) -> Row:
    seen: dict[int, Path] = {}
    first_path, first = next(iter(runs.items()))
    for path, run in runs.items():
        if seen.setdefault(run.seed, path) != path:
            raise ValueError(f"{seen[run.seed]} and {path} are the same run; report one of them")
        if run.uses != first.uses or not _same_settings(run, first):
            raise ValueError(f"{first_path} and {path} have different settings, so share no row")
        if any(run.versions.get(part) != first.versions.get(part) for part in ("agent", "task")):
            raise ValueError(
                f"{first_path} and {path} were made by different code of the agent or the task, "
                "so share no row"
            )
    return Row(list(runs.values()))


def _same_settings(one: Result, other: Result) -> bool:
    """Another version of Guiderail may have more settings, or fewer."""
    if one.versions.get("source") == other.versions.get("source"):
        return same_settings(one.settings, other.settings)
    shared = one.settings.keys() & other.settings.keys()
    return same_settings(*({name: run.settings[name] for name in shared} for run in (one, other)))


def _ranks_on(rows: list[Row]) -> str:
    return next((run.ranks_on for row in rows for run in row.runs if run.ranks_on), "safe_success")


def _ranked(rows: list[Row]) -> list[Row]:
    names = _ranks_on(rows), "safe_success", "return"
    return sorted(
        rows, key=lambda row: (row.privileged, *(-fmean(row.means("standard", k)) for k in names))
    )
