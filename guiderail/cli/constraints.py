"""`guiderail constraints`: what constrains the motion in a user's recording."""

import json
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Argument, Option

from guiderail.agents.constraints import (
    Constraint,
    Surface,
    find_phases,
    learn_constraint,
    learn_surface,
)
from guiderail.agents.constraints.surface_fitting import distinct_points
from guiderail.arrays import Floats
from guiderail.cli.display import messages, output
from guiderail.cli.recording import read_recording
from guiderail.cli.tables import read_table

_CLOSER = 2.5  # times closer than a flat fit that a curved one has to come
_CURVED_DIMENSIONS = 12  # a quadric in more has too many terms to try unasked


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
    surface = _curved_surface(recording.positions)
    words = [*recording.notes, "", constraint.summary(names)]
    if surface and recording.positions is not None:
        words += ["", surface.summary(names), _closeness(surface, recording.positions)]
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
        from guiderail.bench.constraint_figures import constraint_figure  # slow to import
        from guiderail.bench.figures import save_figure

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


def _curved_surface(positions: Floats | None) -> Surface | None:
    """A quadric through the positions, if there is one that a constant constraint does not give."""
    if positions is None:
        return None
    positions = distinct_points(positions)
    count, size = positions.shape
    if not 2 <= size <= _CURVED_DIMENSIONS or count < 20 * size**2:
        return None
    surface = learn_surface(positions)
    if not surface.curved:
        return None
    # Some quadric passes near any wandering path. A real one also fits the parts it has not seen.
    quarters = np.array_split(positions, 4)
    odd, even = np.vstack(quarters[::2]), np.vstack(quarters[1::2])
    curved, flat = (
        sum(
            _distance(learn_surface(seen, degree=degree, rank=surface.rank), unseen, 0.5)
            for seen, unseen in ((odd, even), (even, odd))
        )
        for degree in (2, 1)
    )
    return surface if _CLOSER * curved < flat else None


def _distance(surface: Surface, positions: Floats, quantile: float) -> float:
    some = positions[:: -(-len(positions) // 20_000)]
    return float(np.quantile(np.linalg.norm(surface.drift(some), axis=1), quantile))


def _closeness(surface: Surface, positions: Floats) -> str:
    plane = learn_surface(positions, degree=1, rank=surface.rank)
    curved, flat = (_distance(each, positions, 0.95) for each in (surface, plane))
    return f"95% of them are within {curved:.2g} of it, against {flat:.2g} for the best flat fit."


def _nearest_miss(constraint: Constraint) -> str:
    slowest = constraint.spread[0]
    return (
        f"The slowest direction has {slowest:.0%} of the speed of the fastest; "
        "--rank 1 prints it, and --phases looks for constraints that come and go."
    )
