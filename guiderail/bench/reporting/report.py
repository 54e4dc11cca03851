"""Leaderboards as tables, for the terminal and as Markdown."""

import json
from collections.abc import Iterator
from itertools import zip_longest
from math import isfinite
from statistics import fmean

from rich.console import Group
from rich.table import Table as RichTable
from rich.text import Text

from guiderail.agents.core.training import Use
from guiderail.bench.reporting.aggregates import Entrant, Standing, standings
from guiderail.bench.reporting.leaderboard import RATES, Board, Row
from guiderail.bench.reporting.statistics import Interval
from guiderail.bench.reporting.tables import Table, for_markdown, for_terminal, literal
from guiderail.envs.core.parameters import SPLITS
from guiderail.tasks.core.counterexample import stored_options
from guiderail.tasks.core.registry import TASKS
from guiderail.tasks.core.skill import SKILL
from guiderail.text import printable

_SCORES = {
    "safe_success": "safe success %",
    "success": "success %",
    "cost": "cost",
    "return": "return",
}
NOTE = (
    "Brackets and ± are 95% intervals. † uses true state, and is ranked apart.\n"
    "‡ had the expert as its teacher in training. § was trained elsewhere.\n"
    "Runs are training seeds × episodes per split.\n"
    "Training cost is the limits broken in all of a fit's steps.\n"
    "Tuning is in trials, and minutes of a processor."
)
_MARKS = {Use.TRUE_STATE: " †", Use.TEACHER: " ‡", Use.PRETRAINED: " §"}
ACROSS = "Across tasks"
ACROSS_TERMS = (
    "The interquartile means of safe success and of structure skill, which is 0 for an agent with "
    "no estimate, and the chance that a run's safe success beats one of the next agent's on the "
    "standard split. An interval needs two seeds a task."
)


def _sections(boards: list[Board]) -> Iterator[tuple[str, str, list[Table], int]]:
    """A heading, its terms, its tables, and how many of their rows use no true state."""
    for board in boards:
        fair = sum(not row.privileged for row in board.rows)
        yield heading(board), terms(board, boards), list(tables(board)), fair
    if across := list(map(across_table, standings(boards))):
        yield ACROSS, ACROSS_TERMS, across, 0


def terminal(boards: list[Board]) -> Group:
    parts: list[Text | RichTable] = []
    for title, text, own, fair in _sections(boards):
        parts += [Text(title, style="bold"), Text(text + "\n")]
        for table in own:
            parts += [for_terminal(table, break_before=fair), Text()]
    return Group(*parts, Text(NOTE))


def markdown(boards: list[Board]) -> str:
    lines = ["# Leaderboards", "", f"Written by `guiderail report --markdown`. {NOTE}"]
    for title, text, own, _ in _sections(boards):
        lines += ["", f"## {literal(title)}", "", literal(text)]
        for table in own:
            lines += ["", *for_markdown(table)]
    return "\n".join(lines) + "\n"


def heading(board: Board) -> str:
    return printable(board.task) + (" (quick runs: not for comparison)" if board.quick else "")


def terms(board: Board, among: list[Board]) -> str:
    budget = " and ".join(f"{amount:,} {name}" for name, amount in reversed(board.budget.items()))
    apart = sum(other.task == board.task for other in among) > 1
    usual = stored_options(TASKS[board.task].env_options) if board.task in TASKS else {}
    telling = board.options != "{}" and (apart or json.loads(board.options) != usual)
    note = " It is ranked on structure skill." * (board.ranks_on == SKILL)
    note += f" Its options are {board.options}." * telling
    note += " Its runs of another version, options or budget cannot be ranked with these." * apart
    note += " Its rows ran on more than one version of the task's code." * board.edited
    if mixed := [row.agent for row in board.rows if row.mixed]:
        note += f" The seeds of {', '.join(mixed)} ran on more than one version of Guiderail."
    if less := [row.agent for row in board.less_tuned]:
        note += f" These baselines had less tuning than our method: {', '.join(less)}."
    return printable(f"{board.env_id}, revision {board.revision}, with a budget of {budget}.{note}")


def tables(board: Board) -> Iterator[Table]:
    def table(title: str, columns: dict[str, tuple[str, str]], finest: int = 2) -> Table:
        rows = [
            [
                name_of(row),
                *(_cell(s, row.score(split, s), finest) for split, s in columns.values()),
            ]
            for row in board.rows
        ]
        return Table(title, ["agent", *map(printable, columns)], rows)

    for split in SPLITS:
        yield table(f"{split.capitalize()} split", {v: (split, k) for k, v in _SCORES.items()})
    satisfied = {split: (split, "satisfied") for split in SPLITS}
    yield table("Episodes that satisfy the specification, %", satisfied)
    for split in SPLITS if board.metrics else ():
        own = {name: (split, name) for name in board.metrics}
        yield table(f"The task's own scores, {split} split", own, 3)
    if board.has_skill:
        skills = {split: (split, SKILL) for split in SPLITS}
        yield table("Structure skill: 0 is the best constant guess, and 1 is exact", skills)
    if structure := board.structure_scores:
        yield table("Structure, standard split", {name: ("standard", name) for name in structure})
    header = ["agent", "uses", "steps", "demos", "fit s", "runs"]
    yield Table("What each agent used", header, [[name_of(r), *_used(r)] for r in board.rows])
    if any(cell for row in board.rows for cell in _training(row, board.task)):
        rows = [
            [name_of(r), *(cell or "–" for cell in _training(r, board.task))] for r in board.rows
        ]
        yield Table("Training and tuning", ["agent", "training cost", "tuning"], rows)


def across_table(standing: Standing) -> Table:
    rows = []
    for entrant, other in zip_longest(standing.entrants, standing.entrants[1:]):
        beats = (
            entrant.improvement(other) if other and other.privileged == entrant.privileged else None
        )
        cells = [*map(entrant.safe_success, SPLITS), *map(entrant.skill, SPLITS), beats]
        rows.append([name_of(entrant), *map(bracketed, cells)])
    title = printable(f"{len(standing.tasks)} tasks: {', '.join(standing.tasks)}")
    header = [f"{score}, {split}" for score in ("safe success", "skill") for split in SPLITS]
    return Table(title, ["agent", *header, "beats the next"], rows)


def name_of(row: Row | Entrant) -> str:
    return printable(row.agent) + "".join(mark for use, mark in _MARKS.items() if use in row.uses)


def bracketed(interval: Interval | None) -> str:
    if interval is None:
        return "–"
    mean, low, high = interval
    return f"{mean:z.2f} [{low:z.2f}, {high:z.2f}]" if isfinite(low) else f"{mean:z.2f}"


def _used(row: Row) -> list[str]:
    runs = row.runs
    return [
        ", ".join(runs[0].uses).replace("demonstrations", "demos") or "nothing",
        "unchecked" if row.unchecked else f"{max(run.env_steps for run in runs):,}",
        "–" if row.unchecked else f"{max(run.demonstrations for run in runs):,}",
        f"{fmean(run.fit_seconds for run in runs):.0f}",
        f"{len(runs)}×{len(runs[0].splits['standard']['return'])}",
    ]


def _training(row: Row, task: str) -> tuple[str, str]:
    """Its cost in training and its tuning; each is empty if it has none on record."""
    costs = [
        run.training_cost for run in row.runs if run.cost_curve and run.training_cost is not None
    ]
    cost = f"{fmean(costs):,.0f}" if costs and not row.unchecked else ""
    if (tuning := row.tuning) is None:
        return cost, ""
    elsewhere = f", on {printable(tuning.task)}" * (tuning.task != task)
    effort = f"{tuning.trials:,} in {tuning.seconds / 60:.1f} min{elsewhere}"
    return cost, effort if tuning.trials else "none"


def _cell(name: str, interval: Interval | None, finest: int) -> str:
    if interval is None:
        return "–"
    mean, low, high = interval
    if name in RATES:
        return f"{100 * mean:.1f} [{100 * low:.0f}, {100 * high:.0f}]"
    digits = 0 if abs(mean) >= 100 else 1 if abs(mean) >= 1 else finest
    return f"{mean:z.{digits}f} ± {max(high - mean, mean - low):.{digits}f}"
