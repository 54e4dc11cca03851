"""A curved constraint: the level set h(x) = 0 of polynomials, whose gradients are A(x)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from guiderail.agents.constraints import polynomials
from guiderail.agents.constraints.constraint import linear_form, null_space_projection
from guiderail.arrays import Array, Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Surface:
    """h(x) = weights·φ(u) + offsets = 0, with monomials φ of u = frame·(x − centre).

    Methods take points shaped (..., D).
    """

    rank: int
    """The number of constraints: 1 for a surface in space, 2 for a curve, 0 if none was found."""
    curved: bool
    centre: Floats
    frame: Floats
    powers: Array
    weights: Floats
    offsets: Floats

    def rows(self, points: ArrayLike) -> Floats:
        """A(x), (..., rank, D): orthonormal normals of the level set through each point."""
        return self._linearised(points)[0]

    def projection(self, points: ArrayLike) -> Floats:
        """N(x), (..., D, D)."""
        return null_space_projection(self.rows(points))

    def drift(self, points: ArrayLike) -> Floats:
        """How far each point is off the surface along each of its `rows`, to first order."""
        return self._linearised(points)[1]

    def project(self, points: ArrayLike, steps: int = 30) -> Floats:
        """Nearby points on the surface, by Newton's method."""
        points = np.array(points, float)
        longest = 1 / np.linalg.norm(self.frame[0])  # the data's size; h is flat near a centre
        for _ in range(steps):
            rows, drift = self._linearised(points)
            points -= np.vecdot(rows.mT, drift.clip(-longest, longest)[..., None, :])
        return points

    def _linearised(self, points: ArrayLike) -> tuple[Floats, Floats]:
        local = (np.asarray(points, float) - self.centre) @ self.frame.T
        values = polynomials.monomials(local, self.powers) @ self.weights.T + self.offsets
        slopes = self.weights @ polynomials.gradients(local, self.powers) @ self.frame
        # A curve may need more equations than it has normals, so keep the `rank` strongest.
        mix, strength, rows = np.linalg.svd(slopes, full_matrices=False)
        drift = np.vecdot(mix.mT, values[..., None, :]) / strength.clip(
            min=np.finfo(float).tiny ** 0.5
        )
        return rows[..., : self.rank, :], drift[..., : self.rank]

    def summary(self, names: Sequence[str] | None = None) -> str:
        """The surface in plain words. `names` are those of the D coordinates."""
        size = len(self.centre)
        names = names or [f"x{i}" for i in range(1, size + 1)]
        if not self.rank:
            return "No surface (rank 0): the positions fill all directions."
        kinds = ("line", "curve") if size - self.rank == 1 else ("flat surface", "curved surface")
        lines = [f"The positions lie on a {kinds[self.curved]} (rank {self.rank}):"]
        return "\n".join(
            lines + [f"  {self._equation(i, names)}" for i in range(len(self.weights))]
        )

    def _equation(self, index: int, names: Sequence[str]) -> str:
        weights, orders = self.weights[index], self.powers.sum(axis=1)
        if weights[orders > 2].any():
            return f"a polynomial equation of degree {orders[weights != 0].max()}"
        # In the user's coordinates, h = dᵀ·H·d / 2 + g·d + offset, with d = x − centre.
        size = len(self.centre)
        probes = np.vstack([np.zeros(size), self.frame.T])
        slope, *moved = weights @ polynomials.gradients(probes, self.powers) @ self.frame
        offset, hessian = self.offsets[index], np.array(moved) - slope
        if not weights[orders == 2].any():
            normal = slope / np.linalg.norm(slope)
            normal *= (sign := np.sign(normal[np.abs(normal).argmax()]))
            level = normal @ self.centre - sign * offset / np.linalg.norm(slope)
            return f"{linear_form(normal, names)} = {level:z.4g}"

        curvatures = np.linalg.eigvalsh(hessian)
        curvatures = curvatures[np.abs(curvatures) > 1e-6 * np.abs(curvatures).max()]
        flats = np.count_nonzero(~self.weights[:, orders > 1].any(axis=1))
        if len(curvatures) == size - flats and np.ptp(curvatures) < 0.05 * abs(curvatures.mean()):
            middle = -np.linalg.pinv(hessian, rcond=1e-6) @ slope
            radius = np.sqrt(-2 * (offset + slope @ middle / 2) / curvatures.mean())
            digits = max(0, 3 - int(np.floor(np.log10(radius))))
            where = ", ".join(f"{value:z.{digits}f}" for value in self.centre + middle)
            shape = "circle" if len(curvatures) == 2 else "sphere"
            return f"a {shape} of radius {radius:.4g} about ({where})"
        upper = np.triu_indices(size)
        squares = hessian[upper] / np.where(upper[0] == upper[1], 2, 1)
        # Measured from a point of the surface, so that three decimals are enough.
        origin = self.project(self.centre)
        terms = np.array([*squares, *(slope + hessian @ (origin - self.centre))])
        products = [
            f"{names[i]}²" if i == j else f"{names[i]}·{names[j]}"
            for i, j in np.transpose(upper).tolist()
        ]
        form = linear_form(terms / squares[np.abs(squares).argmax()], [*products, *names])
        return f"{form} = 0,\n  measured from ({', '.join(f'{value:z.4g}' for value in origin)})"

    def __str__(self) -> str:
        return self.summary()
