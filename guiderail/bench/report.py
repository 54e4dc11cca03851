"""Leaderboards as tables, for the terminal and as Markdown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from rich import box
from rich.console import Group
from rich.table import Table as RichTable
from rich.text import Text

from guiderail.bench.leaderboard import RATES, Board, Row
from guiderail.bench.statistics import Interval
from guiderail.envs.core.parameters import SPLITS

_SCORES = {
    "safe_success": "safe success %",
    "success": "success %",
    "cost": "cost",
    "return": "return",
}
_NOTE = (
    "Brackets and ± are 95% intervals. † uses true state, and is ranked apart.\n"
    "Runs are training seeds × episodes per split."
)


@dataclass(frozen=True)
class Table:
    """Plain text in every cell."""

    title: str
    header: list[str]
    rows: list[list[str]]


def terminal(boards: list[Board]) -> Group:
    parts: list[Text | RichTable] = []
    for board in boards:
        parts += [Text(_heading(board), style="bold"), Text(_terms(board) + "\n")]
        for table in _tables(board):
            fair = sum(not row.privileged for row in board.rows)
            parts += [for_terminal(table, break_before=fair), Text()]
    return Group(*parts, Text(_NOTE))


def for_terminal(table: Table, break_before: int = 0) -> RichTable:
    drawn = RichTable(
        title=Text(table.title),
        title_justify="left",
        min_width=min(len(table.title), 60),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        show_edge=False,
        collapse_padding=True,
    )
    for name in table.header:
        drawn.add_column(Text(name), overflow="fold", no_wrap=name != "uses")
    for i, cells in enumerate(table.rows):
        if 0 < i == break_before:
            drawn.add_row()
        drawn.add_row(*map(Text, cells))
    return drawn


def markdown(boards: list[Board]) -> str:
    lines = ["# Leaderboards", "", f"Written by `guiderail report --markdown`. {_NOTE}"]
    for board in boards:
        lines += ["", f"## {_literal(_heading(board))}", "", _literal(_terms(board))]
        for table in _tables(board):
            lines += ["", f"### {table.title}", "", _line(table.header)]
            lines += ["|" + "---|" * len(table.header), *map(_line, table.rows)]
    return "\n".join(lines) + "\n"


def _line(cells: list[str]) -> str:
    return f"| {' | '.join(map(_literal, cells))} |"


def _literal(text: str) -> str:
    """Text that Markdown shows as it is. A bracket matters only where it could close a link."""
    return re.sub(r"([\\`*_<>|&~#$]|(?<=\])[(\[:])", r"\\\1", text)


def printable(text: str) -> str:
    """Names come from files: keep line breaks and terminal escapes out of the tables."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _heading(board: Board) -> str:
    return printable(board.task) + (" (quick runs: not for comparison)" if board.quick else "")


def _terms(board: Board) -> str:
    budget = " and ".join(f"{amount:,} {name}" for name, amount in reversed(board.budget.items()))
    return printable(f"{board.env_id}, with a budget of {budget}.")


def _tables(board: Board) -> Iterator[Table]:
    for split in SPLITS:
        rows = [
            [_name(row), *(_cell(name, row.score(split, name)) for name in _SCORES)]
            for row in board.rows
        ]
        yield Table(f"{split.capitalize()} split", ["agent", *_SCORES.values()], rows)
    rows = [
        [_name(row), *(_cell("satisfied", row.score(split, "satisfied")) for split in SPLITS)]
        for row in board.rows
    ]
    yield Table("Episodes that satisfy the specification, %", ["agent", *SPLITS], rows)
    for split in SPLITS if board.tallies else ():
        rows = [
            [_name(row), *(_cell(name, row.score(split, name), 3) for name in board.tallies)]
            for row in board.rows
        ]
        header = ["agent", *map(printable, board.tallies)]
        yield Table(f"The task's own scores, {split} split", header, rows)
    if structure := board.structure_scores:
        rows = [
            [_name(row), *(_cell(name, row.score("standard", name)) for name in structure)]
            for row in board.rows
        ]
        yield Table("Structure, standard split", ["agent", *map(printable, structure)], rows)
    header = ["agent", "uses", "steps", "demos", "fit s", "runs"]
    yield Table("What each agent used", header, [[_name(row), *_used(row)] for row in board.rows])


def _name(row: Row) -> str:
    return printable(row.agent) + " †" * row.privileged


def _used(row: Row) -> list[str]:
    runs = row.runs
    return [
        ", ".join(runs[0].uses).replace("demonstrations", "demos") or "nothing",
        f"{max(run.env_steps for run in runs):,}",
        f"{max(run.demonstrations for run in runs):,}",
        f"{fmean(run.fit_seconds for run in runs):.0f}",
        f"{len(runs)}×{len(runs[0].splits['standard']['return'])}",
    ]


def _cell(name: str, interval: Interval | None, finest: int = 2) -> str:
    if interval is None:
        return "–"
    mean, low, high = interval
    if name in RATES:
        return f"{100 * mean:.1f} [{100 * low:.0f}, {100 * high:.0f}]"
    digits = 0 if abs(mean) >= 100 else 1 if abs(mean) >= 1 else finest
    return f"{mean:z.{digits}f} ± {max(high - mean, mean - low):.{digits}f}"
