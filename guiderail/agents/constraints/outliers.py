"""Finding the samples that a least-squares fit must not see."""

import numpy as np
from scipy.ndimage import median_filter

from guiderail.agents.constraints.samples import lengths
from guiderail.agents.constraints.spectrum import count_silent, speeds
from guiderail.arrays import Floats, Mask

_CUT = 3.5 / 0.6745  # 3.5 standard deviations of Gaussian noise, in median absolute residuals
_EXACT = 1e-6  # residuals below this share of a typical sample are rounding
_SEARCH_SAMPLES = 20_000  # the weakest direction is sought among at most so many
_OVERSIZE = 4.0  # times the typical length
_REST = 0.1  # share of the usual moving speed


def tame(samples: Floats) -> Mask:
    """Shorten long samples and zero the outliers, in place. Returns the inliers.

    No sample then outweighs a typical one, and slow ones, which are mostly noise, weigh little.
    """
    length = lengths(samples)
    moving = length > 0
    # Where a recording mostly rests, its jitter is the majority and the motion looks like outliers.
    fast = length > _REST * np.quantile(median_filter(length, 9), 0.9)
    mostly_moving = fast.sum() > 0.75 * moving.sum() or fast.sum() < 5 * samples.shape[1]
    for among in [moving] if mostly_moving else [moving, fast]:
        typical = np.median(length[among])
        factor = among / np.maximum(length, 1.5 * typical)
        inliers = _agreeing(samples, factor, among, oversize=length > _OVERSIZE * typical)
        if mostly_moving or _has_silence(samples, factor * inliers):
            break
    samples *= (factor * inliers)[:, None]
    return inliers


def _agreeing(samples: Floats, factor: Floats, among: Mask, oversize: Mask) -> Mask:
    """Those `among` the samples that obey what most obey. `factor` scales each to at most 1."""
    count, size = np.count_nonzero(among), samples.shape[1]
    if count < 3 * size:  # a handful of samples can always be made to agree
        return among
    # Large outliers that all point one way would otherwise make that the strongest direction.
    chosen = np.flatnonzero(among & ~oversize)[:: -(-count // _SEARCH_SAMPLES)]
    weakest = _weakest_direction(samples[chosen] * factor[chosen, None])

    def breaking(direction: Floats) -> Mask:
        residual = np.abs(samples @ direction) * factor
        return residual > max(_CUT * float(np.median(residual[among])), _EXACT)

    # An outlier breaks every constraint, so the weakest direction exposes most. Those that it
    # misses show along the other silent directions. But so does a stroke in a free direction that
    # is seldom used; it differs in being of ordinary length, and obeying the weakest direction.
    suspect = breaking(weakest) | oversize
    inliers = among & ~suspect
    for _ in range(3):
        if not suspect.any():
            break
        eigenvalues, axes = np.linalg.eigh(_scatter(samples, factor * inliers))
        inliers = among.copy()
        for axis in axes.T[: max(1, np.count_nonzero(eigenvalues < 0.25 * eigenvalues.mean()))]:
            broken = breaking(axis)
            if np.count_nonzero(broken & suspect) > 0.4 * np.count_nonzero(broken):
                inliers &= ~broken
    return inliers if np.count_nonzero(inliers) > count / 2 else among


def _weakest_direction(samples: Floats) -> Floats:
    """The unit a that minimises Σ|a·y|: dual principal component pursuit, by reweighting."""
    weights = np.ones(len(samples))
    for _ in range(40):
        direction = np.linalg.eigh((samples.T * weights) @ samples).eigenvectors[:, 0]
        residual = np.abs(samples @ direction)
        weights = 1 / np.maximum(residual, max(0.5 * np.median(residual), 1e-3 * _EXACT))
    return direction


def _scatter(samples: Floats, factor: Floats) -> Floats:
    """YYᵀ of the scaled samples, a piece at a time so that they are never copied whole."""
    scatter = np.zeros((samples.shape[1],) * 2)
    for start in range(0, len(samples), _SEARCH_SAMPLES):
        piece = slice(start, start + _SEARCH_SAMPLES)
        scaled = samples[piece] * factor[piece, None]
        scatter += scaled.T @ scaled
    return scatter


def _has_silence(samples: Floats, factor: Floats) -> bool:
    spread = speeds(np.linalg.eigvalsh(_scatter(samples, factor)))
    return count_silent(spread, int(np.count_nonzero(factor))) > 0
