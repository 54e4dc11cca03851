"""Finding the laws before there is a gate: a mixture of linear regressions, by EM.

The likelihood has many local maxima, and a gradient from a random start often stops in one. Here
each law has a closed form given its steps, so many starts can be tried in a second.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from guiderail.agents.switching.clipping import clipped_side, log_density, unclipped
from guiderail.agents.switching.network import SwitchingDensityNetwork
from guiderail.agents.switching.steps import Steps

_SEEDS, _SHORT, _LONG = 12, 8, 40  # starts for each new law, and EM rounds on all and on the best
_SWAPS = 3
_CANDIDATES, _SCREENED = 150, 100_000  # for those starts: at most, and their steps in all
_NEW_SHARE = 0.1
_CROWD = 0.15  # of an action's spread, inside the limit of a law


class Laws(NamedTuple):
    """In the network's standardised units."""

    weights: Tensor
    """(K, A, p)."""
    noise: Tensor
    """(K, A)."""
    posterior: Tensor
    """The probability that each law made each step, (n, K)."""
    log_likelihood: float


class LawMixture:
    """The regression problem that a network poses on some steps."""

    @torch.no_grad()
    def __init__(self, network: SwitchingDensityNetwork, steps: Steps) -> None:
        self._regressors = network.regressors_of(steps)
        self._actions = steps.actions / network.action_spread
        self._side = clipped_side(steps.actions, network.limits)
        self._steps, self._mask = steps, network.mask.bool()
        self._prior = network.prior_precision
        self._least, self._limits = network.least_noise, network.law_limits / network.action_spread
        actions, caps = steps.actions[:, None], network.law_limits
        crowded = ((actions - caps).abs() < _CROWD * network.action_spread).any(dim=1)
        self._telling = torch.where((self._side != 0) | crowded, 1e-3, 1.0).double()
        """How much each action says of a law's gains, (n, A)."""
        self.penalty = (self._mask.sum().item() + len(self._mask)) / 2 * math.log(len(steps))
        """The log-likelihood that one more law must add, by the Bayesian information criterion."""

    def densities(self, weights: Tensor, noise: Tensor) -> Tensor:
        """log p(u | x, i), (n, K)."""
        return log_density(self._means(weights), noise, self._actions, self._side)

    def refine(
        self, weights: Tensor, noise: Tensor, rounds: int, gate: Tensor | None = None
    ) -> Laws:
        """EM. Without a `gate`'s log-probabilities, (n, K), each law has a constant share."""
        prior = torch.zeros(len(weights)).log_softmax(dim=0) if gate is None else gate
        previous = -math.inf
        for done in range(rounds + 1):
            joint = prior + self.densities(weights, noise)
            total = joint.logsumexp(dim=1, keepdim=True)
            posterior, score = (joint - total).exp(), total.sum().item()
            if done == rounds or abs(score - previous) < 1e-5 * len(joint):
                break
            previous = score
            asked = self._asked(weights)
            newton = unclipped(asked, asked.clamp(*self._limits), noise, self._actions, self._side)
            weights, noise = self._maximise(posterior, *newton, noise)
            if gate is None:
                prior = (posterior.mean(dim=0) + 1e-9).log()
        return Laws(weights, noise, posterior, score)

    def search(self) -> Iterator[Laws]:
        """The best that it finds for one law, then for two, and so on."""
        laws = self.refine(*self._through(torch.ones(len(self._actions), 1)), _LONG)
        yield laws
        more = self._grow(laws)
        while True:
            laws, more = more, self._grow(more)
            # A law that was found early may be a blend of later ones: add one, then drop one.
            for _ in range(_SWAPS):
                fewer = self._prune(more)
                if fewer.log_likelihood <= laws.log_likelihood + self.penalty:
                    break
                laws, more = fewer, self._grow(fewer)
            yield laws

    def _grow(self, laws: Laws) -> Laws:
        errors = (self._means(laws.weights) - self._actions[:, None]) * -self._side[:, None]
        errors = torch.where(self._side[:, None] == 0, self._residuals(laws), errors.clamp(min=0))
        misfit = errors.square().sum(dim=2).amin(dim=1).clamp(max=1).sqrt() + 1e-9
        misfit *= self._telling.amax(dim=1)
        count = min(max(_SCREENED // len(misfit), _SEEDS), _CANDIDATES)
        anchors = enumerate(misfit.multinomial(count, replacement=True).tolist())
        rows = torch.stack([self._around(at, by_time=k % 2 == 1) for k, at in anchors], dim=1)
        weights, noise = self._through(rows * misfit[:, None])
        # As tight as the tightest law so far, or a law that roughly fits everything would win.
        noise = noise.minimum(laws.noise.amin(dim=0))
        shares = (laws.posterior.mean(dim=0) + 1e-9).log()
        present = (shares + self.densities(laws.weights, laws.noise)).logsumexp(1, keepdim=True)
        gains = present.logaddexp(self.densities(weights, noise) + math.log(_NEW_SHARE)).sum(dim=0)
        trials = [
            (torch.cat([laws.weights, weights[[k]]]), torch.cat([laws.noise, noise[[k]]]))
            for k in gains.topk(_SEEDS).indices.tolist()
        ]
        return self._finish([self.refine(*each, _SHORT) for each in trials])

    def _prune(self, laws: Laws) -> Laws:
        others = ~torch.eye(len(laws.weights), dtype=torch.bool)
        return self._finish([self.refine(laws.weights[k], laws.noise[k], _SHORT) for k in others])

    def _finish(self, trials: list[Laws]) -> Laws:
        best = max(trials, key=lambda laws: laws.log_likelihood)
        return self.refine(best.weights, best.noise, _LONG)

    def _around(self, anchor: int, *, by_time: bool) -> Tensor:
        """A random number of the steps most like one: in state and action, or in their time."""
        points = torch.hstack([self._regressors, self._actions])
        if by_time:
            points = self._steps.time[:, None].double()
        distances = (points - points[anchor]).norm(dim=1)
        distances[self._telling.amax(dim=1) < 1] = torch.inf
        fewest = min(len(points), 3 * int(self._mask[0].sum()))
        count = round(fewest * max(1, len(points) / 3 / fewest) ** torch.rand(()).item())
        return distances <= distances.kthvalue(count).values

    def _through(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """A law through each column of weighted steps, as if clipped actions hardly counted."""
        trust, noise = self._telling[:, None], self._least.expand(rows.shape[1], -1)
        posterior = (rows / rows.amax(dim=0)).double()
        return self._maximise(posterior, self._actions[:, None], trust, 0 * trust, noise)

    def _means(self, weights: Tensor) -> Tensor:
        return self._asked(weights).clamp(*self._limits)

    def _asked(self, weights: Tensor) -> Tensor:
        return (self._regressors @ weights.flatten(0, 1).T).unflatten(1, weights.shape[:2])

    def _residuals(self, laws: Laws) -> Tensor:
        return self._actions[:, None] - self._means(laws.weights)

    def _maximise(
        self, posterior: Tensor, targets: Tensor, trust: Tensor, scatter: Tensor, noise: Tensor
    ) -> tuple[Tensor, Tensor]:
        weights = torch.zeros(posterior.shape[1], *self._mask.shape, dtype=torch.float64)
        for action, columns in enumerate(self._mask):
            regressors = self._regressors[:, columns]
            weighted = (posterior * trust[..., action]).T[:, None] * regressors.T
            ridge = noise[:, action, None, None] ** 2 * self._prior[columns].diag()
            moments = weighted @ targets[..., action].T[..., None]
            solution = torch.linalg.solve(weighted @ regressors + ridge, moments)
            weights[:, action, columns] = solution[..., 0]
        return weights, self._noise(posterior, weights, scatter)

    def noise_of(self, weights: Tensor, noise: Tensor, posterior: Tensor) -> Tensor:
        """EM for σ alone, from `noise`."""
        asked, given = self._asked(weights), (self._actions, self._side)
        for _ in range(_SHORT):
            scatter = unclipped(asked, asked.clamp(*self._limits), noise, *given)[2]
            noise = self._noise(posterior, weights, scatter)
        return noise

    def _noise(self, posterior: Tensor, weights: Tensor, scatter: Tensor) -> Tensor:
        free = (self._side == 0)[:, None]
        squares = torch.where(free, (self._actions[:, None] - self._means(weights)) ** 2, scatter)
        share = posterior[..., None]
        variance = (share * squares).sum(dim=0) / (share * free).sum(dim=0).clamp(min=1)
        return variance.clamp(0, 1e4).sqrt().maximum(self._least)
