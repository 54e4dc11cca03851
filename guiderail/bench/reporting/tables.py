"""Tables of plain text, for the terminal and as Markdown."""

import re
from dataclasses import dataclass

from rich import box
from rich.table import Table as RichTable
from rich.text import Text


@dataclass(frozen=True)
class Table:
    """Plain text in every cell."""

    title: str
    header: list[str]
    rows: list[list[str]]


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
    for column, name in enumerate(table.header):
        # In a narrow terminal figures wrap, since cropping one would change it.
        drawn.add_column(Text(name), overflow="fold", no_wrap=not column)
    for i, cells in enumerate(table.rows):
        if 0 < i == break_before:
            drawn.add_row()
        drawn.add_row(*map(Text, cells))
    return drawn


def for_markdown(table: Table) -> list[str]:
    rule = "|" + "---|" * len(table.header)
    return [f"### {literal(table.title)}", "", _line(table.header), rule, *map(_line, table.rows)]


def _line(cells: list[str]) -> str:
    return f"| {' | '.join(map(literal, cells))} |"


def literal(text: str) -> str:
    """Text that Markdown shows as it is. A bracket matters only where it could close a link."""
    return re.sub(r"([\\`*_<>|&~#$]|(?<=\])[(\[:])", r"\\\1", text)
