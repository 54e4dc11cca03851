"""A constant constraint A·y = 0, as `learn_constraint` returns it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from guiderail.arrays import Floats, Mask


def null_space_projection(rows: Floats) -> Floats:
    """N = I − A⁺A: keeps the part of a velocity that the constraint allows."""
    return np.eye(rows.shape[-1]) - np.linalg.pinv(rows) @ rows


@dataclass(frozen=True, kw_only=True, eq=False)
class Constraint:
    rows: Floats
    """A, (rank, Q), orthonormal. Any mix of them is as good: compare `projection`s."""
    untested: Floats
    """(k, Q): directions with no motion that were never commanded. Empty without commands."""
    uncertainty_deg: float
    """About 95% of fits to such data lie within this angle of the truth. 90 if it is undecided."""
    spread: Floats
    """RMS speed along each principal direction, (Q,), slowest first, relative to the fastest."""
    inliers: Mask
    """The samples that it was fitted to, (n,)."""
    commands_known: bool

    @property
    def rank(self) -> int:
        return len(self.rows)

    @cached_property
    def projection(self) -> Floats:
        """N, (Q, Q)."""
        return np.eye(self.rows.shape[1]) - self.rows.T @ self.rows

    def summary(self, names: Sequence[str] | None = None) -> str:
        """The constraint in plain words. `names` are those of the Q coordinates."""
        size = self.rows.shape[1]
        names = names or [f"y{i}" for i in range(1, size + 1)]
        verb = "is blocked" if self.commands_known else "is absent"
        lines = []
        if self.rank:
            shape = {1: ", so it keeps to a line", 2: ", so it keeps to a plane"}
            lines.append(
                f"Motion {verb} in {self.rank} of {size} directions"
                f"{shape.get(size - self.rank, '')} (rank {self.rank}):"
            )
            lines += [f"  {linear_form(row, names)} = 0" for row in _readable(self.rows)]
            lines.append(
                f"The direction{'s are' if self.rank > 1 else ' is'} known to within "
                f"{self.uncertainty_deg:.2g}° (95%)."
                if self.uncertainty_deg < 90
                else "The data do not single out these directions: others fit as well."
            )
        else:
            lines.append(
                "No direction is known to be blocked (rank 0)."
                if len(self.untested)
                else f"No constant constraint (rank 0): there is motion in all {size} directions."
            )
        if len(self.untested):
            lines.append("Never commanded, so possibly free:")
            lines += [f"  {linear_form(row, names)}" for row in _readable(self.untested)]
        if not self.inliers.all():
            aside = np.count_nonzero(~self.inliers)
            lines.append(
                f"{aside:,} of {len(self.inliers):,} samples were set aside as outliers or rest."
            )
        if self.rank and not self.commands_known:
            lines.append(
                "Motion alone cannot tell a blocked direction from one that was never tried."
            )
        return "\n".join(lines)

    def __str__(self) -> str:
        return self.summary()


def linear_form(coefficients: Floats, names: Sequence[str]) -> str:
    """Such as "0.600·x − 0.800·z". Terms that would print as zero are left out."""
    terms = [
        f"{'−' if value < 0 else '+'} {abs(value):.3f}·{name}"
        for value, name in zip(coefficients, names, strict=True)
        if abs(value) >= 0.0005
    ]
    return " ".join(terms).removeprefix("+ ") or "0"


def _readable(rows: Floats) -> Floats:
    """Unit rows with the same span, each as near to one coordinate axis as the span allows."""
    remaining, readable = rows.T @ rows, []
    for _ in rows:
        nearest = remaining[np.diag(remaining).argmax()]
        readable.append(nearest / np.linalg.norm(nearest))
        remaining = remaining - np.outer(readable[-1], readable[-1])
    return np.array(readable)
