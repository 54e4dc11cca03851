"""From what a liquid did to what it is, with a few runs of a simulator that is only nearly right.

Bayesian optimisation searches among liquids without a yield stress, and then among gels. A Gaussian
process fills in between its runs, which gives the chance of every liquid, and so the intervals. The
last runs are drawn by those chances, which sharpens them where it matters.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

from guiderail.agents.liquids.search import minimise
from guiderail.arrays import Floats
from guiderail.envs.liquid import Liquid
from guiderail.envs.liquid.properties import RANGES, UNITS

SIMULATIONS, FEWEST_SIMULATIONS, MOST_SIMULATIONS = 30, 8, 300
THINNEST = 0.075
"""Pa·s. Below this the solver's own viscosity hides the liquid's."""
WEAKEST_GEL = 5.0
"""Pa. A lower yield stress is taken for none."""

_ASSUMED = {"density": 1100.0, "cohesion": 0.05}  # they hardly show, so take the middle
_VISCOSITIES = (0.055, RANGES["viscosity"][1])
# By the number of unknowns: the optimiser's share of the simulations, and points along each axis.
_SHARES, _GRIDS = {1: 0.23, 2: 0.45}, {1: 600, 2: 100}


class Estimate(NamedTuple):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Calibration:
    viscosity: Estimate
    yield_stress: Estimate
    density: Estimate
    """Assumed, so its interval is the whole range; so is that of `cohesion`."""
    cohesion: Estimate
    misfit: float
    """The root mean square of the best fit's errors, in standard deviations: about one if the
    model holds. The intervals are widened by any more."""
    simulations: int

    @property
    def liquid(self) -> Liquid:
        return Liquid(**{name: getattr(self, name).value for name in RANGES})

    def __str__(self) -> str:
        lines = []
        for name, unit in UNITS.items():
            value, low, high = getattr(self, name)
            said = f"{value:.3g} {unit} (95%: {low:.3g} to {high:.3g})"
            if name in _ASSUMED:
                said = f"not measured; taken as {value:g} {unit}"
            elif name == "viscosity" and low < THINNEST:
                said = f"at most {high:.2g} {unit}; thinner liquids cannot be told apart"
            elif not value:
                said = f"none (95%: below {high:.3g} {unit})"
            lines.append(f"{name.replace('_', ' ') + ':':14}{said}")
        return "\n".join(
            [*lines, f"From {self.simulations} simulations; misfit {self.misfit:.1f}."]
        )


def infer(
    simulate: Callable[[Liquid], Floats],
    observed: Floats,
    covariance: Floats,
    simulations: int = SIMULATIONS,
    seed: int = 0,
) -> Calibration:
    """`simulate` gives features like the `observed`, with errors of this `covariance`."""
    if not FEWEST_SIMULATIONS <= simulations <= MOST_SIMULATIONS:
        raise ValueError(
            f"simulations must be from {FEWEST_SIMULATIONS} to {MOST_SIMULATIONS}, "
            f"got {simulations}"
        )
    whitening = np.linalg.inv(np.linalg.cholesky(covariance))

    def errors(point: Floats) -> Floats:
        viscosity, yield_stress = _properties(point[None])[0]
        liquid = Liquid(viscosity=viscosity, yield_stress=yield_stress, **_ASSUMED)
        return whitening @ (simulate(liquid) - observed)

    families = [_Family(errors, dimensions) for dimensions in _SHARES]
    for family in families:
        evaluations = round(_SHARES[family.dimensions] * simulations)
        minimise(family.simulate, family.dimensions, evaluations, seed)
        family.fill_in()
    rng = np.random.default_rng(seed)
    for _ in range(simulations - sum(len(family.tried) for family in families)):
        weights, _ = _posterior(families)
        family = families[int(rng.random() < weights[1].sum())]
        chances = weights[family.dimensions - 1]
        family.simulate(rng.choice(family.grid, p=chances / chances.sum()))
        family.fill_in()

    weights, misfit = _posterior(families)
    likelier = int(weights[1].sum() > weights[0].sum())
    [value] = _properties(np.average(families[likelier].grid, 0, weights[likelier])[None])
    low, high = np.quantile(
        np.concatenate([family.properties for family in families]),
        (0.025, 0.975),
        axis=0,
        weights=np.concatenate(weights),
        method="inverted_cdf",
    )
    low, high = np.minimum(low, value).tolist(), np.maximum(high, value).tolist()
    thinnest = low[0] if low[0] >= THINNEST else RANGES["viscosity"][0]
    return Calibration(
        viscosity=Estimate(float(value[0]), thinnest, max(high[0], THINNEST)),
        yield_stress=Estimate(float(value[1]), low[1], max(high[1], WEAKEST_GEL)),
        **{name: Estimate(assumed, *RANGES[name]) for name, assumed in _ASSUMED.items()},
        misfit=misfit,
        simulations=simulations,
    )


class _Family:
    """Liquids with one unknown, or gels with two, on a grid that is even under the prior."""

    def __init__(self, errors: Callable[[Floats], Floats], dimensions: int) -> None:
        self._errors, self.dimensions = errors, dimensions
        side = np.linspace(0, 1, _GRIDS[dimensions])
        self.grid = np.stack(np.meshgrid(*[side] * dimensions), axis=-1).reshape(-1, dimensions)
        self.properties = _properties(self.grid)
        self.tried: list[tuple[Floats, Floats]] = []

    def simulate(self, point: Floats) -> float:
        """Note a liquid's errors, and return their size as a loss."""
        self.tried.append((point, self._errors(point)))
        return float(np.log1p(np.mean(self.tried[-1][1] ** 2)))

    def fill_in(self) -> None:
        """Foretell the errors over the grid, with their standard deviations: each (n, features)."""
        smooth = Matern([0.5] * self.dimensions, (0.2, 5.0), nu=2.5)
        kernel = ConstantKernel() * smooth + WhiteKernel(1e-3, (1e-5, 0.1))
        process = GaussianProcessRegressor(kernel, normalize_y=True)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            process.fit(*zip(*self.tried, strict=True))
        foretold = process.predict(self.grid, return_std=True)
        self.errors, self.doubts = (each.reshape(len(self.grid), -1) for each in foretold)


def _posterior(families: list[_Family]) -> tuple[list[Floats], float]:
    """The chance of each point of each grid, with the families alike likely; and the misfit."""
    misfit = min(np.sqrt(np.mean(family.errors**2, axis=1)).min() for family in families)
    logs = []
    for family in families:
        variances = max(misfit, 1.0) ** 2 + family.doubts**2
        surprise = np.sum(family.errors**2 / variances + np.log(variances), axis=1)
        logs.append(-surprise / 2 - np.log(len(surprise)))
    return np.split(softmax(np.concatenate(logs)), [len(logs[0])]), float(misfit)


def _properties(points: Floats) -> Floats:
    """The viscosity and the yield stress, (n, 2), of points in the unit box, (n, 1 or 2)."""
    viscosity = np.exp(np.interp(points[:, 0], (0, 1), np.log(_VISCOSITIES))).clip(*_VISCOSITIES)
    strength = np.interp(points[:, -1], (0, 1), (WEAKEST_GEL, RANGES["yield_stress"][1]))
    return np.column_stack([viscosity, strength * (points.shape[1] == 2)])
