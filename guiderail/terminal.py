"""The terminal: results go to standard output, progress and errors to standard error."""

import codecs
import sys
from io import TextIOWrapper
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

# No markup: names and paths are text, whatever brackets they hold.
output = Console(markup=False, highlight=False, emoji=False)
messages = Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)


_SPELLINGS = str.maketrans(
    {"−": "-", "≥": ">=", "≤": "<=", "≈": "~", "Σ": "sum", "Δ": "d", "θ": "theta", "→": "->"}
)


def spell_out_missing_symbols() -> None:
    """Where the output's encoding, such as cp1252, lacks one of our symbols."""

    def spell(error: Any) -> tuple[bytes, int]:
        missing = error.object[error.start : error.end].translate(_SPELLINGS)
        return missing.encode("ascii", "backslashreplace"), error.end

    codecs.register_error("spell", spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(errors="spell")


def progress_bars() -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=messages,
        transient=True,
        disable=not messages.is_terminal,
    )
