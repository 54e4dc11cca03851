"""What the benchmarks against peers share."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from guiderail.envs.core.vector import usable_cores

CORES = usable_cores()
PEER_SCRIPT = Path(__file__).parent / "peers" / "measure.py"


def printed_number(*command: str | Path, **defaults: str) -> float:
    environment = defaults | os.environ
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return float(done.stdout.split()[-1])


def compare(
    rates: Mapping[str, float], comparisons: Sequence[tuple[str, str, str, str, float | None]]
) -> bool:
    """Print rows of a label and a rate's name for us and for a peer. Are all targets met?"""
    table = Table(
        "Guiderail", "a second", "Against", "a second", "Ratio", "Target", box=box.MARKDOWN
    )
    met = []
    for label, ours, peer, theirs, target in comparisons:
        ratio = rates[ours] / rates[theirs]
        met.append(ratio >= (target or 0))
        wanted = f"≥ {target}" + " MISSED" * (not met[-1]) if target else ""
        table.add_row(
            label, f"{rates[ours]:,.0f}", peer, f"{rates[theirs]:,.0f}", f"{ratio:.3g}", wanted
        )
    Console(width=120).print(table)
    return all(met)
