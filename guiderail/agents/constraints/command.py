"""`guiderail constraints`: what constrains the motion in a user's recording."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from guiderail.agents.constraints import (
    Constraint,
    find_phases,
    learn_constraint,
)
from guiderail.agents.constraints.curvature import closeness, curved_surface
from guiderail.agents.constraints.data_tables import read_table
from guiderail.agents.constraints.reading import read_recording
from guiderail.plotting import save_figure
from guiderail.terminal import messages, output


def constraints(
    file: Annotated[Path, Argument(metavar="FILE", help="CSV, TSV or .npy, one row per sample.")],
    columns: Annotated[
        str | None, Option(help="Such as 2,3,4 or x,y,z. Default: all but the time.")
    ] = None,
    time: Annotated[
        str | None, Option(help="The column of timestamps. Default: one that is named like one.")
    ] = None,
    velocities: Annotated[
        bool, Option("--velocities", help="The columns are velocities, not positions.")
    ] = False,
    rank: Annotated[int | None, Option(min=0, help="How many constraints, if you know.")] = None,
    method: Annotated[str, Option(help="robust, eigen, descent or grid.")] = "robust",
    phases: Annotated[
        bool, Option("--phases", help="Also find where the constraint changes.")
    ] = False,
    skip_missing: Annotated[
        bool, Option("--skip-missing", help="Leave out rows with NaN or text in those columns.")
    ] = False,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw it: .png, .svg or .pdf.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of words.")] = False,
) -> None:
    """Say what constrains the motion in a recording."""
    recording = read_recording(read_table(file), columns, time, velocities, skip_missing)
    names = recording.names
    constraint = learn_constraint(recording.velocities, method=method, rank=rank)
    surface = curved_surface(recording.positions)
    words = [*recording.notes, "", constraint.summary(names)]
    if surface and recording.positions is not None:
        words += ["", surface.summary(names), closeness(surface, recording.positions)]
    elif not constraint.rank and len(names) > 1:
        words.append(_nearest_miss(constraint))
    facts: dict[str, Any] = _facts(constraint) | {
        "columns": names,
        "velocities": len(recording.velocities),
    }
    facts["surface"] = surface and {"rank": surface.rank, "summary": surface.summary(names)}

    if phases:
        facts["phases"] = []
        for phase in find_phases(recording.velocities):
            first, last = recording.lines[recording.origins[[phase.start, phase.stop - 1]]].tolist()
            facts["phases"].append({"lines": [first, last]} | _facts(phase.constraint))
            words += ["", f"Phase of lines {first:,} to {last:,}:", phase.constraint.summary(names)]
    if plot:
        from guiderail.agents.constraints.plots import constraint_figure  # slow to import

        drawn = constraint_figure(
            recording.velocities, recording.positions, constraint, surface, names
        )
        save_figure(drawn, plot)
        messages.print(f"Wrote {plot}")
    output.print(json.dumps(facts) if as_json else "\n".join(words), soft_wrap=True)


def _facts(constraint: Constraint) -> dict[str, Any]:
    return {
        "rank": constraint.rank,
        "rows": constraint.rows.tolist(),
        "uncertainty_deg": constraint.uncertainty_deg,
        "spread": constraint.spread.tolist(),
    }


def _nearest_miss(constraint: Constraint) -> str:
    slowest = constraint.spread[0]
    return (
        f"The slowest direction has {slowest:.0%} of the speed of the fastest; "
        "--rank 1 prints it, and --phases looks for constraints that come and go."
    )
