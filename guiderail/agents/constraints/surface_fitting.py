"""Fitting a `Surface` to points, or to velocities at points."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from guiderail.agents.constraints import polynomials, spectrum
from guiderail.agents.constraints.samples import as_samples, capped, lengths, rescaled
from guiderail.agents.constraints.surface import Surface
from guiderail.arrays import Array, Floats

_MAX_FITTED = 20_000  # samples; more are thinned evenly
_CELLS = 300  # across the data
_BENT = 1.5  # a flat direction is bent if a curved fit leaves so many times less
# A rough surface leaves no gap in the spectrum, but is still far thinner than any slab around it.
# Quadrics thin a filled box by 2.2 and a filled ball by 2.6.
_THINNER = 3.2
_OUTLIER = 5.0  # times the median residual


def learn_surface(
    positions: ArrayLike,
    velocities: ArrayLike | None = None,
    *,
    degree: int = 2,
    rank: int | None = None,
) -> Surface:
    """The surface that `positions`, (n, D), lie on, in any order.

    With `velocities`, it is fitted to ∇h(x)·y = 0 instead of h(x) = 0, so the positions may come
    from several of its level sets. `rank` is found from the data unless given.
    """
    points = as_samples("positions", positions)
    count, size = points.shape
    powers = polynomials.exponents(size, degree)
    if rank is not None and not 0 <= rank < size:
        raise ValueError(f"rank must be from 0 to {size - 1}, got {rank!r}")
    if (points == points[0]).all():
        raise ValueError("the positions are all the same: there is no motion to learn from")
    most = min(_MAX_FITTED, 10**7 // powers.size)
    # Rests are left out: they say nothing, and a majority of them would pass for a perfect fit.
    if velocities is None:
        points, motion = distinct_points(points), None
    else:
        motion = rescaled("velocities", as_samples("velocities", velocities, count))
        if motion.shape[1] != size:
            raise ValueError(f"velocities must have the positions' {size} columns")
        moving = lengths(motion) > 0
        points, motion = points[moving], capped(motion[moving])
    if len(points) < (needed := 2 * len(powers)):
        raise ValueError(
            f"too few samples: {len(points)} in motion; degree {degree} needs {needed}"
        )
    thin = slice(None, None, -(-len(points) // most))
    centre = np.median(points, axis=0)
    offsets, motion = points[thin] - centre, None if motion is None else motion[thin]
    radii = lengths(rescaled("positions", offsets))
    scale = np.median(radii[radii > 0]) * np.abs(offsets).max()

    # On a plane z = 0, every multiple of z vanishes too. So flat directions are taken out first,
    # and curvature is sought within what is left.
    fit = _Fit(offsets / scale, motion)
    axes, silent = fit.principal_axes()
    fit = _Fit(offsets / scale @ axes, None if motion is None else motion @ axes)
    flats = 0
    while flats < min(silent, size if rank is None else rank) and not fit.bends(flats, powers):
        flats += 1
    inside = powers[:, :flats].sum(axis=1) == 0
    weights, found = np.eye(len(powers))[:flats], flats
    if flats != rank and size - flats > 1:
        curved, normals = fit.silent_polynomials(
            powers, inside, None if rank is None else rank - flats
        )
        weights, found = np.vstack([weights, curved]), flats + normals
    return Surface(
        rank=found,
        curved=bool(weights[:, size:].any()),
        centre=centre,
        frame=axes.T / scale,
        powers=powers,
        weights=weights,
        offsets=-np.median(polynomials.monomials(fit.points, powers) @ weights.T, axis=0),
    )


def distinct_points(points: Floats) -> Floats:
    """The first point in each cell of a fine grid over the bulk of them."""
    points = points[:: -(-len(points) // (5 * _MAX_FITTED))]
    extent = np.ptp(np.quantile(points, [0.02, 0.98], axis=0), axis=0).max() or np.ptp(points) or 1
    cells = np.round((points - points[0]) / extent * _CELLS)
    return points[np.sort(np.unique(cells, axis=0, return_index=True)[1])]


@dataclass(frozen=True)
class _Fit:
    """Points of about unit size, and their velocities if the fit is to those."""

    points: Floats
    motion: Floats | None

    def principal_axes(self) -> tuple[Floats, int]:
        """Orthonormal columns, flattest first, and how many of them are silent."""
        errors, axes = self._solve(np.eye(self.points.shape[1], dtype=int))
        return axes / np.linalg.norm(axes, axis=0), self._count_silent(errors)

    def bends(self, axis: int, powers: Array) -> bool:
        """Whether a polynomial in the later axes explains much of this one."""
        terms = self._terms(powers)
        others = terms[:, ~powers[:, : axis + 1].any(axis=1)]
        if self.motion is None:
            others = np.column_stack([others, np.ones(len(others))])
        flat = terms[:, axis] - (np.median(terms[:, axis]) if self.motion is None else 0)
        left, keep = flat, np.ones(len(flat), bool)
        for _ in range(4):
            keep = np.abs(left) <= _OUTLIER * np.median(np.abs(left)) + 1e-9
            left = flat - others @ np.linalg.lstsq(others[keep], flat[keep])[0]
        return bool(np.median(np.abs(flat)) > _BENT * np.median(np.abs(left)) + 1e-7)

    def silent_polynomials(
        self, powers: Array, usable: Array, rank: int | None
    ) -> tuple[Floats, int]:
        """Those of the lowest degree that vanish, over all of `powers`, and their rank."""
        orders = powers.sum(axis=1)
        choices = [usable & (orders <= degree) for degree in range(1, orders.max() + 1)]
        fits = [self._solve(powers[each]) for each in choices]
        flattest, finest = fits[0][0][0], max(fits[-1][0][0], 1e-14)
        # Multiples of a solution vanish too, so a higher degree has to earn its place.
        enough = [errors[0] <= _THINNER**2 * finest for errors, _ in fits]
        best = enough.index(True, min(1, len(fits) - 1))
        chosen, (errors, solutions) = choices[best], fits[best]
        # Around a thin slab, the slab times anything is small too: only what beats it counts.
        thinner = int(np.count_nonzero(_THINNER**2 * errors < flattest))
        count = min(thinner, self._count_silent(errors) or 1)
        weights = np.zeros((count if rank is None else rank, len(powers)))
        weights[:, chosen] = solutions.T[: len(weights)]
        if rank is not None or count < 2:
            return weights, len(weights)
        strengths = np.linalg.svd(
            weights @ polynomials.gradients(self.points, powers), compute_uv=False
        )
        normals = np.count_nonzero(np.median(strengths / strengths[:, :1], axis=0) > 0.1)
        free = np.count_nonzero(powers[usable].any(axis=0))
        return weights, int(min(normals, free - 1))

    def _count_silent(self, errors: Floats) -> int:
        return spectrum.count_silent(spectrum.speeds(errors), len(self.points))

    def _terms(self, powers: Array) -> Floats:
        if self.motion is None:
            return polynomials.monomials(self.points, powers)
        return np.vecdot(polynomials.gradients(self.points, powers), self.motion[:, None])

    def _solve(self, powers: Array) -> tuple[Floats, Floats]:
        """Minimise Σh² or Σ(∇h·y)² over Σ‖∇h‖², which rules out h = 0 (Taubin, 1991).

        Returns that ratio, which is about a mean squared distance, for each solution, and the
        solutions as columns, best first. Samples that the best leaves far off are set aside.
        """
        terms, slopes = self._terms(powers), polynomials.gradients(self.points, powers)
        # A far point has the leverage to bend the fit through itself, and leaves no residual.
        extents = np.abs(self.points)
        near = (extents <= 2 * _OUTLIER * np.median(extents, axis=0) + 1e-7).all(axis=1)
        near |= near.sum() < max(len(near) / 2, 2 * len(powers))
        keep = near
        for _ in range(8):
            centred = terms - (terms[keep].mean(axis=0) if self.motion is None else 0)
            sizes, basis = np.linalg.eigh(
                np.tensordot(slopes[keep], slopes[keep], ([0, 2], [0, 2]))
            )
            whiten = basis[:, sizes > 1e-12 * sizes[-1]] / np.sqrt(sizes[sizes > 1e-12 * sizes[-1]])
            whitened = centred[keep] @ whiten
            errors, mix = np.linalg.eigh(whitened.T @ whitened)
            solutions = whiten @ mix * np.sqrt(np.count_nonzero(keep))
            residual = centred @ solutions[:, 0]
            residual = np.abs(residual - (np.median(residual) if self.motion is None else 0))
            keep = near & (residual <= _OUTLIER * np.median(residual) + 1e-7)
        return errors, solutions
