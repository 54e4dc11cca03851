"""The probability that a blade is in the tougher medium, by logistic regression on torques."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from guiderail.arrays import Array, Floats, Mask

_BLENDS, _BINS, _FOLDS = 4000, 10, 5


@dataclass(frozen=True, kw_only=True)
class Assessment:
    accuracy: float
    brier: float
    """The mean squared error of the probability."""
    calibration_error: float
    """The mean gap between belief and frequency, over ten bins of belief."""
    reliability: Floats
    """For each bin that is met: the mean belief, the frequency, and the count."""

    def __str__(self) -> str:
        return (
            f"accuracy {self.accuracy:.1%}, Brier score {self.brier:.3f}, calibration error "
            f"{self.calibration_error:.3f}"
        )


def assess(probabilities: Floats, labels: Mask) -> Assessment:
    bins = np.minimum((probabilities * _BINS).astype(int), _BINS - 1)
    reliability = np.array(
        [
            (probabilities[bins == k].mean(), labels[bins == k].mean(), np.sum(bins == k))
            for k in np.unique(bins)
        ]
    )
    believed, frequency, counts = reliability.T
    return Assessment(
        accuracy=float(np.mean((probabilities > 0.5) == labels)),
        brier=float(np.mean((probabilities - labels) ** 2)),
        calibration_error=float(np.average(np.abs(believed - frequency), weights=counts)),
        reliability=reliability,
    )


@dataclass(frozen=True)
class MediumClassifier:
    """The same force gives other torques as the blade turns, so it reads each torque times one, and
    times the heading's cosine and sine."""

    weights: Floats
    """For those 3·joints features, and then the intercept."""

    @classmethod
    def fit(
        cls, torques: ArrayLike, headings: ArrayLike, in_peel: ArrayLike, seed: int = 0
    ) -> Self:
        """From readings, (n, joints) and (n,), that were wholly in one medium or the other.

        An edge on the boundary is partly in each, and feels that blend of the two. So it learns
        from blends, which count as peel past one half. The readings alone are far apart, and would
        leave it certain of a boundary that they never showed.
        """
        features = _features(torques, headings)
        labels, rng = _labels(in_peel, len(features)), np.random.default_rng(seed)
        pulp, peel = (rng.choice(features[labels == each], _BLENDS) for each in (False, True))
        share = rng.random(_BLENDS)
        scale = features.std(axis=0) + 1e-12
        blends = (pulp + share[:, None] * (peel - pulp)) / scale
        model = LogisticRegression(max_iter=1000).fit(blends, share > 0.5)
        return cls(np.r_[model.coef_[0] / scale, model.intercept_])

    @classmethod
    def held_out(
        cls, torques: ArrayLike, headings: ArrayLike, in_peel: ArrayLike, cuts: ArrayLike
    ) -> Assessment:
        """Cross-validated by `cuts`, which names each reading's cut: neighbours are alike."""
        torques, headings = np.asarray(torques), np.asarray(headings)
        labels, believed = _labels(in_peel, len(torques)), np.zeros(len(torques))
        for train, test in GroupKFold(_FOLDS).split(torques, groups=cuts):
            fitted = cls.fit(torques[train], headings[train], labels[train])
            believed[test] = fitted.probability(torques[test], headings[test])
        return assess(believed, labels)

    def probability(self, torques: ArrayLike, headings: ArrayLike) -> Floats:
        return expit(_features(torques, headings) @ self.weights[:-1] + self.weights[-1])


def _features(torques: ArrayLike, headings: ArrayLike) -> Floats:
    joints, angles = np.asarray(torques, float), np.asarray(headings, float)
    if joints.ndim != 2 or angles.shape != joints.shape[:1]:
        raise ValueError(
            f"torques must be (n, joints) and headings (n,), got {joints.shape} and {angles.shape}"
        )
    if not (np.isfinite(joints).all() and np.isfinite(angles).all()):
        raise ValueError("torques and headings must be finite")
    return np.hstack([joints, joints * np.cos(angles)[:, None], joints * np.sin(angles)[:, None]])


def _labels(in_peel: ArrayLike, count: int) -> Array:
    labels = np.asarray(in_peel)
    if labels.shape != (count,) or set(labels.tolist()) != {False, True}:
        raise ValueError(f"in_peel must be {count} booleans, with some of each")
    return labels.astype(bool)
