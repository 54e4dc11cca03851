"""From the columns of a user's table to motion."""

import re
from dataclasses import dataclass

import numpy as np

from guiderail.agents.constraints.data_tables import DataTable
from guiderail.agents.constraints.recordings import differentiate
from guiderail.arrays import Array, Floats
from guiderail.text import printable

_TIME_NAME = re.compile(
    r"(t|.*time.*|.*stamp.*|sec(ond)?s?|frame|index|sample)([\W_].*)?", re.IGNORECASE
)


@dataclass(frozen=True)
class RecordedMotion:
    names: list[str]
    velocities: Floats
    positions: Floats | None
    """Every position that was read, if the file holds positions."""
    origins: Array
    """For each velocity, its row among those read."""
    lines: Array
    """For each row read, its line in the file."""
    notes: list[str]


def read_recording(
    table: DataTable,
    columns: str | None,
    time: str | None,
    are_velocities: bool,
    skip_missing: bool,
) -> RecordedMotion:
    chosen, clock = _choose(table, columns, time)
    values = table.numbers(chosen if clock is None else [*chosen, clock], skip_missing=skip_missing)
    whole = np.isfinite(values).all(axis=1)
    samples, lines = values[whole, : len(chosen)], np.array(table.lines)[whole]
    if not whole.any():
        raise ValueError(f"{table.path} has no row with a number in each of the chosen columns")
    if columns is None and clock is None:
        _refuse_hidden_clock(table, samples[:, 0])

    names = [printable(table.header[i]) for i in chosen]
    if not all(names) or len(set(names)) < len(names):
        names = [f"c{i + 1}" for i in chosen]
    kind = "velocities" if are_velocities else "positions"
    timed = "" if clock is None or are_velocities else f", timed by column {clock + 1}"
    notes = [
        f"Read {len(samples):,} {kind} from columns {', '.join(str(i + 1) for i in chosen)}{timed}."
    ]
    dropped = {"incomplete rows": int(np.count_nonzero(~whole))}
    if are_velocities:
        recording = RecordedMotion(names, samples, None, np.arange(len(samples)), lines, notes)
    else:
        # Without a clock, the rows that were left out still show where samples are missing.
        motion = differentiate(
            samples, np.flatnonzero(whole) if clock is None else values[whole, -1]
        )
        dropped |= {
            "repeated timestamps": motion.repeats,
            "gaps": motion.gaps,
            "jumps": motion.jumps,
        }
        if motion.stride > 1:
            notes.append(f"Each velocity spans {motion.stride} samples, to rise above the noise.")
        recording = RecordedMotion(names, motion.velocities, samples, motion.samples, lines, notes)
    if any(dropped.values()):
        notes.append(
            f"Left out: {', '.join(f'{what} ({n:,})' for what, n in dropped.items() if n)}."
        )
    return recording


def _choose(
    table: DataTable, columns: str | None, time: str | None
) -> tuple[list[int], int | None]:
    """The indices of the coordinates, and of the clock."""
    chosen = None if columns is None else [table.column(name) for name in columns.split(",")]
    clocks = [i for i, name in enumerate(table.header) if _TIME_NAME.fullmatch(name)]
    clocks = (
        [i for i in clocks if i not in (chosen or [])] if time is None else [table.column(time)]
    )
    if chosen is None:
        chosen = [i for i in table.numeric_columns() if i not in clocks]
        names = [table.header[i].casefold() for i in chosen]
        if len(clocks) > 1 or (any(names) and (not all(names) or len(set(names)) < len(names))):
            raise ValueError(
                f"cannot tell which columns of {table.path} are coordinates; pass --columns, and "
                f"--time if it has one, from: {table.listing()}"
            )
    clock = clocks[0] if len(clocks) == 1 else None
    if not chosen or len(set(chosen)) < len(chosen) or clock in chosen:
        raise ValueError("--columns must name each coordinate once, and not the --time column")
    return chosen, clock


def _refuse_hidden_clock(table: DataTable, first: Floats) -> None:
    """A clock taken for a coordinate would dwarf the others, and make them look constrained."""
    steps = np.diff(first)
    if (
        len(steps) > 5
        and np.median(steps) > 0
        and np.mean(np.abs(steps / np.median(steps) - 1) < 0.2) > 0.7
        and np.mean(steps < 0) < 0.01
    ):
        raise ValueError(
            f"column 1 of {table.path} rises steadily, like a clock; pass --time 1 if it is one, "
            "or name the coordinates with --columns"
        )
