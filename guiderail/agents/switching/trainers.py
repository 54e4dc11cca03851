"""The two ways to train a network of a given size: from laws found first, or from random starts."""

import math
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial

import torch
from torch import Tensor

from guiderail.agents.switching import descent
from guiderail.agents.switching.laws import LawMixture, Laws
from guiderail.agents.switching.network import SwitchingDensityNetwork as Network
from guiderail.agents.switching.steps import Steps

_SEARCHED = 20_000  # steps on which laws are searched for; the last fit uses all
_RESTARTS = 3

Trainer = Callable[[Steps, int], Network]
"""Trains a network of some size on the given steps, for so many updates."""


def from_found_laws(
    blank: Callable[[int], Network], steps: Steps, *, choosing: bool
) -> Iterator[Trainer]:
    """A trainer for each number of modes."""
    for laws in search(blank(1), steps, _SEARCHED, choosing=choosing):
        yield partial(_gate_for, blank(len(laws.weights)), laws.weights, laws.noise)


def search(network: Network, steps: Steps, most: int, *, choosing: bool) -> Iterator[Laws]:
    """Ever more laws, on at `most` so many steps. In `choosing`, until one adds too little."""
    searched = steps[torch.randperm(len(steps))[:most]] if len(steps) > most else steps
    mixture, best = LawMixture(network, searched), -math.inf
    for laws in mixture.search():
        if choosing and laws.log_likelihood < best + mixture.penalty:
            return
        best = laws.log_likelihood
        yield laws


def _gate_for(
    blank: Network, weights: Tensor, noise: Tensor, steps: Steps, updates: int
) -> Network:
    network = deepcopy(blank)
    network.weights.data, network.log_noise.data = weights.clone(), noise.log()
    if len(weights) > 1:
        densities = LawMixture(network, steps).densities(weights, noise)
        descent.train_gate(network, steps, densities, updates)
    refit_under_gate(network, steps)
    return network


def from_random_starts(
    blank: Callable[[int], Network],
    modes: int,
    train: Callable[[Network, Steps, int], None],
    steps: Steps,
    updates: int,
) -> Network:
    networks = [blank(modes) for _ in range(_RESTARTS if modes > 1 else 1)]
    for network in networks:
        train(network, steps, updates)
        if train is descent.train_exactly:
            refit_under_gate(network, steps)
    return min(networks, key=lambda network: action_errors(network, steps).mean().item())


@torch.no_grad()
def refit_under_gate(network: Network, steps: Steps, gate: Tensor | None = None) -> None:
    """The laws that maximise the exact likelihood under a gate, by default the network's own."""
    if gate is None:
        gate = network.gate_of(steps)
    noise = network.noise / network.action_spread
    laws = LawMixture(network, steps).refine(network.weights * network.mask, noise, 20, gate)
    network.weights[:], network.log_noise[:] = laws.weights, laws.noise.log()


@torch.no_grad()
def action_errors(network: Network, steps: Steps) -> Tensor:
    """How far the controller's action is from each step's, in spreads, (n,)."""
    actions = torch.cat([network.decide(*chunk.inputs)[0] for chunk in steps.chunks()])
    return ((actions - steps.actions) / network.action_spread).abs().mean(dim=1)
