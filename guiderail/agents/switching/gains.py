"""The last fit of the gains, with intervals, once it is known which law made each step.

Least squares is biased by two things that any real demonstration has. An operator's error lasts
for many steps, and so moves the very state that it is regressed on. And the state is read with
noise. With an error eₖ = ρ·eₖ₋₁ + ηₖ and regressors φ,

    uₖ − ρ·uₖ₋₁ = w·(φₖ − ρ·φₖ₋₁) + ηₖ + noise of the last few readings

is rid of the first. Earlier readings and actions are instrumental variables against the second.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from guiderail.agents.switching.clipping import clipped_side, unclipped
from guiderail.agents.switching.equations import Equations
from guiderail.agents.switching.network import SwitchingDensityNetwork as Network
from guiderail.agents.switching.shrinkage import shrunk
from guiderail.agents.switching.steps import Steps

_ROUNDS = 8
_Z = 1.96
_EXACT = 1e-6  # of an action's spread: the least error, so that exact laws have a finite precision
_HUBER = 3.0  # standard deviations, beyond which a step counts for less
_MOST_CORRELATION = 0.95
_STEPS_PER_INSTRUMENT = 8


class Fit(NamedTuple):
    """The weights that the network's mask allows, (K, A, p), and their covariance, (K, A, p, p)."""

    weights: Tensor
    covariance: Tensor


@torch.no_grad()
def regress(network: Network, steps: Steps, modes: Tensor) -> Fit:
    """On whole demonstrations. A step whose mode is −1 only serves as an instrument."""
    regressors, actions = network.regressors_of(steps), range(network.design.action_size)
    fits = [_Regression(network, steps, regressors, modes, action).fit() for action in actions]
    return Fit(*(torch.stack(part, dim=1) for part in zip(*fits, strict=True)))


@torch.no_grad()
def set_gains(network: Network, fit: Fit) -> None:
    """The intervals are the data's alone, and the gains are shrunk within them."""
    mask = network.mask.bool()
    doubt = _Z * fit.covariance.diagonal(dim1=2, dim2=3).sqrt()
    network.intervals[:] = 0
    network.intervals[..., mask] = torch.stack([fit.weights - doubt, fit.weights + doubt]).flatten(
        2
    )
    units = network.standardise.spread.flatten() / network.action_spread[:, None]
    units = units[mask[:, network.goal_size :]].reshape(len(units), -1)
    for law, weights, covariance in zip(network.weights, *fit, strict=True):
        law[mask] = shrunk(weights, covariance, units, network.design.diagonal).flatten()


class _Regression:
    """One action on its regressors, in standardised units, with a ρ that all modes share."""

    def __init__(
        self, network: Network, steps: Steps, regressors: Tensor, modes: Tensor, action: int
    ) -> None:
        columns, spread = network.mask[action].bool(), network.action_spread[action]
        self._regressors, self._modes = regressors[:, columns], modes
        self._actions = steps.actions[:, action] / spread
        self._side = clipped_side(steps.actions, network.limits)[:, action]
        self._weights = network.weights[:, action, columns]
        self._noise = network.noise[:, action] / spread
        self._prior = network.prior_precision[columns].diag()
        self._episodes, self._limits = steps.episode, network.law_limits[:, action] / spread
        asked = (self._regressors * self._weights[modes]).sum(dim=1)
        self._free = free = (self._side == 0) & (asked == asked.clamp(*self._limits))
        self._paired = free & free.roll(1) & (modes == modes.roll(1)) & (steps.time > 0)
        own = [action] if network.design.diagonal else slice(None)
        self._instruments = _instruments(network, steps, self._regressors, own)

    def fit(self) -> tuple[Tensor, Tensor]:
        weights, correlation = self._weights, 0.0
        pairs = [self._pairs(mode) for mode in range(len(weights))]
        for _ in range(_ROUNDS):
            laws = [
                self._equations(k, weights[k], pairs[k], correlation) for k in range(len(pairs))
            ]
            weights = torch.stack([each.solve() for each in laws])
            correlation = self._correlation(weights, pairs)
        return weights, torch.stack([each.covariance() for each in laws])

    def _pairs(self, mode: int) -> tuple[Tensor, Tensor]:
        """The mode's steps that follow one of its own, and φₖ, φₖ₋₁ and uₖ₋₁ at them, as far as the
        instruments tell."""
        rows = torch.nonzero(self._paired & (self._modes == mode))[:, 0]
        regressors, instruments = self._regressors, self._instruments[rows]
        told = torch.hstack([regressors[rows], regressors[rows - 1], self._actions[rows - 1, None]])
        if 0 < _STEPS_PER_INSTRUMENT * instruments.shape[1] <= len(rows):
            told = instruments @ torch.linalg.lstsq(instruments, told, 1e-9, driver="gelsd")[0]
        return rows, told

    def _equations(
        self, mode: int, weights: Tensor, pairs: tuple[Tensor, Tensor], correlation: float
    ) -> Equations:
        (rows, told), regressors, actions = pairs, self._regressors, self._actions
        own, errors = self._modes == mode, actions - regressors @ weights
        alone = torch.nonzero(own & ~self._paired)[:, 0]
        noise = _spread(errors[own & self._free], self._noise[mode])
        asked = (regressors[alone] @ weights)[:, None, None]
        means, given = asked.clamp(*self._limits), (actions[alone, None], self._side[alone, None])
        targets, trust, _ = map(torch.flatten, unclipped(asked, means, noise[None, None], *given))
        trust = trust * _huber((targets - means.flatten()) / noise) / noise**2
        changes = errors[rows] - correlation * errors[rows - 1]
        fresh = _spread(changes, noise)
        trust = torch.cat([trust, _huber(changes / fresh) / fresh**2])

        now, before = told[:, :-1].chunk(2, dim=1)
        return Equations(
            torch.cat([regressors[alone], regressors[rows] - correlation * regressors[rows - 1]]),
            torch.cat([regressors[alone], now - correlation * before]),
            torch.cat([targets, actions[rows] - correlation * actions[rows - 1]]),
            trust,
            self._episodes[torch.cat([alone, rows])],
            self._prior,
        )

    def _correlation(self, weights: Tensor, pairs: list[tuple[Tensor, Tensor]]) -> float:
        """ρ, by regressing each error on the last, with the same instruments."""
        together = apart = torch.tensor(1e-30)
        for law, (rows, told) in zip(weights, pairs, strict=True):
            now, before = (self._actions[k] - self._regressors[k] @ law for k in (rows, rows - 1))
            expected = told[:, -1] - told[:, len(law) : -1] @ law
            together, apart = together + expected @ now, apart + expected @ before
        return (together / apart).clamp(0, _MOST_CORRELATION).item()


def _instruments(
    network: Network, steps: Steps, regressors: Tensor, own: list[int] | slice
) -> Tensor:
    """Past actions, and readings from before those of the last two steps' laws, (n, any).

    There are none for states that are scattered, and no series.
    """
    if not steps.are_series():
        return regressors[:, :0]
    first, goal = 2 + ("D" in network.design.law), network.goal_size

    def earlier(values: Tensor, lag: int) -> Tensor:
        return values[torch.arange(len(steps)) - steps.time.clamp(max=lag)]

    actions = (steps.actions / network.action_spread)[:, own]
    return torch.hstack(
        [
            regressors[:, :goal],
            *(earlier(regressors[:, goal:], first + more) for more in (0, 1)),
            *(earlier(actions, lag) * (steps.time >= lag)[:, None] for lag in range(1, first + 2)),
        ]
    )


def _spread(errors: Tensor, otherwise: Tensor) -> Tensor:
    """A standard deviation that outliers leave alone."""
    if len(errors) < _STEPS_PER_INSTRUMENT:
        return otherwise
    return (errors.abs().median() / 0.6745).clamp(min=_EXACT)


def _huber(deviations: Tensor) -> Tensor:
    return (_HUBER / deviations.abs()).clamp(max=1)
