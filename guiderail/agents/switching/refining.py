"""From a network that maximises the likelihood of single steps to one that bears noise.

Under noise, least squares makes one law look different where the state moves fast and where it
stays. Here each step gets a mode in the light of its neighbours, `regress` fits laws that the noise
does not bias, and those that then agree are joined.
"""

import math
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from guiderail.agents.sequences.viterbi import best_path
from guiderail.agents.switching import descent
from guiderail.agents.switching.clipping import clipped_side
from guiderail.agents.switching.gains import Fit, regress, set_gains
from guiderail.agents.switching.laws import LawMixture
from guiderail.agents.switching.network import SwitchingDensityNetwork as Network
from guiderail.agents.switching.selection import WORTH
from guiderail.agents.switching.steps import Steps
from guiderail.agents.switching.stillness import holding, thinned

_RELABELLINGS = 2
_SWITCH, _PLAINLY = 4.0, 40.0  # log-likelihoods: a change of mode costs the first
# One law explains n steps if its error is within this, plus the second over √n, times the noise.
_ALIKE, _CHANCE = 1.3, 4.0
_WORSE = 2.0  # times its error, up to which a law may give way to one that is less biased
_HOLDS = 0.5  # steps in holds that the gate learns from, for each of the others


class Refiner:
    """Changes a network's laws, on whole demonstrations, of whose steps some are `used`, (n,)."""

    @torch.no_grad()
    def __init__(self, network: Network, steps: Steps, used: Tensor) -> None:
        self._network, self._steps, self._used = network, steps, used
        self._mixture, self._gate = LawMixture(network, steps), network.gate_of(steps)
        self._regressors, self._mask = network.regressors_of(steps), network.mask.bool()
        self._free = clipped_side(steps.actions, network.limits) == 0
        self._moving, self._switch = used & ~holding(steps), _SWITCH * steps.are_series()
        self.kept = list(range(network.design.modes))
        self._label()

    def _densities(self) -> Tensor:
        network = self._network
        return self._mixture.densities(network.weights.data, network.log_noise.data.exp())

    def _label(self) -> None:
        """A hold keeps the mode that led into it, since most laws explain its small actions."""
        joint = self._gate + self._densities()
        path = torch.from_numpy(best_path(-joint[self._moving].numpy(), self._switch)[0])
        modes = path[(self._moving.cumsum(0) - 1).clamp(min=0)]
        best, likeliest = joint.max(dim=1)
        wrong = best - joint.gather(1, modes[:, None])[:, 0] > _PLAINLY
        self._modes = likeliest.where(wrong, modes).where(self._used, -1)

    def _telling(self, rows: Tensor) -> Tensor:
        """Those outside holds, if there are any."""
        return rows & self._moving if (rows & self._moving).any() else rows

    def _errors(self, law: Tensor, rows: Tensor) -> Tensor:
        """The root mean square of each action's, in spreads, under weights as in a `Fit`, (A,)."""
        network = self._network
        weights = torch.zeros_like(network.weights[0]).masked_scatter(self._mask, law)
        means = (self._regressors[rows] @ weights.T * network.action_spread).clamp(*network.limits)
        errors = (means - self._steps.actions[rows]) / network.action_spread
        counted = (self._free[rows] | (errors != 0)).sum(dim=0).clamp(min=1)
        return (errors.square().sum(dim=0) / counted).sqrt().maximum(network.least_noise)

    @torch.no_grad()
    def fit_laws(self) -> None:
        """Where no such law made the actions, least squares predicts far better, and it stays."""
        network, before = self._network, self._network.weights.clone()
        set_gains(network, regress(network, self._steps, self._modes))
        own = self._modes[:, None] == torch.arange(len(before))
        for mode, (new, old) in enumerate(zip(network.weights, before, strict=True)):
            rows = self._telling(own[:, mode])
            now, then = (self._errors(law[self._mask], rows) for law in (new, old))
            if not rows.any() or (now / then).mean() > _WORSE:
                new[:] = old
            low, high = network.intervals[:, mode]
            low[:], high[:] = low.minimum(new), high.maximum(new)
            network.log_noise[mode] = self._errors(new[self._mask], own[:, mode]).log()
        noise = self._mixture.noise_of(network.weights, network.log_noise.exp(), own.double())
        network.log_noise[:] = noise.log()

    def _join(self) -> bool:
        """Join two modes that one law explains to within the noise, if there are such."""
        network, modes = self._network, self._modes
        self.kept, fit = modes[self._used].unique().tolist(), regress(network, self._steps, modes)
        rows = {k: self._telling(modes == k) for k in self.kept}
        own = {k: self._errors(fit.weights[k], rows[k]) for k in self.kept}
        usual = _WORSE * torch.stack(list(own.values())).quantile(0.5, dim=0)
        for small, large in self._likely_pairs(fit):
            law = regress(network, self._steps, modes.where(modes != small, large)).weights[large]
            noise = own[small].maximum(own[large]).minimum(usual)
            if all(
                (self._errors(law, rows[k]) / noise).mean()
                <= _ALIKE + _CHANCE / rows[k].sum().sqrt()
                for k in (small, large)
            ):
                modes[modes == small], network.weights[large, self._mask] = large, law.flatten()
                self._gate[:, large] = self._gate[:, [small, large]].logsumexp(dim=1)
                self._gate[:, small] = -torch.inf
                return True
        return False

    def _likely_pairs(self, fit: Fit) -> list[tuple[int, ...]]:
        """Each mode with its nearest by Wald's statistic, and with its next best law."""

        def wald(one: int, other: int) -> float:
            apart = fit.weights[one] - fit.weights[other]
            covariance = fit.covariance[one] + fit.covariance[other]
            return (apart * torch.linalg.solve(covariance, apart)).sum().item()

        def error(one: int, other: int) -> float:
            return self._errors(fit.weights[other], self._modes == one).mean().item()

        sizes = self._modes[self._used].bincount().tolist()
        pairs = {
            tuple(
                sorted((one, min(others, key=partial(distance, one))), key=lambda k: (sizes[k], k))
            )
            for one in self.kept
            if (others := [mode for mode in self.kept if mode != one])
            for distance in (wald, error)
        }
        return sorted(pairs, key=lambda pair: wald(*pair))

    @torch.no_grad()
    def refine(self, *, joining: bool) -> None:
        for _ in range(_RELABELLINGS):
            while joining and self._join():
                pass
            self.fit_laws()
            self._label()
        self.fit_laws()
        if joining:
            self.kept = self._modes[self._used].unique().tolist()

    def misfit(self) -> float:
        """The mean logarithm of its noise outside holds, and a price for each mode."""
        modes = self._modes[self._moving]
        information = (self._mask[0].sum().item() + 1) / 2 * math.log(len(modes)) / len(modes)
        return self._network.log_noise[modes].mean().item() + len(self.kept) * (information + WORTH)

    def with_gate(self, blank: Callable[[int], Network], updates: int) -> Network:
        """A new network of the modes that are kept, whose gate has had so many `updates`."""
        old, kept, network = self._network, self.kept, blank(len(self.kept))
        network.weights.data, network.log_noise.data = old.weights[kept], old.log_noise[kept]
        network.intervals[:] = old.intervals[:, kept]
        if len(kept) > 1:
            # Where the whole action is clipped, the label is only the old gate's guess.
            labels = (self._modes[:, None] == torch.tensor(kept)) & self._free.any(1, keepdim=True)
            evidence = self._densities()[:, kept] + 2 * self._switch * labels
            rows = self._used & thinned(self._steps, _HOLDS)
            descent.train_gate(network, self._steps[rows], evidence[rows], updates)
        return network


def refined(starts: list[Network], steps: Steps, used: Tensor, *, joining: bool) -> Refiner:
    """The best from any of the `starts` that ends with at most one mode more than the first has.

    A start with modes to spare often has a rare law that the first has blended with another.
    """
    refiners = [Refiner(network, steps, used) for network in starts]
    for refiner in refiners:
        refiner.refine(joining=joining)
    few = [each for each in refiners if len(each.kept) <= starts[0].design.modes + 1]
    return min(few, key=Refiner.misfit)
