"""From demonstrations to a trained network, with the number of modes if that is not given."""

import math
from functools import partial
from itertools import count, islice
from typing import Any

import torch
from numpy.typing import ArrayLike
from pydantic import ValidationError
from torch import Tensor

from guiderail.agents.nn.torch_settings import seeded
from guiderail.agents.switching import descent
from guiderail.agents.switching.clipping import action_limits, clipped_side
from guiderail.agents.switching.laws import LawMixture
from guiderail.agents.switching.network import MAX_MODES, Design
from guiderail.agents.switching.network import SwitchingDensityNetwork as Network
from guiderail.agents.switching.refining import Refiner, refined
from guiderail.agents.switching.selection import choose
from guiderail.agents.switching.steps import Episodes, Steps, as_steps
from guiderail.agents.switching.stillness import hesitations, thinned, with_final_rest
from guiderail.agents.switching.summary import summarise
from guiderail.agents.switching.trainers import (
    from_found_laws,
    from_random_starts,
    refit_under_gate,
    search,
)
from guiderail.choices import check_choice

TRAININGS = ("likelihood", "gumbel")
MAX_REGRESSORS = 500
_SAMPLED = 2_000  # steps that `find_laws` searches; its laws have only two weights a joint
_STEPS_PER_WEIGHT = 2
_HOLDS = 0.05  # the share of the searched steps in which the state stays put


def learn_switching(
    states: Episodes,
    actions: Episodes,
    observations: Episodes | None = None,
    *,
    context: Episodes | None = None,
    modes: int | None = None,
    law: str = "P",
    period: float | None = None,
    window: int = 10,
    diagonal: bool = False,
    goal_degree: int = 2,
    limits: tuple[ArrayLike, ArrayLike] | None = None,
    training: str = "likelihood",
    updates: int = 4000,
    seed: int = 0,
) -> Network:
    """Learn which control laws made the `actions`, and when each applies.

    Each of the first four arguments is a list with one array per demonstration and one row per
    step. The laws act on `states`. The gate reads `observations`, by default the states, and goals
    are a function of `context`, by default constant. Both may be vectors or images.

    `law` is "P", "PI", "PD" or "PID"; all but "P" need the `period` between steps. The integral
    sums over `window` steps. Under `diagonal`, action j depends on state j alone. `limits` are the
    (low, high) to which actions were clipped, by default found from where they dwell.
    """
    check_choice("training", training, TRAININGS)
    if updates < 1:
        raise ValueError(f"updates must be at least 1, got {updates}")
    if period is None and law in ("PI", "PD", "PID"):
        raise ValueError(f"a {law} law needs the period, in seconds, between steps")
    options = {"law": law, "window": window, "diagonal": diagonal, "goal_degree": goal_degree}
    options |= {"modes": 1 if modes is None else modes, "period": 1 if period is None else period}
    options |= {"gate_reads_states": observations is None}
    steps, design = _checked((states, actions, observations, context), options)
    bounds, whole = action_limits(steps, limits), with_final_rest(steps)
    used = ~hesitations(whole, clipped_side(whole.actions, bounds).any(dim=1))
    blank = partial(_blank, design, whole, bounds)
    steps = whole if training == "gumbel" else whole[used & thinned(whole, _HOLDS)]
    with seeded(seed):
        most = _most_modes(blank(1), len(steps), design.modes)
        found = training == "likelihood" and len(design.context_shape) == 1
        if found:
            trainers = from_found_laws(blank, steps, choosing=modes is None)
        else:
            train = descent.train_gumbel if training == "gumbel" else descent.train_exactly
            trainers = (partial(from_random_starts, blank, size, train) for size in count(1))
        brief = updates // 6 + 1
        if modes is None:
            chosen = choose(islice(trainers, most), steps, brief)
        else:
            chosen = [next(islice(trainers, modes - 1, None))]
        if found:
            series = whole.are_series()  # scattered samples have no holds to be misled by
            starts = [trainer(steps, brief) for trainer in chosen[: None if series else 1]]
            network = refined(starts, whole, used, joining=modes is None).with_gate(blank, updates)
        else:
            network = chosen[0](steps, updates)
            if training == "likelihood":
                Refiner(network, whole, used).fit_laws()
        summarise(network, whole)
    return network


def find_laws(
    states: Episodes,
    actions: Episodes,
    *,
    limits: tuple[ArrayLike, ArrayLike] | None = None,
    seed: int = 0,
) -> Network:
    """Diagonal P laws alone, for a gate of the caller's. The network's own is left untrained.

    Their number is the Bayesian information criterion's.
    """
    options = {"modes": 1, "diagonal": True}
    steps, design = _checked((states, actions, None, None), options)
    blank = partial(_blank, design, steps, action_limits(steps, limits))
    with seeded(seed), torch.no_grad():
        most = _most_modes(blank(1), len(steps), 1)
        *_, laws = islice(search(blank(1), steps, _SAMPLED, choosing=True), most)
        network = blank(len(laws.weights))
        laws = LawMixture(network, steps).refine(laws.weights, laws.noise, 20)
        network.weights[:], network.log_noise[:] = laws.weights, laws.noise.log()
        network.typical_states[:] = steps.states[:, -1].mean(dim=0)
        network.typical_features[:] = 1
    return network


def refit_laws(network: Network, states: Episodes, actions: Episodes, gate: Tensor) -> None:
    """Improve the laws of `find_laws`, under a gate's log-probabilities for all steps, (n, K)."""
    refit_under_gate(network, as_steps(states, actions, None, None, 0), gate)


def _blank(design: Design, steps: Steps, limits: Tensor, modes: int) -> Network:
    network = Network(design.model_copy(update={"modes": modes}))
    network.adapt(steps, limits)
    return network


def _checked(episodes: tuple[Any, Any, Any, Any], options: dict[str, Any]) -> tuple[Steps, Design]:
    try:
        design = Design(state_size=0, action_size=0, observation_shape=(0,), **options)
    except ValidationError as error:
        first = error.errors()[0]
        wanted = first["msg"].removeprefix("Input ")
        raise ValueError(f"{first['loc'][0]} {wanted}, got {first['input']!r}") from None
    steps = as_steps(*episodes, design.memory)
    states, actions, context = (
        steps.states.shape[2],
        steps.actions.shape[1],
        steps.context.shape[1:],
    )
    if design.diagonal and states != actions:
        raise ValueError(
            f"diagonal gains need as many states as actions, not {states} and {actions}"
        )
    monomials = math.comb(context[0] + design.goal_degree, context[0]) if len(context) == 1 else 0
    if (size := monomials + len(design.law) * states) > MAX_REGRESSORS:
        raise ValueError(
            f"each action would depend on {size:,} numbers, and the limit is {MAX_REGRESSORS}: "
            "use fewer states, a smaller context or a lower goal_degree"
        )
    shapes = {"observation_shape": steps.observations.shape[1:], "context_shape": context}
    sizes = {"state_size": states, "action_size": actions}
    return steps, Design.model_validate(options | sizes | shapes)


def _most_modes(network: Network, steps: int, asked: int) -> int:
    each = _STEPS_PER_WEIGHT * (int(network.mask[0].sum()) + 1)
    if steps < asked * each:
        raise ValueError(
            f"{steps} steps of demonstration are too few for {asked} mode(s): these laws need at "
            f"least {each} steps each, {asked * each} in all"
        )
    return min(MAX_MODES, steps // each)
